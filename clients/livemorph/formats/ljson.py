"""Menpo's LJSON, versions 1 to 3. Its 2D points are y, x."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .contours import chains
from .records import Annotation, Parsed, attempt
from .text import read_json


def parse(path: Path) -> Iterator[Parsed]:
    document, _ = read_json(path)
    version = document["version"]
    if version == 1:
        groups = [_join_parts(document["groups"])]
    elif version == 2:
        groups = [document]
    elif version == 3:
        groups = list(document["groups"].values())
    else:
        raise ValueError(f"the LJSON version must be 1, 2 or 3, not {version!r}")
    for group in groups:
        yield attempt(1, _shape, group, path)


def _join_parts(parts: list[Any]) -> dict[str, Any]:
    """In version 1 the groups are parts of one shape, each numbering its points from 0."""
    points: list[Any] = []
    edges, labels = [], []
    for part in parts:
        start = len(points)
        points += [landmark["point"] for landmark in part["landmarks"]]
        edges += [(start + a, start + b) for a, b in part.get("connectivity") or ()]
        labels.append({"label": part["label"], "mask": range(start, len(points))})
    return {"landmarks": {"points": points, "connectivity": edges}, "labels": labels}


def _shape(group: dict[str, Any], path: Path) -> Annotation:
    rows = group["landmarks"]["points"]
    dimensions = max((len(row) for row in rows if row), default=2)
    points = np.array([row or [None] * dimensions for row in rows], dtype=np.float64)
    names = {}
    for label in group.get("labels") or ():
        for place, index in enumerate(label["mask"]):
            names[index] = str(label["label"]) + (f"_{place}" if len(label["mask"]) > 1 else "")
    return Annotation(
        points[..., ::-1] if dimensions == 2 else points,
        1,
        images=(path.stem,),
        contours=chains(group["landmarks"].get("connectivity") or ()),
        names=tuple(names.get(index, str(index)) for index in range(len(rows))) if names else (),
    )
