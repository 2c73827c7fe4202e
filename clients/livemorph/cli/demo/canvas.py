"""Painting with distance functions. Places are complex, in head radii, with y pointing down."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from livemorph.model import Array

PIXELS = 116
"""To a unit."""
CORNER = -1.5 - 1.55j
"""The place of the top-left pixel."""
SIZE = 348, 372
CRISP = 1.3 / PIXELS


def bgr(colour: str) -> Array:
    return np.array(list(bytes.fromhex(colour))[::-1], np.float32)


def coverage(distance: Array, softness: float = CRISP) -> Array:
    """1 inside a shape, where the distance to its edge is negative, and 0 outside."""
    ramp: Array = np.clip(0.5 - distance / softness, 0, 1).astype(np.float32)
    return ramp


def oval(places: Array, centre: complex, width: float, height: float, tilt: float = 0) -> Array:
    """About the distance to an ellipse with these half-axes."""
    local = (places - centre) * complex(np.exp(-1j * tilt))
    distance: Array = np.sqrt((local.real / width) ** 2 + (local.imag / height) ** 2) - 1
    return distance * min(width, height)


def stroke(places: Array, start: complex, end: complex, first: float, last: float) -> Array:
    """The distance to a line whose half-width goes from `first` to `last`."""
    along = np.clip(((places - start) / (end - start)).real, 0, 1)
    distance: Array = np.abs(places - start - along * (end - start))
    return distance - first - along * (last - first)


@cache
def all_places() -> Array:
    rows, columns = np.indices(SIZE[::-1])
    places: Array = (CORNER + (columns + 1j * rows) / PIXELS).astype(np.complex64)
    return places


@dataclass(frozen=True)
class Canvas:
    pixels: Array
    places: Array

    def window(self, centre: complex, width: float, height: float) -> "Canvas":
        """The part within these distances of a place. Painting on it paints the whole."""
        low, high = ((centre + way * complex(width, height) - CORNER) * PIXELS for way in (-1, 1))
        part = np.s_[int(low.imag) : int(high.imag), int(low.real) : int(high.real)]
        return Canvas(self.pixels[part], self.places[part])

    def paint(self, colour: str, amount: Array) -> None:
        left, top, width, height = cv2.boundingRect((amount > 0).view(np.uint8))
        if width:
            part = np.s_[top : top + height, left : left + width]
            old, amount = self.pixels[part], amount[part]
            new = cv2.add(np.zeros_like(old), np.append(bgr(colour), 0).astype(float))
            old[:] = cv2.blendLinear(new, old, amount, 1 - amount)
