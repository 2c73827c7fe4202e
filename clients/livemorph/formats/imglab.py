"""dlib's imglab XML: images hold boxes, and boxes hold named parts."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from .markup import elements, is_set, line_of, stated_size
from .records import Annotation, Parsed, attempt
from .text import natural_key, number


def parse(path: Path) -> Iterator[Parsed]:
    # A missing point is a part left out, so only the whole file tells which parts there are.
    seen = Counter[str]()
    layouts = Counter[frozenset[str]]()
    try:
        for _, box in _boxes(path):
            if layout := frozenset(_name(part) for part in box.findall("part")):
                layouts[layout] += 1
                seen.update(layout)
    except ValueError:
        pass  # the second pass reports it, after the records that come before it
    usual = max(layouts, key=lambda parts: (layouts[parts], len(parts)), default=frozenset[str]())
    # A part that few boxes have is a slip, or belongs to another kind of object.
    common = {name for name, count in seen.items() if count > max(1, layouts.total() / 10)}
    names = tuple(sorted(usual | common | _gaps(usual, seen), key=natural_key))
    for image, box in _boxes(path):
        yield attempt(line_of(box), _object, image, box, names)


def _gaps(usual: frozenset[str], seen: Counter[str]) -> set[str]:
    """Numbered parts below the usual last one: however rare, they are not extra."""
    if not usual or not all(name.isdecimal() and len(name) < 5 for name in usual):
        return set()
    indices = sorted(map(int, usual))
    between = {str(index) for index in range(indices[-1])}
    return between & seen.keys()


def _boxes(path: Path) -> Iterator[tuple[Element, Element]]:
    for image in elements(path, {"image"}):
        if image.tag == "image":
            for box in image.findall("box"):
                yield image, box


def _name(part: Element) -> str:
    name = part.get("name", "").strip()
    return str(int(name)) if name.isdecimal() else name


def _object(image: Element, box: Element, names: tuple[str, ...]) -> Annotation:
    if is_set(box, "ignore"):
        raise ValueError("the box is marked ignore")
    parts = box.findall("part")
    if not parts:
        raise ValueError("the box has no parts")
    found = {_name(part): (number(part.attrib["x"]), number(part.attrib["y"])) for part in parts}
    if len(found) < len(parts):
        raise ValueError("two of the box's parts have the same name")
    if strangers := found.keys() - set(names):
        raise ValueError(f"it has the part {min(strangers)!r}, which the other boxes lack")
    points = np.array([found.get(name, (np.nan, np.nan)) for name in names])
    points[(points == 0x7FFFFFFF).all(axis=1)] = np.nan  # dlib's OBJECT_PART_NOT_PRESENT
    return Annotation(
        points,
        line_of(box),
        (image.attrib["file"],),
        names=names,
        size=stated_size(image),
        axes="unrotated",
    )
