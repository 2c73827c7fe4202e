"""The Active Shape Model's statistics: edge profiles across the contour at each landmark."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import Array, frozen
from .pyramid import Pyramid
from .runtime import kernel

PROFILE_LENGTH = 9

_GREY = np.array([0.114, 0.587, 0.299], np.float32)


def sample_slopes(pyramids: Sequence[Pyramid], shapes: Array, steps: Array, length: int) -> Array:
    """(count, landmarks, length) grey-level differences, centred on landmarks, `steps` apart."""
    positions = _along(shapes.ravel(), steps.ravel(), length).reshape(*shapes.shape, -1)
    each = zip(pyramids, positions, np.abs(steps[:, 0]).tolist(), strict=True)
    values = np.array([pyramid.sample(places, step) for pyramid, places, step in each])
    greys = values @ _GREY if values.shape[-1] == 3 else values[..., 0]
    return np.diff(greys)


@kernel
def _along(shape: Array, steps: Array, length: int) -> Array:
    positions = np.empty((len(shape), length + 1), np.complex128)
    for landmark in range(len(shape)):
        for place in range(length + 1):
            positions[landmark, place] = shape[landmark] + steps[landmark] * (place - length / 2)
    return positions


def normalise_profiles(slopes: Array) -> Array:
    """Remove contrast along the last axis. The added grey level keeps a flat profile flat."""
    contrasts = np.einsum("...i->...", np.abs(slopes))  # `sum` is slow along a short axis
    profiles: Array = slopes / (contrasts[..., None] + 1)
    return profiles


@dataclass(frozen=True, eq=False)
class Profiles:
    """One mean and scatter for each level and landmark. The weights are the model's."""

    mean: Array
    """(levels, landmarks, length)"""
    spread: Array
    """(levels, landmarks, length, length): the scatter over the total weight. Often singular."""

    def __post_init__(self) -> None:
        frozen(self.mean)
        frozen(self.spread)

    @classmethod
    def of(cls, profiles: Array, shares: Array) -> Self:
        """From (count, levels, landmarks, length), and weights that sum to 1."""
        shares = shares.astype(np.float32)
        mean = np.tensordot(shares, profiles, axes=1)
        deviations = np.ascontiguousarray(np.moveaxis(profiles - mean, 0, -2))
        return cls(mean, (deviations * shares[:, None]).swapaxes(-2, -1) @ deviations)

    @classmethod
    def fuse(cls, parts: Sequence[Self], shares: Array) -> Self:
        between = cls.of(np.array([part.mean for part in parts]), shares)
        within = np.tensordot(shares.astype(np.float32), [part.spread for part in parts], axes=1)
        return cls(between.mean, between.spread + within)

    def along(self, agreement: Array, other: Self) -> Self:
        """These profiles along another model's normals, given the cosines between the two.

        A reversed normal reverses its profile. One that crosses says nothing: `other`'s stands.
        """
        same, opposite = (agreement > 0.7)[:, None], (agreement < -0.7)[:, None]
        mean = np.select([same, opposite], [self.mean, -self.mean[..., ::-1]], other.mean)
        spreads = [self.spread, self.spread[..., ::-1, ::-1]]
        spread = np.select([same[..., None], opposite[..., None]], spreads, other.spread)
        return type(self)(mean, spread)
