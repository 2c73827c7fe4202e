"""Where fits go. Each sink is a context that gives a function of a frame and its fits."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import msgspec
from tqdm import tqdm

from livemorph.clients import Producer
from livemorph.fitting import Fit, Teacher
from livemorph.formats import Frame, VideoWriter, open_writer
from livemorph.model import Image

from ..connection import Connection
from ..overlay import paint_fit, to_canvas
from .footage import Footage

Sink = Callable[[Frame, Sequence[Fit]], None]
Screen = Callable[[Image], None]

_WINDOW = "livemorph"
_ESCAPE = 27
_LAST_LESSONS_SECONDS = 2.0


class WindowClosedError(Exception):
    """The user has seen enough."""


def say(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


@contextmanager
def table(path: Path, footage: Footage) -> Iterator[Sink]:
    """The file is begun at the first fit with a model, which gives its columns."""
    with ExitStack() as stack:
        writer, landmarks = None, 0

        def write(frame: Frame, fits: Sequence[Fit]) -> None:
            nonlocal writer, landmarks
            for number, fit in enumerate(fits):
                if fit.model is None:
                    continue
                if writer is None:
                    opened = open_writer(path, names=fit.model.names, video=footage.video)
                    writer, landmarks = stack.enter_context(opened), fit.model.landmarks
                if fit.model.landmarks != landmarks:
                    raise ValueError(
                        f"the model changed from {landmarks} to {fit.model.landmarks} points, "
                        f"so {path} ends before frame {frame.index}"
                    )
                writer.write(
                    footage.key(frame), fit.points.round(3), **_facts(footage, frame, number, fit)
                )

        yield write


def json_lines(footage: Footage) -> Sink:
    def write(frame: Frame, fits: Sequence[Fit]) -> None:
        for number, fit in enumerate(fits):
            line: dict[str, object] = {"frame": frame.index}
            if footage.images:
                line["image"] = os.fsencode(footage.images[frame.index]).decode(errors="replace")
            line |= _facts(footage, frame, number, fit)
            line["points"] = fit.points.round(3).tolist()
            line["point_confidence"] = fit.point_confidence.round(3).tolist()
            sys.stdout.buffer.write(msgspec.json.encode(line) + b"\n")
        sys.stdout.buffer.flush()

    return write


def _facts(footage: Footage, frame: Frame, number: int, fit: Fit) -> dict[str, float]:
    return {
        **({} if footage.images else {"time": round(frame.timestamp, 4)}),
        "object": number,
        "confidence": round(fit.confidence, 3),
        "lost": bool(fit.lost),
        "version": fit.version,
    }


def drawing(screens: Sequence[Screen]) -> Sink:
    def draw(frame: Frame, fits: Sequence[Fit]) -> None:
        canvas = to_canvas(frame.image)
        for number, fit in enumerate(fits):
            if len(fits) == 1:
                paint_fit(canvas, fit)
            elif not fit.lost:  # spare trackers would cover the picture with crosses
                paint_fit(canvas, fit, str(number))
        for screen in screens:
            screen(canvas)

    return draw


@contextmanager
def film(path: Path, fps: float | None) -> Iterator[Screen]:
    """Images in a folder, or a camera that comes back, may differ from the first in size."""
    with VideoWriter(path, fps) as writer:
        size = None

        def write(canvas: Image) -> None:
            nonlocal size
            size = size or canvas.shape[1::-1]
            writer.write(canvas if canvas.shape[1::-1] == size else cv2.resize(canvas, size))

        yield write


@contextmanager
def window() -> Iterator[Screen]:
    # Without a display, OpenCV's toolkit would abort the process.
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        raise OSError("--show needs a display, and there is none; --overlay FILE.mp4 needs none")
    try:
        cv2.namedWindow(_WINDOW, cv2.WINDOW_NORMAL | cv2.WINDOW_GUI_NORMAL)
    except cv2.error:
        raise OSError("--show needs opencv-python, but this OpenCV has no windows") from None
    seen = False

    def show(canvas: Image) -> None:
        nonlocal seen
        cv2.imshow(_WINDOW, canvas)
        key = cv2.pollKey()
        visible = cv2.getWindowProperty(_WINDOW, cv2.WND_PROP_VISIBLE) >= 1
        if key in (ord("q"), _ESCAPE) or (seen and not visible):
            raise WindowClosedError
        seen = visible

    try:
        yield show
    finally:
        cv2.destroyAllWindows()


@contextmanager
def lessons(connection: Connection, count: int) -> Iterator[Sink]:
    """Tracking never waits for the daemon: while that is away or busy, lessons are dropped."""
    producer = Producer(**connection, timeout=_LAST_LESSONS_SECONDS)
    teachers = [Teacher() for _ in range(count)]

    def teach(frame: Frame, fits: Sequence[Fit]) -> None:
        for teacher, fit in zip(teachers, fits, strict=True):
            if (lesson := teacher.choose(frame.image, fit)) and producer.ready:
                producer.send_sample(lesson)

    try:
        yield teach
    finally:
        try:
            producer.close()
        except TimeoutError as error:
            say(f"The last fits were not taught: {error}")
        say(f"Fits taught: {producer.accepted}.")
