"""Video files, read in order or at any frame."""

import threading
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np

from livemorph.model import Array, Image

from .images import PathLike

VIDEO_SUFFIXES = (
    *(".mp4", ".avi", ".mov", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv", ".flv"),
    *(".mts", ".m2ts", ".ts", ".ogv", ".3gp", ".mjpeg", ".mjpg", ".h264"),
)
_NEAR = 64  # frames ahead that are cheaper to decode than to seek past
_SAME_MS = 0.01


class Frame(NamedTuple):
    """`timestamp` is in seconds: from the start of a file, or from the epoch when live."""

    index: int  # type: ignore[assignment]  # hides tuple.index
    timestamp: float
    image: Image


def frame_rate(capture: cv2.VideoCapture) -> float | None:
    rate = capture.get(cv2.CAP_PROP_FPS)
    return rate if 0 < rate < 100_000 else None


def packet_times(path: Path) -> Array:
    """When each stored frame is shown, in milliseconds and in order. Decodes nothing."""
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1])
    times = []
    while capture.grab():
        times.append(capture.get(cv2.CAP_PROP_POS_MSEC))
    capture.release()
    shown = np.sort(times)
    return shown[shown >= 0]  # a trimmed file keeps frames from before its start


@lru_cache(maxsize=8)
def _timeline(path: Path, _modified: int) -> Array:
    return packet_times(path)


class Video:
    """A video file. Iterate over it, or ask for a frame by its number, from any thread."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._modified = self.path.stat().st_mtime_ns
        self._lock = threading.Lock()
        self._rewind()
        self.fps = frame_rate(self._capture)

    @property
    def count(self) -> int:
        """The number of frames stored, which a header only estimates."""
        return len(self._times())

    def frame(self, index: int) -> Frame:
        """The frame that reading in order gives at this place. ValueError past the end."""
        frame = self._read(index) if index >= 0 else None
        if frame is None:
            raise ValueError(f"{self.path} has no frame {index}; frames count from 0")
        return frame

    def __iter__(self) -> Iterator[Frame]:
        index = 0
        while frame := self._read(index):
            yield frame
            index += 1

    def close(self) -> None:
        with self._lock:
            self._capture.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _times(self) -> Array:
        return _timeline(self.path.absolute(), self._modified)

    def _rewind(self) -> None:
        self._capture = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)
        if not self._capture.grab():
            raise ValueError(f"{self.path} is not a video that OpenCV can decode")
        self._at = 0  # the frame that was grabbed last
        self._start = self._now()
        self._ended = False

    def _now(self) -> float:
        return self._capture.get(cv2.CAP_PROP_POS_MSEC)

    def _read(self, index: int) -> Frame | None:
        with self._lock:
            if self._ended and index > self._at:
                return None
            if self._ended or not 0 <= index - self._at <= _NEAR:
                self._seek(index)
            while self._at < index:
                if not self._capture.grab():
                    self._ended = True
                    return None
                self._at += 1
            decoded, image = self._capture.retrieve()
            return Frame(index, self._now() / 1000, image) if decoded else None

    def _seek(self, index: int) -> None:
        """Go to a known frame at or before this one.

        OpenCV seeks as if the frame rate were constant, and so lands on other frames than it
        reports. A frame's time says which it really is.
        """
        times = self._times()
        timed = len(times) > 1 and abs(times[0] - self._start) < _SAME_MS
        if timed and np.diff(times).min() > 2 * _SAME_MS:
            for margin in (0, 16, 256):
                aim = times[max(min(index, len(times) - 1) - margin, 0)]
                if self._capture.set(cv2.CAP_PROP_POS_MSEC, aim) and self._capture.grab():
                    at = int(np.abs(times - self._now()).argmin())
                    if 0 < at <= index and abs(times[at] - self._now()) < _SAME_MS:
                        self._at, self._ended = at, False
                        return
        elif index > self._at:
            return
        self._rewind()
