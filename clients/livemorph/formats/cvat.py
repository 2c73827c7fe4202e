"""CVAT's XML for images and for video: skeletons, and lists of points."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from livemorph.model import Points
from livemorph.model.sample import Contours

from .contours import chains
from .markup import elements, is_set, line_of, stated_size
from .records import Annotation, LineError, Parsed, attempt
from .text import natural_key, number, whole

Skeletons = dict[str, tuple[tuple[str, ...], Contours]]
"""The point names and contours that each skeleton label declares."""


def parse(path: Path) -> Iterator[Parsed]:
    meta = Element("meta")
    skeletons: Skeletons = {}
    for node in elements(path, {"meta", "image", "track"}):
        if node.tag == "meta":
            meta, skeletons = node, _skeletons(node)
        elif node.tag in ("image", "track"):
            for shape in node:
                if shape.tag in ("points", "skeleton") and not _has_left(shape):
                    yield attempt(line_of(shape), _object, shape, node, meta, skeletons, path)


def _has_left(shape: Element) -> bool:
    """A track ends with a copy of its last shape, marked as outside."""
    parts = shape.findall("points")
    return is_set(shape, "outside") or (bool(parts) and all(is_set(p, "outside") for p in parts))


def _skeletons(meta: Element) -> Skeletons:
    labels = [
        (label.findtext("name", "").strip(), label.findtext("parent", "").strip(), label)
        for label in meta.iter("label")
    ]
    skeletons = {}
    for name, _, label in labels:
        names = tuple(dict.fromkeys(child for child, parent, _ in labels if parent == name))
        drawing = [
            dict(re.findall(r'\bdata-([a-z-]{1,20})="([^"]*)"', tag))
            for tag in label.findtext("svg", "").split("<")
        ]
        nodes = {
            item.get("node-id"): names.index(item["label-name"])
            for item in drawing
            if item.get("label-name") in names
        }
        ends = [(item["node-from"], item.get("node-to")) for item in drawing if "node-from" in item]
        edges = [(nodes[a], nodes[b]) for a, b in ends if a in nodes and b in nodes]
        if name and names:
            skeletons[name] = names, chains(edges)
    return skeletons


def _points(shape: Element) -> Points:
    pairs = [pair.split(",") for pair in shape.attrib["points"].strip().strip(";").split(";")]
    if any(len(pair) != 2 for pair in pairs):
        raise LineError(line_of(shape), "points must be written x,y;x,y")
    return np.array([(number(x), number(y)) for x, y in pairs])


def _skeleton(shape: Element, label: str, skeletons: Skeletons) -> Annotation:
    # CVAT writes a skeleton's points in no fixed order.
    parts = {part.attrib["label"].strip(): part for part in shape.findall("points")}
    if len(parts) < len(shape.findall("points")):
        raise ValueError("two of the skeleton's points have the same label")
    names, contours = skeletons.get(label, (tuple(sorted(parts, key=natural_key)), ()))
    if strangers := parts.keys() - set(names):
        raise ValueError(f"the skeleton {label!r} declares no point {min(strangers)!r}")
    points = np.full((len(names), 2), np.nan)
    for index, name in enumerate(names):
        if name in parts and not is_set(parts[name], "outside"):
            points[index] = _points(parts[name])[0]
    return Annotation(points, line_of(shape), contours=contours, names=names)


def _object(
    shape: Element, owner: Element, meta: Element, skeletons: Skeletons, path: Path
) -> Annotation:
    if shape.tag == "skeleton":
        label = shape.get("label") or owner.get("label", "")
        found = _skeleton(shape, label.strip(), skeletons)
    else:
        found = Annotation(_points(shape), line_of(shape))
    source = meta.findtext(".//source", "").strip()
    videos = (source or path.stem,)
    if owner.tag == "image":
        name = owner.attrib["name"]
        numbered = re.fullmatch(r"frame_(\d+)", name)  # a video task, exported as images
        frame = int(numbered[1]) if numbered else None
        images = name, f"{owner.get('subset', '.')}/{name}"  # a project has a folder per subset
        return replace(found, images=images, videos=videos, frame=frame, size=stated_size(owner))
    if len(meta.findall(".//tasks/task")) > 1:
        raise ValueError("a project numbers frames across its videos; export each task by itself")
    frame = whole(shape.attrib["frame"], "the frame")
    return replace(found, images=(f"frame_{frame:06}",), videos=videos, frame=frame)
