"""One annotated observation, validated once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .arrays import Image, Points, frozen
from .errors import SampleError

MAX_LANDMARKS = 2_000
MAX_SIDE = 32_000
MAX_COORDINATE = 1e9
MAX_WEIGHT = 1e6
MIN_WEIGHT = 1e-6

Contours = tuple[tuple[int, ...], ...]
"""Chains of landmark indices. A closed one ends with its first index."""


@dataclass(frozen=True, eq=False)
class Sample:
    """An image and its landmarks; with no image, a shape alone, in 2D or 3D.

    The points are copied and the image is not. `source` names the sample in messages.
    """

    image: Image | None
    points: Points
    weight: float = 1.0
    contours: Contours = ()
    names: tuple[str, ...] = ()
    source: str = ""

    def __post_init__(self) -> None:
        points = check_points(self.points)
        if self.image is not None:
            check_image(self.image)
            check_overlap(self.image, points)
        if not MIN_WEIGHT <= self.weight <= MAX_WEIGHT:
            raise SampleError(
                f"weight must be from {MIN_WEIGHT:g} to {MAX_WEIGHT:g}, not {self.weight}"
            )
        if self.names and len(self.names) != len(points):
            raise SampleError(f"there are {len(self.names)} names for {len(points)} points")
        object.__setattr__(self, "points", points)
        object.__setattr__(self, "weight", float(self.weight))
        object.__setattr__(self, "contours", check_contours(self.contours, len(points)))
        object.__setattr__(self, "names", tuple(self.names))

    def derived(self, **fields: object) -> Self:
        """A copy with other fields, which are not checked: for changes that keep it valid."""
        derived = object.__new__(type(self))
        vars(derived).update(vars(self), **fields)
        return derived

    def named(self, names: Sequence[str]) -> Self:
        """The sample with its points in the order of these names, whatever their letter case.

        If either side has no names, the order is taken on trust.
        """
        ours, theirs = ([name.casefold() for name in side] for side in (self.names, names))
        if not ours or not theirs or ours == theirs:
            return self
        places = {name: index for index, name in enumerate(ours)}
        if sorted(theirs) != sorted(places) or len(places) < len(ours):
            strange = [name for name in self.names if name.casefold() not in theirs]
            cause = f"has a point {strange[0]!r}, which is not" if strange else "has not the points"
            raise SampleError(
                f"{self.source or 'the sample'} {cause} among {', '.join(names)[:200]}"
            )
        order = [places[name] for name in theirs]
        moved = np.argsort(order)
        contours = tuple(tuple(moved[list(chain)]) for chain in self.contours)
        return replace(self, points=self.points[order], contours=contours, names=tuple(names))


def check_points(given: object) -> Points:
    """A read-only copy in which a point with one missing coordinate is wholly missing."""
    try:
        points = np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise SampleError(f"points must be an array of numbers: {error}") from None
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise SampleError(f"points must have the shape (n, 2) or (n, 3), not {points.shape}")
    if not 3 <= len(points) <= MAX_LANDMARKS:
        raise SampleError(f"there must be 3 to {MAX_LANDMARKS} points, not {len(points)}")
    missing = np.isnan(points).any(axis=1)
    points[missing] = np.nan
    known = points[~missing]
    if len(known) < 2:
        raise SampleError(f"at least 2 points must be present, not {len(known)}")
    if np.abs(known).max() > MAX_COORDINATE:
        raise SampleError(f"coordinates must be finite and within {MAX_COORDINATE:g} of zero")
    if (known == known[0]).all():
        raise SampleError("all the points are in one place")
    return frozen(points)


def check_image(image: object) -> None:
    """Raise unless this is a grey, BGR or BGRA array. Reads no pixel."""
    if not isinstance(image, np.ndarray):
        raise SampleError(f"the image must be a NumPy array, not {type(image).__name__}")
    shape = image.shape
    if len(shape) != 2 and (len(shape) != 3 or shape[2] not in (1, 3, 4)):
        raise SampleError(f"the image must be grey, BGR or BGRA, not of shape {shape}")
    if not (0 < shape[0] <= MAX_SIDE and 0 < shape[1] <= MAX_SIDE):
        raise SampleError(f"the image's sides must be 1 to {MAX_SIDE} pixels, not {shape[:2]}")
    if image.dtype.kind not in "uifb":
        raise SampleError(f"the image must hold real numbers, not {image.dtype}")


def check_contours(contours: Contours, landmarks: int) -> Contours:
    chains = tuple(tuple(map(int, chain)) for chain in contours)
    for chain in chains:
        if chain and not 0 <= min(chain) <= max(chain) < landmarks:
            raise SampleError(f"a contour must hold indices from 0 to {landmarks - 1}: {chain}")
    return chains


def check_overlap(image: Image, points: Points) -> None:
    if points.shape[1] != 2:
        raise SampleError("points in an image must be 2D; give 3D shapes with image=None")
    left, top = np.fmin.reduce(points).tolist()
    right, bottom = np.fmax.reduce(points).tolist()
    height, width = image.shape[:2]
    if right < 0 or bottom < 0 or left > width or top > height:
        raise SampleError(f"all the points lie outside the {width}x{height} image")
    span = math.hypot(right - left, bottom - top)
    if span < 2:
        raise SampleError(f"the points span {span:.2g} pixels; give pixels, not fractions")
