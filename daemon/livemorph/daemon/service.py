"""The socket thread's loop: answer requests, keep the learner fed, say that all is well."""

import logging
import os
import time
from collections import defaultdict
from contextlib import suppress
from typing import Any, cast

from msgspec import json, to_builtins

from livemorph.wire import encode, messages
from livemorph.wire.messages import AnyRequest, Busy, Change, Done, Frame, Published

from .config import Config
from .database import Database, StorageError
from .foreman import Foreman
from .intake import admit
from .live import LiveModel
from .notify import notify, watchdog_seconds
from .recovery import open_model
from .report import log_changes, model_status
from .schedule import BACKSTOP_SECONDS, Schedule
from .sockets import Call, Sockets

log = logging.getLogger(__name__)

_LOG_SECONDS = 10.0


class Service:
    def __init__(
        self,
        config: Config,
        database: Database,
        models: dict[str, LiveModel],
        sockets: Sockets,
        schedule: Schedule,
    ) -> None:
        self._config, self._database, self._models = config, database, models
        self._sockets, self._schedule = sockets, schedule
        self._foreman = Foreman(models, sockets, schedule)
        self._stopping = False
        self._started = self._logged_at = time.monotonic()
        self.latest_status = self._logged = self._status()
        """At most a heartbeat old, and safe to read from any thread."""
        sockets.wake_on(schedule.fileno())

    def stop(self) -> None:
        """Safe from any thread or signal handler."""
        self._stopping = True
        self._schedule.wake()

    def run(self) -> None:
        with suppress(StorageError):  # logged, and the loop goes on trying
            self._foreman.catch_up(lambda: self._stopping)
        log.info("serving %s with state in %s", self._sockets.endpoint, self._database.path.parent)
        notify("READY=1", f"STATUS=Serving {self._sockets.endpoint}")
        while not self._stopping:
            has_more = self._foreman.advance()
            if self._schedule.heartbeat_is_due():
                self._heartbeat()
            self._sockets.wait(0 if has_more else BACKSTOP_SECONDS)
            self._schedule.clear()
            self._answer(self._sockets.receive())
        notify("STOPPING=1")
        self._foreman.stop()
        log_changes(self._logged, self._status())
        log.info("stopped")

    def _answer(self, calls: list[Call[AnyRequest]]) -> None:
        frames: defaultdict[LiveModel, list[Call[Frame]]] = defaultdict(list)
        for call in calls:
            request = call.request
            if isinstance(request, messages.Status):
                self._done(call, json.encode(self._status()))
            elif (live := self._find(call)) is None:
                continue
            elif isinstance(request, Frame):
                frames[live].append(cast(Call[Frame], call))
            elif isinstance(request, messages.Fetch):
                self._sockets.reply(call.peer, live.edition.reply)
            elif isinstance(request, messages.History):
                self._done(call, json.encode(live.history()))
            elif isinstance(request, messages.Pull):
                self._pull(live, call, request.part)
            else:
                self._foreman.queue(cast(Call[Change], call))
        for live, group in frames.items():
            for sender, reply in zip(group, admit(live, group), strict=True):
                self._sockets.reply(sender.peer, encode(reply))

    def _find(self, call: Call[AnyRequest]) -> LiveModel | None:
        """The model that a request names, or else None and the request has been answered."""
        request, name = call.request, call.request.model
        if name in self._models:
            return self._models[name]
        known = ", ".join(self._models)
        if isinstance(request, messages.Fetch):
            self._sockets.reply(call.peer, encode(Published(model=name, epoch="", version=0)))
        elif not isinstance(request, Frame | messages.Push):
            detail = f"the daemon has no model {name}; it has: {known}"
            self._sockets.refuse(call.peer, request.seq, "unknown_model", detail)
        elif len(self._models) >= self._config.options.max_models:
            detail = f"max_models leaves no room for a model {name}; the daemon has: {known}"
            self._sockets.refuse(call.peer, request.seq, "unknown_model", detail)
        else:
            self._create(call)
        return self._models.get(name)

    def _create(self, call: Call[AnyRequest]) -> None:
        name, seq = call.request.model, call.request.seq
        try:
            self._models[name] = open_model(self._database, name, self._config.defaults)
            log.info("model %s: created", name)
        except StorageError as error:
            busy = Busy(seq=seq, reason="storage", detail=str(error))
            self._sockets.reply(call.peer, encode(busy))
        except (ValueError, OSError) as error:  # the base in [defaults] cannot be read
            self._sockets.refuse(call.peer, seq, "unknown_model", str(error))

    def _pull(self, live: LiveModel, call: Call[AnyRequest], part: messages.Part) -> None:
        model = live.knowledge.stream if part == "stream" else live.edition.model
        if model is not None:
            self._done(call, model.with_version(live.version).to_bytes())
            return
        detail = f"model {live.name} has learnt nothing from frames"
        if live.edition.model is not None:
            detail += "; its base and sites are in the published part"
        self._sockets.refuse(call.peer, call.request.seq, "empty", detail)

    def _done(self, call: Call[AnyRequest], result: bytes) -> None:
        self._sockets.reply(call.peer, encode(Done(seq=call.request.seq), result))

    def _heartbeat(self) -> None:
        for live in self._models.values():
            self._sockets.announce(live.edition.news)
            live.activity.note_counts(accepted=live.ledger.accepted, learnt=live.learnt)
        self.latest_status = self._status()
        # A stuck learner leaves this thread healthy, so the watchdog is told of both.
        if self._foreman.busy_seconds() < watchdog_seconds():
            notify("WATCHDOG=1")
        if time.monotonic() - self._logged_at >= _LOG_SECONDS:
            log_changes(self._logged, self.latest_status)
            self._logged, self._logged_at = self.latest_status, time.monotonic()
            if (seconds := self._foreman.busy_seconds()) > _LOG_SECONDS:
                log.warning("the learner has been at one task for %.0f s", seconds)

    def _status(self) -> dict[str, Any]:
        return {
            "endpoint": str(self._sockets.endpoint),
            "pid": os.getpid(),
            "uptime_seconds": round(time.monotonic() - self._started, 1),
            "state_bytes": self._database.size(),
            "storage_error": self._database.failure,
            "learner_busy_seconds": round(self._foreman.busy_seconds(), 3),
            "refused": to_builtins(self._sockets.refused),
            "models": {name: model_status(live) for name, live in self._models.items()},
        }
