"""A frame as the learner gets it, and what becomes of it."""

import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from livemorph.model import Sample


@dataclass(frozen=True)
class Arrival:
    """A cropped sample, and the wall time at which it was accepted."""

    sample: Sample
    producer: str
    time: float

    @property
    def key(self) -> int:
        """What a frame is known by when it is offered again."""
        return zlib.crc32(struct.pack("<d", self.time) + self.sample.points.tobytes())


@dataclass(frozen=True)
class Verdict:
    """A frame told to wait is to be offered again, ahead of newer ones."""

    kind: Literal["learnt", "set_aside", "wait"]
    reason: str = ""
    """One of a few fixed words, fit for a metric's label."""
    detail: str = ""


LEARNT = Verdict("learnt")


def votes(arrivals: Iterable[Arrival]) -> float:
    """How much say frames have in a dispute: a light one has less, a heavy one no more."""
    return sum(min(arrival.sample.weight, 1.0) for arrival in arrivals)
