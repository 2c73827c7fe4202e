"""Shape-free textures: (pixels, channels) flattened, with a mean of 0 and a variance of 1."""

from collections.abc import Sequence

import numpy as np

from .alignment import as_complex, normalise, pose
from .arrays import Array
from .mesh import POSTS, Mesh
from .pyramid import Pyramid
from .settings import Channels

CHANNEL_COUNTS = {"intensity": 1, "colour": 3, "gradient": 2}


def sample_pixels(mesh: Mesh, pyramids: Sequence[Pyramid], shapes: Array) -> Array:
    """(count, pixels, 1 or 3) grey levels under complex shapes (count, landmarks)."""
    reference = as_complex(normalise(mesh.vertices[:-POSTS]))
    sampled = []
    for pyramid, shape, places in zip(pyramids, shapes, mesh.positions(shapes), strict=True):
        step = abs(pose(shape.copy(), reference)[0]) * mesh.spacing
        sampled.append(pyramid.sample(places, step))
    return np.array(sampled)


def to_textures(mesh: Mesh, pixels: Array, channels: Channels) -> Array:
    """(count, values) from the result of `sample_pixels`."""
    if channels == "gradient":
        left, right, above, below = pixels[:, mesh.adjacent, 0].swapaxes(0, 1)
        gradients = np.stack([right - left, below - above], axis=-1)
        lengths = np.linalg.norm(gradients, axis=-1, keepdims=True)
        values = gradients / (lengths + lengths.mean(axis=1, keepdims=True) + 0.1)
    else:
        values = pixels - pixels.mean(axis=(1, 2), keepdims=True)
    values = values.reshape(len(pixels), -1)
    squares = np.einsum("ij,ij->i", values, values)[:, None] / values.shape[1]
    textures: Array = values / np.sqrt(squares + np.float32(1e-6))
    return textures


def warp_textures(rows: Array, source: Mesh, target: Mesh, turn: Array) -> Array:
    """Textures on another mesh, whose reference is about the source's `@ turn`."""
    by_pixel = rows.reshape(len(rows), len(source.pixels), -1).swapaxes(0, 1)
    warped = target.warp_from(source) @ by_pixel.reshape(len(source.pixels), -1)
    textures: Array = warped.reshape(len(target.pixels), len(rows), -1).swapaxes(0, 1)
    # Gradients are vectors, so they turn with the frame. Normalising has removed their scale.
    return textures @ turn if textures.shape[-1] == CHANNEL_COUNTS["gradient"] else textures


def to_picture(texture: Array, channels: Channels) -> Array:
    """(pixels, 1 or 3) for showing a texture. Gradients show as a relief lit from top left."""
    values = texture.reshape(-1, CHANNEL_COUNTS[channels])
    return values.sum(axis=1, keepdims=True) * 0.7 if channels == "gradient" else values
