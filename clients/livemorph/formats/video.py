"""Video files, read in order or at any frame."""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import cv2

from livemorph.model import Image

from .images import PathLike
from .timeline import Timeline, open_file, read_timeline

VIDEO_SUFFIXES = (
    *(".mp4", ".avi", ".mov", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv", ".flv"),
    *(".mts", ".m2ts", ".ts", ".ogv", ".3gp", ".mjpeg", ".mjpg", ".h264"),
)
_NEAR = 64  # frames ahead that are cheaper to decode than to seek past


class Frame(NamedTuple):
    """`timestamp` is in seconds: from the start of a file, or from the epoch when live."""

    index: int  # type: ignore[assignment]  # hides tuple.index
    timestamp: float
    image: Image


def frame_rate(capture: cv2.VideoCapture) -> float | None:
    rate = capture.get(cv2.CAP_PROP_FPS)
    return rate if 0 < rate < 100_000 else None


def stated_count(capture: cv2.VideoCapture) -> int | None:
    count = capture.get(cv2.CAP_PROP_FRAME_COUNT)
    return int(count) if 0 < count < 2**31 else None


class Video:
    """A video file. Iterate over it, or ask for a frame by its number, from any thread."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._modified = self.path.stat().st_mtime_ns
        self._lock = threading.Lock()
        self._rewind()
        self.fps = frame_rate(self._capture)
        self.stated_count = stated_count(self._capture)

    @property
    def count(self) -> int:
        """The number of frames. It scans the file, since `stated_count` is only an estimate."""
        return len(self._timeline().times)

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

    def _timeline(self) -> Timeline:
        return read_timeline(self.path.absolute(), self._modified)

    def _rewind(self) -> None:
        self._capture = open_file(self.path)
        if not self._capture.grab():
            raise ValueError(f"{self.path} is not a video that OpenCV can decode")
        self._at = 0  # the frame that was grabbed last
        self._ended = False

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
            seconds = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            return Frame(index, seconds, image) if decoded else None

    def _seek(self, index: int) -> None:
        """Go to a frame at or before this one, by the slow way if there is no sure quick one."""
        timeline = self._timeline()
        if not timeline.seekable and index > self._at:
            return
        if timeline.seekable and (found := timeline.seek(self._capture, index)):
            self._at, self._ended = found, False
        else:
            self._rewind()
