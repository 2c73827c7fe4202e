"""Eyes, brows and mouth. The same curves give the paint and the landmarks."""

from typing import NamedTuple

import numpy as np

from livemorph.model import Array

from .animals import Animal
from .canvas import Canvas, coverage, oval, stroke

_INK = "2a1c22"


class Expression(NamedTuple):
    eyes: float
    """From 0, shut, to 1."""
    gaze: complex
    brows: float
    """From -1, frowning, to 1, raised."""
    smile: float
    mouth: float
    """From 0, shut, to 1."""


def paint_expression(canvas: Canvas, animal: Animal, expression: Expression) -> Array:
    """Returns the landmarks: each side's eye (six) and brow (two), then the mouth's eight."""
    landmarks = []
    for side in (1, -1):
        landmarks.append(_paint_eye(canvas, animal, expression, side))
        landmarks.append(_paint_brow(canvas, animal, expression, side))
    return np.concatenate([*landmarks, _paint_mouth(canvas, animal, expression)])


def _paint_eye(canvas: Canvas, animal: Animal, expression: Expression, side: int) -> Array:
    def lids(x: Array) -> tuple[Array, Array]:
        arch = np.maximum(1 - x * x, 0) ** 0.6
        lower = 0.45 + 0.4 * expression.eyes
        return (lower - 1.85 * expression.eyes) * arch, lower * arch

    size, centre = animal.eye_size, complex(side * animal.eye.real, animal.eye.imag)
    axis = size * complex(np.exp(1j * side * animal.eye_tilt))
    canvas = canvas.window(centre, 1.3 * size, 1.3 * size)
    local = (canvas.places - centre) / axis
    upper, lower = lids(local.real)
    beyond = np.abs(local.real) - 1
    opening = np.maximum(np.maximum(upper - local.imag, local.imag - lower), beyond) * size
    lashes = np.maximum(np.maximum(upper - 0.12 - local.imag, local.imag - lower), beyond) * size
    inside = coverage(opening)
    ball = (canvas.places - centre) / size - 0.24 * expression.gaze
    canvas.paint(_INK, coverage(lashes - 0.012))
    canvas.paint("fbfaf6", inside)
    for colour, amount in [
        (_INK, coverage(np.abs(ball) - 0.76, 0.08)),
        (animal.iris, coverage(np.abs(ball) - 0.7, 0.08)),
        (_INK, 0.55 * coverage(local.imag - upper - 0.35, 1.0)),
        ("140e14", coverage(np.abs(ball) - 0.45, 0.08)),
        ("ffffff", coverage(np.abs(ball + 0.26 + 0.3j) - 0.19, 0.08)),
        ("ffffff", 0.7 * coverage(np.abs(ball - 0.28 - 0.3j) - 0.08, 0.08)),
    ]:
        canvas.paint(colour, inside * amount)
    x = side * np.array([-1, -0.45, 0.45, 1, 0.45, -0.45])
    landmarks: Array = centre + axis * (x + 1j * np.where(np.arange(6) < 4, *lids(x)))
    return landmarks


def _paint_brow(canvas: Canvas, animal: Animal, expression: Expression, side: int) -> Array:
    level = animal.eye.imag - animal.eye_size - 0.13
    inner = complex(side * (animal.eye.real - 0.12), level - 0.05 * expression.brows)
    outer = complex(side * (animal.eye.real + 0.1), level - 0.005 - 0.03 * expression.brows)
    canvas = canvas.window((inner + outer) / 2, 0.17, 0.1)
    canvas.paint(animal.brow, coverage(stroke(canvas.places, inner, outer, 0.03, 0.015), 0.018))
    return np.array([inner, outer])


def _paint_mouth(canvas: Canvas, animal: Animal, expression: Expression) -> Array:
    def lips(x: Array) -> tuple[Array, Array]:
        upper = top + 0.06 * np.sin(2.6 * np.abs(x)) - 0.07 * expression.smile * x * x
        return upper, upper + (gape + top - upper) * np.maximum(
            1 - (x / 0.85) ** 2, 0
        ) ** 0.6 * ajar

    top, width = animal.snout + animal.nose_size + 0.045, animal.mouth_width
    width *= 1 + 0.14 * expression.smile
    gape, ajar = 0.27, expression.mouth
    canvas = canvas.window(1j * (top + 0.11), width + 0.04, 0.2)
    places = canvas.places
    upper, lower = lips(places.real / width)
    inside = coverage(upper - places.imag) * coverage(places.imag - lower) * (lower > upper)
    right = np.abs(places.real) + 1j * places.imag
    fang = 0.5 * width + 1j * top
    canvas.paint("5a1c2a", inside)
    tongue = oval(places, 1j * (top + 0.05 + 0.2 * ajar), 0.55 * width, 0.1)
    canvas.paint("f07c88", inside * coverage(tongue))
    canvas.paint("ffffff", inside * coverage(stroke(right, fang, fang + 0.1j, 0.036, 0.006)))
    line = np.minimum(np.abs(places.imag - upper) - 0.012, np.abs(places.imag - lower) - 0.007)
    canvas.paint("40282c", coverage(np.maximum(line, right.real - width)))
    x = np.array([-1, -0.5, 0, 0.5, 1, 0.5, 0, -0.5])
    landmarks: Array = width * x + 1j * np.where(np.arange(8) < 5, *lips(x))
    return landmarks
