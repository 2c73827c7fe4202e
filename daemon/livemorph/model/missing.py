"""Estimating missing points from the points that are there."""

import numpy as np

from .alignment import normalise, superimpose
from .arrays import Array, Points
from .eigenspace import Eigenspace
from .errors import UnseenPointError
from .reference import smooth_bends

# In units of the shape's radius.
_LABEL_NOISE = 0.015
_BEND = 0.03


def complete(shapes: Array, prior: Eigenspace | None) -> Array:
    """(count, n, d) with each NaN point replaced by its most likely place.

    A shape is explained by the prior's modes and by the other shapes. Its own estimates are left
    out, or they would confirm themselves.
    """
    known = ~np.isnan(shapes[..., 0])
    if known.all():
        return shapes
    mean = _patchwork(shapes) if prior is None else prior.mean.reshape(shapes.shape[1:])
    completed = np.where(known[..., None], shapes, [superimpose(mean, shape) for shape in shapes])
    earlier = 0.0 if prior is None else prior.count
    share = 1 / (earlier + len(shapes))
    general = _BEND * smooth_bends(mean)
    if prior is not None:
        general = np.concatenate([general, np.sqrt(earlier * share) * prior.scaled_components()])
    for repeat in range(1 if earlier > len(shapes) else 4):
        aligned = np.array([superimpose(shape, mean) for shape in completed])
        if prior is None:  # the first estimates are all copies of one shape: leave them out
            mean = normalise(aligned.mean(axis=0, where=repeat > 0 or known[..., None]))
        deviations = np.sqrt(share) * (aligned - mean).reshape(len(shapes), -1)
        for index in np.flatnonzero(~known.all(axis=1)):
            basis = np.concatenate([general, np.delete(deviations, index, axis=0)])
            estimate = _explain(shapes[index], mean, basis)
            completed[index] = np.where(known[index, :, None], shapes[index], estimate)
    return completed


def _explain(shape: Points, mean: Points, basis: Array) -> Points:
    """Ridge regression of the known points on the basis, taking turns with their alignment."""
    known = ~np.isnan(shape).ravel()
    seen = basis[:, known]
    solver = np.linalg.solve(seen @ seen.T + _LABEL_NOISE**2 * np.eye(len(basis)), seen)
    estimate = mean
    for _ in range(4):
        offsets = (superimpose(shape, estimate) - mean).ravel()[known]
        estimate = mean + (solver @ offsets @ basis).reshape(mean.shape)
    return superimpose(estimate, shape)


def _patchwork(shapes: Array) -> Points:
    """A first whole shape, pieced together from shapes that share enough points to align."""
    whole: Points = shapes[np.isnan(shapes).sum(axis=(1, 2)).argmin()].copy()
    while (gaps := np.isnan(whole[:, 0])).any():
        known = ~np.isnan(shapes[..., 0])
        overlaps = (known & ~gaps).sum(axis=1) * (known & gaps).any(axis=1)
        if overlaps.max() < shapes.shape[-1]:
            listed = ", ".join(map(str, np.flatnonzero(gaps)[:10]))
            raise UnseenPointError(
                f"no sample has point {listed} (counting from 0) together with enough other "
                "points to place it: label it in at least one sample"
            )
        whole[gaps] = superimpose(shapes[overlaps.argmax()], whole)[gaps]
    return normalise(whole)
