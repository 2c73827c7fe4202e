"""What the daemon remembers about a model, apart from the model."""

from typing import Self, TypeAlias

from msgspec import Struct

from livemorph.wire.limits import MAX_WINDOW, printable


class Tally(Struct, frozen=True):
    count: int
    detail: str
    """About the latest."""


Tallies: TypeAlias = dict[str, Tally]


def tallied(tallies: Tallies, reason: str, detail: str, count: int = 1) -> Tallies:
    before = tallies[reason].count if reason in tallies else 0
    return {**tallies, reason: Tally(before + count, printable(detail))}


def total(tallies: Tallies) -> int:
    return sum(tally.count for tally in tallies.values())


class Ledger(Struct, frozen=True):
    """What must be on disk before the daemon acts on it."""

    epoch: str
    """Random, so that subscribers can tell this model's versions from a wiped one's."""
    version: int = 0
    """No higher version has ever been announced."""
    accepted: int = 0
    """Also the number of the newest frame in the journal."""
    refused: Tallies = {}
    paused: bool = False
    attempt: tuple[int, ...] = ()
    """The frames in the learner's hands. Found at start-up, each earns a strike."""
    strikes: dict[int, int] = {}
    recipe: str = ""
    """A digest of the base and policy, since a change in them is a new version."""


class Stamp(Struct, frozen=True):
    """One line of history."""

    version: int
    time: float
    cause: str
    frames_learnt: int
    origin: int
    """The version whose content this is: its own, unless it came by a rollback."""


class Progress(Struct, frozen=True):
    """Which frames a checkpoint has dealt with: the first `accepted`, except for `pending`."""

    stamp: Stamp
    accepted: int = 0
    pending: tuple[int, ...] = ()
    learnt: int = 0
    set_aside: Tallies = {}


class Position(Struct, frozen=True):
    """Which of a run's latest frames were answered: bit k stands for number `top` - k.

    A single mark would not do: a frame told "busy" comes again after later ones.
    """

    top: int = 0
    accepted: int = 0
    refused: int = 0

    def is_stale(self, seq: int) -> bool:
        return self.top - seq >= MAX_WINDOW

    def was_accepted(self, seq: int) -> bool:
        return seq <= self.top and bool(self.accepted >> (self.top - seq) & 1)

    def was_refused(self, seq: int) -> bool:
        return seq <= self.top and bool(self.refused >> (self.top - seq) & 1)

    def after(self, seq: int, *, accepted: bool) -> Self:
        if self.is_stale(seq):
            return self
        top = max(self.top, seq)
        shift, bit, mask = min(top - self.top, MAX_WINDOW), 1 << (top - seq), 2**MAX_WINDOW - 1
        return type(self)(
            top,
            (self.accepted << shift | (bit if accepted else 0)) & mask,
            (self.refused << shift | (0 if accepted else bit)) & mask,
        )
