"""Lines, numbers and names, as people write them."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from livemorph.model import Array, Points

from .records import LineError

MAX_LINE = 1_000_000
MAX_JSON_BYTES = 2**30

Line = tuple[int, str]

_BLANKS = {"", "-", "?", ".", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' \u00a0\u202f\u2019])\d{3}(\1\d{3})*(?!\1)([.,]\d*)?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d?[.,]\d{3}")


def raw_lines(path: Path) -> Iterator[Line]:
    """Every line of a UTF-8 file, with its number."""
    with path.open(encoding="utf-8-sig") as file:
        try:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise LineError(number, f"the line is over {MAX_LINE:,} characters long")
                yield number, line
        except UnicodeDecodeError:
            raise ValueError("it is not UTF-8 text; save it as UTF-8") from None


def content_lines(path: Path) -> Iterator[Line]:
    """The lines that are neither empty nor comments, stripped."""
    for number, line in raw_lines(path):
        if (text := line.strip(" \t\n\xa0\x1a")) and not text.startswith(("#", "//")):
            yield number, text


def read_json(path: Path) -> tuple[Any, bytes]:
    """A JSON file's value and its bytes."""
    if path.stat().st_size > MAX_JSON_BYTES:
        raise ValueError(f"it is over {MAX_JSON_BYTES >> 20} MB; split it")
    data = path.read_bytes()
    try:
        return json.loads(data), data
    except json.JSONDecodeError as error:
        raise LineError(error.lineno, f"it is not valid JSON: {error.msg}") from None


def number(text: str) -> float:
    """A number with a decimal point or comma; NaN for the usual ways to write none."""
    text = text.strip().replace("\u2212", "-")
    if text.lower() in _BLANKS:
        return math.nan
    plain = text
    if (grouped := _GROUPED.fullmatch(text)) and (grouped[3] or grouped[1] not in ".,"):
        plain = text.replace(grouped[1], "")
    try:
        return float(plain.replace(",", "."))
    except ValueError:
        raise ValueError(f"{text[:40]!r} is not a number") from None


def numbers(cells: Sequence[str], *, point_is_decimal: bool = True) -> Array:
    """One record's coordinates. Refuses to guess whether 1,234 is over a thousand."""
    if point_is_decimal:
        try:
            return np.array(cells, dtype=np.float64)
        except ValueError:
            pass
    filled = sum(cell.strip().lower() not in _BLANKS for cell in cells)
    for mark in "," if point_is_decimal else ",.":
        marked = [cell.strip() for cell in cells if mark in cell]
        if 0 < len(marked) < filled and all(map(_THOUSANDS_OR_DECIMAL.fullmatch, marked)):
            raise ValueError(
                f"the {mark!r} in {marked[0]} may mark thousands or decimals; save the file with "
                "commas between columns, decimal points and no thousands separators"
            )
    return np.array([number(cell) for cell in cells])


def whole(text: str, meaning: str) -> int:
    """A count or an index, which a spreadsheet may have written as 12.0."""
    try:
        value = number(text)
    except ValueError:
        value = math.nan
    if not (value.is_integer() and 0 <= value < 2**31):
        raise ValueError(f"{meaning} must be a whole number from 0, not {text[:40]!r}")
    return int(value)


def point_lines(lines: Sequence[Line], dimensions: int = 2) -> Points:
    """Points written one a line, with spaces, a semicolon or a comma between coordinates."""
    points = np.empty((len(lines), dimensions))
    for index, (line, text) in enumerate(lines):
        cells = text.replace(";", " ").replace(", ", " ").split()
        if len(cells) == 1 and ("." in text or dimensions == text.count(",") + 1):
            cells = text.split(",")
        if len(cells) != dimensions:
            raise LineError(line, f"expected {dimensions} coordinates, not {text[:40]!r}")
        try:
            points[index] = numbers(cells) if "," not in text else [number(c) for c in cells]
        except ValueError as error:
            raise LineError(line, str(error)) from None
    return points


def natural_key(name: str) -> list[str | int]:
    """Sorts 2 before 10, and 2 like 02."""
    parts = re.split(r"(\d{1,100})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
