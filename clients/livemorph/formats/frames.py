"""Frames from a file, a camera or a stream, behind one iterator."""

import atexit
import logging
import re
import threading
import time
from collections.abc import Generator
from itertools import count
from typing import Self

import cv2

from .images import PathLike
from .video import Frame, Video, frame_rate, stated_count

TIMEOUT_MS = 10_000
"""How long a stream may be silent before it counts as dropped."""
RETRY_SECONDS = 0.1, 2.0
"""The first and the longest pause between attempts to reconnect."""

_log = logging.getLogger(__package__)


class Frames:
    """An iterator of frames. `fps` and `count` are as the source states them, or None."""

    def __init__(
        self,
        frames: Generator[Frame, None, None],
        fps: float | None,
        count: int | None,
        camera: "_Camera | None" = None,
    ) -> None:
        self.fps, self.count, self.live = fps, count, camera is not None
        self._frames, self._camera = frames, camera

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Frame:
        return next(self._frames)

    def close(self) -> None:
        """Release the source. Another thread may close a live one, which ends the loop."""
        if self._camera is None:
            self._frames.close()
        else:
            self._camera.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()


def read_frames(source: PathLike | int) -> Frames:
    """Open a video file, a camera (0, "0" or "/dev/video0") or a stream's URL, or raise.

    A file gives every frame. A live source gives the newest, so `index` jumps when the
    caller is slow, and it is reopened for as long as it takes when it drops.
    """
    text = str(source)
    if not re.match(r"\d+$|/dev/|[A-Za-z][\w+.-]+://", text):
        video = Video(text)
        return Frames(_play(video), video.fps, video.stated_count)
    address = int(text) if text.isdecimal() else text
    capture = _open(address)
    if not capture.isOpened():
        raise OSError(f"cannot open {_describe(address)}")
    fps, length = frame_rate(capture), stated_count(capture)
    if "://" in text and length and length > 1:  # a file on a server, which has an end
        return Frames(_download(capture), fps, length)
    camera = _Camera(address, capture)
    return Frames(camera.newest(), fps, None, camera)


def _play(video: Video) -> Generator[Frame, None, None]:
    with video:
        last = -1
        for frame in video:
            last = frame.index
            yield frame
        if last + 1 < (video.stated_count or 0) and last + 1 < video.count:
            _log.warning("only %d of %d frames of %s decode", last + 1, video.count, video.path)


def _download(capture: cv2.VideoCapture) -> Generator[Frame, None, None]:
    for index in count():
        decoded, image = capture.read()
        if not decoded:
            return
        yield Frame(index, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, image)


def _open(address: int | str) -> cv2.VideoCapture:
    if isinstance(address, int) or "://" not in address:
        return cv2.VideoCapture(address)
    limits = [
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
        TIMEOUT_MS,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC,
        TIMEOUT_MS,
    ]
    return cv2.VideoCapture(address, cv2.CAP_FFMPEG, limits)


def _describe(address: int | str) -> str:
    """Without the password or query that a camera's URL often carries."""
    if isinstance(address, int):
        return f"camera {address}"
    return re.sub(r"://.*@", "://", address).partition("?")[0]


class _Camera:
    """A thread that reads as fast as the source sends, and keeps one frame."""

    def __init__(self, address: int | str, capture: cv2.VideoCapture) -> None:
        self._address = address
        self._frame: Frame | None = None
        self._changed = threading.Condition()
        self._stopped = threading.Event()
        self._thread = threading.Thread(
            target=self._run, args=[capture], name="camera", daemon=True
        )
        self._thread.start()
        atexit.register(self.stop)  # OpenCV aborts a process that ends in the middle of a read

    def newest(self) -> Generator[Frame, None, None]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._frame or self._stopped.is_set())
                frame, self._frame = self._frame, None
            if frame is None or self._stopped.is_set():
                return
            yield frame

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self._end()
        if threading.current_thread() is not self._thread:
            self._thread.join(2 * TIMEOUT_MS / 1000)

    def _end(self) -> None:
        self._stopped.set()
        with self._changed:
            self._changed.notify_all()

    def _run(self, capture: cv2.VideoCapture) -> None:
        indices = count()
        shortest, longest = RETRY_SECONDS
        pause = shortest
        try:
            while not self._stopped.is_set():
                decoded, image = capture.read()
                if decoded:
                    pause = shortest
                    with self._changed:
                        self._frame = Frame(next(indices), time.time(), image)
                        self._changed.notify_all()
                    continue
                if pause == shortest:
                    _log.warning("%s dropped; reconnecting", _describe(self._address))
                capture.release()
                if not self._stopped.wait(pause):
                    capture = _open(self._address)
                pause = min(2 * pause, longest)
        finally:
            capture.release()
            self._end()
