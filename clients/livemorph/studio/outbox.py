"""Getting saved frames to the daemon, however long it is away."""

import threading
import time
from collections import deque
from pathlib import Path

from livemorph.clients import Producer

from .labels import Labels
from .shelf import Shelf
from .source import Source


class Outbox:
    """A frame stays here, across restarts too, until the daemon accepts or refuses it."""

    def __init__(self, folder: Path, source: Source, labels: Labels, producer: Producer) -> None:
        self._waiting = Shelf(folder, source, float)
        self._source, self._labels, self._producer = source, labels, producer
        self.lock = threading.Condition()
        """Hold it from `add` until the frame is saved."""
        self.problems: deque[tuple[float, str]] = deque(maxlen=5)
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="outbox", daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        return len(self._waiting.indices())

    def add(self, index: int) -> None:
        with self.lock:
            self._waiting.put(index, time.time())
            self.lock.notify_all()

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self.lock.notify_all()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self.lock:
                self.lock.wait_for(lambda: self.waiting or self._closed)
                if self._closed:
                    return
                index = self._waiting.indices()[0]
                ticket = self._waiting.get(index)
            try:
                if self._deliver(index):
                    self._waiting.remove(index, only=ticket)
            except OSError as error:  # a key without the role, say: the frame must stay
                self._note(f"Saved frames cannot be sent: {error}")
                with self.lock:
                    self.lock.wait_for(lambda: self._closed, timeout=5)

    def _deliver(self, index: int) -> bool:
        """Whether the frame is dealt with."""
        name, refused = self._source.name(index), self._producer.refused
        if (label := self._labels.found.get(index)) is None:
            return True
        try:
            image = self._source.read(index, "outbox")
        except (ValueError, OSError) as error:
            self._note(f"{name} is saved, but cannot be sent: {error}")
            return True
        shape = label.shape
        self._producer.send(
            image, shape.points, contours=shape.contours, names=shape.names, source=name[-500:]
        )
        while not self._closed:
            try:
                self._producer.flush()
            except TimeoutError:
                continue
            if self._producer.refused > refused:
                detail = self._producer.refusals[-1].detail
                self._note(f"{name} is saved, but the daemon refused it: {detail}")
            return True
        return False

    def _note(self, problem: str) -> None:
        if not self.problems or self.problems[-1][1] != problem:
            self.problems.append((time.time(), problem))
