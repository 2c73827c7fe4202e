"""Delimited text as spreadsheets save it: find the header, then give the rows."""

import csv
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

from .records import LineError
from .text import Line, raw_lines

MAX_TITLE_LINES = 100

Row = tuple[int, list[str]]


def open_table(
    path: Path, is_header: Callable[[list[str]], bool]
) -> tuple[str, Iterator[Row | LineError]] | None:
    """The delimiter and the rows from the header on, or None if no line is a header."""
    lines = raw_lines(path)
    for line in islice(lines, MAX_TITLE_LINES):
        for delimiter in ",;\t| ":
            try:
                cells = next(csv.reader([line[1]], delimiter=delimiter, skipinitialspace=True))
            except csv.Error:
                continue
            if is_header([cell.strip() for cell in cells]):
                return delimiter, _rows(chain([line], lines), delimiter)
    return None


def _rows(lines: Iterator[Line], delimiter: str) -> Iterator[Row | LineError]:
    again: deque[Line] = deque()
    taken: list[Line] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, None):
            taken.append(line)
            yield line[1]

    while True:
        taken.clear()
        try:
            cells = next(csv.reader(feed(), delimiter=delimiter, skipinitialspace=True), None)
        except csv.Error:
            cells = []
        if cells is None:
            return
        if len(taken) > 1 and (not cells or _swallows_rows(cells, taken, delimiter)):
            again.extendleft(reversed(taken[1:]))
            yield LineError(taken[0][0], "a quotation mark is never closed")
        elif not cells and taken[0][1].strip():
            yield LineError(taken[0][0], f"a cell is over {csv.field_size_limit():,} characters")
        elif any(cell.strip() for cell in cells) and not _is_comment(cells):
            yield taken[0][0], [cell.strip() for cell in cells]


def _swallows_rows(cells: list[str], lines: list[Line], delimiter: str) -> bool:
    """Whether a cell of several lines holds whole rows, and so is not a note with line breaks."""
    width = max(lines[0][1].count(delimiter), 5)
    return any("\n" in cell and cell.count(delimiter) >= width for cell in cells)


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and sum(map(bool, cells)) < 4
