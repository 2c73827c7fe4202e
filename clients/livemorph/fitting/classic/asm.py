"""The Active Shape Model's evidence: Mahalanobis distances of profiles along each normal."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from livemorph.model import Array, Model
from livemorph.model.alignment import as_points
from livemorph.model.contours import normals
from livemorph.model.patches import RESOLUTIONS
from livemorph.model.profiles import PROFILE_LENGTH, Profiles, normalise_profiles, sample_slopes
from livemorph.model.pyramid import Pyramid

from .search import ClassicSearch
from .solver import Quadratic, Solver, State

_OFFSETS = np.arange(-3, 4)  # the places tried along a normal, in a level's pixels
_SPREAD = 1.5  # how far from its landmark a match is expected, likewise
_RIDGE = 0.1  # of the usual variance
_LEAST_VARIANCE = 0.01**2
_TEMPERATURE = 2.0  # real profiles have heavier tails than a Gaussian
_CLUTTER = 0.4  # how far a profile is discounted for being like any other landmark's
_GRIP = 0.05  # along the contour: with none, a round outline spins on a trace of evidence
_STIFFNESS = 0.6  # a weighted mean falls short of the best match, so steps go further


def profile_search(model: Model, profiles: Profiles) -> ClassicSearch:
    solver = Solver.of(model, model.shape.scaled_components(), prior=True)
    levels = [
        ProfileLevel(solver, model.reference.neighbours, *level)
        for level in zip(RESOLUTIONS, profiles.mean, profiles.spread, strict=True)
    ]
    return ClassicSearch(solver, levels, model.settings)


class ProfileLevel:
    """Draws each landmark along its normal to the mean of the places tried, by their likelihood.

    Unlike the single best place, that mean moves smoothly and stays put where nothing matches.
    """

    def __init__(
        self, solver: Solver, neighbours: Array, resolution: float, mean: Array, spread: Array
    ) -> None:
        self._solver, self._neighbours, self._resolution = solver, neighbours, resolution
        self._mean = mean
        usual = max(spread.diagonal(axis1=1, axis2=2).mean(), 0)
        ridge = (_RIDGE * usual + _LEAST_VARIANCE) * np.eye(PROFILE_LENGTH)
        self._precisions = np.linalg.inv(spread + ridge)
        self._clutter = np.linalg.inv((spread + mean[..., None] * mean[:, None]).mean(0) + ridge)

    def __call__(self, pyramid: Pyramid, state: State, shape: Array) -> Quadratic:
        strides = normals(shape, self._neighbours) * abs(state.turn)
        costs = self._costs(pyramid, shape, strides / self._resolution)
        least = costs.min(axis=1, keepdims=True)
        likelihoods = np.exp((least - costs) / 2)
        totals = likelihoods.sum(axis=1)
        directions = strides / state.turn
        misses = -directions * (likelihoods @ _OFFSETS) / (totals * self._resolution)
        along = as_points(directions * (self._resolution / _SPREAD))
        precisions = along[:, :, None] * along[:, None]
        precisions += _GRIP * (self._resolution / _SPREAD) ** 2 * np.eye(2)
        pull = self._solver.springs(state, np.arange(len(shape)), misses, precisions)
        cost = float(least.sum() - 2 * np.log(totals).sum())
        return Quadratic(cost, pull.gradient, _STIFFNESS * pull.hessian)

    def _costs(self, pyramid: Pyramid, shape: Array, steps: Array) -> Array:
        """(landmarks, places): -2 log likelihood."""
        length = PROFILE_LENGTH + len(_OFFSETS) - 1
        (slopes,) = sample_slopes([pyramid], shape[None], steps[None], length)
        profiles = normalise_profiles(sliding_window_view(slopes, PROFILE_LENGTH, axis=1))
        deviations = profiles - self._mean[:, None]
        distances = (deviations @ self._precisions * deviations).sum(axis=-1)
        distances -= _CLUTTER * (profiles @ self._clutter * profiles).sum(axis=-1)
        costs: Array = distances / _TEMPERATURE + (_OFFSETS / _SPREAD) ** 2
        return costs
