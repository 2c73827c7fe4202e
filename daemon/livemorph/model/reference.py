"""The frame in which a model measures shapes and samples images."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .alignment import as_complex
from .arrays import Array, Points, frozen
from .contours import neighbours
from .mesh import Mesh
from .patches import evenly
from .sample import Contours

_BEND_ANCHORS = 10
_BEND_REACH = 0.7


@dataclass(frozen=True, eq=False)
class Reference:
    """A shape near the model's mean. It stays put, since each move blurs the texture."""

    points: Points
    """(landmarks, dimensions), centred, of radius 1."""
    contours: Contours
    names: tuple[str, ...]
    mesh: Mesh | None
    """None in a shape-only model."""

    def __post_init__(self) -> None:
        frozen(self.points)

    def same_as(self, other: "Reference") -> bool:
        if self is other:
            return True
        if self.contours != other.contours or not np.array_equal(self.points, other.points):
            return False
        if self.mesh is None or other.mesh is None:
            return self.mesh is other.mesh
        return self.mesh.spacing == other.mesh.spacing and np.array_equal(
            self.mesh.pixels, other.mesh.pixels
        )

    @cached_property
    def complex(self) -> Array:
        """The points as kernels take them."""
        return as_complex(self.points.copy())

    @cached_property
    def neighbours(self) -> Array:
        return neighbours(self.contours, len(self.points))

    @cached_property
    def bends(self) -> Array:
        return smooth_bends(self.points)


def smooth_bends(points: Points) -> Array:
    """Rows that span smooth deformations of an aligned shape, about 1 in size at each point.

    They factor a Gaussian kernel, and give a model of few shapes room for shapes it has not seen.
    """
    anchors = evenly(len(points), _BEND_ANCHORS)
    squares = np.square(points[anchors, None] - points).sum(axis=-1)
    kernel = np.exp(-squares / (2 * _BEND_REACH**2))
    root = np.linalg.cholesky(kernel[:, anchors] + 1e-4 * np.eye(len(anchors)))
    return np.kron(np.linalg.solve(root, kernel), np.eye(points.shape[1]))
