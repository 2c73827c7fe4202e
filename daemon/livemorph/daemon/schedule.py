"""Timers and wake-ups for the socket thread. APScheduler's jobs only signal; they do no work."""

import math
import socket
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler

HEARTBEAT_SECONDS = 1.0
BACKSTOP_SECONDS = 0.5
"""The longest sleep. APScheduler follows the wall clock, and falls silent if that is set back."""


class Schedule:
    """Wakes the loop, which then asks the monotonic clock what is due."""

    def __init__(self) -> None:
        self._bell, self._clapper = socket.socketpair()
        self._bell.setblocking(False)
        self._clapper.setblocking(False)
        self._alarm = math.inf
        self._heartbeat = 0.0
        # This executor runs a job on the scheduler's own thread, which is enough to ring a bell.
        self._scheduler = BackgroundScheduler(
            timezone=UTC,
            executors={"default": DebugExecutor()},
            job_defaults={"misfire_grace_time": None, "coalesce": True},
        )
        self._scheduler.add_job(self.wake, "interval", seconds=HEARTBEAT_SECONDS)
        self._scheduler.start()

    def fileno(self) -> int:
        """Readable when the loop should wake."""
        return self._bell.fileno()

    def wake(self, *_: object) -> None:
        """Safe from any thread or signal handler."""
        with suppress(OSError):
            self._clapper.send(b"!")

    def wake_at(self, when: float) -> None:
        """`when` is on the monotonic clock. Does nothing if an earlier alarm is set."""
        now = time.monotonic()
        if math.isfinite(when) and not now < self._alarm <= when:
            self._alarm = when
            date = datetime.now(UTC) + timedelta(seconds=when - now)
            self._scheduler.add_job(
                self.wake, "date", run_date=date, id="stale batch", replace_existing=True
            )

    def clear(self) -> None:
        with suppress(BlockingIOError):
            self._bell.recv(4096)

    def heartbeat_is_due(self) -> bool:
        now = time.monotonic()
        if now - self._heartbeat < 0.9 * HEARTBEAT_SECONDS:
            return False
        self._heartbeat = now
        return True

    def close(self) -> None:
        self._scheduler.shutdown()
        self._bell.close()
        self._clapper.close()
