"""Procrustes alignment in 2D and 3D.

An aligned shape is centred, has a root mean square radius of 1, and is turned to match a
reference. Its size does not depend on the reference, so models built apart share their units.
"""

import math

import numpy as np

from .arrays import Array, Points
from .runtime import kernel


def normalise(shapes: Array) -> Array:
    """Centre (..., n, d) and scale it to radius 1."""
    centred = shapes - shapes.mean(axis=-2, keepdims=True)
    squares = np.square(centred).sum(axis=(-2, -1), keepdims=True) / shapes.shape[-2]
    scaled: Array = centred / np.sqrt(np.maximum(squares, 1e-300))
    return scaled


def rotation(shapes: Array, reference: Array) -> Array:
    """The (..., d, d) for which `shapes @ rotation` is nearest the reference. Never a mirror."""
    left, _, right = np.linalg.svd(shapes.swapaxes(-2, -1) @ reference)
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]
    turn: Array = left @ right
    return turn


def align(shapes: Array, reference: Array) -> Array:
    normalised = normalise(shapes)
    aligned: Array = normalised @ rotation(normalised, reference)
    return aligned


def procrustes_mean(shapes: Array, weights: Array) -> Points:
    """The weighted mean of (count, n, d), turned the way that they face on the whole."""
    normalised = normalise(shapes)
    mean = normalised[weights.argmax()]
    for _ in range(5):
        mean = normalise(np.average(align(normalised, mean), axis=0, weights=weights))
    return align(mean, np.average(normalised, axis=0, weights=weights))


def superimpose(shape: Points, target: Points) -> Points:
    """Move, turn and scale a shape onto a target, by the points that both have."""
    shared = ~np.isnan(shape + target).any(axis=1)
    source, goal = shape[shared], target[shared]
    origin, centre = source.mean(axis=0), goal.mean(axis=0)
    scale = np.linalg.norm(goal - centre) / max(float(np.linalg.norm(source - origin)), 1e-12)
    moved: Points = scale * (shape - origin) @ rotation(source - origin, goal - centre) + centre
    return moved


def as_complex(points: Array) -> Array:
    """(..., 2) as x + iy, in which a similarity is a product and a sum. Shares its memory."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]


def as_points(numbers: Array) -> Points:
    return np.ascontiguousarray(numbers, np.complex128)[..., None].view(np.float64)


@kernel
def pose(shape: Array, reference: Array) -> tuple[complex, complex]:
    """(turn, centre) such that (shape - centre) / turn is aligned. All complex."""
    centre = 0j
    for index in range(len(shape)):
        centre += shape[index]
    centre *= 1 / len(shape)
    squares, match = 0.0, 1e-12 + 0j
    for index in range(len(shape)):
        offset = shape[index] - centre
        squares += offset.real**2 + offset.imag**2
        match += offset * reference[index].conjugate()
    return match * (max(math.sqrt(squares / len(shape)), 1e-6) / abs(match)), centre
