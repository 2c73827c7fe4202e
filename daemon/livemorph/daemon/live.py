"""One named model as the daemon runs it. Only the socket thread touches it."""

import time
from collections import deque
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from livemorph.model import Model
from livemorph.wire import encode
from livemorph.wire.messages import Published

from .activity import Activity
from .backlog import Backlog
from .config import ModelConfig
from .history import FOR_RECOVERY, thinned
from .journal import Checkpoint, Entry, Journal
from .learner import Lesson
from .learning import Knowledge
from .records import Ledger, Progress, Stamp, Tallies, tallied, total

CHECKPOINT_FRAMES = 2000
"""Bounds the journal's size and the time to replay it."""
RECENT_VERSIONS = 10
"""Kept in memory for rollback, beside the checkpoints."""


@dataclass(frozen=True)
class Edition:
    """A version as subscribers get it."""

    stamp: Stamp
    news: Published
    model: Model | None

    @cached_property
    def reply(self) -> bytes:
        """Encoded at the first fetch, so a version that nobody wants costs nothing."""
        if self.model is None:
            return encode(self.news)
        return encode(self.news, self.model.with_version(self.stamp.version).to_bytes())


@dataclass(eq=False)
class LiveModel:
    name: str
    config: ModelConfig
    journal: Journal
    ledger: Ledger
    backlog: Backlog
    checkpoints: list[Checkpoint]
    learnt: int
    set_aside: Tallies
    notice: str = ""
    """What went wrong at start-up and was put right."""
    knowledge: Knowledge = field(init=False)
    edition: Edition = field(init=False)
    activity: Activity = field(default_factory=Activity)
    recent: deque[tuple[Stamp, Knowledge]] = field(
        default_factory=lambda: deque(maxlen=RECENT_VERSIONS)
    )
    checkpointed: float = field(default_factory=time.monotonic)
    has_frames_to_erase: bool = True

    @property
    def version(self) -> int:
        return self.edition.stamp.version

    def next_stamp(self, cause: str, origin: int | None = None) -> Stamp:
        version = self.version + 1
        return Stamp(version, time.time(), cause, self.learnt, origin or version)

    def publish(self, stamp: Stamp, knowledge: Knowledge, model: Model | None) -> None:
        """The ledger on disk must already allow this version."""
        news = Published(model=self.name, epoch=self.ledger.epoch, version=stamp.version)
        self.knowledge, self.edition = knowledge, Edition(stamp, news, model)
        if stamp.version:
            self.recent.append((stamp, knowledge))

    def begin_batch(self) -> list[Entry]:
        """Note on disk which frames are at stake and which version may come of them."""
        numbers = self.backlog.next_batch(self.ledger.strikes)
        ledger = replace(self.ledger, attempt=tuple(numbers), version=self.version + 1)
        with self.journal.database.transaction():
            self.journal.write_ledger(ledger)
            entries = self.journal.entries(numbers)
        self.ledger = ledger
        return entries

    def end_batch(self, lesson: Lesson, seconds: float) -> None:
        """Writes nothing: until the next checkpoint, the journal can repeat it."""
        batch, strikes = self.ledger.attempt, dict(self.ledger.strikes)
        held_back, before = [], self.learnt
        for number, verdict in zip(batch, lesson.verdicts, strict=True):
            if verdict.kind == "learnt":
                self.learnt += 1
            elif verdict.kind == "wait":
                held_back.append(number)
            else:
                self.set_aside = tallied(self.set_aside, verdict.reason, verdict.detail)
            if verdict.reason != "crashed":
                strikes.pop(number, None)
        self.backlog.settle(batch, held_back, time.monotonic())
        self.ledger = replace(self.ledger, attempt=(), strikes=strikes)
        self.knowledge = lesson.knowledge
        if lesson.model is not None:
            self.publish(self.next_stamp("learnt"), lesson.knowledge, lesson.model)
        if len(held_back) < len(batch):
            self.activity.note_batch(self.version, self.learnt - before, lesson.explained, seconds)

    def progress(self) -> Progress:
        pending = self.backlog.numbers()
        return Progress(
            self.edition.stamp, self.ledger.accepted, pending, self.learnt, self.set_aside
        )

    def frames_since(self, checkpoint: Checkpoint) -> int:
        then = checkpoint.progress
        return self.learnt + total(self.set_aside) - then.learnt - total(then.set_aside)

    def needs_checkpoint(self, now: float) -> bool:
        """An idle model gets a second one too, since only that lets its frames be erased."""
        if self.frames_since(self.checkpoints[-1]) >= CHECKPOINT_FRAMES:
            return True
        is_time = now - self.checkpointed >= self.config.handling.checkpoint_seconds
        return is_time and self.frames_since(self.checkpoints[-FOR_RECOVERY]) > 0

    def checkpoint(self, knowledge: bytes, *, copies: int = 1) -> None:
        self.commit(self.ledger, self.progress(), knowledge, copies, self.config.handling.history)

    def commit(
        self, ledger: Ledger, progress: Progress, knowledge: bytes, copies: int, history: int
    ) -> None:
        """Write a checkpoint, twice if the journal could not repeat what led to it."""
        pending = set(progress.pending)
        strikes = {number: count for number, count in ledger.strikes.items() if number in pending}
        ledger = replace(ledger, version=progress.stamp.version, strikes=strikes)
        with self.journal.database.transaction():
            added = [self.journal.add_checkpoint(progress, knowledge) for _ in range(copies)]
            kept = thinned(self.checkpoints + added, history)
            self.journal.keep_checkpoints(kept)
            self.journal.write_ledger(ledger)
            self.journal.forget_old_runs()
        self.ledger, self.checkpoints = ledger, kept
        self.checkpointed, self.has_frames_to_erase = time.monotonic(), True

    def erase_some_frames(self) -> None:
        """A little at a time, so that the sockets are served in between."""
        with self.journal.database.transaction():
            erased = self.journal.erase_some(self.checkpoints[-FOR_RECOVERY].progress)
        if not erased:
            self.journal.database.truncate_log()
            self.has_frames_to_erase = False

    def history(self) -> list[Stamp]:
        stamps = [c.progress.stamp for c in self.checkpoints] + [stamp for stamp, _ in self.recent]
        by_version = {stamp.version: stamp for stamp in stamps if stamp.version}
        return [by_version[version] for version in sorted(by_version)]
