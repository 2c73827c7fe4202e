"""Annotations of the footage, as pins."""

from pathlib import Path

import numpy as np

from livemorph.fitting import Pin
from livemorph.formats import Frame, Record, read_records
from livemorph.model import Array, Model, Sample

from ..sources import Reading
from .footage import Footage

_SIGMA = 0.5  # pixels


class Labels:
    def __init__(self, path: Path, footage: Footage, model: Model, reading: Reading) -> None:
        self._footage = footage
        self._points: dict[int, Array] = {}
        numbers = {file.resolve(): number for number, file in enumerate(footage.files)}
        for record in read_records(path, on_skip=reading.skip):
            index = self._frame_of(record, numbers)
            if index is None:
                continue
            if index in self._points:
                raise ValueError(f"{record.source}: --labels takes one object in each frame")
            if record.points.shape != (model.landmarks, 2):
                raise ValueError(
                    f"{record.source}: the model has {model.landmarks} points in 2D, but this "
                    "label has {} in {}D; leave unknown points empty".format(*record.points.shape)
                )
            sample = Sample(None, record.points, names=record.names, source=record.source)
            self._points[index] = sample.named(model.names).points
        if not self._points:
            raise ValueError(f"none of the labels in {path} is of this footage")

    def pins(self, frame: Frame) -> list[Pin]:
        points = self._points.get(frame.index)
        if points is None:
            return []
        known = np.flatnonzero(~np.isnan(points).any(axis=1))
        return [Pin(int(index), points[index], _SIGMA) for index in known]

    def _frame_of(self, record: Record, numbers: dict[Path, int]) -> int | None:
        number = numbers.get(record.path.resolve()) if record.path else None
        if self._footage.images:
            return number
        # Frame numbers with no video beside them can only mean this one.
        return record.frame if record.path is None or number is not None else None
