"""The header of every message. docs/protocol.md gives their meaning."""

from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct

from .limits import MAX_TEXT, NAME_PATTERN

Name: TypeAlias = Annotated[str, Meta(pattern=NAME_PATTERN)]
Count: TypeAlias = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Side: TypeAlias = Annotated[int, Meta(ge=0, le=2**31 - 1)]
Part: TypeAlias = Literal["stream", "published"]


class Message(Struct, frozen=True, kw_only=True, tag_field="type", tag=str.lower):
    """On the wire, a map whose `type` is the class's name in lower case."""


class Request(Message, frozen=True, kw_only=True):
    seq: Count = 0
    model: Name = "default"


class Layout(Struct, frozen=True):
    """How to read an array from the payload."""

    shape: Annotated[tuple[Side, ...], Meta(min_length=2, max_length=3)]
    dtype: Literal["uint8", "uint16", "float32", "float64"]


class Frame(Request, frozen=True, kw_only=True):
    """The payload is the points, then the image."""

    seq: Count
    producer: Name
    run: Name
    points: Layout
    image: Layout | None = None
    weight: float = 1.0
    contours: tuple[tuple[Side, ...], ...] = ()
    names: tuple[str, ...] = ()
    source: Annotated[str, Meta(max_length=MAX_TEXT)] = ""


class Fetch(Request, frozen=True, kw_only=True):
    pass


class Status(Request, frozen=True, kw_only=True):
    pass


class History(Request, frozen=True, kw_only=True):
    pass


class Pull(Request, frozen=True, kw_only=True):
    part: Part = "stream"


class Push(Request, frozen=True, kw_only=True):
    """The payload is a model file."""

    site: Name


class Rollback(Request, frozen=True, kw_only=True):
    version: Count | None = None


class Reset(Request, frozen=True, kw_only=True):
    erase: bool = False


class Pause(Request, frozen=True, kw_only=True):
    pass


class Resume(Request, frozen=True, kw_only=True):
    pass


class Accepted(Message, frozen=True, kw_only=True):
    """The frame is on disk. `settings` tells the producer how far it may shrink the next."""

    seq: Count
    settings: dict[str, Any]


class Refused(Message, frozen=True, kw_only=True):
    seq: Count | None
    reason: str
    detail: str


class Busy(Message, frozen=True, kw_only=True):
    """Nothing was done; ask again later."""

    seq: Count
    reason: str
    detail: str


class Done(Message, frozen=True, kw_only=True):
    """The payload is the result: JSON, or a model file for a pull."""

    seq: Count


class Published(Message, frozen=True, kw_only=True):
    """Alone, an announcement. In reply to a fetch, the payload is the model, if there is one.

    It has no `seq`, so that one copy of the bytes serves every subscriber.
    """

    model: Name
    epoch: str
    version: Count


Change: TypeAlias = Push | Rollback | Reset | Pause | Resume
AnyRequest: TypeAlias = Frame | Fetch | Status | History | Pull | Change
AnyReply: TypeAlias = Accepted | Refused | Busy | Done | Published
