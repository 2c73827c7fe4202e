"""Contours, and the normals that profiles run along."""

from itertools import pairwise

import numpy as np

from .arrays import Array, Points
from .sample import Contours

_BREAK = 2.0  # a gap this many times those beside it ends a contour


def guess_contours(points: Points) -> Contours:
    """Landmarks are mostly numbered along outlines: join them in order, and break at jumps."""
    gaps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    beside = np.pad(gaps, 1, mode="reflect")
    jumps = np.flatnonzero(gaps > _BREAK * (beside[:-2] + beside[2:]) / 2) + 1
    chains = []
    for start, stop in pairwise([0, *jumps.tolist(), len(points)]):
        chain = tuple(range(start, stop))
        ends = np.linalg.norm(points[start] - points[stop - 1])
        closed = len(chain) > 3 and ends < 1.5 * np.median(gaps[start : stop - 1])
        chains.append((*chain, start) if closed else chain)
    return tuple(chain for chain in chains if len(chain) > 1)


def neighbours(contours: Contours, landmarks: int) -> Array:
    """(2, landmarks): the points before and after each, on the first contour that has it."""
    table = np.tile(np.arange(landmarks), (2, 1))
    for chain in reversed([chain for chain in contours if len(set(chain)) > 1]):
        closed = chain[0] == chain[-1]
        padded = [chain[-2], *chain] if closed else [chain[0], *chain, chain[-1]]
        table[:, padded[1:-1]] = padded[:-2], padded[2:]
    return table


def normals(shapes: Array, table: Array) -> Array:
    """Unit normals of complex (..., landmarks). A point on no contour looks outward."""
    across = (shapes[..., table[1]] - shapes[..., table[0]]) * 1j
    outward = shapes - shapes.mean(axis=-1, keepdims=True)
    directions = np.where(across == 0, outward, across) + 1e-12
    unit: Array = directions / np.abs(directions)
    return unit
