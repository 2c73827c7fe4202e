"""How much say a good frame gets, so that no view, producer or weight takes over the stream."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from livemorph.model import Array, Model

from .inspection import Finding
from .memory import Habits, Memory, Trace, unpack
from .sketches import unlikeness
from .verdicts import Arrival, Verdict

_TRACES = 48
_REPEATS = 16  # frames of one view that are learnt; they also measure its labels' noise
_SAME_VIEW = 0.004
_SAME_SHAPE = 0.02  # of the model's variance, where there is no image to go by
_MOVED = 4.5  # times the median scatter of a view's points; noise does not reach it
_LEAST_MOVE = 0.01  # radii
_SHORTEST_MEMORY = 256.0  # in weight

_LOAD_SECONDS = 60.0
_ACTIVE_SECONDS = 120.0
_FREE_LOAD = 150.0  # a label every 0.4 s is never scaled
_LOAD_RATIO = 2.0

_REPEATED = Verdict(
    "set_aside",
    "redundant",
    "the model has just learnt this view, with the same labels, many times",
)
_OUTWEIGHED = Verdict(
    "set_aside", "redundant", "the model has just learnt this view from a frame of more weight"
)


def outweighs(weight: float, other: float) -> bool:
    """Weights below 1 mark labels as less trusted. Those above it only add emphasis."""
    return min(weight, 1.0) >= 2 * other


class Rationer:
    """Takes one batch's good frames in order. The memory that it starts from is not changed."""

    def __init__(self, memory: Memory, model: Model, half_life: float, weight: float) -> None:
        """`model` made the findings, and `weight` is the stream's."""
        self._memory, self._model, self._clock = memory, model, memory.clock
        self._producers = dict(memory.producers)
        self._changed: dict[str, Habits] = {}
        # A view is learnt afresh once other frames have begun to crowd it out.
        self._span = max(half_life / 2, _SHORTEST_MEMORY)
        self._heaviest = max(min(half_life / 16, max(weight / 4, 4.0)), 1.0)

    def memory(self) -> Memory:
        return replace(self._memory.noting(self._changed), clock=self._clock)

    def admit(self, arrival: Arrival, finding: Finding) -> float | Verdict:
        """The weight to learn a frame with, or why it is not needed."""
        habits = self._producers.get(arrival.producer, Habits())
        weight = arrival.sample.weight
        if outweighs(1.0, weight):
            everyone = (trace for other in self._producers.values() for trace in other.traces)
            if self._same_view([t for t in everyone if outweighs(t.weight, weight)], finding):
                return _OUTWEIGHED
        if len(habits.traces) >= _REPEATS:
            peers = [trace for trace in habits.traces if 2 * trace.weight > weight]
            repeats = self._same_view(peers, finding)
            if len(repeats) >= _REPEATS and not self._moved(repeats, finding):
                return _REPEATED

        capped = min(weight, self._heaviest)
        load = _load(habits, arrival.time) + capped
        granted = capped * min(self._fair_load(arrival) / load, 1.0)
        self._clock += granted
        trace = Trace(finding.sketch, finding.shape, weight, self._clock)
        traces = (*habits.traces[1 - _TRACES :], trace)
        habits = replace(habits, time=arrival.time, load=load, traces=traces)
        self._producers[arrival.producer] = self._changed[arrival.producer] = habits
        return granted

    def _same_view(self, traces: Sequence[Trace], finding: Finding) -> list[Trace]:
        fresh = [trace for trace in traces if self._clock - trace.clock < self._span]
        if not fresh:
            return []
        if finding.sketch:
            sketches = unpack([trace.sketch for trace in fresh])
            same = unlikeness(sketches, unpack([finding.sketch])) < _SAME_VIEW
        else:
            squares = np.square(unpack([trace.shape for trace in fresh]) - unpack([finding.shape]))
            same = squares.sum(axis=1) <= _SAME_SHAPE * self._model.shape.total_variance + 1e-9
        return [fresh[index] for index in np.flatnonzero(same)]

    def _moved(self, repeats: Sequence[Trace], finding: Finding) -> bool:
        """Whether some point is further from its place in a view than noise takes it."""
        rows = unpack([*(trace.shape for trace in repeats), finding.shape])
        shapes = rows.reshape(len(rows), self._model.landmarks, -1)
        distances = np.linalg.norm(shapes - _median(shapes[:-1]), axis=2)
        scatter = _median(distances[:-1])
        limits = _MOVED * np.maximum(scatter, _median(scatter)) + _LEAST_MOVE
        return bool((distances[-1] > limits).any())

    def _fair_load(self, arrival: Arrival) -> float:
        """The most that one producer should teach, given the quietest other that is active."""
        others = [
            _load(habits, arrival.time)
            for name, habits in self._producers.items()
            if name != arrival.producer
            and habits.load
            and abs(arrival.time - habits.time) < _ACTIVE_SECONDS
        ]
        return max(_LOAD_RATIO * min(others, default=math.inf), _FREE_LOAD)


def _load(habits: Habits, time: float) -> float:
    return habits.load * math.exp(-abs(time - habits.time) / _LOAD_SECONDS)


def _median(values: Array) -> Array:
    """Along the first axis; several times as fast as NumPy's on so few values."""
    middle: Array = np.sort(values, axis=0)[len(values) // 2]
    return middle
