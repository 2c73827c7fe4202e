"""A source's annotations: those found beside it, and the one CSV file that the studio writes."""

import csv
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from livemorph.formats import Record, read_records, write_points
from livemorph.formats.atomic import replacing
from livemorph.model import Sample

from .source import Clip, Source, printable


class AlreadyAnnotatedError(Exception):
    """Saving needs the user's consent. The message says what would happen."""


@dataclass(frozen=True)
class Label:
    shape: Sample
    file: str
    own: bool
    """Whether it is in the studio's file."""


class Labels:
    """Other files are only ever read. In its own, saving a frame changes one row."""

    def __init__(self, source: Source, output: Path) -> None:
        if output.suffix.lower() != ".csv":
            raise ValueError(f"the output must be a .csv file, not {output}")
        if not os.access(output.parent, os.W_OK):
            raise OSError(f"cannot write in {output.parent}; choose another place with --output")
        self.path, self.source = output, source
        self._lock = threading.Lock()
        self._rows()  # refuse someone else's file now, not after the first frame's work
        self.found: dict[int, Label] = {}
        for path in (source.path, output):
            for index, record in self._read(path):
                file = Path(record.source.rpartition(":")[0])
                shape = Sample(None, record.points, contours=record.contours, names=record.names)
                self.found[index] = Label(shape, printable(file.name), own=path == output)

    def example(self, landmarks: int | None = None) -> Sample | None:
        """A shape with this many points or, with no number, one from the studio's own file."""
        for label in self.found.copy().values():
            if label.own if landmarks is None else len(label.shape.points) == landmarks:
                return label.shape
        return None

    def save(self, index: int, shape: Sample, *, replace: bool) -> None:
        """On disk when it returns. The file is read afresh, so edits made to it meanwhile stay."""
        with self._lock:
            example, rows = self.example(), self._rows()
            if example and rows and len(example.points) == len(shape.points):
                ordered = shape.named(example.names).points
                shape = Sample(None, ordered, contours=shape.contours, names=example.names)
            header, row = self._format(index, shape)
            if rows and rows[0] != header:
                raise ValueError(
                    f"{self.path.name} has other columns than these {len(shape.points)} points "
                    "need; start the studio with another --output"
                )
            rows = rows or [header]
            places = [at for at, old in enumerate(rows) if at and _key(old) == _key(row)]
            if not replace:
                self._ask_first(index, in_own_file=bool(places))
            place = places[-1] if places else len(rows)
            rows[place : place + 1] = [row]
            with replacing(self.path) as draft, draft.open("w", encoding="utf-8", newline="") as to:
                csv.writer(to, lineterminator="\n").writerows(rows)
            self.found[index] = Label(shape, printable(self.path.name), own=True)

    def _ask_first(self, index: int, *, in_own_file: bool) -> None:
        name, own = self.source.name(index), printable(self.path.name)
        if in_own_file:
            raise AlreadyAnnotatedError(f"{name} has points in {own}. These will replace them.")
        if (label := self.found.get(index)) and not label.own:
            raise AlreadyAnnotatedError(
                f"{name} has points in {label.file}. That file will stay as it is, "
                f"and these will be saved in {own} as well."
            )

    def _format(self, index: int, shape: Sample) -> list[list[str]]:
        video = self.source.path if isinstance(self.source, Clip) else None
        # Beside the real file, since names are written relative to it.
        with tempfile.NamedTemporaryFile(dir=self.path.parent, prefix=".", suffix=".csv") as one:
            pair = self.source.key(index), shape.points
            write_points(one.name, [pair], names=shape.names, video=video)
            return _read_rows(Path(one.name))

    def _rows(self) -> list[list[str]]:
        with suppress(UnicodeError, csv.Error):
            rows = _read_rows(self.path) if self.path.exists() else []
            kind = "frame" if isinstance(self.source, Clip) else "image"
            if not rows or (rows[0][:1] == [kind] and (kind == "image" or rows[0][-1] == "video")):
                return rows
        raise ValueError(f"{self.path} is not the studio's table; choose another with --output")

    def _read(self, path: Path) -> Iterator[tuple[int, Record]]:
        with suppress(ValueError, FileNotFoundError):  # there are no annotations yet
            for record in read_records(path, on_skip=lambda skipped: None):
                index = self.source.index_of(record)
                if index is not None and record.points.shape[1] == 2:
                    yield index, record


def _key(row: list[str]) -> tuple[str, ...]:
    """The image, or the frame and its video."""
    return (row[0], row[-1]) if row and row[0].isdecimal() else tuple(row[:1])


def _read_rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))
