"""Write a video, and raise where OpenCV would stay silent."""

from contextlib import ExitStack
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from livemorph.model import Image
from livemorph.model.sample import check_image

from .atomic import replacing
from .images import PathLike
from .timeline import packet_times

_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG", ".webm": "VP90"}


class VideoWriter:
    """Takes 8-bit frames of one size. The file appears on closing, once it is known to be whole.

    Odd sides grow by a pixel, since the codecs need even ones.
    """

    def __init__(self, path: PathLike, fps: float | None = None) -> None:
        self.path = Path(path)
        self._fps = 25.0 if fps is None else fps
        if self.path.suffix.lower() not in _CODECS:
            raise ValueError(f"{path} must end in one of {', '.join(_CODECS)}")
        if not 0 < self._fps <= 10_000:
            raise ValueError(f"fps must be above 0 and at most 10,000, not {fps}")
        self._cleanup = ExitStack()
        self._draft = self._cleanup.enter_context(replacing(self.path))
        self._encoder: cv2.VideoWriter | None = None
        self._size = 0, 0
        self._written = 0
        self._closed = False

    def write(self, image: Image) -> None:
        if self._closed:
            raise ValueError(f"{self.path} is closed")
        check_image(image)
        if image.dtype != np.uint8:
            raise ValueError(f"a video's frames must be uint8, not {image.dtype}")
        height, width = image.shape[:2]
        if self._encoder is None:
            self._encoder, self._size = self._open(width, height), (width, height)
        if (width, height) != self._size:
            first = "{}x{}".format(*self._size)
            raise ValueError(f"frame {self._written} is {width}x{height}, but the video is {first}")
        channels = image.size // (width * height)
        if channels != 3:
            image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if channels == 1 else cv2.COLOR_BGRA2BGR)
        if width % 2 or height % 2:
            image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        self._encoder.write(image)
        self._written += 1

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        with self._cleanup:
            if self._encoder is None:
                raise ValueError(f"no frame was written to {self.path}")
            self._encoder.release()
            if (stored := len(packet_times(self._draft))) != self._written:
                raise OSError(
                    f"only {stored} of {self._written} frames reached {self.path}; "
                    "is the disk full?"
                )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        """After an error or an interrupt, the frames written so far are kept."""
        try:
            self.close()
        except (ValueError, OSError):
            if kind is None:
                raise

    def _open(self, width: int, height: int) -> cv2.VideoWriter:
        codec = _CODECS[self.path.suffix.lower()]
        size = width + width % 2, height + height % 2
        fourcc = cv2.VideoWriter.fourcc(*codec)
        encoder = cv2.VideoWriter(str(self._draft), cv2.CAP_FFMPEG, fourcc, self._fps, size)
        if not encoder.isOpened():
            raise OSError(f"cannot write {self.path} as {width}x{height} {codec}")
        return encoder
