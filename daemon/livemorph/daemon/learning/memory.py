"""What screening remembers between batches. It is bounded, and holds no picture."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from livemorph.model import Array

from .findings import Finding

MAX_PRODUCERS = 64


class View(Struct, frozen=True, array_like=True):
    """Frames that show the same thing. The packed arrays and the weight are the first one's."""

    sketch: bytes
    shape: bytes
    weight: float
    repeats: float = 0.0
    """How many were learnt, fading as the stream learns more."""
    clock: float = 0.0
    """The stream's, when the last was learnt."""


class Habits(Struct, frozen=True):
    """One producer's recent past."""

    time: float = 0.0
    """Of its last learnt frame."""
    load: float = 0.0
    """The weight that it has had learnt lately, before any scaling."""
    views: tuple[View, ...] = ()
    """The last seen comes last."""
    doubts: tuple[bytes | None, ...] = ()
    """For each of its last frames, the sketch if it was doubted."""


class Memory(Struct, frozen=True):
    producers: dict[str, Habits] = {}
    """The last heard from comes last."""
    clock: float = 0.0
    """All the weight that the stream has learnt."""
    votes: float = 0.0
    """Of the frames that the stream has learnt."""
    dissent: float = 0.0
    """The votes of the frames that have been set aside as wrong since one was learnt."""
    scores: tuple[float, ...] = ()
    """How well the last frames to pass were explained."""
    waiting: dict[int, Finding | None] = {}
    """The frames told to wait, by their keys, with the finding if its judge was sure."""
    fragments: tuple[bytes, ...] = ()
    """Packed shapes with missing points, kept until a first model can be built."""

    def habits(self, producer: str) -> Habits:
        return self.producers.get(producer, Habits())

    def noting(self, changed: dict[str, Habits]) -> "Memory":
        rest = [pair for pair in self.producers.items() if pair[0] not in changed]
        return replace(self, producers=dict([*rest, *changed.items()][-MAX_PRODUCERS:]))


def pack(array: Array) -> bytes:
    return array.astype("<f4").tobytes()


def unpack(rows: list[bytes]) -> Array:
    """(rows, values) from one or more packed arrays of one size."""
    return np.frombuffer(b"".join(rows), "<f4").reshape(len(rows), -1)
