"""A generated animal that moves, pulls faces and is lit, with its exact landmarks."""

import cmath
import math
from typing import NamedTuple

import cv2
import numpy as np

from livemorph.model import Array, Sample

from .animals import Animal
from .canvas import CORNER, PIXELS, Canvas, all_places
from .expression import Expression, paint_expression
from .portrait import paint_backdrop, paint_portrait

WIDTH, HEIGHT = 480, 400
CONTOURS = (
    tuple(range(9)),
    (9, 10, 11),
    (12, 13, 14),
    (15, 16, 17, 15),
    (*range(18, 24), 18),
    (24, 25),
    (*range(26, 32), 26),
    (32, 33),
    (*range(34, 42), 34),
)
EYE_CORNERS = 21, 29
"""The outer ones."""

_STEP = 4  # pixels between the places where the warp is computed; it is smooth between them


class Light(NamedTuple):
    side: float = -0.5
    """Where the lamp stands, in radians to the right of the camera."""
    dusk: float = 0.0
    """From 0, daylight, to 1, a low orange lamp in the dark."""


class Pose(NamedTuple):
    centre: complex
    axis: complex
    """The head's radius in pixels, and its roll."""
    facing: complex
    ears: float
    expression: Expression


def pose_at(seconds: float) -> Pose:
    def wave(rate: float, phase: float = 0.0) -> float:
        return math.sin(rate * seconds + phase)

    facing = complex(wave(1.5), 0.6 * wave(2.1, 1))
    blink = math.exp(-(((seconds % 2.3 - 1.5) / 0.09) ** 2))
    expression = Expression(
        eyes=(0.88 + 0.12 * wave(1.9, 1)) * (1 - blink),
        gaze=complex(wave(1.5, 0.7), 0.6 * wave(2.1, 1.6)),
        brows=wave(1.9, 1),
        smile=0.35 + 0.65 * wave(1.3, 2),
        mouth=max(0.0, 0.3 + 0.7 * wave(2.9)),
    )
    centre = complex(WIDTH / 2 + 52 * wave(1.1, 0.4), 212 + 12 * wave(2.3))
    axis = cmath.rect(118 + 8 * wave(0.9, 2), 0.17 * wave(1.7, 2))
    return Pose(centre, axis, facing, wave(3.1), expression)


class Puppet:
    def __init__(self, animal: Animal) -> None:
        self._animal = animal
        self._portrait = paint_portrait(animal)
        self._backdrop = paint_backdrop(animal, (WIDTH, HEIGHT))
        rows, columns = np.indices((HEIGHT // _STEP, WIDTH // _STEP)) * _STEP + (_STEP - 1) / 2
        self._grid = (columns + 1j * rows).astype(np.complex64)
        self._grain = np.random.default_rng(0).integers(0, 5, (2 * HEIGHT, WIDTH, 3), np.uint8)

    def draw(self, seconds: float, light: Light) -> Sample:
        pose = pose_at(seconds)
        canvas = Canvas(self._portrait.colours.copy(), all_places())
        moving = paint_expression(canvas, self._animal, pose.expression)
        shading = cv2.transform(self._portrait.relief, _lamp(light, pose))
        lit = cv2.multiply(canvas.pixels, shading, scale=1 / 200)

        seen = (self._grid - pose.centre) / pose.axis
        source = ((seen - _bend(seen, pose) - CORNER) * PIXELS).astype(np.complex64)
        x, y = (cv2.resize(part, (WIDTH, HEIGHT)) for part in (source.real, source.imag))
        front, opacity = (
            cv2.remap(layer, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for layer in (lit, self._portrait.opacity)
        )
        back = cv2.convertScaleAbs(self._backdrop, alpha=1 - 0.6 * light.dusk)
        image = cv2.blendLinear(front, back, opacity, 1 - opacity)
        grain = self._grain[int(seconds * 7919) % HEIGHT :][:HEIGHT]

        # The warp says where each pixel comes from, so a landmark is where its inverse leads.
        places = painted = np.concatenate([self._animal.fixed_landmarks(), moving])
        for _ in range(10):
            places = painted + _bend(places, pose)
        shape = pose.centre + pose.axis * places
        return Sample(cv2.add(image, grain), np.c_[shape.real, shape.imag], contours=CONTOURS)


def _bend(places: Array, pose: Pose) -> Array:
    """How far the paint that is seen at these places has moved: turning, ears and jaw."""
    x, y = places.real, places.imag
    nearness = np.exp(-(x * x + (y - 0.15) ** 2) / 0.6) - 0.2
    ears = x * np.clip(-y - 0.5, 0, 1) ** 2
    jaw = np.exp(-(x * x / 0.4 + (y - 0.85) ** 2 / 0.12))
    turning = 0.19 * pose.facing * nearness
    moved: Array = turning + 0.2 * pose.ears * ears + 0.07j * pose.expression.mouth * jaw
    return moved


def _lamp(light: Light, pose: Pose) -> Array:
    """The matrix from a stored normal to the blue, green and red light on it; 200 is white."""
    across = complex(math.sin(light.side), -0.55 + 0.4 * light.dusk) * abs(pose.axis) / pose.axis
    direction = np.array([across.real, across.imag, math.cos(light.side)])
    lamp = np.array([70, 80, 86]) + light.dusk * np.array([-52, -6, 36])
    ambient = np.array([140, 134, 132]) - light.dusk * np.array([26, 52, 52])
    matrix = np.outer(lamp, direction) / 127
    return np.column_stack([matrix, ambient - 128 * matrix.sum(axis=1)])
