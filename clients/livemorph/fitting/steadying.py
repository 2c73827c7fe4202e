"""From raw fits to the points that a tracker reports."""

import numpy as np

from livemorph.model import Array, Points
from livemorph.model.alignment import as_complex, pose
from livemorph.model.runtime import kernel

_PIN_HALF_LIFE = 30  # frames
_SWAP_HALF_LIFE = 3
_TRUST = 0.8  # the share of a pin's correction that is the model's fault, not the pin's noise
_JITTER = 0.006  # radii: moves much shorter than this are smoothed, and longer ones are not
_LEAST_FOLLOWING = 0.3


class Steadier:
    """Adds a fading offset to each fit, and calms the points that are not really moving.

    The offset holds what pins corrected, and what a change of model would have made jump.
    """

    def __init__(self, shape: Array) -> None:
        self._offset = np.zeros_like(shape)
        """In the model's frame, so that it turns and grows with the object."""
        self._shown = shape
        self._pinned_frames = 0
        """For how much longer pins matter."""

    def steady(self, shape: Array, reference: Array) -> Array:
        self._pinned_frames -= 1
        fading = 0.5 ** (1 / (_PIN_HALF_LIFE if self._pinned_frames > 0 else _SWAP_HALF_LIFE))
        self._shown = _steady(shape, reference, self._offset, self._shown, fading)
        return self._shown

    def absorb(self, before: Array, after: Array, reference: Array) -> None:
        """The raw fit of one frame moved: keep its shown points where they were."""
        self._offset += (before - after) / pose(after, reference)[0]

    def correct(self, shape: Array, points: Points, reference: Array) -> None:
        """Pins moved a raw fit to these points."""
        self._shown = as_complex(points.copy())
        self._offset += _TRUST * ((self._shown - shape) / pose(shape, reference)[0] - self._offset)
        self._pinned_frames = 3 * _PIN_HALF_LIFE


@kernel
def _steady(shape: Array, reference: Array, offset: Array, shown: Array, fading: float) -> Array:
    turn = pose(shape, reference)[0]
    jitter = (_JITTER * abs(turn)) ** 2
    result = np.empty_like(shape)
    for index in range(len(shape)):
        offset[index] *= fading
        move = shape[index] + turn * offset[index] - shown[index]
        squared = move.real**2 + move.imag**2
        following = 1 - (1 - _LEAST_FOLLOWING) * jitter / (jitter + squared)
        result[index] = shown[index] + following * move
    return result
