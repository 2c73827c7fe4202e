"""DeepLabCut's labels and predictions, for one animal or several."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .records import Annotation, LineError, Parsed, attempt
from .table import Row
from .text import numbers, whole

MIN_LIKELIHOOD = 0.6  # DeepLabCut's default pcutoff

Parts = dict[str, dict[str, int]]
"""For each body part, the columns of x, y and perhaps likelihood."""


def is_header(cells: list[str]) -> bool:
    return len(cells) > 4 and cells[0].lower() == "scorer"


def parse(
    path: Path, scorers: list[str], rows: Iterator[Row | LineError], delimiter: str
) -> Iterator[Parsed]:
    header: dict[str, list[str]] = {}
    for row in rows:
        if isinstance(row, LineError):
            raise row
        header[row[1][0].lower()] = row[1]
        if "coords" in header or len(header) == 3:
            break
    if not {"bodyparts", "coords"} <= header.keys():
        raise ValueError("DeepLabCut's scorer row must be followed by bodyparts and coords")
    animals: dict[str, Parts] = {}
    for column, axis in enumerate(header["coords"]):
        if column and axis:
            animal = header["individuals"][column] if "individuals" in header else ""
            part = animals.setdefault(animal, {}).setdefault(header["bodyparts"][column], {})
            if part.setdefault(axis.lower(), column) != column:
                raise ValueError(f"two columns hold {axis} of {header['bodyparts'][column]}")
    used = [i for parts in animals.values() for part in parts.values() for i in part.values()]
    start, end = min(used), max(used) + 1
    video = path.stem.partition(scorers[start] or "DLC")[0]  # predictions are VIDEO + SCORER.csv
    for row in rows:
        if isinstance(row, LineError):
            yield row
            continue
        line, cells = row
        if len(cells) < end or any(cells[end:]):
            yield LineError(line, f"the row has {len(cells)} cells, but the header has {end}")
            continue
        key = "/".join(filter(None, cells[:start]))  # newer releases split the path in three
        present = [p for p in animals.values() if any(cells[c.get("x", 0)] for c in p.values())]
        if not present:
            yield LineError(line, "no point is labelled")
        for parts in present:
            yield attempt(line, _animal, row, parts, key, (path.stem, video), delimiter)


def _animal(
    row: Row, parts: Parts, key: str, videos: tuple[str, ...], delimiter: str
) -> Annotation:
    line, cells = row
    axes = "xyz" if all("z" in part for part in parts.values()) else "xy"
    texts = [cells[part[axis]] for part in parts.values() for axis in axes]
    points = numbers(texts, point_is_decimal=delimiter != ";").reshape(-1, len(axes))
    likelihood = [cells[p["likelihood"]] if "likelihood" in p else "1" for p in parts.values()]
    points[numbers(likelihood) < MIN_LIKELIHOOD] = np.nan
    if key.isdecimal():
        frame = whole(key, "the frame")
        return Annotation(points, line, videos=videos, frame=frame, names=tuple(parts))
    return Annotation(points, line, images=(key,), names=tuple(parts))
