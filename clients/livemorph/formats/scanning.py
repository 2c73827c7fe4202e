"""From a file or a folder to records: choose the parsers and keep the usual kind of shape."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from . import asf, coco, cvat, imglab, ljson, plaincsv, pts, tem, tps
from .finder import Finder
from .images import IMAGE_SUFFIXES, PathLike, read_header
from .markup import elements
from .placing import place
from .records import MALFORMED, LineError, Parsed, Record, Skipped, as_line_error
from .text import natural_key
from .video import VIDEO_SUFFIXES

VOTERS = 1_000
"""How many records, from the start, decide a source's usual points."""


def _parse_xml(path: Path) -> Iterator[Parsed]:
    root = next(elements(path, set())).tag
    if root not in ("dataset", "annotations"):
        raise ValueError(f"its root is <{root}>, not imglab's <dataset> or CVAT's <annotations>")
    return imglab.parse(path) if root == "dataset" else cvat.parse(path)


_PARSERS: dict[str, Callable[[Path], Iterator[Parsed]]] = {
    ".csv": plaincsv.parse,
    ".tsv": plaincsv.parse,
    ".pts": pts.parse,
    ".asf": asf.parse,
    ".tem": tem.parse,
    ".tps": tps.parse,
    ".ljson": ljson.parse,
    ".json": coco.parse,
    ".xml": _parse_xml,
}
ANNOTATION_SUFFIXES = tuple(_PARSERS)


def scan(paths: Sequence[PathLike]) -> Iterator[Record | Skipped]:
    """Every record of some sources, or why it cannot be used. A wrong path raises at once."""
    return _keep_usual(chain(*(_scan_source(Path(path)) for path in paths)))


def _scan_source(path: Path) -> Iterator[Record | Skipped]:
    path.stat()
    kinds = ", ".join(ANNOTATION_SUFFIXES)
    suffix = path.suffix.lower()
    if path.is_dir():
        if not any(_walk(path, ANNOTATION_SUFFIXES)):
            raise ValueError(f"{path} holds no landmark file ({kinds})")
        return _scan_folder(path)
    if suffix in _PARSERS:
        return _scan_file(path, Finder())
    if suffix not in VIDEO_SUFFIXES + IMAGE_SUFFIXES:
        raise ValueError(f"{path} is not a video, an image or a landmark file ({kinds})")
    for name in (path.stem, f"{path.name}.csv"):
        if file := Finder().find(name, path, ANNOTATION_SUFFIXES):
            return _scan_file(file, Finder(path))
    raise ValueError(f"{path} has no landmark file beside it, such as {path.stem}.csv")


def _walk(root: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    for folder, inner, names in os.walk(root):
        inner[:] = sorted((n for n in sorted(inner) if n[0] != "."), key=natural_key)
        wanted = sorted(n for n in names if n[0] != "." and n.lower().endswith(suffixes))
        yield from (Path(folder, name) for name in sorted(wanted, key=natural_key))


def _scan_file(file: Path, finder: Finder) -> Iterator[Record | Skipped]:
    header_of = lru_cache(maxsize=1)(read_header)
    empty = True
    try:
        if not file.is_file():
            raise ValueError("it is not a regular file")
        for item in _PARSERS[file.suffix.lower()](file):
            empty = False
            try:
                if isinstance(item, LineError):
                    raise item
                yield place(item, file, finder, header_of)
            except MALFORMED as error:
                yield Skipped(f"{file}:{item.line}", str(as_line_error(error, item.line)))
        if empty:
            raise ValueError("it holds no landmarks")
    except (*MALFORMED, OSError) as error:
        fault = as_line_error(error, 1)
        yield Skipped(f"{file}:{fault.line}", str(fault))


def _scan_folder(root: Path) -> Iterator[Record | Skipped]:
    finder = Finder()
    # Hashes, not paths, so that a large folder costs little memory.
    annotated: set[int] = set()
    earlier: set[int] = set()
    for file in _walk(root, ANNOTATION_SUFFIXES):
        objects = set()
        annotated.add(_identity(file.with_suffix("")))  # a faulty sidecar is reported only once
        for item in _scan_file(file, finder):
            if isinstance(item, Record) and item.path:
                annotated.add(image := _identity(item.path))
                objects.add(key := hash((image, item.frame, (item.points.round(2) + 0).tobytes())))
                if key in earlier:
                    yield Skipped(item.source, "another file gives the same points for this image")
                    continue
            yield item
        earlier |= objects
    for path in _walk(root, IMAGE_SUFFIXES):
        if annotated.isdisjoint([_identity(path), _identity(path.with_suffix(""))]):
            yield Skipped(str(path), "the image has no usable annotation")


def _identity(path: Path) -> int:
    return hash(os.path.abspath(path))  # noqa: PTH100 resolve() would ask the disk


def _keep_usual(items: Iterator[Record | Skipped]) -> Iterator[Record | Skipped]:
    start: list[Record | Skipped] = []
    for item in items:  # faults before the first record need not wait for the vote
        if isinstance(item, Record):
            start = [item, *islice(items, VOTERS - 1)]
            break
        yield item
    voters = [item for item in start if isinstance(item, Record)]
    if not voters:
        return
    # Of two counts as common, the larger is the object and the smaller a part of it.
    shapes = Counter(record.points.shape for record in voters)
    shape = max(shapes, key=lambda shape: (shapes[shape], shape))
    voters = [record for record in voters if record.points.shape == shape]
    named = Counter(record.names for record in voters if record.names)
    names = named.most_common(1)[0][0] if named else ()
    fractional = all(record.fractional for record in voters)
    for item in chain(start, items):
        yield _conform(item, shape, names, fractional) if isinstance(item, Record) else item


def _conform(
    record: Record, shape: tuple[int, ...], names: tuple[str, ...], fractional: bool
) -> Record | Skipped:
    if record.points.shape != shape:
        found, usual = ("{} points in {}D".format(*s) for s in (record.points.shape, shape))
        return Skipped(record.source, f"it has {found}, where the usual is {usual}")
    if record.fractional and not fractional:
        return Skipped(record.source, record.absence)
    if not (names and record.names) or record.names == names:
        return record
    own, wanted = ([natural_key(name) for name in each] for each in (record.names, names))
    if sorted(own) != sorted(wanted):
        return Skipped(record.source, "its points have other names than the usual ones")
    order = [own.index(name) for name in wanted]
    if len(set(order)) < len(order):
        return Skipped(record.source, "its points' names repeat, and are in another order")
    contours = tuple(tuple(map(order.index, contour)) for contour in record.contours)
    return replace(record, points=record.points[order], names=names, contours=contours)
