"""Cutting a sample down to the pixels that a model can use."""

import math

import numpy as np

from .arrays import Image, Points, frozen
from .patches import RESOLUTIONS
from .pyramid import Pyramid
from .sample import Sample, check_overlap
from .settings import Settings

_MARGIN = 1.1  # of the shape's radius: the reach of the coarsest patches
_TYPICAL_AREA = 5.0  # of a hull, in square radii


def pyramid_around(image: Image, points: Points, settings: Settings) -> Pyramid:
    """All that a model with these settings reads of the image. May share its memory."""
    # No kernel here, so that a producer never waits for numba to start.
    known = np.ascontiguousarray(points[~np.isnan(points[:, 0])].T)
    centred = known - known.sum(axis=1, keepdims=True) / known.shape[1]
    radius = math.sqrt(np.vdot(centred, centred) / known.shape[1])
    margin = radius * (_MARGIN + 6 * (1 - known.size / points.size))  # missing ones lie anywhere
    (left, top), (right, bottom) = known.min(axis=1).tolist(), known.max(axis=1).tolist()
    box = left - margin, top - margin, right + margin, bottom + margin
    resolution = max(RESOLUTIONS[-1], math.sqrt(settings.texture_size / _TYPICAL_AREA))
    return Pyramid(image, box, radius / resolution, colour=settings.channels == "colour")


def crop(sample: Sample, settings: Settings) -> Sample:
    """The sample with a small 8-bit image of its own, which teaches a model the same."""
    if sample.image is None:
        return sample
    pixels, origin, pitch = pyramid_around(sample.image, sample.points, settings).layer(0)
    points = (sample.points - (origin.real, origin.imag)) / pitch
    check_overlap(pixels, points)  # shrinking can lose an edge that they barely touched
    return sample.derived(image=pixels.copy(), points=frozen(points))
