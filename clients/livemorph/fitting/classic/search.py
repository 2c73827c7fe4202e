"""Coarse to fine from several starts: what the AAM and ASM searches share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from livemorph.model import Array, Image, Settings
from livemorph.model.alignment import as_points
from livemorph.model.cropping import pyramid_around
from livemorph.model.pyramid import Pyramid
from livemorph.model.runtime import one_blas_thread

from ..pins import Pins
from .solver import Quadratic, Solver, State

_SHIFTS = (0, 0.2, -0.2, 0.2j, -0.2j)  # starts around the given one, in radii
_SWINGS = (1.5, -1.5)  # and along the strongest mode, in deviations
_START_SPREAD = 0.1  # radii
_STEPS = 10


class Level(Protocol):
    def __call__(self, pyramid: Pyramid, state: State, shape: Array) -> Quadratic:
        """What the image says of a state at one resolution."""


@dataclass(frozen=True, eq=False)
class ClassicSearch:
    solver: Solver
    levels: Sequence[Level]
    """Coarse to fine."""
    settings: Settings

    @one_blas_thread()
    def run(self, image: Image, start: Array, pins: Pins, *, wide: bool) -> Array:
        """The best shape from the start and, if `wide`, from around it. Shapes are complex."""
        home = self.solver.nearest(start)
        home = home._replace(centre=home.centre + _shift_to(pins, start, home.turn))
        pyramid = pyramid_around(image, as_points(self.solver.shape(home)), self.settings)
        if not wide:
            state = home
            for level in self.levels:
                state = self.solver.descend(partial(level, pyramid), state, pins, home, _STEPS)[1]
            return self.solver.shape(state)
        states = self._starts(home)
        for number, level in enumerate(self.levels):
            evidence = partial(level, pyramid)
            found = [self.solver.descend(evidence, state, pins, home, _STEPS) for state in states]
            found.sort(key=lambda result: result[0])
            states = [state for _, state in found[: 1 if number else 2]]
            if not number:  # blur can lead a good start astray, so it competes again
                states.append(home)
        return self.solver.shape(states[0])

    def _starts(self, home: State) -> list[State]:
        starts = [home._replace(centre=home.centre + home.turn * shift) for shift in _SHIFTS]
        middle = _middle(self.solver.shape(home))
        for swing in _SWINGS:
            swung = home._replace(parameters=np.concatenate([[swing], home.parameters[1:]]))
            drift = _middle(self.solver.shape(swung)) - middle
            starts.append(swung._replace(centre=home.centre - drift))
        return starts


def _middle(shape: Array) -> complex:
    """Of the bounding box."""
    return complex(shape.real.min() + shape.real.max(), shape.imag.min() + shape.imag.max()) / 2


def _shift_to(pins: Pins, start: Array, turn: complex) -> complex:
    """The likeliest shift of a rough start, given the pins."""
    precisions = pins.precisions(turn)
    misses = as_points((pins.targets - start[pins.indices]) / turn)
    stiffness = precisions.sum(axis=0) + np.eye(2) / _START_SPREAD**2
    return turn * complex(*np.linalg.solve(stiffness, np.einsum("pij,pj->i", precisions, misses)))
