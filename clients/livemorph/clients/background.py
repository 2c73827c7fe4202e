"""The thread that keeps a producer or subscriber talking while its owner does other work."""

import logging
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress

from .link import Link, Target

log = logging.getLogger("livemorph.clients")

_RETRY_SECONDS = 2.0


class Background:
    """Calls `step(link)` whenever something happens; it returns how long it can sleep."""

    def __init__(self, target: Target, step: Callable[[Link], float], *, news: bool) -> None:
        self.changed = threading.Condition()
        """Guards the owner's state, and is notified when that or `error` changes."""
        self.error: Exception | None = None
        """Why waiting is pointless for now. The owner clears it when the daemon cooperates."""
        self._target, self._step, self._news = target, step, news
        self._link = Link(target, news=news)
        self._closed = threading.Event()
        self._bell, self._clapper = socket.socketpair()
        self._bell.setblocking(False)
        self._clapper.setblocking(False)
        self._thread = threading.Thread(target=self._run, name="livemorph-client", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        with suppress(BlockingIOError):
            self._clapper.send(b"!")

    def check(self) -> None:
        """Raise if the client is closed or the daemon will not have it."""
        if self._closed.is_set():
            raise ValueError("this client is closed")
        if self.error:
            raise self.error.with_traceback(None)

    def fail(self, error: Exception) -> None:
        if str(error) != str(self.error):
            log.warning("%s", error)
        with self.changed:
            self.error = error
            self.changed.notify_all()

    def diagnosis(self) -> str:
        return self._link.diagnosis()

    def close(self) -> None:
        if self._closed.is_set():
            return
        self._closed.set()
        self.wake()
        self._thread.join()
        self._bell.close()
        self._clapper.close()
        with self.changed:
            self.changed.notify_all()

    def _run(self) -> None:
        while True:
            try:
                with closing(self._link):
                    self._converse(self._link)
            except Exception as error:  # shown to whoever waits, since a thread has no caller
                self.fail(error)
            # ZeroMQ never retries a rejected key, but an operator may allow it at any time.
            if self._closed.wait(_RETRY_SECONDS):
                return
            connections = self._link.connections
            self._link = Link(self._target, news=self._news)
            self._link.connections = connections

    def _converse(self, link: Link) -> None:
        link.wake_on(self._bell.fileno())
        while not self._closed.is_set():
            link.wait(self._step(link))
            with suppress(BlockingIOError):
                self._bell.recv(4096)
