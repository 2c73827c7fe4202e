"""Names for the kinds of array that cross module borders."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Image: TypeAlias = NDArray[Any]
"""As OpenCV gives it: (height, width) or (height, width, 1, 3 or 4), blue first."""
Points: TypeAlias = NDArray[np.float64]
"""(landmarks, 2) of x, y in pixels, or (landmarks, 3). NaN marks a missing point."""


def frozen(array: Array) -> Array:
    """Make an array that we own read-only, so that it can be handed out and shared."""
    array.flags.writeable = False
    return array
