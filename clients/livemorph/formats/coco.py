"""COCO keypoints: x, y and a visibility for each point, of which 0 means not labelled."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from .contours import chains
from .records import Annotation, Parsed, attempt
from .text import read_json


def parse(path: Path) -> Iterator[Parsed]:
    document, data = read_json(path)
    if not isinstance(document, dict) or not {"images", "annotations"} <= document.keys():
        raise ValueError("it is not a COCO data set, which has 'images' and 'annotations'")
    images: dict[str, list[Any]] = {}
    for image in document["images"]:
        images.setdefault(str(image.get("id")), []).append(image)
    categories = {str(entry.get("id")): entry for entry in document.get("categories") or ()}
    annotations = document["annotations"]
    for line, annotation in zip(_lines(data, len(annotations)), annotations, strict=True):
        yield attempt(line, _object, line, annotation, images, categories)


def _lines(data: bytes, count: int) -> list[int]:
    """The line of each annotation's image_id, or 1 for all if some have none."""
    starts = [0, *(match.start() for match in re.finditer(rb'"image_id"\s*:', data))]
    lines = list(accumulate((data.count(b"\n", *span) for span in pairwise(starts)), initial=1))
    return lines[1:] if len(lines) == count + 1 else [1] * count


def _object(
    line: int, annotation: Any, images: dict[str, list[Any]], categories: dict[str, Any]
) -> Annotation:
    label = f"annotation {annotation.get('id')}"
    values = np.array(annotation.get("keypoints") or (), dtype=np.float64)
    if values.size == 0 or values.size % 3:
        raise ValueError(f"{label} must have 3 keypoint numbers a point, not {values.size} in all")
    values = values.reshape(-1, 3)
    points = np.where(values[:, 2:] > 0, values[:, :2], np.nan)
    matches = images.get(str(annotation["image_id"]), [])
    if len(matches) != 1:
        raise ValueError(f"{label}: {len(matches)} images have the id {annotation['image_id']}")
    image = matches[0]
    category = categories.get(str(annotation.get("category_id")), {})
    skeleton = category.get("skeleton") or ()
    first = 0 if any(0 in edge for edge in skeleton) else 1  # COCO counts from 1; not all tools do
    width, height = image.get("width"), image.get("height")
    frame = image.get("frame_id") if "video" in image else None
    return Annotation(
        points,
        line,
        images=(str(image["file_name"]),) if frame is None else (),
        videos=(str(image["video"]),) if frame is not None else (),
        frame=None if frame is None else int(frame),
        contours=chains((int(a) - first, int(b) - first) for a, b in skeleton),
        names=tuple(map(str, category.get("keypoints") or ())),
        size=(int(width), int(height)) if width and height else None,
    )
