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
    return len(cells) > 4 and "scorer" in map(str.lower, cells)


def parse(
    path: Path, scorers: list[str], rows: Iterator[Row | LineError], delimiter: str
) -> Iterator[Parsed]:
    first = [cell.lower() for cell in scorers].index("scorer")
    header: dict[str, list[str]] = {}
    for row in rows:
        if isinstance(row, LineError):
            raise row
        cells = row[1] + [""] * (len(scorers) - len(row[1]))
        header[cells[first].lower()] = cells
        if "coords" in header or len(header) == 3:
            break
    if not {"bodyparts", "coords"} <= header.keys():
        raise ValueError("DeepLabCut's scorer row must be followed by bodyparts and coords")
    animals: dict[str, Parts] = {}
    for column, axis in enumerate(header["coords"]):
        if axis.lower() in ("x", "y", "z", "likelihood"):
            animal = header["individuals"][column] if "individuals" in header else ""
            part = animals.setdefault(animal, {}).setdefault(header["bodyparts"][column], {})
            if part.setdefault(axis.lower(), column) != column:
                raise ValueError(f"two columns hold {axis} of {header['bodyparts'][column]}")
    used = [i for parts in animals.values() for part in parts.values() for i in part.values()]
    if not used:
        raise ValueError("DeepLabCut's coords row names no x or y column")
    end = max(first, *used) + 1
    video = path.stem.partition(scorers[used[0]] or "DLC")[0]  # predictions are VIDEO + SCORER.csv
    # Newer releases split an image's path over three columns, of which two have no titles.
    split = header["coords"][first + 1 : first + 3] == ["", ""]
    keys = slice(first, first + (3 if split else 1))
    for row in rows:
        if isinstance(row, LineError):
            yield row
            continue
        line, cells = row
        if len(cells) < end or any(cells[len(scorers) :]):
            yield LineError(
                line, f"the row has {len(cells)} cells, but the header has {len(scorers)}"
            )
            continue
        key = "/".join(filter(None, cells[keys]))
        present = [p for p in animals.values() if any(cells[c.get("x", first)] for c in p.values())]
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
