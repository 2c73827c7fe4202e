"""Linear filters on textures, which stand in for a model at each resolution."""

import numpy as np

from livemorph.model import Array
from livemorph.model.mesh import Mesh


class Band:
    """A Gaussian blur less a wider one, within the mesh. Widths are in radii.

    The first widens a search's reach, and the second takes out uneven light. With no second,
    the band reaches down to a constant. The more it blurs, the fewer values it gives.
    """

    def __init__(self, mesh: Mesh, narrow: float, wide: float | None) -> None:
        self._mask = mesh.mask
        self._places = np.ravel_multi_index((mesh.pixels - mesh.corner).T[::-1], mesh.mask.shape)
        stride = max(int(narrow / mesh.spacing), 1)
        self._narrow = _Blur(mesh.mask, max(narrow / mesh.spacing, 0.1), stride)
        self._wide = wide and _Blur(mesh.mask, max(wide / mesh.spacing, 1.0), stride)

    def __call__(self, textures: Array) -> Array:
        """(count, values) to (count, fewer values)."""
        planes = textures.reshape(len(textures), len(self._places), -1).swapaxes(1, 2)
        pictures = np.zeros((*planes.shape[:2], self._mask.size), np.float32)
        pictures[..., self._places] = planes
        pictures = pictures.reshape(-1, *self._mask.shape)
        values = self._narrow(pictures)
        if self._wide:
            values -= self._wide(pictures)
        return values.reshape(len(textures), -1)


class _Blur:
    """As two matrix products, which work out only the pixels that are kept."""

    def __init__(self, mask: Array, sigma: float, stride: int) -> None:
        self._down, across = (_gaussians(side, sigma)[::stride].copy() for side in mask.shape)
        self._across = across.T.copy()
        self._kept = np.flatnonzero(mask[::stride, ::stride])
        self._scales = 1 / self._sums(mask[None].astype(np.float32))

    def __call__(self, pictures: Array) -> Array:
        means: Array = self._sums(pictures) * self._scales
        return means

    def _sums(self, pictures: Array) -> Array:
        blurred: Array = self._down @ pictures @ self._across
        return blurred.reshape(len(pictures), -1).take(self._kept, axis=1)


def _gaussians(side: int, sigma: float) -> Array:
    distances = np.abs(np.arange(side)[:, None] - np.arange(side)) / sigma
    # The tails are cut because subnormal numbers are slow.
    return np.where(distances < 4, np.exp(-0.5 * distances**2), 0).astype(np.float32)
