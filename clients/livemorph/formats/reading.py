"""Read annotations as records, samples or shapes."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from livemorph.model import Image, Points, Sample

from .images import PathLike, read_image
from .records import OnSkip, Record, Skipped
from .scanning import scan
from .video import Video

_log = logging.getLogger(__package__)
_Item = TypeVar("_Item")


def read_samples(
    path: PathLike, *more: PathLike, on_skip: OnSkip | None = None, shapes_only: bool = False
) -> Iterator[Sample]:
    """The annotated images or frames of a file or folder, decoded one at a time.

    A bad record goes to `on_skip`, or else to the log. Raises ValueError if none is good.
    With `shapes_only`, and for 3D points, samples have no image and need none.
    Several paths are read as one source, so their named points come in one order.
    """
    return _usable(_load(scan([path, *more]), shapes_only), on_skip, [path, *more])


def read_shapes(path: PathLike, *more: PathLike, on_skip: OnSkip | None = None) -> list[Points]:
    """The points that `read_samples` gives, and also those whose images are not there."""
    return [record.points.copy() for record in read_records(path, *more, on_skip=on_skip)]


def read_records(
    path: PathLike, *more: PathLike, on_skip: OnSkip | None = None
) -> Iterator[Record]:
    """A source's annotations with no pixels, for `load_samples` here or in another process."""
    return _usable(scan([path, *more]), on_skip, [path, *more])


def load_samples(
    records: Iterable[Record], *, on_skip: OnSkip | None = None, shapes_only: bool = False
) -> Iterator[Sample]:
    """Decode records in order. Neighbours in one image or frame share its array."""
    return _usable(_load(records, shapes_only), on_skip, [])


def _usable(
    items: Iterable[_Item | Skipped], on_skip: OnSkip | None, sources: list[PathLike]
) -> Iterator[_Item]:
    first, found = None, False
    for item in items:
        if not isinstance(item, Skipped):
            found = True
            yield item
            continue
        first = first or item
        if on_skip is None:
            _log.warning("skipped %s", item)
        else:
            on_skip(item)
    if sources and not found:
        raise ValueError(f"nothing in {', '.join(map(str, sources))} can be used: {first}")


def _load(items: Iterable[Record | Skipped], shapes_only: bool) -> Iterator[Sample | Skipped]:
    with closing(_Pixels()) as pixels:
        for item in items:
            if isinstance(item, Skipped):
                yield item
                continue
            try:
                image = None if shapes_only or item.points.shape[1] == 3 else pixels.of(item)
                sample = Sample(image, item.points, 1.0, item.contours, item.names, item.source)
            except (ValueError, OSError) as error:
                yield Skipped(item.source, str(error))
            else:
                yield sample


class _Pixels:
    """Keeps the last image, and the last video open."""

    def __init__(self) -> None:
        self._video: Video | None = None
        self._last: tuple[tuple[Path, int | None], Image] | None = None

    def of(self, record: Record) -> Image:
        if record.path is None:
            raise ValueError(record.absence)
        key = record.path, record.frame
        if self._last is None or self._last[0] != key:
            self._last = key, self._decode(*key)
        return self._last[1]

    def _decode(self, path: Path, frame: int | None) -> Image:
        if frame is None:
            return read_image(path)
        if self._video is None or self._video.path != path:
            self.close()
            self._video = Video(path)
        return self._video.frame(frame).image

    def close(self) -> None:
        if self._video is not None:
            self._video.close()
            self._video = None
