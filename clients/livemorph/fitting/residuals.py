"""Comparing the patches under a shape with the model's picture of them."""

import math
from typing import NamedTuple

import numpy as np

from livemorph.model import Array
from livemorph.model.lanes import LANES, load, splat, store, total
from livemorph.model.orientations import median, read_patches
from livemorph.model.runtime import kernel

from .products import add_mixture

_TOLERANCE = 2.0  # times the noise; a lower one mistakes a new expression for a cover
_TRUSTED = 0.6  # of the best patch's confidence
_LEAST_TRUST = 0.3


class Level(NamedTuple):
    """One level of patches, in units of their noise."""

    resolution: float
    gain: float
    """Turns patch values into those units."""
    chance: float
    """The correlation that clutter can reach, which is a confidence of one half."""
    landmarks: Array
    offsets: Array
    mean: Array
    modes: Array
    slopes: Array
    """(2, values), per radius of movement."""


@kernel
def compare(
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
    read_patches(cells, centres, offsets, seen)
    gain = splat(level.gain)
    for at in range(0, len(seen), LANES):
        store(seen, at, gain * load(seen, at))
        store(wanted, at, load(level.mean, at))
    if looks[0] != 0:
        add_mixture(level.modes, looks, wanted)


@kernel
def weigh(seen: Array, wanted: Array, confidences: Array, weights: Array) -> float:
    """Weight down patches that miss by more than is usual, or agree far less than the best.

    The second test still works when half are covered. Returns the squared residual.
    """
    size = len(seen) // len(weights)
    errors = np.empty(len(weights), np.float32)
    summed = best = 0.0
    for patch in range(len(weights)):
        squares = splat(0)
        for at in range(patch * size, (patch + 1) * size, LANES):
            residual = load(seen, at) - load(wanted, at)
            squares += residual * residual
        errors[patch] = total(squares)
        summed += errors[patch]
        best = max(best, confidences[patch])
    usual = median(errors) + _TOLERANCE * size
    for patch in range(len(weights)):
        trust = min(max(confidences[patch] / (_TRUSTED * best + 1e-6), _LEAST_TRUST), 1.0)
        weights[patch] = (trust * min(1.0, 2 / (1 + errors[patch] / usual))) ** 2
    return summed


@kernel
def pull(level: Level, seen: Array, wanted: Array, weights: Array, forces: Array) -> None:
    """Turn `wanted` into the weighted residual, and `forces` into its gradient at each point."""
    size = len(seen) // len(weights)
    for at in range(0, len(forces), LANES):
        store(forces, at, splat(0))
    for patch in range(len(weights)):
        weight, across, down = splat(weights[patch]), splat(0), splat(0)
        for at in range(patch * size, (patch + 1) * size, LANES):
            residual = weight * (load(seen, at) - load(wanted, at))
            store(wanted, at, residual)
            across += residual * load(level.slopes, at)
            down += residual * load(level.slopes, len(seen) + at)
        forces[2 * level.landmarks[patch]] = total(across)
        forces[2 * level.landmarks[patch] + 1] = total(down)


@kernel
def judge(level: Level, seen: Array, wanted: Array, confidences: Array) -> float:
    """The confidence of all the patches, and of each in `confidences`.

    It is their correlation with the model's picture. Each cell's mean is left out: any clutter
    has edges, and only their directions tell.
    """
    size = len(seen) // len(confidences)
    all_products = all_seen = all_wanted = 0.0
    for patch in range(len(confidences)):
        products = seen_squares = wanted_squares = splat(0)
        for at in range(patch * size, (patch + 1) * size, LANES):
            one, other = load(seen, at), load(wanted, at)
            one, other = one - splat(total(one) / LANES), other - splat(total(other) / LANES)
            products += one * other
            seen_squares += one * one
            wanted_squares += other * other
        product, first, second = total(products), total(seen_squares), total(wanted_squares)
        confidences[patch] = _confidence(float(product), float(first), float(second), level.chance)
        all_products, all_seen = all_products + product, all_seen + first
        all_wanted += second
    return _confidence(all_products, all_seen, all_wanted, level.chance)


@kernel
def _confidence(product: float, seen: float, wanted: float, chance: float) -> float:
    # A faint trace of the right pattern must not count as the pattern.
    correlation = product / (max(math.sqrt(seen * wanted), wanted / 2) + 1e-6)
    return min(max(0.5 + 0.5 * (correlation - chance) / (1 - chance), 0.0), 1.0)
