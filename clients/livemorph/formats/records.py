"""The values that pass from a format's parser to its reader's caller."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from livemorph.model import Points
from livemorph.model.sample import Contours


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something that was left out: where it is, as `file:line`, and why."""

    source: str
    reason: str

    def __str__(self) -> str:
        text = f"{self.source}: {self.reason}"
        # Names come from files, and must not steer the terminal that shows them.
        return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


OnSkip = Callable[[Skipped], object]


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    """One object's points and where its pixels are. Small, and picklable.

    `path` is an image, or a video if `frame` is set. If it is None, `absence` says why.
    """

    points: Points
    path: Path | None = None
    frame: int | None = None
    contours: Contours = ()
    names: tuple[str, ...] = ()
    source: str = ""
    absence: str = "it names no image"
    fractional: bool = False
    """The points are fractions of the size of an image that was not found."""


@dataclass(frozen=True, slots=True, eq=False)
class Annotation:
    """One object as its file states it, before its image has been looked for."""

    points: Points
    line: int
    images: tuple[str, ...] = ()
    """Names that the image may have, the likeliest first."""
    videos: tuple[str, ...] = ()
    frame: int | None = None
    contours: Contours = ()
    names: tuple[str, ...] = ()
    size: tuple[int, int] | None = None
    """Width and height of the image that was annotated."""
    axes: Literal["pixels", "fractions", "upward", "unrotated"] = "pixels"
    """`upward`: y starts at the bottom row. `unrotated`: the format ignores EXIF rotation."""


class LineError(ValueError):
    """A fault at a known line of a file."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line = line


Parsed = Annotation | LineError
"""What a parser yields. It raises only when the rest of the file cannot be read."""

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
"""What taking apart a document of the wrong structure raises."""


def as_line_error(error: Exception, line: int) -> LineError:
    if isinstance(error, LineError):
        return error
    if isinstance(error, KeyError):
        return LineError(line, f"{error} is missing")
    if isinstance(error, OSError):
        return LineError(line, error.strerror or str(error))
    if isinstance(error, ValueError):
        return LineError(line, str(error))
    return LineError(line, f"it does not have the format's structure ({error})")


def attempt(line: int, parse: Callable[..., Annotation], *arguments: object) -> Parsed:
    """Parse one record, so that its faults do not end the file."""
    try:
        return parse(*arguments)
    except MALFORMED as error:
        return as_line_error(error, line)
