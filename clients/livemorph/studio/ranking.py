"""Which frames the model is least sure of."""

import threading
import time
from collections.abc import Callable, Collection
from typing import NamedTuple

from livemorph.fitting import Fitter, ModelSource

POOL = 300
"""How many open frames compete, spread evenly over the source."""

_AFTER_INPUT = 0.5  # seconds for which the user has the processor alone
_UNATTENDED = 30.0  # seconds without a page, after which nothing is scored
_CHOOSING = 0.3  # seconds that the user may be kept waiting for a better choice


class Score(NamedTuple):
    confidence: float
    version: int


class Ranking:
    """Scores frames in the background, again after each update, and gives way to the user."""

    def __init__(
        self,
        count: int,
        models: ModelSource,
        measure: Callable[[Fitter, int], float],
        closed: Callable[[], Collection[int]],
    ) -> None:
        """`closed` gives the frames that need no more work."""
        self._count, self._models, self._measure, self._closed = count, models, measure, closed
        self.scores: dict[int, Score] = {}
        self._input = self._visit = -_UNATTENDED
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="ranking", daemon=True)
        self._thread.start()

    def give_way(self) -> None:
        self._input = time.monotonic()

    def order(self) -> list[int]:
        """Open frames: the least sure first, and those not scored yet last."""
        self._visit = time.monotonic()
        scores, unscored = self.scores.copy(), Score(2.0, 0)
        return sorted(self._pool(), key=lambda index: scores.get(index, unscored).confidence)

    def least_sure(self, other_than: int | None) -> int | None:
        """The head of the order, checked against the newest model: it may know that frame now."""
        deadline = time.monotonic() + _CHOOSING
        while True:
            order = [index for index in self.order() if index != other_than]
            fitter = self._models.fitter
            if not order or fitter is None or time.monotonic() > deadline:
                return order[0] if order else None
            due = [i for i in order if i not in self.scores] or self._stale(order[:1], fitter)
            if not due:
                return order[0]
            self.give_way()
            self._score(fitter, due[0])

    def close(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _pool(self) -> list[int]:
        closed, stride = self._closed(), -(-self._count // POOL)
        stretches = (
            range(at, min(at + stride, self._count)) for at in range(0, self._count, stride)
        )
        firsts = (next((i for i in stretch if i not in closed), None) for stretch in stretches)
        return [index for index in firsts if index is not None]

    def _stale(self, indices: list[int], fitter: Fitter) -> list[int]:
        version = fitter.model.version
        return [i for i in indices if i not in self.scores or self.scores[i].version != version]

    def _score(self, fitter: Fitter, index: int) -> None:
        try:
            confidence = self._measure(fitter, index)
        except (ValueError, OSError):
            confidence = 1.0  # an unreadable frame goes last, and says why when it is opened
        self.scores[index] = Score(confidence, fitter.model.version)

    def _run(self) -> None:
        rest = 0.0
        while not self._stopped.wait(rest):
            rest, began, fitter = 0.1, time.monotonic(), self._models.fitter
            if fitter is None:
                self.scores.clear()
            elif began - self._input > _AFTER_INPUT and began - self._visit < _UNATTENDED:
                due = self._stale(self._pool(), fitter)
                if due:
                    index = min(due, key=lambda i: self.scores.get(i, Score(0, -1))[::-1])
                    again = index in self.scores
                    self._score(fitter, index)
                    # A camera brings versions without end: rescoring takes half a core at most.
                    rest = time.monotonic() - began if again else 0.0
