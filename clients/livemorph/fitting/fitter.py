"""Fitting a model to one image."""

import cmath
import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, Protocol, get_args

import numpy as np
from numpy.typing import ArrayLike

from livemorph.model import Array, Image, Model, SampleError
from livemorph.model.alignment import as_complex, as_points, pose, superimpose
from livemorph.model.arrays import frozen
from livemorph.model.missing import complete
from livemorph.model.sample import MAX_COORDINATE, check_image, check_points

from .finder import Finder
from .fit import Fit
from .patch_search import COARSE, FINE, Match, PatchSearch
from .pins import Pin, Pins, stack_pins

Method = Literal["patches", "aam", "aam-prior", "asm"]

LOST = 0.5
"""The confidence below which a fit is lost."""
FOUND = 0.62
"""The confidence that a search of a whole frame needs: the best of many places flatters."""

_SMALLEST_RADIUS = 1.0  # pixels


class Search(Protocol):
    """One of the papers' searches. Shapes are complex, in image pixels."""

    def run(self, image: Image, start: Array, pins: Pins, *, wide: bool) -> Array: ...


class Fitter:
    """A model, prepared for fitting. Threads and trackers can share one.

    `method` is "patches", the fastest and most accurate; "aam" or "aam-prior", the constrained
    search on the combined model without and with its prior; or "asm", the profile search.
    """

    def __init__(self, model: Model, method: Method = "patches") -> None:
        if method not in get_args(Method):
            raise ValueError(f"method must be one of {', '.join(get_args(Method))}, not {method!r}")
        if model.appearance is None:
            raise ValueError("a shape-only model cannot be fitted to images")
        self.model = model
        self.method = method
        self.search = PatchSearch(model, model.appearance)
        self.classic = _classic_search(model, method)
        carriers = model.reference.complex[self.search.layouts[FINE].landmarks]
        self._nearest_patch = np.abs(model.reference.complex[:, None] - carriers).argmin(axis=1)

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.search)

    def fit(
        self,
        image: Image,
        box: Sequence[float] | None = None,
        *,
        points: ArrayLike | None = None,
        pins: Iterable[Pin] = (),
    ) -> Fit:
        """Fit from the points' rough `box` (x0, y0, x1, y1), or from nearby `points`.

        With neither it starts from the pins, or searches the whole image.
        """
        check_image(image)
        held = stack_pins(pins, self.model)
        if box is not None and points is not None:
            raise ValueError("give a box or points to start from, not both")
        if points is not None:
            return self.report(self.follow(image, self.whole_shape(points), held), held)
        starts = self.starts_in(box) if box is not None else self.starts_on(held)
        if starts:
            return self.report(self.explore(image, starts, held), held)
        found = self.finder.survey(image, self.finder.plan(image, None)[1])
        match = self.finder.verify(image, found, 24, lambda shape: _near_pins(shape, held))
        start = self.filling(image) if match is None else match.shape
        return self.report(self.explore(image, [start], held), held, least=FOUND)

    def score(self, image: Image, points: ArrayLike) -> Fit:
        """The confidence of points just where they are. Missing ones are estimated."""
        check_image(image)
        return self.report(self.scored(image, self.whole_shape(points)))

    def follow(self, image: Image, start: Array, pins: Pins, *, quick: bool = False) -> Match:
        """Fit from a nearby shape."""
        if self.classic:
            return self.scored(image, self.classic.run(image, start, pins, wide=True))
        return self.search.refine(image, start, COARSE, pins, quick=quick)

    def explore(
        self, image: Image, starts: list[Array], pins: Pins, *, quick: bool = False
    ) -> Match:
        """Fit from rough shapes."""
        if self.classic:
            matches = [self.follow(image, start, pins) for start in starts]
            return max(matches, key=lambda match: match.confidence)
        return self.search.explore(image, starts, pins, quick=quick)

    def report(self, match: Match, pins: Pins | None = None, least: float = LOST) -> Fit:
        shape = match.shape
        if pins is not None and len(pins.indices):
            shape = pins.settle(shape, self.radius(shape))
        points, each = frozen(as_points(shape)), frozen(match.confidences[self._nearest_patch])
        return Fit(points, match.confidence, each, match.confidence < least, self.model)

    def radius(self, shape: Array) -> float:
        return abs(pose(shape, self.search.reference)[0])

    def whole_shape(self, points: ArrayLike) -> Array:
        """Users' points as a complex shape, checked, with missing ones estimated."""
        given = check_points(points)
        if given.shape != (self.model.landmarks, 2):
            raise SampleError(
                f"points must have the shape ({self.model.landmarks}, 2), not {given.shape}"
            )
        shape = as_complex(complete(given[None], self.model.shape)[0].copy())
        if self.radius(shape) < _SMALLEST_RADIUS:
            raise SampleError("the points lie within a pixel or so; give pixels, not fractions")
        return shape

    def starts_in(self, box: Sequence[float]) -> list[Array]:
        """The mean shape filling a box, at each angle that the samples make likely."""
        corners = np.asarray(box, np.float64)
        if corners.shape != (4,) or not (np.abs(corners) <= MAX_COORDINATE).all():
            raise ValueError(f"box must be four finite numbers x0, y0, x1, y1, not {box!r}")
        low, high = complex(*corners[:2]), complex(*corners[2:])
        if min((high - low).real, (high - low).imag) < 0 or abs(high - low) < 4:
            raise ValueError(
                f"box must be x0, y0, x1, y1 with x0 <= x1 and y0 <= y1, "
                f"and at least 4 pixels across, not {corners.tolist()}"
            )
        starts = []
        for turn in self.search.angles(math.radians(36)):
            shape = self.search.mean * turn
            first = complex(shape.real.min(), shape.imag.min())
            last = complex(shape.real.max(), shape.imag.max())
            scale = abs(high - low) / abs(last - first)
            starts.append((shape - (first + last) / 2) * scale + (low + high) / 2)
        return starts

    def filling(self, image: Image) -> Array:
        """The mean shape across a whole image: the start when nothing suggests another."""
        return self.starts_in((0, 0, max(image.shape[1], 8), max(image.shape[0], 8)))[0]

    def starts_on(self, pins: Pins) -> list[Array]:
        """The mean shape laid on the pins, if they are far enough apart on it to give a pose."""
        mean = self.search.mean
        if len(pins.indices) < 2 or mean[pins.indices].std() < 0.25:
            return []
        targets = np.full(len(mean), complex(cmath.nan, cmath.nan))
        targets[pins.indices] = pins.targets
        start = as_complex(superimpose(as_points(mean), as_points(targets)))
        return [start] if self.radius(start) >= _SMALLEST_RADIUS else []

    def scored(self, image: Image, shape: Array) -> Match:
        return self.search.descend(self.search.glance(image, shape, FINE, quick=False), shape, 0)


def _near_pins(shape: Array, pins: Pins) -> bool:
    allowed = shape.std() + 3 * np.sqrt(pins.covariances.trace(axis1=1, axis2=2))
    return bool((np.abs(shape[pins.indices] - pins.targets) < allowed).all())


def _classic_search(model: Model, method: Method) -> Search | None:
    if method == "patches":
        return None
    from .classic import prepare  # loads scipy, which the default search does without

    return prepare(model, method)
