"""XML as a stream of elements that know their lines."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from .records import LineError
from .text import whole

MAX_DEPTH = 100


class Node(Element):
    """An element whose tag and attribute names are in lower case, without a namespace."""

    line = 0


class _Builder:
    def __init__(self, wanted: set[str]) -> None:
        self.parser: Any = DefusedXMLParser(target=self)
        self.wanted = wanted
        self.open: list[Node] = []
        self.done: list[Node] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        node = Node(tag.rpartition("}")[2].lower(), {k.lower(): v for k, v in attributes.items()})
        node.line = self.parser.parser.CurrentLineNumber
        if len(self.open) >= MAX_DEPTH:
            raise LineError(node.line, f"elements are nested over {MAX_DEPTH} deep")
        if not self.open:
            self.done.append(node)
        self.open.append(node)

    def data(self, text: str) -> None:
        if not len(node := self.open[-1]):
            node.text = (node.text or "") + text

    def end(self, tag: str) -> None:
        node = self.open.pop()
        if node.tag in self.wanted:
            self.done.append(node)
        elif self.open:
            self.open[-1].append(node)


def elements(path: Path, wanted: set[str]) -> Iterator[Node]:
    """The root as it opens, then each wanted element as it closes. None of those is kept."""
    builder = _Builder(wanted)
    with path.open("rb") as file:
        try:
            while chunk := file.read(1 << 18):
                builder.parser.feed(chunk)
                yield from builder.done
                builder.done.clear()
            builder.parser.close()
        except ParseError as error:
            yield from builder.done
            raise LineError(error.position[0], f"the XML breaks off here: {error}") from None
        except DefusedXmlException:
            raise ValueError("it declares XML entities, which are not read") from None
    yield from builder.done


def line_of(element: Element) -> int:
    return element.line if isinstance(element, Node) else 0


def is_set(element: Element, attribute: str) -> bool:
    return element.get(attribute, "").strip().lower() in ("1", "true")


def stated_size(image: Element) -> tuple[int, int] | None:
    width, height = (whole(image.get(side) or "0", side) for side in ("width", "height"))
    return (width, height) if width and height else None
