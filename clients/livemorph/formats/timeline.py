"""When a video's frames are shown, found without decoding them all.

OpenCV seeks as if the frame rate were constant, and so lands on other frames than it reports.
A frame's time says which it really is.
"""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from livemorph.model import Array

_SAME_MS = 0.01
_MARGINS = 0, 16, 256  # frames to aim early by, since a seek may overshoot


def open_file(path: Path, *options: int) -> cv2.VideoCapture:
    return cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, options)


def packet_times(path: Path) -> Array:
    """The times of the stored frames, in milliseconds and in order. Decodes nothing."""
    return np.sort(_remaining_times(open_file(path, cv2.CAP_PROP_FORMAT, -1)))


def _remaining_times(capture: cv2.VideoCapture) -> list[float]:
    return [capture.get(cv2.CAP_PROP_POS_MSEC) for _ in iter(capture.grab, False)]


@dataclass(frozen=True)
class Timeline:
    times: Array
    seekable: bool
    """Whether decoded frames carry these times."""

    def seek(self, capture: cv2.VideoCapture, index: int) -> int | None:
        """Grab a frame at or before this one and give its number, or None on failure."""
        for margin in _MARGINS:
            aim = self.times[max(min(index, len(self.times) - 1) - margin, 0)]
            if capture.set(cv2.CAP_PROP_POS_MSEC, aim) and capture.grab():
                errors = np.abs(self.times - capture.get(cv2.CAP_PROP_POS_MSEC))
                if 0 < (found := int(errors.argmin())) <= index and errors[found] < _SAME_MS:
                    return found
        return None


@lru_cache(maxsize=8)
def read_timeline(path: Path, _modified: int) -> Timeline:
    stored = packet_times(path)
    capture = open_file(path)
    if len(stored) < 2 or np.diff(stored).min() < 2 * _SAME_MS or not capture.grab():
        return Timeline(stored, seekable=False)
    start = capture.get(cv2.CAP_PROP_POS_MSEC)
    # A trimmed file stores frames from before its start, so only the ends can be lined up.
    for margin in _MARGINS:
        capture.set(cv2.CAP_PROP_POS_MSEC, stored[max(len(stored) - 4 - margin, 0)])
        if len(tail := _remaining_times(capture)) >= 2:
            times = stored - stored[-1] + tail[-1]
            times = times[times > start - _SAME_MS]
            ends = [*times[:1], *times[-2:]]
            if len(ends) == 3 and np.allclose(ends, [start, *tail[-2:]], rtol=0, atol=_SAME_MS):
                return Timeline(times, seekable=True)
            break
    return Timeline(stored, seekable=False)
