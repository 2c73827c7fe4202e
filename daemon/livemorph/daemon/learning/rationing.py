"""How much say a good frame gets, so that no view, producer or weight takes over the stream."""

import math

import numpy as np
from msgspec.structs import replace

from livemorph.model import Model

from .findings import Finding
from .memory import Habits, Memory, View, unpack
from .sketches import unlikeness
from .verdicts import Arrival, Verdict

_VIEWS = 16
_FREE_REPEATS = 2.0  # the nth frame of a view after these counts 2/n
_MOST_REPEATS = 250
_REPEATS_HALF_LIFE = 32.0  # in weight learnt
_SAME_VIEW = 0.008
_SAME_SHAPE = 0.02  # of the model's variance, where there is no image to go by
_MOVED = 4.5  # times the points' median move; label noise does not reach it
_LEAST_MOVE = 0.04  # radii

_LOAD_SECONDS = 60.0
_ACTIVE_SECONDS = 120.0
_FREE_LOAD = 150.0  # a label every 0.4 s is never scaled
_LOAD_RATIO = 2.0

_REDUNDANT = Verdict(
    "set_aside",
    "redundant",
    f"the model has just learnt this view, with the same labels, {_MOST_REPEATS} times",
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
        self._heaviest = max(min(half_life / 16, max(weight / 4, 4.0)), 1.0)

    def memory(self) -> Memory:
        return replace(self._memory.noting(self._changed), clock=self._clock)

    def admit(self, arrival: Arrival, finding: Finding) -> float | Verdict:
        """The weight to learn a frame with, or why it is not needed."""
        habits = self._producers.get(arrival.producer, Habits())
        view = self._view(habits, View(finding.sketch, finding.shape, arrival.sample.weight))
        repeats = 1 + view.repeats * 2 ** ((view.clock - self._clock) / _REPEATS_HALF_LIFE)
        if repeats > _MOST_REPEATS:
            return _REDUNDANT
        weight = min(arrival.sample.weight, self._heaviest) * min(_FREE_REPEATS / repeats, 1.0)
        load = _load(habits, arrival.time) + weight
        weight *= min(self._fair_load(arrival) / load, 1.0)
        self._clock += weight
        others = [other for other in habits.views if other is not view][1 - _VIEWS :]
        views = (*others, replace(view, repeats=repeats, clock=self._clock))
        habits = replace(habits, time=arrival.time, load=load, views=views)
        self._producers[arrival.producer] = self._changed[arrival.producer] = habits
        return weight

    def _view(self, habits: Habits, new: View) -> View:
        """The most repeated of the views that a frame shows again, or else its own."""
        views = [view for view in habits.views if 2 * view.weight > new.weight]
        if not views:
            return new
        if new.sketch:
            sketches = unpack([view.sketch for view in views])
            same = unlikeness(sketches, unpack([new.sketch])) < _SAME_VIEW
        else:
            squares = np.square(unpack([view.shape for view in views]) - unpack([new.shape]))
            same = squares.sum(axis=1) <= _SAME_SHAPE * self._model.shape.total_variance + 1e-9
        alike = sorted((views[i] for i in np.flatnonzero(same)), key=lambda view: -view.repeats)
        return next((view for view in alike if not self._moved(view, new)), new)

    def _moved(self, view: View, new: View) -> bool:
        """Noise shakes every point. A blink or a correction moves a few much further."""
        before, after = unpack([view.shape, new.shape]).reshape(2, self._model.landmarks, -1)
        moves = np.sqrt(np.sort(np.square(after - before).sum(axis=1)))
        return bool(moves[-1] > _MOVED * moves[len(moves) // 2] + _LEAST_MOVE)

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
