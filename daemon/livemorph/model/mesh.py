"""The piecewise affine warp between a shape and the texture's grid of pixels."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np

from .alignment import as_complex, as_points, pose
from .arrays import Array, Image, Points, frozen

if TYPE_CHECKING:  # importing scipy would slow the start of a tracker, which needs no mesh
    from scipy.sparse import csr_array

POSTS = 8
"""Extra vertices far around the shape. They carry the margin, and let points be collinear."""
_MARGIN = 0.12  # of the shape's radius: an outline is an edge only with both its sides


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles over a reference shape, and the texture's pixels within them."""

    vertices: Array
    """(landmarks + POSTS, 2), in the reference's units."""
    triangles: Array
    """(triangles, 3) vertex indices."""
    spacing: float
    """The distance between pixels. Pixel (0, 0) is the shape's centre."""
    pixels: Array
    """(pixels, 2) whole x, y."""
    owners: Array
    """(pixels,) the triangle that holds each pixel."""

    def __post_init__(self) -> None:
        for array in (self.vertices, self.triangles, self.pixels, self.owners):
            frozen(array)

    @classmethod
    def over(cls, reference: Points, size: int) -> Self:
        """A mesh with about `size` pixels in the reference's convex hull and a margin."""
        from scipy.spatial import ConvexHull, Delaunay

        shape = as_complex(reference)
        circle = np.exp(2j * np.pi * (np.arange(POSTS) + 0.5) / POSTS)
        vertices = as_points(np.concatenate([shape, 2 * np.abs(shape).max() * circle]))
        hull = ConvexHull(as_points((shape[:, None] + _MARGIN * circle).ravel()))
        spacing = float(np.sqrt(hull.volume / size))
        low, high = np.floor(hull.min_bound / spacing), np.ceil(hull.max_bound / spacing)
        xs, ys = np.meshgrid(np.arange(low[0], high[0] + 1), np.arange(low[1], high[1] + 1))
        pixels = np.column_stack([xs.ravel(), ys.ravel()])
        sides = pixels * spacing @ hull.equations[:, :2].T + hull.equations[:, 2]
        pixels = pixels[(sides <= 0).all(axis=1)].astype(np.int32)
        triangulation = Delaunay(vertices)
        owners = triangulation.find_simplex(pixels * spacing).astype(np.int32)
        return cls(vertices, triangulation.simplices.astype(np.int32), spacing, pixels, owners)

    @cached_property
    def barycentric(self) -> "csr_array":
        """(pixels, vertices): each pixel's position as a mixture of the vertices'."""
        inverses = np.linalg.pinv(_homogeneous(self.vertices[self.triangles]))
        weights = _homogeneous(self.pixels * self.spacing)[:, None] @ inverses[self.owners]
        return _mixtures(weights[:, 0], self.triangles[self.owners], len(self.vertices))

    @cached_property
    def corner(self) -> Array:
        """The first pixel of the texture as a picture, which has a border of one."""
        corner: Array = self.pixels.min(axis=0) - 1
        return corner

    @cached_property
    def mask(self) -> Array:
        columns, rows = (self.pixels - self.corner).T
        mask = np.zeros((rows.max() + 2, columns.max() + 2), bool)
        mask[rows, columns] = True
        return mask

    @cached_property
    def nearest(self) -> Array:
        """(height, width) pixel indices: `texture[nearest]` is the texture as a picture."""
        from scipy.spatial import KDTree

        places = np.indices(self.mask.shape)[::-1].transpose(1, 2, 0) + self.corner
        return np.asarray(KDTree(self.pixels).query(places)[1])

    @cached_property
    def adjacent(self) -> Array:
        """(4, pixels): the pixels to the left, to the right, above and below."""
        x, y = (self.pixels - self.corner).T
        adjacent: Array = self.nearest[[y, y, y - 1, y + 1], [x - 1, x + 1, x, x]]
        return adjacent

    def placed(self, shape: Array) -> Array:
        """All the vertices, for a complex shape."""
        vertices = as_complex(self.vertices.copy())
        turn, centre = pose(shape.copy(), vertices[:-POSTS])
        return np.concatenate([shape, centre + turn * vertices[-POSTS:]])

    def positions(self, shapes: Array) -> Array:
        """Where the pixels fall, (count, pixels), under complex shapes (count, landmarks)."""
        vertices = as_points(np.array([self.placed(shape) for shape in shapes]).T)
        mixed = self.barycentric @ vertices.reshape(len(vertices), -1)
        positions: Array = mixed.view(np.complex128).T
        return positions

    def warp_from(self, source: "Mesh") -> "csr_array":
        """(pixels, source's pixels): the bilinear warp of a texture from another mesh."""
        positions = as_points(self.positions(as_complex(source.vertices)[None, :-POSTS])[0])
        last = np.array(source.mask.shape[::-1]) - 1.001
        places = np.clip(positions / source.spacing - source.corner, 0, last)
        (x, y), (right, down) = places.astype(int).T, (places % 1).T
        corners = source.nearest[[y, y, y + 1, y + 1], [x, x + 1, x, x + 1]]
        weights = np.array([1 - down, down])[:, None] * np.array([1 - right, right])
        return _mixtures(weights.reshape(4, -1).T.astype(np.float32), corners.T, len(source.pixels))

    def paint(self, canvas: Image, texture: Array, shape: Array) -> None:
        """Warp a (pixels, channels) texture onto a complex shape, in (height, width, channels)."""
        corners = as_points(self.placed(shape))[self.triangles]
        owners = np.full(canvas.shape[:2], -1, np.int32)
        for index in np.unique(self.owners).tolist():
            outline = np.round(corners[index] * 16).astype(np.int32)
            cv2.fillConvexPoly(owners, outline, index, shift=4)
        sources = self.vertices[self.triangles] / self.spacing - self.corner
        affines = np.linalg.pinv(_homogeneous(corners)) @ sources
        rows, columns = np.nonzero(owners >= 0)
        places = np.full((*owners.shape, 2), -2, np.float32)
        targets = _homogeneous(np.column_stack([columns, rows]))
        places[rows, columns] = np.einsum("pi,pij->pj", targets, affines[owners[rows, columns]])
        x, y = places[..., 0], places[..., 1]
        inside = cv2.remap(self.mask.astype(np.float32), x, y, cv2.INTER_LINEAR) > 0.5
        warped = cv2.remap(texture[self.nearest].astype(np.float32), x, y, cv2.INTER_LINEAR)
        canvas[inside] = warped.reshape(canvas.shape)[inside]


def _homogeneous(points: Array) -> Array:
    return np.concatenate([points, np.ones((*points.shape[:-1], 1))], axis=-1)


def _mixtures(weights: Array, columns: Array, width: int) -> "csr_array":
    from scipy.sparse import csr_array

    starts = np.arange(len(weights) + 1) * weights.shape[1]
    return csr_array((weights.ravel(), columns.ravel(), starts), shape=(len(weights), width))
