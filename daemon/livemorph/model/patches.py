"""The patch model: orientation channels on rings around landmarks, at three resolutions.

Patches need no mesh, so any outline will do, and a covered patch can be left out of a fit.
Rings and channels are both circular, so turning a patch is a shift along each.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from .arrays import Array, frozen
from .eigenspace import Eigenspace
from .lanes import LANES
from .orientations import FIRST_CELL, read_patches
from .runtime import kernel

# These numbers are part of the model format: stored patches mean nothing without them.
RESOLUTIONS = (8.0, 16.0, 32.0)
"""The shape's radius in window pixels at each level, coarse to fine."""
_CELL_BUDGETS = (200, 300, 620)
_RING_SPACING = 4.0
_RING_CELLS = (1, 8, 16)


@dataclass(frozen=True, eq=False)
class Layout:
    """Where one level's cells lie. It depends only on the number of landmarks."""

    resolution: float
    landmarks: Array
    """(patches,) which landmarks carry a patch."""
    rings: tuple[int, ...]
    """The number of cells on each ring, from the centre."""
    offsets: Array
    """(cells,) complex, in window pixels."""

    @property
    def values(self) -> int:
        return len(self.landmarks) * len(self.offsets) * LANES

    @property
    def margin(self) -> float:
        """How far a window must reach past the landmarks."""
        return _RING_SPACING * (len(self.rings) - 1) + FIRST_CELL + 1

    def turn(self, rows: Array, angle: float) -> Array:
        """Rows of patch values, as they read once the reference has turned by `angle`."""
        cells = rows.reshape(-1, len(self.offsets), LANES) @ _shift(LANES, angle).T
        rings = np.split(cells, np.cumsum(self.rings[:-1]), axis=1)
        turned = [_shift(ring.shape[1], angle) @ ring for ring in rings]
        return np.concatenate(turned, axis=1).reshape(rows.shape)


def evenly(count: int, most: int) -> Array:
    """At most `most` indices, spread over range(count)."""
    chosen = min(count, most)
    return (2 * np.arange(chosen) + 1) * count // (2 * chosen)


@lru_cache(maxsize=32)
def layouts(landmarks: int) -> tuple[Layout, ...]:
    """Few landmarks get wider patches and many share them, so the cost is bounded."""
    levels = []
    for level, (resolution, budget) in enumerate(zip(RESOLUTIONS, _CELL_BUDGETS, strict=True)):
        wide = level > 0 and landmarks * sum(_RING_CELLS) <= budget
        rings = _RING_CELLS if wide else _RING_CELLS[:2]
        offsets = [
            _RING_SPACING * ring * np.exp(2j * np.pi * np.arange(cells) / cells)
            for ring, cells in enumerate(rings)
        ]
        carriers = evenly(landmarks, budget // sum(rings))
        levels.append(Layout(resolution, carriers, rings, np.concatenate(offsets)))
    return tuple(levels)


def _shift(count: int, angle: float) -> Array:
    """Delays `count` samples of a circle by `angle`, by Fourier interpolation: no blur."""
    delay = np.exp(-1j * angle * np.arange(count // 2 + 1))
    spectrum = np.fft.rfft(np.eye(count), axis=0) * delay[:, None]
    return np.fft.irfft(spectrum, count, axis=0).astype(np.float32)


@kernel
def observe(
    cells: Array, centres: Array, offsets: Array, share: float, values: Array, slopes: Array
) -> None:
    """Read one image's patches into `values`, and add its share of their slopes."""
    read_patches(cells, centres, offsets, values)
    moved, beside = np.empty_like(offsets), np.empty_like(values)
    for axis in range(2):
        for sign in range(-1, 2, 2):
            for cell in range(len(offsets)):
                moved[cell] = offsets[cell] + complex(sign * (1 - axis), sign * axis)
            read_patches(cells, centres, moved, beside)
            factor = np.float32(sign * share / 2)
            for index in range(len(values)):
                slopes[axis, index] += factor * beside[index]


@dataclass(frozen=True, eq=False)
class Patches:
    """What one level's patches look like, and how they change as their landmarks move."""

    space: Eigenspace
    slopes: Array
    """(2, values): the mean change per window pixel along x and y.

    It is kept in place of a Jacobian, which a small batch could give only in its own few modes.
    """

    def __post_init__(self) -> None:
        frozen(self.slopes)

    @classmethod
    def fuse(cls, parts: Sequence[Self], factors: Sequence[float], modes: int) -> Self:
        space = Eigenspace.fuse([part.space for part in parts], factors, modes)
        slopes = np.zeros_like(parts[0].slopes)
        for part, factor in zip(parts, factors, strict=True):
            slopes += np.float32(factor * part.space.weight / space.weight) * part.slopes
        return cls(space, slopes)

    def turned(self, layout: Layout, angle: float) -> Self:
        cosine, sine = np.cos(angle), np.sin(angle)
        slopes = np.array([[cosine, -sine], [sine, cosine]], np.float32) @ self.slopes
        space = self.space.with_rows(layout.turn(self.space.rows(), angle))
        return type(self)(space, layout.turn(slopes, angle))
