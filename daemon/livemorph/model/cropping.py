"""Cutting a sample down to the pixels that a model can use."""

import math
from dataclasses import replace

import numpy as np

from .arrays import Image, Points
from .patches import RESOLUTIONS
from .pyramid import Pyramid
from .sample import Sample
from .settings import Settings

_MARGIN = 1.1  # of the shape's radius: the reach of the coarsest patches
_TYPICAL_AREA = 5.0  # of a hull, in square radii


def pyramid_around(image: Image, points: Points, settings: Settings) -> Pyramid:
    """All that a model with these settings reads of the image. May share its memory."""
    known = points[~np.isnan(points[:, 0])]
    centred = known - known.sum(axis=0) / len(known)
    radius = math.sqrt(np.vdot(centred, centred) / len(known))
    margin = radius * (_MARGIN + 6 * (1 - len(known) / len(points)))  # missing ones lie anywhere
    (left, top), (right, bottom) = known.min(axis=0).tolist(), known.max(axis=0).tolist()
    box = left - margin, top - margin, right + margin, bottom + margin
    resolution = max(RESOLUTIONS[-1], math.sqrt(settings.texture_size / _TYPICAL_AREA))
    return Pyramid(image, box, radius / resolution, colour=settings.channels == "colour")


def crop(sample: Sample, settings: Settings) -> Sample:
    """The sample with a small 8-bit image of its own, which teaches a model the same."""
    if sample.image is None:
        return sample
    pixels, origin, pitch = pyramid_around(sample.image, sample.points, settings).layer(0)
    points = (sample.points - (origin.real, origin.imag)) / pitch
    return replace(sample, image=pixels.copy(), points=points)
