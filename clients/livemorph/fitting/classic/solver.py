"""The constrained search of Cootes and Taylor (2001), for any evidence about a shape.

With c the parameters in standard deviations and d the pinned points' misses, it lowers

    evidence + cᵀc + dᵀ P d

by Gauss-Newton steps. The basic search leaves out cᵀc, and with no pins d is empty.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from livemorph.model import Array, Model
from livemorph.model.alignment import as_complex, as_points, pose

from ..descent import POSE
from ..pins import Pins

_BEND = 0.02  # the size, in radii, of smooth deformations that no sample has shown
_POSE_DAMPING = 1 / 0.3**2  # what a blank image leaves the pose to go by
_MOST_DEVIATIONS = 3.0
_MOST_GROWTH = 1.6
_CONVERGED = 0.002  # radii
_START_ERROR = 0.02  # radii


class State(NamedTuple):
    """The shape centre + turn · (mean + parameters @ modes)."""

    turn: complex
    centre: complex
    parameters: Array


class Quadratic(NamedTuple):
    """A cost, and half its gradient and Hessian over (growth, turn, x, y, *parameters)."""

    cost: float
    gradient: Array
    hessian: Array


Evidence = Callable[[State, Array], Quadratic]
"""What an image says of a state, given also its shape."""


@dataclass(frozen=True, eq=False)
class Solver:
    """Shapes are complex."""

    reference: Array
    mean: Array
    modes: Array
    """(parameters, landmarks), each one standard deviation long."""
    priors: Array
    """(parameters,) 1 where the prior counts, and 0 where not."""

    @classmethod
    def of(cls, model: Model, modes: Array, *, prior: bool) -> Self:
        """From (modes, 2 · landmarks). Smooth bends follow them, and always have their prior."""
        bends = _BEND * model.reference.bends
        rows = np.concatenate([model.shape.mean[None], modes, bends])
        shapes = as_complex(rows.reshape(len(rows), -1, 2))
        priors = np.concatenate([np.full(len(modes), float(prior)), np.ones(len(bends))])
        return cls(model.reference.complex, shapes[0], shapes[1:], priors)

    def shape(self, state: State) -> Array:
        shape: Array = state.centre + state.turn * (self.mean + state.parameters @ self.modes)
        return shape

    def moves(self, parameters: Array) -> Array:
        """(POSE + parameters, landmarks): how the points move in the model's frame."""
        shape = self.mean + parameters @ self.modes
        ones = np.ones_like(shape)
        return np.concatenate([[shape, 1j * shape, ones, 1j * ones], self.modes])

    def nearest(self, shape: Array) -> State:
        turn, centre = pose(shape, self.reference)
        offsets = as_points((shape - centre) / turn - self.mean).ravel()
        parameters = np.clip(self._projector @ offsets, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        return State(turn, centre, parameters)

    def springs(self, state: State, indices: Array, misses: Array, precisions: Array) -> Quadratic:
        """dᵀ P d, for some points' complex misses and (points, 2, 2) precisions in model units."""
        moves = as_points(self.moves(state.parameters)[:, indices].T).swapaxes(1, 2)
        pulls = (precisions @ moves).reshape(-1, moves.shape[-1])
        offsets = as_points(misses)
        cost = float(np.einsum("pi,pij,pj", offsets, precisions, offsets))
        return Quadratic(cost, offsets.ravel() @ pulls, moves.reshape(pulls.shape).T @ pulls)

    def descend(
        self, evidence: Evidence, state: State, pins: Pins, home: State, steps: int
    ) -> tuple[float, State]:
        """The nearest good state and its cost. It keeps near `home` in size and place."""
        shape = self.shape(state)
        here = self._objective(evidence, state, shape, pins)
        for _ in range(steps):
            step = -np.linalg.solve(here.hessian + self._damping, here.gradient)
            for length in (1.0, 0.4):
                trial = _stepped(state, length * step, home)
                moved = self.shape(trial)
                there = self._objective(evidence, trial, moved, pins)
                if there.cost < here.cost:
                    break
            else:
                break
            travel = np.abs(moved - shape).mean() / abs(state.turn)
            state, shape, here = trial, moved, there
            if travel < _CONVERGED:
                break
        return here.cost, state

    def _objective(self, evidence: Evidence, state: State, shape: Array, pins: Pins) -> Quadratic:
        cost, gradient, hessian = evidence(state, shape)
        pull = self.priors * state.parameters
        cost += pull @ state.parameters
        gradient = gradient + np.concatenate([np.zeros(POSE), pull])
        if not len(pins.indices):
            return Quadratic(cost, gradient, hessian)
        misses = (shape[pins.indices] - pins.targets) / state.turn
        held = self.springs(state, pins.indices, misses, pins.precisions(state.turn))
        return Quadratic(cost + held.cost, gradient + held.gradient, hessian + held.hessian)

    @cached_property
    def _damping(self) -> Array:
        """The prior's Hessian. Without the prior it shortens steps, and moves no minimum."""
        return np.diag(np.concatenate([np.full(POSE, _POSE_DAMPING), np.ones(len(self.modes))]))

    @cached_property
    def _projector(self) -> Array:
        modes = as_points(self.modes).reshape(len(self.modes), -1)
        return np.linalg.solve(modes @ modes.T + _START_ERROR**2 * np.eye(len(modes)), modes)


def _stepped(state: State, step: Array, home: State) -> State:
    """The step is in the model's frame, so the pose is composed with it, not added to it."""
    radius = abs(home.turn)
    turn = state.turn * complex(1 + step[0], step[1]) + 1e-12
    turn *= min(max(abs(turn), radius / _MOST_GROWTH), radius * _MOST_GROWTH) / abs(turn)
    away = state.centre + state.turn * complex(step[2], step[3]) - home.centre
    centre = home.centre + away * (radius / max(abs(away), radius))
    parameters = np.clip(state.parameters + step[POSE:], -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
    return State(turn, centre, parameters)
