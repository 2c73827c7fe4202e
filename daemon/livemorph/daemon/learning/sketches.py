"""A few blurred grey levels from inside an object: enough to tell one view from another."""

import math
from functools import lru_cache

import cv2
import numpy as np

from livemorph.model import Array, Image
from livemorph.model.alignment import pose
from livemorph.model.reference import Reference

_PROBES = 128
_BLUR = 0.18  # radii; wide enough that sensor and label noise hardly show
_FLAT = 4.0  # grey levels: less contrast than this is not stretched


def sketch(image: Image, shape: Array, reference: Reference) -> Array:
    """Of length 1, or less where the image is flat. It depends on the shape's pose alone."""
    turn, centre = pose(shape, reference.complex)
    places = centre + turn * _probes(reference.complex.tobytes())[None]
    side = 2 * int(abs(turn) * _BLUR / 2) + 1
    blurred = cv2.boxFilter(image, cv2.CV_32F, (side, side), borderType=cv2.BORDER_REPLICATE)
    # Two maps: OpenCV 5.1 returns stray values from an interleaved one.
    x, y = places.real.astype(np.float32), places.imag.astype(np.float32)
    levels = cv2.remap(blurred, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    grey = levels.reshape(_PROBES, -1)[:, :3].mean(axis=1, dtype=np.float32)
    grey -= grey.mean()
    unit: Array = grey / math.sqrt(grey @ grey + _PROBES * _FLAT**2)
    return unit


def unlikeness(sketches: Array, one: Array) -> Array:
    """0 for the same view, and about 1 for unrelated ones."""
    halved: Array = np.square(sketches - one).sum(axis=-1) / 2
    return halved


@lru_cache(maxsize=16)
def _probes(reference: bytes) -> Array:
    """Places between the landmarks, so that the background does not count."""
    points = np.frombuffer(reference, np.complex128)
    rng = np.random.default_rng(0)
    corners = points[rng.integers(len(points), size=(_PROBES, 3))]
    probes: Array = (corners * rng.dirichlet([0.4] * 3, _PROBES)).sum(axis=1)
    return probes
