"""Compactness, generalisation and specificity, as Butakoff and Frangi (2006) use them.

Each is a curve whose item m is for the leading m modes, so item 0 is for the mean alone.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .errors import SampleError
from .model import Model, balance
from .runtime import one_blas_thread
from .sample import Sample
from .synthesis import decode, encode, measure

MAX_DRAWS = 10_000


class Shares(NamedTuple):
    """Shares of the samples' variance, each over its own space's modes. None if shape-only."""

    shape: Array
    texture: Array | None = None
    combined: Array | None = None


class Errors(NamedTuple):
    """Root mean square distances, over the combined modes; if shape-only, the shape modes."""

    shape: Array
    """Between points, in radii of the shape."""
    texture: Array | None = None
    """Between texture values, in standard deviations of a texture."""


def compactness(model: Model) -> Shares:
    """How much the leading modes explain. What the model has discarded counts as unexplained."""
    shape, look = model.shape, model.appearance
    of_shape = _shares(shape.scatter, shape.total_scatter)
    if look is None:
        return Shares(of_shape)
    texture = look.texture
    total = balance(shape, texture) ** 2 * shape.total_scatter + texture.total_scatter
    of_texture = _shares(texture.scatter, texture.total_scatter)
    return Shares(of_shape, of_texture, _shares(look.combined.scatter, total))


@one_blas_thread()
def generalisation(model: Model, samples: Iterable[Sample]) -> Errors:
    """The mean distance from a sample to the model's account of it. Give it unseen samples."""
    parts = _parts(model)
    sums = np.zeros((len(parts), len(parts[0].modes) + 1))
    weight = 0.0
    for sample, observed in _measured(model, samples):
        amounts = encode(model, sample)[None]
        for part, values, row in zip(parts, observed, sums, strict=True):
            row += sample.weight * part.distances(amounts, part.squares(amounts), values)[0]
        weight += sample.weight
    return Errors(*sums / weight)


@one_blas_thread()
def specificity(model: Model, samples: Iterable[Sample], draws: int = 200, seed: int = 0) -> Errors:
    """The mean distance from a random instance of the model to the nearest of the samples."""
    if not 1 <= draws <= MAX_DRAWS:
        raise ValueError(f"draws must be from 1 to {MAX_DRAWS}, not {draws}")
    parts = _parts(model)
    variances = (model.combined or model.shape).variances
    # Mode by mode, so that models with different numbers of modes get the same leading draws.
    amounts = np.random.default_rng(seed).normal(size=(len(variances), draws)).T * variances**0.5
    squares = [part.squares(amounts) for part in parts]
    nearest = np.full((len(parts), draws, len(variances) + 1), np.inf)
    for _, observed in _measured(model, samples):
        for part, lengths, values, best in zip(parts, squares, observed, nearest, strict=True):
            np.minimum(best, part.distances(amounts, lengths, values), out=best)
    return Errors(*nearest.mean(axis=1))


def linear_maps(model: Model) -> list[tuple[Array, Array]]:
    """`decode` as a mean and (modes, values) for the shape and, if there is one, the texture."""
    deviations = np.sqrt((model.combined or model.shape).variances)
    # Steps of one deviation stand well clear of the mean's rounding error.
    steps = np.where(deviations > 0, deviations, 1)
    decoded = [decode(model, parameters) for parameters in [(), *np.diag(steps)]]
    stacks = [np.array(rows) for rows in zip(*decoded, strict=True) if rows[0] is not None]
    return [(rows[0], (rows[1:] - rows[0]) / steps[:, None]) for rows in stacks]


class _Part:
    """The shape or the texture of instances, measured without making any."""

    def __init__(self, mean: Array, modes: Array, items: int) -> None:
        self.modes = modes
        self._mean, self._items = mean.astype(np.float64), items
        gram = modes @ modes.T
        self._with_earlier = np.triu(gram) + np.triu(gram, 1)

    def squares(self, amounts: Array) -> Array:
        """(instances, modes + 1) squared distances from the mean."""
        return _running(amounts * (amounts @ self._with_earlier))

    def distances(self, amounts: Array, squares: Array, values: Array) -> Array:
        offset = values - self._mean
        apart = squares - 2 * _running(amounts * (self.modes @ offset)) + offset @ offset
        distances: Array = np.sqrt(np.maximum(apart, 0) / self._items)
        return distances


def _parts(model: Model) -> list[_Part]:
    shape, *textures = linear_maps(model)
    others = [_Part(mean, modes, len(mean)) for mean, modes in textures]
    return [_Part(*shape, model.landmarks), *others]


def _measured(model: Model, samples: Iterable[Sample]) -> Iterator[tuple[Sample, list[Array]]]:
    sample = None
    for sample in samples:
        yield sample, [values for values in measure(model, sample) if values is not None]
    if sample is None:
        raise SampleError("there are no samples to measure the model against")


def _running(terms: Array) -> Array:
    """Sums of the first 0, 1, 2, ... terms along the last axis."""
    return np.concatenate([np.zeros((*terms.shape[:-1], 1)), terms.cumsum(axis=-1)], axis=-1)


def _shares(scatter: Array, total: float) -> Array:
    return np.minimum(_running(scatter) / total, 1) if total > 0 else np.ones(len(scatter) + 1)
