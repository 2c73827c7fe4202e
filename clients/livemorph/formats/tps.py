"""Rohlf's TPS files: specimens one after another, with y running upward."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .records import Annotation, LineError, Parsed, attempt
from .text import Line, content_lines, point_lines, whole

Field = tuple[int, str, str, list[Line]]
"""A `KEY=value` line's number, key and value, and the lines of coordinates below it."""

_FIELD = re.compile(r"([A-Za-z]\w*)\s*=\s*(.*)")


def parse(path: Path) -> Iterator[Parsed]:
    # Curves are landmarks only once resampled, which gives most specimens the same lengths.
    layouts = Counter(tuple(len(f[3]) for f in _curves(fields)) for fields in _specimens(path))
    if not layouts:
        raise ValueError("there is no LM= line")
    resampled = 2 * max(layouts.values()) > layouts.total()
    resampled &= any(layouts.most_common(1)[0][0])
    for fields in _specimens(path):
        yield attempt(fields[0][0], _specimen, fields, resampled)


def _specimens(path: Path) -> Iterator[list[Field]]:
    fields: list[Field] = []
    for line, text in content_lines(path):
        if match := _FIELD.fullmatch(text):
            key = match[1].upper()
            if key in ("LM", "LM3"):
                if fields:
                    yield fields
                fields = [(line, key, match[2], [])]
            elif fields:
                fields.append((line, key, match[2], []))
        elif fields:
            fields[-1][3].append((line, text))
    if fields:
        yield fields


def _curves(fields: list[Field]) -> Iterator[Field]:
    section = ""
    for field in fields:
        if field[1] in ("CURVES", "OUTLINES"):
            section = field[1]
        elif field[1] == "POINTS" and section == "CURVES":
            yield field


def _specimen(fields: list[Field], with_curves: bool) -> Annotation:
    dimensions = 3 if fields[0][1] == "LM3" else 2
    lines: list[Line] = []
    contours = []
    for line, key, value, rows in [fields[0], *(_curves(fields) if with_curves else ())]:
        if whole(value, key) != len(rows):
            raise LineError(line, f"{key} is {value}, but {len(rows)} lines follow")
        if key == "POINTS":
            contours.append(tuple(range(len(lines), len(lines) + len(rows))))
        lines += rows
    points = point_lines(lines, dimensions)
    points[(points == -1).all(axis=1)] = np.nan  # tpsDig's missing point
    images = [(line, value.strip('"')) for line, key, value, _ in fields if key == "IMAGE"]
    if len(images) > 1:
        raise LineError(images[1][0], "a second IMAGE in one specimen; an LM= line is missing")
    return Annotation(
        points,
        fields[0][0],
        tuple(name for _, name in images if name),
        contours=tuple(contours),
        axes="upward",
    )
