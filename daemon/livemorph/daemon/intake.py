"""Check frames and put them in the journal, many to one commit."""

import dataclasses
import logging
import time
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from livemorph.model import IncompatibleError, SampleError, crop
from livemorph.wire import MessageError
from livemorph.wire.limits import MAX_WINDOW, printable
from livemorph.wire.messages import Accepted, Busy, Frame, Message, Refused
from livemorph.wire.samples import decode_sample, encode_sample

from .database import StorageError
from .journal import Entry
from .live import LiveModel
from .naming import in_order, point_names
from .records import Position, tallied
from .sockets import Call

log = logging.getLogger(__name__)


def admit(live: LiveModel, calls: Sequence[Call[Frame]]) -> list[Message]:
    """A reply to each frame. Those accepted are on disk by the time this returns."""
    group = _Group(live)
    try:
        with live.journal.database.transaction():
            replies = [group.consider(call) for call in calls]
            group.write()
    except StorageError as error:
        replies = [Busy(seq=c.request.seq, reason="storage", detail=str(error)) for c in calls]
    else:
        live.ledger = group.ledger
        for entry in group.entries:
            live.backlog.add(entry.number, entry.producer, time.monotonic())
    live.activity.busy_replies += sum(isinstance(reply, Busy) for reply in replies)
    return replies


class _Group:
    """Changes that reach the live model only if their commit succeeds."""

    def __init__(self, live: LiveModel) -> None:
        self.ledger = live.ledger
        self.entries: list[Entry] = []
        self._live = live
        self._settings = live.config.policy_for(live.knowledge).settings
        self._told = dataclasses.asdict(self._settings)
        self._positions: dict[str, Position] = {}
        self._staged: Counter[str] = Counter()

    def consider(self, call: Call[Frame]) -> Message:
        frame = call.request
        # Under its key's name, no producer can pose as another and have its frames dropped.
        producer = f"{call.key_name}/{frame.producer}" if call.key_name else frame.producer
        run = f"{producer}/{frame.run}"
        position = self._positions.get(run) or self._live.journal.position(run)
        if position.was_accepted(frame.seq):
            return Accepted(seq=frame.seq, settings=self._told)
        if position.is_stale(frame.seq):
            detail = f"the frame is {MAX_WINDOW} or more behind its run's newest, {position.top}"
            outcome: bytes | tuple[str, str] = ("stale", detail)
        elif self._live.backlog.has_room(producer, self._staged):
            outcome = self._check(frame, call.payload)
        elif self.ledger.paused:
            outcome = ("paused", "learning is paused and the backlog is full")
        else:
            return Busy(seq=frame.seq, reason="backlog", detail="the learner is behind")

        self._positions[run] = position.after(frame.seq, accepted=isinstance(outcome, bytes))
        if isinstance(outcome, bytes):
            self.ledger = replace(self.ledger, accepted=self.ledger.accepted + 1)
            self.entries.append(Entry(self.ledger.accepted, producer, time.time(), outcome))
            self._staged[producer] += 1
            return Accepted(seq=frame.seq, settings=self._told)
        reason, detail = outcome
        if not position.was_refused(frame.seq):
            refused = tallied(self.ledger.refused, reason, f"{producer}: {detail}")
            self.ledger = replace(self.ledger, refused=refused)
        return Refused(seq=frame.seq, reason=reason, detail=printable(detail))

    def _check(self, frame: Frame, payload: memoryview) -> bytes | tuple[str, str]:
        """The message to journal, or a reason and a detail."""
        most = self._live.config.handling.max_weight
        try:
            sample = decode_sample(frame, payload)
            if sample.weight > most:
                return (
                    "invalid",
                    f"weight must be at most {most:g} (max_weight), not {frame.weight}",
                )
            self._live.knowledge.check(sample)
            if not self._live.knowledge.provisional:
                sample = in_order(sample, point_names(self._live.knowledge))
            cropped = crop(sample, self._settings)
            return encode_sample(
                cropped, model=frame.model, producer=frame.producer, run=frame.run, seq=frame.seq
            )
        except MessageError as error:
            return "malformed", str(error)
        except SampleError as error:
            return "invalid", str(error)
        except IncompatibleError as error:
            return "incompatible", str(error)
        except Exception as error:  # no frame may stop the daemon
            log.exception("checking a frame from %s failed", frame.producer)
            return "crashed", f"checking the frame failed: {type(error).__name__}: {error}"

    def write(self) -> None:
        journal = self._live.journal
        for entry in self.entries:
            journal.append(entry)
        for run, position in self._positions.items():
            journal.write_position(run, position)
        if self._positions:
            journal.write_ledger(self.ledger)
