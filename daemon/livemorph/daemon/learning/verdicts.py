"""A frame as the learner gets it, and what becomes of it."""

from dataclasses import dataclass
from typing import Literal

from livemorph.model import Sample


@dataclass(frozen=True)
class Arrival:
    """A cropped sample, and the wall time at which it was accepted."""

    sample: Sample
    producer: str
    time: float


@dataclass(frozen=True)
class Verdict:
    """A frame told to wait is to be offered again, ahead of newer ones."""

    kind: Literal["learnt", "set_aside", "wait"]
    reason: str = ""
    """One of a few fixed words, fit for a metric's label."""
    detail: str = ""


LEARNT = Verdict("learnt")
