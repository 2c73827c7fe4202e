"""Gauss-Newton descent of one level's patch cost, with robust weights and a fixed Hessian.

With q the shape parameters, c the patch parameters, e and w each patch's residual and weight,
and d and P each pin's miss and precision, it lowers

    Σ w|e|² + |c|² + stiffness · (|q|² + Σ dᵀPd)

Weights are at most 1, so the unweighted cost's Hessian bounds the true one. Its steps do not
overshoot, and nothing is factored per frame.
"""

import math
from typing import NamedTuple

import numpy as np

from livemorph.model import Array
from livemorph.model.alignment import pose
from livemorph.model.runtime import kernel

from .products import add_mixture, multiply
from .residuals import Level, compare, judge, pull, weigh

POSE = 4
"""The first parameters: growth, turn, and shift along x and y."""
STIFFNESS = 50.0
"""Neighbouring residuals are far from independent, so priors count this many times over."""

_CONVERGED = 0.15  # window pixels, for any point: a mean would pass over moving lips
_MOST_GROWTH = 1.6  # in one descent


class Shapes(NamedTuple):
    """The shapes that a search may take: mean + q @ basis, with x and y interleaved."""

    reference: Array
    mean: Array
    basis: Array
    projector: Array
    """Gives q from an aligned shape's offsets."""


@kernel
def descend(
    shapes: Shapes,
    level: Level,
    inverse: Array,
    cells: Array,
    shape: Array,
    weights: Array,
    confidences: Array,
    steps: int,
    pinned: Array,
    targets: Array,
    precisions: Array,
) -> tuple[float, float, float]:
    """Move a shape, in window pixels, and update its patches' weights and confidences.

    Gives the cost, the confidence, and how far the points went, in radii. `inverse` is that of
    the Hessian, pins included. With no steps the shape is only scored.
    """
    count = len(shapes.basis)
    turn, centre = pose(shape, shapes.reference)
    start, start_size, start_centre = shape.copy(), abs(turn), centre
    state, step = np.zeros(len(inverse), np.float32), np.empty(len(inverse), np.float32)
    gradient, forces = np.empty(len(inverse), np.float32), np.empty_like(shapes.mean)
    parameters, looks = state[:count], state[count:]
    seen, wanted = np.empty_like(level.mean), np.empty_like(level.mean)
    if steps:
        _project(shapes, shape, turn, centre, parameters)
        _place(shapes, parameters, turn, centre, shape)
    cost = confidence = 0.0
    for iteration in range(max(steps, 1) + 1):
        compare(level, cells, shape, pose(shape, shapes.reference)[0], looks, seen, wanted)
        if iteration:
            confidence = judge(level, seen, wanted, confidences)
            cost = weigh(seen, wanted, confidences, weights)
            if iteration >= steps:
                break
        pull(level, seen, wanted, weights, forces)
        _pull_pins(shape, turn, pinned, targets, precisions, forces)
        multiply(shapes.basis, forces, gradient[:count])
        multiply(level.modes, wanted, gradient[count:])
        for index in range(count):
            gradient[index] += STIFFNESS * state[index]
        for index in range(count, len(state)):
            gradient[index] = state[index] - gradient[index]
        multiply(inverse, gradient, step)
        for index in range(POSE if steps else count, len(state)):
            state[index] -= step[index]
        if not steps:
            continue
        # The Hessian lives in the model's frame, so the pose step is composed, not added.
        centre -= turn * complex(step[2], step[3])
        turn *= complex(1 - step[0], -step[1])
        size = min(max(abs(turn), start_size / _MOST_GROWTH), start_size * _MOST_GROWTH)
        turn *= size / (abs(turn) + 1e-12)
        strayed = abs(centre - start_centre) / start_size
        if strayed > 1 and not len(pinned):
            centre = start_centre + (centre - start_centre) * (1 / strayed)
        before = shape.copy()
        _place(shapes, parameters, turn, centre, shape)
        # Low weights shorten a step, so there a short one says less.
        if iteration and _longest(shape, before) < _CONVERGED * weights.mean():
            steps = iteration + 1
    for index in range(len(state)):
        cost += (STIFFNESS if index < count else 1.0) * state[index] ** 2
    return cost, confidence, _distance(shape, start) / start_size


@kernel
def _project(shapes: Shapes, shape: Array, turn: complex, centre: complex, out: Array) -> None:
    offsets = shapes.mean.copy()
    back = turn.conjugate() * (1 / abs(turn) ** 2)
    for index in range(len(shape)):
        aligned = (shape[index] - centre) * back
        offsets[2 * index] = aligned.real - offsets[2 * index]
        offsets[2 * index + 1] = aligned.imag - offsets[2 * index + 1]
    multiply(shapes.projector, offsets, out)


@kernel
def _place(shapes: Shapes, parameters: Array, turn: complex, centre: complex, out: Array) -> None:
    flat = shapes.mean.copy()
    add_mixture(shapes.basis, parameters, flat)
    for index in range(len(out)):
        out[index] = centre + turn * complex(flat[2 * index], flat[2 * index + 1])


@kernel
def _pull_pins(
    shape: Array, turn: complex, pinned: Array, targets: Array, precisions: Array, forces: Array
) -> None:
    back = turn.conjugate() * (STIFFNESS / abs(turn) ** 2)
    for pin in range(len(pinned)):
        miss = (shape[pinned[pin]] - targets[pin]) * back
        for axis in range(2):
            force = precisions[pin, axis, 0] * miss.real + precisions[pin, axis, 1] * miss.imag
            forces[2 * pinned[pin] + axis] += force


@kernel
def _longest(one: Array, other: Array) -> float:
    most = 0.0
    for index in range(len(one)):
        move = one[index] - other[index]
        most = max(most, move.real**2 + move.imag**2)
    return math.sqrt(most)


@kernel
def _distance(one: Array, other: Array) -> float:
    squares = 0.0
    for index in range(len(one)):
        squares += (one[index] - other[index]).real ** 2 + (one[index] - other[index]).imag ** 2
    return math.sqrt(squares / len(one))
