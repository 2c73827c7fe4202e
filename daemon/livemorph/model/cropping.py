"""Cutting a sample down to the pixels that a model can use."""

import math

from .arrays import Image, Points, frozen
from .patches import RESOLUTIONS
from .pyramid import Box, Pyramid
from .runtime import kernel
from .sample import Sample, check_overlap
from .settings import Settings

_MARGIN = 1.1  # of the shape's radius: the reach of the coarsest patches
_TYPICAL_AREA = 5.0  # of a hull, in square radii


def pyramid_around(image: Image, points: Points, settings: Settings) -> Pyramid:
    """All that a model with these settings reads of the image. May share its memory."""
    box, radius = _reach(points.copy())
    resolution = max(RESOLUTIONS[-1], math.sqrt(settings.texture_size / _TYPICAL_AREA))
    return Pyramid(image, box, radius / resolution, colour=settings.channels == "colour")


@kernel
def _reach(points: Points) -> tuple[Box, float]:
    """The box that a model reads around the points, and their radius."""
    left = top = math.inf
    right = bottom = -math.inf
    known, centre = 0, 0j
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        if not math.isnan(x):
            left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
            known, centre = known + 1, centre + complex(x, y)
    centre, squares = centre * (1 / known), 0.0
    for index in range(len(points)):
        if not math.isnan(points[index, 0]):
            squares += (points[index, 0] - centre.real) ** 2 + (points[index, 1] - centre.imag) ** 2
    radius = math.sqrt(squares / known)
    margin = radius * (_MARGIN + 6 * (1 - known / len(points)))  # missing ones lie anywhere
    return (left - margin, top - margin, right + margin, bottom + margin), radius


def crop(sample: Sample, settings: Settings) -> Sample:
    """The sample with a small 8-bit image of its own, which teaches a model the same."""
    if sample.image is None:
        return sample
    pixels, origin, pitch = pyramid_around(sample.image, sample.points, settings).layer(0)
    points = (sample.points - (origin.real, origin.imag)) / pitch
    check_overlap(pixels, points)  # shrinking can lose an edge that they barely touched
    return sample.derived(image=pixels.copy(), points=frozen(points))
