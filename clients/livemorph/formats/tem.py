"""Psychomorph and WebMorph templates: a count, the points, then the lines through them."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from .records import Annotation, LineError, Parsed
from .text import content_lines, point_lines, whole


def parse(path: Path) -> Iterator[Parsed]:
    lines = content_lines(path)
    first, text = next(lines, (1, ""))
    count = whole(text, "the number of points")
    points = point_lines(list(islice(lines, count)))
    if len(points) < count:
        raise LineError(first, f"{count} points are announced, but {len(points)} follow")

    line, text = next(lines, (first, "0"))
    words = (word for _, text in lines for word in text.split())
    contours = []
    try:
        for _ in range(whole(text, f"the number of lines, after {count} points,")):
            closed = whole(next(words, ""), "a line's closed flag")
            length = whole(next(words, ""), "a line's length")
            chain = [whole(next(words, ""), "a line's point") for _ in range(length)]
            if len(set(chain)) > 1:
                contours.append((*chain, chain[0]) if closed and chain[0] != chain[-1] else chain)
    except ValueError as error:
        raise LineError(line, str(error)) from None
    yield Annotation(points, first, (path.stem,), contours=tuple(map(tuple, contours)))
