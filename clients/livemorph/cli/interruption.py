"""Ctrl-C, SIGTERM and a closed terminal, put off until a moment when no file is half written."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self


class Interruption:
    """Within this context a signal raises KeyboardInterrupt, but only inside `allowed`."""

    def __init__(self) -> None:
        self.signal = 0
        """The signal that came, if any."""
        self._allowed = False

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """For waits, and for work that leaves nothing behind."""
        self._allowed = True
        try:
            self.check()
            yield
        finally:
            self._allowed = False

    def check(self) -> None:
        if self.signal:
            raise KeyboardInterrupt

    def __enter__(self) -> Self:
        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup has the last word
            numbers.append(signal.SIGHUP)
        self._earlier = {number: signal.signal(number, self._note) for number in numbers}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._earlier.items():
            signal.signal(number, handler)

    def _note(self, number: int, _: object) -> None:
        self.signal = number
        if self._allowed:
            self._allowed = False  # a second signal must not break into the cleaning up
            raise KeyboardInterrupt
