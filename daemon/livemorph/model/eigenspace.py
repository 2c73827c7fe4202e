"""Weighted eigenspaces, and their fusion."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .arrays import Array, frozen


@dataclass(frozen=True, eq=False)
class Eigenspace:
    """The principal components of weighted observations x, with mean m.

    It keeps the eigenvalues of the scatter, Σ w (x-m)(x-m)ᵀ, which fuse exactly. The bias
    correction is applied on reading `variances`.
    """

    mean: Array
    """(values,)"""
    components: Array
    """(modes, values), orthonormal rows, strongest first."""
    scatter: Array
    """(modes,)"""
    total_scatter: float
    """The scatter's trace, discarded modes included."""
    weight: float
    """Σ w"""
    square_weight: float
    """Σ w²"""

    def __post_init__(self) -> None:
        for array in (self.mean, self.components, self.scatter):
            frozen(array)

    @classmethod
    def of(cls, observations: Array, weights: Array, modes: int) -> Self:
        """Weighted PCA of the rows of (count, values), in their own precision."""
        weight = float(weights.sum())
        shares = weights / weight
        mean = shares.astype(observations.dtype) @ observations
        spectrum, components, trace = _decompose(observations - mean, shares, mean, modes)
        square_weight = float(weights @ weights)
        return cls(mean, components, spectrum * weight, trace * weight, weight, square_weight)

    @classmethod
    def fuse(cls, parts: Sequence[Self], factors: Sequence[float], modes: int) -> Self:
        """The eigenspace of all the parts' observations, with part i's weights times aᵢ.

        m = Σ aᵢWᵢmᵢ / W  and  S = Σ aᵢSᵢ + Σ aᵢWᵢ (mᵢ-m)(mᵢ-m)ᵀ.  The parts' components need
        not be orthonormal. Passing on Σw and Σw², where Butakoff and Frangi pass on a count,
        is what keeps a stream adapting at the same rate for ever.
        """
        pairs = list(zip(parts, factors, strict=True))
        weight = sum(factor * part.weight for part, factor in pairs)
        shares = np.array([factor * part.weight / weight for part, factor in pairs])
        means = np.array([part.mean for part in parts])
        # As offsets from one mean, so that equal means fuse to exactly that mean.
        anchor = means[shares.argmax()]
        mean = anchor + shares.astype(means.dtype) @ (means - anchor)
        rows = np.concatenate([*(part.components for part in parts), means - mean])
        strengths = [part.scatter * (factor / weight) for part, factor in pairs]
        spectrum, components, trace = _decompose(
            rows, np.concatenate([*strengths, shares]), mean, modes
        )
        discarded = sum(a * max(part.total_scatter - part.scatter.sum(), 0) for part, a in pairs)
        square_weight = sum(factor * factor * part.square_weight for part, factor in pairs)
        total = float(trace * weight + discarded)
        return cls(mean, components, spectrum * weight, total, weight, square_weight)

    @property
    def count(self) -> float:
        """How many observations of equal weight would say as much."""
        return self.weight / self.square_weight * self.weight

    @property
    def correction(self) -> float:
        """What turns a scatter into an unbiased covariance; 0 for a single observation."""
        spare = 1 - 1 / self.count
        return 1 / (self.weight * spare) if spare > 1e-12 else 0.0

    @property
    def variances(self) -> Array:
        """(modes,)"""
        return self.scatter * self.correction

    @property
    def total_variance(self) -> float:
        return self.total_scatter * self.correction

    def scaled_components(self, modes: int | None = None) -> Array:
        """The leading components, each one standard deviation long."""
        deviations = np.sqrt(self.variances[:modes, None]).astype(self.components.dtype)
        scaled: Array = self.components[:modes] * deviations
        return scaled

    def project(self, observation: Array) -> Array:
        parameters: Array = (observation - self.mean) @ self.components.T
        return parameters

    def instance(self, parameters: Array) -> Array:
        """The observation with these leading parameters, and zero for the rest."""
        observation: Array = self.mean + parameters @ self.components[: parameters.shape[-1]]
        return observation

    def rows(self) -> Array:
        """The mean above the components, for a linear map to act on all at once."""
        return np.concatenate([self.mean[None], self.components])

    def with_rows(self, rows: Array) -> Self:
        """The same observations after a linear map. Only fusion makes it orthonormal again."""
        rows = np.ascontiguousarray(rows.reshape(len(rows), -1), self.mean.dtype)
        return replace(self, mean=rows[0], components=rows[1:])


def _decompose(
    rows: Array, strengths: Array, mean: Array, modes: int
) -> tuple[Array, Array, float]:
    """Eigenvalues, eigenvectors and trace of Σ strength·row·rowᵀ, from the rows' Gram matrix."""
    roots = np.sqrt(strengths)
    gram = (rows @ rows.T) * np.outer(roots, roots)
    values, vectors = np.linalg.eigh(gram)
    values, vectors = values[::-1], vectors[:, ::-1]
    # Below these floors a mode is the rounding error of the Gram matrix, or of the mean.
    precision = 30 * float(np.finfo(rows.dtype).eps)
    floor = max(precision * values[0] * (1 + len(rows) / 30), precision**2 * float(mean @ mean))
    kept = min(modes, int((values > max(floor, 1e-30)).sum()))
    mixture = vectors[:, :kept].T * roots / np.sqrt(values[:kept, None])
    trace = float(gram.trace()) if kept else 0.0
    return values[:kept], mixture.astype(rows.dtype) @ rows, trace
