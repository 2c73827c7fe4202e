"""The .pts files of iBUG and Cootes: one shape between braces, with pixels counted from 1."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from livemorph.model import Points

from .records import Annotation, LineError, Parsed
from .text import content_lines, point_lines, whole


def parse(path: Path) -> Iterator[Parsed]:
    lines = content_lines(path)
    count = None
    for _, text in lines:
        if text.endswith("{"):
            break
        if stated := re.fullmatch(r"n_points\s*[:=]?\s*(.*)", text, re.IGNORECASE):
            count = whole(stated[1], "n_points")
    else:
        raise ValueError("there is no '{' to open the list of points")
    body = []
    for line, text in lines:
        if point := text.removesuffix("}"):
            body.append((line, point))
        if text.endswith("}"):
            break
    else:
        raise ValueError("there is no '}' to close the list of points; the file is cut short")
    if count not in (None, len(body)):
        raise ValueError(f"n_points is {count}, but {len(body)} points follow")
    solid = bool(body) and all(len(text.split()) == 3 for _, text in body)
    points = point_lines(body, 3 if solid else 2)
    if not solid:
        # Neither is a pixel when counting starts at 1; both are written for a missing point.
        points[(points == 0).all(axis=1) | (points == -1).all(axis=1)] = np.nan
        points -= 1
    yield Annotation(points, 1, images=(path.stem,))
    for line, text in lines:
        if "{" in text:
            raise LineError(line, "a .pts file holds one shape, and this is a second")


def dumps(points: Points) -> str:
    if points.shape[1] == 2:
        points = points + 1
        points[(points == 0).all(axis=1) | (points == -1).all(axis=1)] += 1e-9  # not missing
    rows = "".join(" ".join(map(repr, point)) + "\n" for point in points.tolist())
    return f"version: 1\nn_points: {len(points)}\n{{\n{rows}}}\n"
