"""From raw fits to the points that a tracker reports."""

import numpy as np

from livemorph.model import Array, Points
from livemorph.model.alignment import as_complex, pose
from livemorph.model.runtime import kernel

_HALF_LIFE = 30  # frames, of an offset
_TRUST = 0.8  # the share of a pin's correction that is the model's fault, not the pin's noise
_JITTER = 0.006  # radii: moves much shorter than this are smoothed, and longer ones are not
_LEAST_FOLLOWING = 0.3


class Steadier:
    """Adds a fading offset to each fit, and calms the points that are not really moving.

    The offset holds what pins corrected, and what a change of model would have made jump.
    """

    def __init__(self) -> None:
        self._offset: Array | None = None
        """In image axes and in radii, as of `_turn`."""
        self._shown: Array | None = None

    def steady(self, shape: Array, reference: Array) -> Array:
        if self._offset is None:
            self._offset = np.zeros_like(shape)
        shown = shape if self._shown is None else self._shown
        self._shown = _steady(
            shape, reference, self._offset, shown, 2 ** (-1 / _HALF_LIFE), _JITTER
        )
        return self._shown

    def absorb(self, before: Array, after: Array, reference: Array) -> None:
        """The raw fit of one frame moved: keep its shown points where they were."""
        shift = (before - after) / pose(after, reference)[0]
        self._offset = shift if self._offset is None else self._offset + shift

    def correct(self, shape: Array, points: Points, reference: Array) -> None:
        """Pins moved a raw fit to these points."""
        self._shown = as_complex(points.copy())
        offset = (self._shown - shape) / pose(shape, reference)[0]
        earlier = 0 if self._offset is None else self._offset
        self._offset = _TRUST * offset + (1 - _TRUST) * earlier


@kernel
def _steady(
    shape: Array, reference: Array, offset: Array, shown: Array, fading: float, jit: float
) -> Array:
    turn = pose(shape, reference)[0]
    jitter = (jit * abs(turn)) ** 2
    result = np.empty_like(shape)
    for index in range(len(shape)):
        offset[index] *= fading
        move = shape[index] + turn * offset[index] - shown[index]
        squared = move.real**2 + move.imag**2
        following = 1 - (1 - _LEAST_FOLLOWING) * jitter / (jitter + squared)
        result[index] = shown[index] + following * move
    return result
