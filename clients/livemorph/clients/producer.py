"""Send annotated frames so that each is learnt exactly once."""

import atexit
import math
import secrets
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import msgspec
from numpy.typing import ArrayLike

from livemorph.model import Image, Sample, SampleError, Settings, crop
from livemorph.wire import MessageError
from livemorph.wire.limits import MAX_WINDOW, check_name
from livemorph.wire.messages import Accepted, Busy, Refused
from livemorph.wire.samples import encode_sample

from .background import Background, log
from .link import KeyFile, Link, Target

_BUSY_SECONDS = 0.1
_RESEND_SECONDS = 10.0
_EXIT_SECONDS = 5.0
# Until the daemon says what its model uses, keep all that any model could.
_KEEP_EVERYTHING = Settings(channels="colour", texture_size=100_000)


@dataclass(frozen=True)
class Refusal:
    seq: int
    """What `send` returned for the frame."""
    reason: str
    detail: str
    source: str = ""

    def __str__(self) -> str:
        return f"{self.source or f'frame {self.seq}'} was refused: {self.detail}"


@dataclass
class _Unanswered:
    data: bytes
    source: str
    due: float = 0.0


class Producer:
    """Sends frames in the background and resends them until each is accepted or refused.

    `accepted` and `refused` count the answers, and `refusals` holds the latest thousand.
    A refusal is also logged, or else given to `on_refusal`, during a later `send` or `flush`.
    Both raise TimeoutError after `timeout` seconds of silence, and may then be called again.
    """

    def __init__(
        self,
        endpoint: str | None = None,
        model: str = "default",
        *,
        name: str | None = None,
        window: int = 64,
        timeout: float | None = 60.0,
        on_refusal: Callable[[Refusal], object] | None = None,
        key: KeyFile | None = None,
        server_key: str | None = None,
    ) -> None:
        if not 1 <= window <= MAX_WINDOW:
            raise ValueError(f"window must be from 1 to {MAX_WINDOW}, not {window}")
        self._run = secrets.token_hex(8)
        self.name = check_name("producer", name or f"producer-{self._run[:6]}")
        self.accepted = self.refused = 0
        self.refusals: list[Refusal] = []
        self._model = check_name("model", model)
        self._window = window
        self._timeout = math.inf if timeout is None else timeout
        self._on_refusal = on_refusal or (lambda refusal: log.warning("%s", refusal))
        self._unreported: deque[Refusal] = deque()
        self._unanswered: dict[int, _Unanswered] = {}
        self._next_seq = self._connection = 0
        self._heard = 0.0
        self._busy_reason = ""
        self._settings = _KEEP_EVERYTHING
        self._settings_told: dict[str, Any] = {}
        target = Target.resolve(endpoint, key, server_key)
        self._background = Background(target, self._step, news=False)
        self._changed = self._background.changed
        self._background.start()
        atexit.register(self._close_at_exit)

    @property
    def ready(self) -> bool:
        """Whether `send` would return without waiting."""
        with self._changed:
            oldest = next(iter(self._unanswered), self._next_seq)
            return len(self._unanswered) < self._window and self._next_seq - oldest < MAX_WINDOW

    def send(
        self,
        image: Image | None,
        points: ArrayLike,
        weight: float = 1.0,
        *,
        contours: Sequence[Sequence[int]] = (),
        names: Sequence[str] = (),
        source: str = "",
    ) -> int:
        """Queue a frame and return its number. The arrays may be reused at once."""
        given: Any = (image, points, weight, contours, tuple(names), source)
        try:
            cropped: Sample | SampleError = crop(Sample(*given), self._settings)
        except SampleError as error:
            cropped = error
        with self._changed:
            self._wait(lambda: self.ready)
            seq = self._next_seq
            self._next_seq += 1
            self._queue(seq, cropped, source)
        self._background.wake()
        self._report()
        return seq

    def send_sample(self, sample: Sample) -> int:
        return self.send(
            sample.image,
            sample.points,
            sample.weight,
            contours=sample.contours,
            names=sample.names,
            source=sample.source,
        )

    def flush(self) -> None:
        """Return once every frame is accepted, which means on disk, or refused."""
        with self._changed:
            self._wait(lambda: not self._unanswered)
        self._report()

    def close(self, *, flush: bool = True) -> None:
        try:
            if flush and (self._unanswered or self._unreported):
                self.flush()
        finally:
            atexit.unregister(self._close_at_exit)
            self._background.close()
            self._unanswered.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close(flush=kind is None)

    def _close_at_exit(self) -> None:
        """A program that forgets to close loses no frame, unless its daemon has fallen silent."""
        self._timeout = min(self._timeout, _EXIT_SECONDS)
        try:
            self.close()
        except OSError as error:
            log.warning("frames may have been lost at exit: %s", error)

    def _queue(self, seq: int, cropped: Sample | SampleError, source: str) -> None:
        try:
            if isinstance(cropped, SampleError):
                raise cropped
            data = encode_sample(
                cropped, model=self._model, producer=self.name, run=self._run, seq=seq
            )
        except (SampleError, MessageError) as error:
            self._refuse(Refusal(seq, "invalid", str(error), source))
        else:
            self._unanswered[seq] = _Unanswered(data, source)

    def _wait(self, finished: Callable[[], bool]) -> None:
        began = time.monotonic()
        self._background.check()
        while not finished():
            left = max(began, self._heard) + self._timeout - time.monotonic()
            if left <= 0:
                raise TimeoutError(
                    f"{self._background.diagnosis()} "
                    f"(waited {self._timeout:g} s; frames unanswered: {len(self._unanswered)})"
                )
            self._changed.wait(min(left, 60))
            self._background.check()

    def _refuse(self, refusal: Refusal) -> None:
        self.refused += 1
        self.refusals = [*self.refusals[-999:], refusal]
        self._unreported.append(refusal)

    def _report(self) -> None:
        with self._changed:
            refusals, self._unreported = self._unreported, deque()
        for refusal in refusals:
            self._on_refusal(refusal)

    def _step(self, link: Link) -> float:
        replies = [reply for reply, _ in link.replies()]
        now = time.monotonic()
        with self._changed:
            for reply in replies:
                if isinstance(reply, Accepted | Refused | Busy):
                    self._heard = now
                    self._settle(reply, now)
            if replies:
                self._changed.notify_all()
            frames = list(self._unanswered.values())
        if link.connections != self._connection:
            self._connection = link.connections
            self._background.error = None
            for frame in frames:
                frame.due = 0.0
        for frame in frames:
            if frame.due <= now:
                if not link.send(frame.data):
                    return _BUSY_SECONDS
                frame.due = now + _RESEND_SECONDS
        return min((frame.due - now for frame in frames), default=_RESEND_SECONDS)

    def _settle(self, reply: Accepted | Refused | Busy, now: float) -> None:
        if reply.seq is None or reply.seq not in self._unanswered:
            return
        if isinstance(reply, Busy):
            self._unanswered[reply.seq].due = now + _BUSY_SECONDS
            if reply.reason not in ("backlog", self._busy_reason):
                log.warning("waiting for the daemon: %s", reply.detail)
            self._busy_reason = reply.reason
            return
        frame = self._unanswered.pop(reply.seq)
        if isinstance(reply, Refused):
            self._refuse(Refusal(reply.seq, reply.reason, reply.detail, frame.source))
            return
        self.accepted += 1
        self._busy_reason = ""
        if reply.settings != self._settings_told:
            self._settings = msgspec.convert(reply.settings, Settings)
            self._settings_told = reply.settings
