"""A first pass over the annotations, which decodes no image."""

import pickle
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import IO

import numpy as np

from livemorph.formats import Record, Skipped, load_samples
from livemorph.formats.records import OnSkip
from livemorph.model import Model, Sample, Settings, build

_TYPICAL = 256  # records; their mean shape lies within a sixteenth of a deviation of the set's


@dataclass(frozen=True)
class Guide:
    """What all parts share: one frame to sample in, and shapes to estimate missing points by."""

    frame: Model
    shapes: Model

    def like(self) -> Model:
        return replace(self.frame, shape=self.shapes.shape)


class Survey:
    """Counts the records and picks some. The rest wait in `spool`, a private scratch file."""

    def __init__(
        self, records: Iterable[Record], spool: IO[bytes], shapes_only: bool, on_skip: OnSkip
    ) -> None:
        self.count = 0
        self.shapes_only = shapes_only
        self.typical: list[Record] = []
        """Drawn evenly from the whole set, whose start is often one subject or one pose."""
        self._spool = spool
        self._fullest: dict[int, Record] = {}  # for each point, a record that has it
        self._fullness = np.zeros(1, np.intp)
        chance = random.Random(0)
        for record in records:
            self.shapes_only |= record.points.shape[1] == 3
            if record.path is None and not self.shapes_only:
                on_skip(Skipped(record.source, record.absence))
                continue
            # Workers have working directories of their own.
            pickle.dump(replace(record, path=record.path and record.path.absolute()), spool)
            self.count += 1
            self._note_points(record)
            if len(self.typical) < _TYPICAL:
                self.typical.append(record)
            elif (place := chance.randrange(self.count)) < _TYPICAL:
                self.typical[place] = record
        if not self.count:
            raise ValueError("no annotation has an image; --shapes-only trains without images")

    def _note_points(self, record: Record) -> None:
        known = ~np.isnan(record.points[:, 0])
        fullness = known * known.sum()
        for point in np.flatnonzero(fullness > self._fullness).tolist():
            self._fullest[point] = record
        self._fullness = np.maximum(fullness, self._fullness)

    def records(self) -> Iterator[Record]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self.count))

    def guide(self, settings: Settings) -> Guide:
        """Raises UnseenPointError if some point is in no record."""
        chosen = dict.fromkeys([*self._fullest.values(), *self.typical])
        shapes = build(load_samples(chosen, shapes_only=True), settings=settings)
        if self.shapes_only:
            return Guide(shapes, shapes)
        # A frame depends on the mean shape alone, so a blank picture of it will do.
        blank, mean = np.zeros((128, 128), np.uint8), 64 + 20 * shapes.reference.points
        sample = Sample(blank, mean, contours=shapes.contours, names=shapes.names)
        return Guide(build([sample], settings=settings), shapes)
