"""How a sampled texture changes as its landmarks move, from the mean texture alone.

Butakoff and Frangi store a Jacobian in each model's own modes and fuse those. A small batch has
few modes and gives zero along the rest, so a stream's Jacobian fades. This one needs no basis.
"""

import numpy as np

from livemorph.model import Array
from livemorph.model.alignment import as_points
from livemorph.model.mesh import Mesh
from livemorph.model.settings import Channels

_NUDGE = 1e-4


def sampling_jacobian(
    mesh: Mesh, channels: Channels, texture: Array, shape: Array, moves: Array
) -> Array:
    """(moves, values): the change in the normalised sample under each complex move of a shape.

    It is N · ∇g · (the pixels' moves), where N is the derivative of the normalisation.
    """
    positions = mesh.positions(np.concatenate([shape[None], shape + _NUDGE * moves]))
    flows = (positions[1:] - positions[0]) / _NUDGE
    values = texture.reshape(len(mesh.pixels), -1)
    slopes = _slopes(mesh, values, positions[0])
    changes = flows.real[..., None] * slopes[:, 0] + flows.imag[..., None] * slopes[:, 1]
    rows: Array = changes.reshape(len(moves), -1)
    if channels != "gradient":
        rows -= rows.mean(axis=1, keepdims=True)
    rows -= np.outer(rows @ texture / (texture @ texture + 1e-9), texture)
    return rows


def _slopes(mesh: Mesh, values: Array, positions: Array) -> Array:
    """(pixels, 2, channels) along x and y of a shape, which need not be the mesh's reference."""
    before, after = mesh.adjacent[::2].T, mesh.adjacent[1::2].T
    runs = as_points(positions[after] - positions[before])
    across = runs.swapaxes(1, 2)
    # A pixel at a tip has no neighbour on one axis, and a squashed triangle no width.
    normal = across @ runs + (0.1 * mesh.spacing) ** 2 * np.eye(2)
    return np.linalg.solve(normal, across @ (values[after] - values[before]))
