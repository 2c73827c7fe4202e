"""The Active Appearance Model's evidence: the texture residual, with a fixed Jacobian."""

import math

import numpy as np

from livemorph.model import Array, Eigenspace, Model
from livemorph.model.mesh import Mesh
from livemorph.model.pyramid import Pyramid
from livemorph.model.quality import linear_maps
from livemorph.model.settings import Channels
from livemorph.model.texture import sample_pixels, to_textures

from ..descent import POSE
from .bands import Band
from .jacobian import sampling_jacobian
from .search import ClassicSearch
from .solver import Quadratic, Solver, State

_LEVELS = ((0.14, 0.4, 60), (0.06, 0.2, 200), (0.0, 0.08, 400))
"""Each band's two widths, and about how many of its residuals are independent."""
_OUTLIER = 0.7  # the squared residual that counts half, over the mean texture's mean square
_LEAST_NOISE = 0.01  # likewise


def appearance_search(
    model: Model, combined: Eigenspace, mesh: Mesh, *, prior: bool
) -> ClassicSearch:
    deviations = np.sqrt(combined.variances)[:, None]
    (_, of_shape), (texture, of_texture) = linear_maps(model)
    solver = Solver.of(model, of_shape * deviations, prior=prior)
    modes = np.zeros((len(solver.modes), len(texture)))
    modes[: len(of_texture)] = of_texture * deviations
    channels = model.settings.channels
    moves = solver.moves(np.zeros(len(modes)))
    jacobian = sampling_jacobian(mesh, channels, texture, solver.mean, moves)
    jacobian[POSE:] -= modes
    levels = []
    for narrow, wide, independent in _LEVELS:
        band = Band(mesh, narrow, None if channels == "gradient" else wide)  # has no shading
        levels.append(TextureLevel(mesh, channels, band, independent, texture, modes, jacobian))
    return ClassicSearch(solver, levels, model.settings)


class TextureLevel:
    """With r the residual in one band and n its independent values, the cost is n · log rᵀr.

    Its steps are the paper's for rᵀr / σ² with σ² = rᵀr / n: the worse the model explains an
    image, the more the prior and the pins count. Large residuals count less than their square.
    """

    def __init__(
        self,
        mesh: Mesh,
        channels: Channels,
        band: Band,
        independent: int,
        texture: Array,
        modes: Array,
        jacobian: Array,
    ) -> None:
        self._mesh, self._channels, self._band = mesh, channels, band
        self._independent = independent
        self._mean, self._modes = band(texture[None])[0], band(modes)
        self.jacobian = band(jacobian)
        precise = self.jacobian.astype(np.float64)
        self._hessian = precise @ precise.T
        self._power = float(np.square(self._mean).mean()) + 1e-6

    def residual(self, pyramid: Pyramid, state: State, shape: Array) -> Array:
        pixels = sample_pixels(self._mesh, [pyramid], shape[None])
        seen = self._band(to_textures(self._mesh, pixels, self._channels))[0]
        residual: Array = seen - self._mean - state.parameters.astype(np.float32) @ self._modes
        return residual

    def __call__(self, pyramid: Pyramid, state: State, shape: Array) -> Quadratic:
        residual = self.residual(pyramid, state, shape)
        ratios = np.square(residual) / (_OUTLIER * self._power)
        weights = 1 / (1 + ratios)
        noise = self._power * (_OUTLIER * float(np.log1p(ratios).mean()) + _LEAST_NOISE)
        precision = self._independent / (noise * len(residual))
        return Quadratic(
            self._independent * math.log(noise),
            precision * (self.jacobian @ (weights * residual)),
            precision * float(weights.mean()) * self._hessian,
        )
