"""What a model has been doing lately. None of it outlives the process."""

import time
from collections import deque
from typing import Any

_BATCHES = 120
_RATE_SAMPLES = 11


class Activity:
    def __init__(self) -> None:
        self.batches: deque[dict[str, Any]] = deque(maxlen=_BATCHES)
        self.updates = 0
        self.update_seconds = 0.0
        self.busy_replies = 0
        self._counts: deque[tuple[float, dict[str, int]]] = deque(maxlen=_RATE_SAMPLES)

    def note_batch(
        self, version: int, frames: int, explained: float | None, seconds: float
    ) -> None:
        self.updates += 1
        self.update_seconds += seconds
        self.batches.append(
            {
                "time": time.time(),
                "version": version,
                "frames": frames,
                "explained": None if explained is None else float(explained),
                "update_ms": round(seconds * 1000, 2),
            }
        )

    def note_counts(self, **counts: int) -> None:
        self._counts.append((time.monotonic(), counts))

    def rate(self, counter: str) -> float:
        """Per second, over the counts noted lately."""
        if len(self._counts) < 2:
            return 0.0
        (began, first), (ended, last) = self._counts[0], self._counts[-1]
        return round((last[counter] - first[counter]) / max(ended - began, 1.0), 2)
