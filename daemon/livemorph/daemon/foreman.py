"""Decide what the learner's thread does next, and take in what it has done."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any

from msgspec import json

from livemorph.model import IncompatibleError
from livemorph.wire import encode
from livemorph.wire.messages import Busy, Change, Done

from . import changes
from .database import StorageError
from .history import FOR_RECOVERY
from .learner import Lesson, learn_batch
from .live import LiveModel
from .notify import notify
from .schedule import Schedule
from .sockets import Call, Sockets

log = logging.getLogger(__name__)

MAX_QUEUED_CHANGES = 8
_STORAGE_RETRY_SECONDS = 0.5


class Foreman:
    """One task runs at a time, so a model's knowledge never changes under a task."""

    def __init__(
        self, models: Mapping[str, LiveModel], sockets: Sockets, schedule: Schedule
    ) -> None:
        self._models, self._sockets, self._schedule = models, sockets, schedule
        self._thread = ThreadPoolExecutor(1, "learner")
        self._task: tuple[Future[Any], Callable[[Future[Any]], None]] | None = None
        self._began = self._retry = 0.0
        self._changes: deque[Call[Change]] = deque()
        self._served: dict[str, float] = {}

    def busy_seconds(self) -> float:
        """How long the learner has been at its present task."""
        return time.monotonic() - self._began if self._task else 0.0

    def queue(self, call: Call[Change]) -> None:
        if len(self._changes) < MAX_QUEUED_CHANGES:
            self._changes.append(call)
        else:
            self._busy(call, "queue", f"{MAX_QUEUED_CHANGES} changes are waiting already")

    def advance(self) -> bool:
        """Collect a finished task and start another. True if there is more to do at once."""
        try:
            self._collect()
            while self._changes and not self._task:
                self._start_change(self._changes.popleft())
            if time.monotonic() < self._retry:
                return False
            if not self._task:
                self._start_routine()
            for live in self._models.values():
                if live.has_frames_to_erase:
                    live.erase_some_frames()
                    return True
        except StorageError:
            self._retry = time.monotonic() + _STORAGE_RETRY_SECONDS
        return False

    def catch_up(self, stopping: Callable[[], bool]) -> None:
        """Replay the journal, so that the first version announced knows all that the last did."""
        for live in self._models.values():
            if live.ledger.paused or not live.backlog:
                continue
            log.info("model %s: replaying %d frames", live.name, len(live.backlog))
            while len(live.backlog) > live.backlog.waiting and not stopping():
                notify("EXTEND_TIMEOUT_USEC=60000000", f"STATUS=Replaying model {live.name}")
                self._start_batch(live)
                self._collect(block=True)
            live.checkpoint(live.knowledge.to_bytes())

    def stop(self) -> None:
        """Leave on disk two checkpoints of each model, and no frame that is not pending."""
        for call in self._changes:
            self._busy(call, "stopping", "the daemon is stopping")
        self._collect(block=True)
        self._thread.shutdown()
        for live in self._models.values():
            if live.frames_since(live.checkpoints[-FOR_RECOVERY]) or live.backlog:
                live.checkpoint(live.knowledge.to_bytes(), copies=FOR_RECOVERY)
            while live.has_frames_to_erase:
                live.erase_some_frames()

    def _submit(self, work: Callable[[], Any], finish: Callable[[Future[Any]], None]) -> None:
        self._began = time.monotonic()
        self._task = self._thread.submit(work), finish
        self._task[0].add_done_callback(self._schedule.wake)

    def _collect(self, *, block: bool = False) -> None:
        if self._task and (block or self._task[0].done()):
            future, finish = self._task
            wait([future])
            self._task = None
            finish(future)

    def _start_routine(self) -> None:
        now = time.monotonic()
        ready, soonest = [], math.inf
        for live in self._models.values():
            if live.needs_checkpoint(now):
                self._submit(live.knowledge.to_bytes, partial(self._end_checkpoint, live))
                return
            due = math.inf if live.ledger.paused else live.backlog.due()
            soonest = min(soonest, due)
            if due <= now:
                ready.append(live)
        if ready:
            self._start_batch(min(ready, key=lambda live: self._served.get(live.name, 0)))
        else:
            self._schedule.wake_at(soonest)

    def _end_checkpoint(self, live: LiveModel, future: Future[bytes]) -> None:
        live.checkpoint(future.result())

    def _start_batch(self, live: LiveModel) -> None:
        entries, strikes = live.begin_batch(), live.ledger.strikes
        knowledge, policy = live.knowledge, live.config.policy_for(live.knowledge)
        self._served[live.name] = time.monotonic()

        def work() -> tuple[Lesson, float]:
            began = time.perf_counter()
            return learn_batch(knowledge, entries, policy, strikes), time.perf_counter() - began

        self._submit(work, partial(self._end_batch, live))

    def _end_batch(self, live: LiveModel, future: Future[tuple[Lesson, float]]) -> None:
        lesson, seconds = future.result()
        live.end_batch(lesson, seconds)
        if lesson.model is not None:
            self._sockets.announce(live.edition.news)

    def _start_change(self, call: Call[Change]) -> None:
        live = self._models[call.request.model]
        try:
            work = changes.plan(live, call.request, call.payload)
        except (ValueError, StorageError) as error:
            self._fail(call, error)
        else:
            self._submit(work, partial(self._end_change, live, call))

    def _end_change(
        self, live: LiveModel, call: Call[Change], future: Future[changes.Revision]
    ) -> None:
        try:
            changes.apply(live, call.request, future.result())
        except Exception as error:  # a pushed model is a peer's data, and may break anything
            self._fail(call, error)
        else:
            self._sockets.announce(live.edition.news)
            result = json.encode({"version": live.version})
            self._sockets.reply(call.peer, encode(Done(seq=call.request.seq), result))

    def _fail(self, call: Call[Change], error: Exception) -> None:
        if isinstance(error, StorageError):
            self._busy(call, "storage", str(error))
            return
        reason = "incompatible" if isinstance(error, IncompatibleError) else "invalid"
        if not isinstance(error, ValueError):
            log.error("a change to model %s failed", call.request.model, exc_info=error)
            reason = "crashed"
        self._sockets.refuse(call.peer, call.request.seq, reason, str(error))

    def _busy(self, call: Call[Change], reason: str, detail: str) -> None:
        busy = Busy(seq=call.request.seq, reason=reason, detail=detail)
        self._sockets.reply(call.peer, encode(busy))
