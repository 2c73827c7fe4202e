"""The AAM-API's shape files: points as fractions of the image's size, grouped in paths."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .contours import chains
from .records import Annotation, LineError, Parsed
from .text import content_lines, number, whole


def parse(path: Path) -> Iterator[Parsed]:
    lines = list(content_lines(path))
    if not lines:
        raise ValueError("it is empty")
    first, text = lines[0]
    count = whole(text, "the number of points")
    rows, rest = lines[1 : count + 1], lines[count + 1 :]
    if len(rows) < count or len(rest) > 1:
        raise LineError(first, f"expected {count} points and an image, not {len(lines) - 1} lines")
    points = np.full((count, 2), np.nan)
    following: dict[int, int] = {}
    for line, text in rows:
        try:
            cells = text.split()
            if len(cells) < 7:
                raise ValueError(f"expected path, type, x, y, point, from and to: {text[:40]!r}")
            index = whole(cells[4], "the point number")
            if index in following or index >= count:
                raise ValueError(f"point number {index} is repeated or not under {count}")
            points[index] = number(cells[2]), number(cells[3])
            following[index] = whole(cells[6], "the next point")
        except ValueError as error:
            raise LineError(line, str(error)) from None
    # The file's own name comes first: the name inside goes stale when a pair is renamed.
    images = (path.stem, *(text for _, text in rest))
    contours = chains(sorted(following.items()))
    yield Annotation(points, first, images, contours=contours, axes="fractions")
