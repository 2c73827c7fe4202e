"""Gauss-Newton descent of one level's patch cost, with robust weights and a fixed Hessian.

With q the shape parameters, c the patch parameters and e the residual of each patch, it lowers

    Σ ρ(|e|²) + |c|² + stiffness · (|q|² + dᵀ P d)

where d are the pinned points' misses. Weights are at most 1, so the Hessian of the unweighted
cost bounds the true one: steps never overshoot for it, and nothing is factored per frame.
"""

import math
from typing import NamedTuple

import numpy as np

from livemorph.model import Array
from livemorph.model.alignment import pose
from livemorph.model.lanes import LANES, load, splat, store, total
from livemorph.model.orientations import read_cells
from livemorph.model.runtime import kernel

from .products import add_mixture, multiply

POSE = 4
"""The first parameters: growth, turn, and shift along x and y."""
STIFFNESS = 50.0
"""Neighbouring residuals are far from independent, so priors count this many times over."""

_CONVERGED = 0.05  # window pixels
_MOST_GROWTH = 1.6  # in one descent


class Shapes(NamedTuple):
    """The shapes that a search may take: mean + q @ basis, with x and y interleaved."""

    reference: Array
    mean: Array
    basis: Array
    projector: Array
    """Gives q from an aligned shape's offsets."""


class Level(NamedTuple):
    """One level of patches, in units of their noise."""

    resolution: float
    gain: float
    """Turns orientation channels into those units."""
    landmarks: Array
    offsets: Array
    mean: Array
    modes: Array
    slopes: Array
    """(2, values), per radius of movement."""


@kernel
def _place(shapes: Shapes, parameters: Array, turn: complex, centre: complex, out: Array) -> None:
    flat = shapes.mean.copy()
    add_mixture(shapes.basis, parameters, flat)
    for index in range(len(out)):
        out[index] = centre + turn * complex(flat[2 * index], flat[2 * index + 1])


@kernel
def _compare(
    level: Level,
    cells: Array,
    shape: Array,
    turn: complex,
    looks: Array,
    seen: Array,
    wanted: Array,
) -> None:
    """Read the patches under a shape into `seen`, and the model's picture into `wanted`."""
    centres, offsets = np.empty(len(level.landmarks), np.complex128), np.empty_like(level.offsets)
    for patch in range(len(centres)):
        centres[patch] = shape[level.landmarks[patch]]
    for cell in range(len(offsets)):
        offsets[cell] = level.offsets[cell] * turn * (1 / level.resolution)
    read_cells(cells, centres, offsets, seen)
    gain = splat(level.gain)
    for at in range(0, len(seen), LANES):
        store(seen, at, gain * load(seen, at))
        store(wanted, at, load(level.mean, at))
    if looks[0] != 0:
        add_mixture(level.modes, looks, wanted)


@kernel
def _median(values: Array) -> float:
    """By counting, which for some dozens is quicker than sorting."""
    for value in values:
        below = same = 0
        for index in range(len(values)):
            below += values[index] < value
            same += values[index] == value
        if below <= len(values) // 2 < below + same:
            return float(value)
    return 0.0


@kernel
def _weigh(seen: Array, wanted: Array, weights: Array) -> float:
    """Weight down patches whose residual is above the usual one. Returns the squared residual."""
    size = len(seen) // len(weights)
    errors = np.empty(len(weights), np.float32)
    summed = 0.0
    for patch in range(len(weights)):
        squares = splat(0)
        for at in range(patch * size, (patch + 1) * size, LANES):
            residual = load(seen, at) - load(wanted, at)
            squares += residual * residual
        errors[patch] = total(squares)
        summed += errors[patch]
    usual = _median(errors) + 1e-6
    for patch in range(len(weights)):
        weights[patch] = min(1.0, 2 / (1 + errors[patch] / usual)) ** 2
    return summed


@kernel
def _pull(level: Level, seen: Array, wanted: Array, weights: Array, forces: Array) -> None:
    """Turn `wanted` into the weighted residual, and add its gradient at each landmark."""
    size = len(seen) // len(weights)
    for patch in range(len(weights)):
        weight, across, down = splat(weights[patch]), splat(0), splat(0)
        for at in range(patch * size, (patch + 1) * size, LANES):
            residual = weight * (load(seen, at) - load(wanted, at))
            store(wanted, at, residual)
            across += residual * load(level.slopes, at)
            down += residual * load(level.slopes, len(seen) + at)
        forces[2 * level.landmarks[patch]] += total(across)
        forces[2 * level.landmarks[patch] + 1] += total(down)


@kernel
def agreement(seen: Array, wanted: Array, patches: Array) -> float:
    """The correlation of two sets of patches, overall and in `patches` for each.

    Each cell's mean is left out: any clutter has edges, and only their directions tell.
    """
    size = len(seen) // len(patches)
    all_products = all_seen = all_wanted = 0.0
    for patch in range(len(patches)):
        products = seen_squares = wanted_squares = splat(0)
        for at in range(patch * size, (patch + 1) * size, LANES):
            one, other = load(seen, at), load(wanted, at)
            one, other = one - splat(total(one) / LANES), other - splat(total(other) / LANES)
            products += one * other
            seen_squares += one * one
            wanted_squares += other * other
        product, first, second = total(products), total(seen_squares), total(wanted_squares)
        patches[patch] = product / (max(math.sqrt(first * second), second / 2) + 1e-6)
        all_products, all_seen = all_products + product, all_seen + first
        all_wanted += second
    return all_products / (max(math.sqrt(all_seen * all_wanted), all_wanted / 2) + 1e-6)


@kernel
def _distance(one: Array, other: Array) -> float:
    squares = 0.0
    for index in range(len(one)):
        squares += (one[index] - other[index]).real ** 2 + (one[index] - other[index]).imag ** 2
    return math.sqrt(squares / len(one))


@kernel
def descend(
    shapes: Shapes,
    level: Level,
    inverse: Array,
    cells: Array,
    shape: Array,
    weights: Array,
    agreements: Array,
    steps: int,
    pinned: Array,
    targets: Array,
    precisions: Array,
) -> tuple[float, float, float]:
    """Move a shape, in window pixels, and update its patches' weights.

    Gives the cost, the agreement, and how far the points went, in radii.
    `inverse` is that of the Hessian, pins included. With no steps the shape is only scored.
    """
    count = len(shapes.basis)
    turn, centre = pose(shape, shapes.reference)
    first, first_size, first_centre = shape.copy(), abs(turn), centre
    state, step = np.zeros(len(inverse), np.float32), np.empty(len(inverse), np.float32)
    gradient, forces = np.empty(len(inverse), np.float32), np.zeros(len(shapes.mean), np.float32)
    parameters, looks = state[:count], state[count:]
    seen, wanted = np.empty_like(level.mean), np.empty_like(level.mean)
    if steps:
        back = turn.conjugate() * (1 / first_size**2)
        for index in range(len(shape)):
            aligned = (shape[index] - centre) * back
            forces[2 * index] = aligned.real - shapes.mean[2 * index]
            forces[2 * index + 1] = aligned.imag - shapes.mean[2 * index + 1]
        multiply(shapes.projector, forces, parameters)
        _place(shapes, parameters, turn, centre, shape)
    cost = 0.0
    for iteration in range(max(steps, 1) + 1):
        _compare(level, cells, shape, pose(shape, shapes.reference)[0], looks, seen, wanted)
        if iteration:
            cost = _weigh(seen, wanted, weights)
            if iteration >= steps:
                break
        for index in range(len(forces)):
            forces[index] = 0
        _pull(level, seen, wanted, weights, forces)
        back = turn.conjugate() * (STIFFNESS / abs(turn) ** 2)
        for pin in range(len(pinned)):
            miss = (shape[pinned[pin]] - targets[pin]) * back
            for axis in range(2):
                pull = precisions[pin, axis, 0] * miss.real + precisions[pin, axis, 1] * miss.imag
                forces[2 * pinned[pin] + axis] += pull
        multiply(shapes.basis, forces, gradient[:count])
        multiply(level.modes, wanted, gradient[count:])
        for index in range(len(state)):
            if index < count:
                gradient[index] += STIFFNESS * state[index]
            else:
                gradient[index] = state[index] - gradient[index]
        multiply(inverse, gradient, step)
        for index in range(POSE if steps else count, len(state)):
            state[index] -= step[index]
        if not steps:
            continue
        # The Hessian lives in the model's frame, so the pose step is composed, not added.
        centre -= turn * complex(step[2], step[3])
        turn *= complex(1 - step[0], -step[1])
        size = min(max(abs(turn), first_size / _MOST_GROWTH), first_size * _MOST_GROWTH)
        turn *= size / (abs(turn) + 1e-12)
        if not len(pinned) and abs(centre - first_centre) > first_size:
            centre = first_centre + (centre - first_centre) * (
                first_size / abs(centre - first_centre)
            )
        before = shape.copy()
        _place(shapes, parameters, turn, centre, shape)
        if iteration and _distance(shape, before) < _CONVERGED:
            steps = iteration + 1
    for index in range(len(state)):
        cost += (STIFFNESS if index < count else 1.0) * state[index] ** 2
    return cost, agreement(seen, wanted, agreements), _distance(shape, first) / first_size
