"""CSV with one object a row, keyed by an image's name or a frame's number."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from . import deeplabcut
from .columns import Columns, is_header, read_header
from .finder import Finder
from .images import IMAGE_SUFFIXES
from .records import Annotation, LineError, Parsed, attempt
from .table import Row, open_table
from .text import numbers, whole

_FALSE = {"", "0", "0.0", "0,0", "false", "f", "no", "n", "off"}
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average", "median", "sd", "std"}


def parse(path: Path) -> Iterator[Parsed]:
    table = open_table(path, lambda cells: deeplabcut.is_header(cells) or is_header(cells))
    if table is None:
        raise ValueError(
            "no header names the points' columns; add one such as image,x0,y0,x1,y1,... "
            "or frame,nose_x,nose_y,..., with one object a row"
        )
    delimiter, rows = table
    first = next(rows)
    if isinstance(first, LineError):
        raise first
    line, header = first
    if deeplabcut.is_header(header):
        yield from deeplabcut.parse(path, header, rows, delimiter)
        return
    try:
        columns = read_header(header)
    except ValueError as error:
        raise LineError(line, str(error)) from None
    parsed = (
        row
        if isinstance(row, LineError)
        else attempt(row[0], _object, row, len(header), columns, delimiter, path)
        for row in rows
    )
    if columns.roles.keys() & {"id", "image", "frame", "name"} == {"id"}:
        yield from _keyed_by_id(parsed, first, path)
    else:
        yield from parsed


def _keyed_by_id(parsed: Iterator[Parsed], header: Row, path: Path) -> Iterator[Parsed]:
    """ml-morph's tables look like any other, but measure y upward, as TPS does."""
    start = list(islice(parsed, 100))
    finder = Finder()
    upward = any(isinstance(item, Annotation) and finder.has_image(item, path) for item in start)
    line, titles = header
    if upward and not re.fullmatch(r"id(,X\d+,Y\d+)+,*", ",".join(titles)):
        raise LineError(
            line,
            "y may run up or down in a table keyed by id. If it runs down, name that column "
            "image. If it runs up, write ml-morph's header exactly: id,X0,Y0,X1,Y1,...",
        )
    for item in chain(start, parsed):
        yield replace(item, axes="upward") if upward and isinstance(item, Annotation) else item


def _object(row: Row, width: int, columns: Columns, delimiter: str, path: Path) -> Annotation:
    line, cells = row
    if any(cells[width:]) or len(cells) <= max(*columns.coordinates, *columns.roles.values(), 0):
        raise ValueError(f"the row has {len(cells)} cells, but the header has {width}")
    keys = {role: cells[column] for role, column in columns.roles.items()}
    if keys.get("lost", "").lower() not in _FALSE:
        raise ValueError("it is marked as lost")
    texts = [cells[column] for column in columns.coordinates]
    points = numbers(texts, point_is_decimal=delimiter != ";").reshape(-1, columns.dimensions)
    named = next((c for c in cells if c.lower().endswith(IMAGE_SUFFIXES)), "")
    image = keys.get("image") or named
    if not image and "frame" not in keys:
        image = keys.get("name") or keys.get("id", "")
    frame = _frame(keys["frame"], texts, delimiter) if "frame" in keys and not image else None
    if image.lower().rstrip(":") in _SUMMARIES:
        raise ValueError(f"{image!r} is a summary of other rows")
    if columns.dimensions == 2 and (image or frame is not None):
        # Many sets write a missing point as 0,0 or -1,-1. Our writer gives a real one as -0.0.
        zero = (points == 0) & ~np.signbit(points)
        points[zero.all(axis=1) | (points == -1).all(axis=1)] = np.nan
    return Annotation(
        points,
        line,
        images=(image,) if image else (),
        videos=(keys.get("video") or path.stem,),
        frame=frame,
        names=columns.names,
    )


def _frame(text: str, coordinates: list[str], delimiter: str) -> int:
    """1,000 is frame one only in a row that writes decimals so, and else frame one thousand."""
    marks = ".," if delimiter == ";" else ","
    if grouped := re.fullmatch(rf"[1-9]\d{{0,2}}([{marks}])\d{{3}}(\1\d{{3}})*", text):
        mark = grouped[1]
        if not any(cell[-4:-3] == mark for cell in coordinates):
            text = text.replace(mark, "")
    return whole(text, "the frame")
