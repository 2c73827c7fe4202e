"""Pending frames, and when they make a batch. The frames themselves stay on disk."""

import math
from collections import Counter, deque
from collections.abc import Collection, Mapping
from itertools import islice, takewhile

from .config import Handling

LARGEST_BATCH = 128
"""How far a batch grows when the learner is behind, to spread the cost of fusing."""
OFFER_AGAIN_SECONDS = 1.0
STRIKES_TO_GO_ALONE = 2
"""One crash is seldom a frame's fault. After two, the suspects are tried one by one."""


class Backlog:
    """Times are those of `time.monotonic`."""

    def __init__(self, handling: Handling) -> None:
        self._handling = handling
        self._producers: dict[int, str] = {}
        self._held: Counter[str] = Counter()
        self._fresh: deque[tuple[int, float]] = deque()
        self._waiting: list[int] = []
        self._offered = 0.0

    def __len__(self) -> int:
        return len(self._producers)

    def numbers(self) -> tuple[int, ...]:
        return tuple(self._producers)

    @property
    def waiting(self) -> int:
        """How many the learner has seen and held back."""
        return len(self._waiting)

    def has_room(self, producer: str, staged: Counter[str]) -> bool:
        """A producer may hold as many frames as there is room left, so none can take it all."""
        room = self._handling.backlog - len(self) - staged.total()
        return self._held[producer] + staged[producer] < room

    def add(self, number: int, producer: str, now: float) -> None:
        self._producers[number] = producer
        self._held[producer] += 1
        self._fresh.append((number, now))

    def due(self) -> float:
        """When the next batch closes."""
        if len(self._fresh) >= self._handling.batch_frames:
            return -math.inf
        if self._fresh:
            return self._fresh[0][1] + self._handling.batch_seconds
        return self._offered + OFFER_AGAIN_SECONDS if self._waiting else math.inf

    def next_batch(self, strikes: Mapping[int, int]) -> list[int]:
        most = max(LARGEST_BATCH, self._handling.batch_frames)
        numbers = self._waiting + [number for number, _ in islice(self._fresh, most)]
        trusted = takewhile(lambda number: strikes.get(number, 0) < STRIKES_TO_GO_ALONE, numbers)
        batch = list(trusted)
        # A suspect next in line goes alone, even ahead of the frames held back.
        if len(batch) <= len(self._waiting) and len(batch) < len(numbers):
            return [numbers[len(batch)]]
        return batch

    def settle(self, batch: Collection[int], held_back: Collection[int], now: float) -> None:
        offered, kept = set(batch), set(held_back)
        while self._fresh and self._fresh[0][0] in offered:
            self._fresh.popleft()
        self._waiting = sorted(set(self._waiting) - offered | kept)
        self._held -= Counter(self._producers.pop(number) for number in offered - kept)
        self._offered = now
