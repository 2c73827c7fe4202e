"""The parts of an animal's picture that never change: fur, relief and backdrop."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from livemorph.model import Array

from .animals import Animal
from .canvas import PIXELS, SIZE, Canvas, all_places, bgr, coverage, oval, stroke

_FURRY = 0.022  # the softness of an edge of fur


class Portrait(NamedTuple):
    colours: Array
    """BGR, with no eyes, brows or mouth yet."""
    relief: Array
    """The surface's normal as x, y and z about 128."""
    opacity: Array


def paint_portrait(animal: Animal) -> Portrait:
    places, fur = all_places(), _fur()
    right = np.abs(places.real) + 1j * places.imag  # what is painted here shows on both sides
    ruffle = 0.007 * fur
    head = np.abs(places) - animal.radius(np.angle(places)) + ruffle
    ears = animal.ear(right) + ruffle / 2
    body = oval(places, 1.75j, 0.86, 1.25) + ruffle
    scarf = np.minimum(
        oval(places, 0.8j, 0.74, 0.34), stroke(places, 0.3 + 1j, 0.42 + 1.45j, 0.1, 0.15)
    )

    canvas = Canvas(np.zeros((*places.shape, 3), np.uint8), places)
    canvas.pixels[:] = bgr(animal.body[0])
    canvas.paint(animal.body[1], coverage(oval(places, 1.7j, 0.48, 0.75) + 3 * ruffle, 0.05))
    canvas.paint(animal.scarf, coverage(scarf))
    knit = np.cos(26 * places.real + 9 * places.imag)
    canvas.paint("ffffff", 0.22 * coverage(scarf) * coverage(knit + 0.3, 0.5))
    shadow = coverage(np.minimum(head - 0.05, scarf + 9 * coverage(scarf)), 0.2)
    canvas.paint("1c1424", 0.5 * shadow * (places.imag > 0.4) * coverage(np.minimum(body, scarf)))
    canvas.paint(animal.ear_colours[0], coverage(ears - 0.04))
    canvas.paint(animal.ear_colours[1], coverage(ears + 0.085 + ruffle, 0.04))
    canvas.paint("1c1424", 0.3 * coverage(ears) * coverage(head, 0.25))
    face = coverage(head, _FURRY)
    canvas.paint(animal.coat, face)
    for colour, centre, width, height, tilt in animal.markings:
        patch = oval(right, centre, width, height, tilt)
        canvas.paint(colour, face * coverage(patch + 1.4 * ruffle, _FURRY))
    grain = 1 + 0.03 * fur * np.maximum(face, 1 - coverage(scarf))
    canvas.pixels[:] = cv2.multiply(canvas.pixels, cv2.merge([grain] * 3), dtype=cv2.CV_8U)
    _paint_nose(canvas.window(1j * animal.snout, 0.7, 0.36), animal)

    muzzle = np.exp(-((oval(places, 1j * (animal.snout + 0.14), 1.3, 1) + 1) ** 2) / 0.07)
    others = np.minimum(ears, np.minimum(body, scarf))
    height = 0.9 * _dome((head - 0.05) / 0.85) + 0.12 * muzzle
    behind = 0.6 * _dome(body / 0.8) + 0.1 * (_dome(ears / 0.15) + _dome(scarf / 0.15))
    relief = cv2.blendLinear(_normals(height), _normals(behind), face, 1 - face)
    return Portrait(canvas.pixels, relief, coverage(np.minimum(head, others), _FURRY))


def paint_backdrop(animal: Animal, size: tuple[int, int]) -> Array:
    """A gradient with lights out of focus."""
    rng = np.random.default_rng(list(bytes.fromhex(animal.coat)))
    top, bottom = map(bgr, animal.sky)
    image = cv2.resize(np.linspace(top, bottom, 64)[:, None].astype(np.uint8), size)
    for _ in range(26):
        centre, radius = rng.integers(size).tolist(), int(rng.uniform(10, 46))
        lit = cv2.circle(image.copy(), centre, radius, (225, 245, 255), cv2.FILLED, cv2.LINE_AA)
        share = rng.uniform(0.05, 0.17)
        image = cv2.addWeighted(lit, share, image, 1 - share, 0)
    return cv2.GaussianBlur(image, (0, 0), 2)


def _paint_nose(canvas: Canvas, animal: Animal) -> None:
    places, size = canvas.places - 1j * animal.snout, animal.nose_size
    right = np.abs(places.real) + 1j * places.imag
    for start, end in [(0.3 + 0.07j, 0.66 + 0.02j), (0.31 + 0.12j, 0.66 + 0.16j)]:
        canvas.paint("ffffff", 0.55 * coverage(stroke(right, start, end, 0.006, 0.001)))
    canvas.paint("40282c", coverage(stroke(places, 0j, 1j * (size + 0.05), 0.011, 0.011)))
    bent = places + 0.28j * np.abs(places.real)  # lifts an oval's sides into a nose's
    canvas.paint(animal.nose, coverage(oval(bent, 0.05j * size, 1.15 * size, 0.75 * size)))
    shine = oval(places, size * (-0.25 - 0.38j), 0.45 * size, 0.16 * size)
    canvas.paint("ffffff", 0.5 * coverage(shine, 0.03))


def _dome(distance: Array) -> Array:
    dome: Array = np.sqrt(1.05 - np.clip(1 + distance, 0, 1) ** 2)
    return dome


def _normals(height: Array) -> Array:
    down, across = np.gradient(cv2.GaussianBlur(height, (0, 0), 2) * PIXELS)
    length = np.sqrt(across**2 + down**2 + 1)
    normals: Array = cv2.merge([128 + 127 * part / length for part in (-across, -down, 1)])
    return normals.astype(np.uint8)


@cache
def _fur() -> Array:
    """Streaks of about unit variance that run outwards from the nose."""
    noise = np.random.default_rng(0).normal(size=(420, 22)).astype(np.float32)
    around = all_places() - 0.2j
    turns, reach = (np.angle(1j * around) / np.pi + 1) * 209, np.abs(around) * 9
    return cv2.remap(noise, reach, turns, cv2.INTER_CUBIC).reshape(SIZE[::-1])
