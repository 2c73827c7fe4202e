"""Where the points go: on a frame that is opened, and while one of them is dragged."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from livemorph.fitting import Fit, Fitter, Pin
from livemorph.fitting.pins import NO_PINS, stack_pins
from livemorph.model import Image, Points

DOUBTFUL = 0.35
"""The point confidence below which a point stands out."""

_FAR = 0.25  # radii: a longer drag says that the whole fit is in the wrong place


def first_fit(fitter: Fitter, image: Image, hint: Points | None) -> Fit:
    """The better of a search of the whole image and one where another frame had the object."""
    fits = [fitter.fit(image)]
    if hint is not None and len(hint) == fitter.model.landmarks:
        start = fitter.whole_shape(hint)
        fits.append(fitter.report(fitter.explore(image, [start], NO_PINS)))
    return max(fits, key=lambda fit: fit.confidence)


def refit(fitter: Fitter, image: Image, start: Points, pins: Sequence[Pin]) -> Fit:
    """Fit from the points as they were before the pins moved."""
    held = stack_pins(pins, fitter.model)
    shape = fitter.whole_shape(start)
    matches = [fitter.follow(image, shape, held)]
    misses = held.targets - shape[held.indices]
    if len(misses) and np.abs(misses).max() > _FAR * fitter.radius(shape):
        starts = fitter.starts_on(held) or [shape + misses.mean()]
        matches.append(fitter.explore(image, starts, held))
    return fitter.report(min(matches, key=lambda match: match.cost), held)


def describe(fit: Fit) -> dict[str, Any]:
    """A fit, as the page takes it."""
    return {
        "points": fit.points.round(3).tolist(),
        "doubtful": np.flatnonzero(fit.point_confidence < DOUBTFUL).tolist(),
        "confidence": float(fit.confidence),
        "lost": bool(fit.lost),
        "version": fit.version,
    }
