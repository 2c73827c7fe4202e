"""Between images and a model's parameters, both ways."""

import numpy as np
from numpy.typing import ArrayLike

from .alignment import align, as_complex
from .arrays import Array, Image, Points
from .building import describe
from .cropping import pyramid_around
from .errors import IncompatibleError
from .missing import complete
from .model import Model, balance
from .runtime import one_blas_thread
from .sample import Sample
from .texture import sample_pixels, to_picture, to_textures

_GREY, _CONTRAST = 128, 45


@one_blas_thread()
def measure(model: Model, sample: Sample) -> tuple[Array, Array | None]:
    """A sample's aligned shape and its texture, as `model.shape` and `model.texture` see them."""
    if describe(sample) != describe(model):
        raise IncompatibleError(f"the sample has {describe(sample)}, the model {describe(model)}")
    points = complete(sample.named(model.names).points[None], model.shape)
    shape = align(points, model.reference.points).ravel()
    mesh = model.reference.mesh
    if sample.image is None or mesh is None:
        return shape, None
    pyramid = pyramid_around(sample.image, points[0], model.settings)
    pixels = sample_pixels(mesh, [pyramid], as_complex(points))
    return shape, to_textures(mesh, pixels, model.settings.channels)[0]


def encode(model: Model, sample: Sample) -> Array:
    """A sample's combined parameters; in a shape-only model, its shape parameters."""
    shape, texture = measure(model, sample)
    look = model.appearance
    if look is None or texture is None:
        return model.shape.project(shape)
    weighted = balance(model.shape, look.texture) * model.shape.project(shape)
    return look.combined.project(np.concatenate([weighted, look.texture.project(texture)]))


def decode(model: Model, parameters: ArrayLike) -> tuple[Array, Array | None]:
    """The aligned shape and the texture that leading parameters describe."""
    look = model.appearance
    space = look.combined if look else model.shape
    values = np.asarray(parameters, np.float64)
    if values.ndim != 1 or len(values) > len(space.scatter) or not np.isfinite(values).all():
        raise ValueError(f"parameters must be a list of at most {len(space.scatter)} numbers")
    if look is None:
        return space.instance(values), None
    weighted, of_texture = np.split(space.instance(values), [len(model.shape.scatter)])
    shape = model.shape.instance(weighted / balance(model.shape, look.texture))
    return shape, look.texture.instance(of_texture.astype(np.float32))


def synthesise(model: Model, parameters: ArrayLike = (), size: int = 256) -> Sample:
    """The object that the parameters describe, upright, on a black picture `size` square.

    Parameter i has the standard deviation `model.combined.variances[i] ** 0.5`. A shape-only
    model gives an aligned shape and no image.
    """
    if not 8 <= size <= 4096:
        raise ValueError(f"size must be from 8 to 4096, not {size}")
    shape, texture = decode(model, parameters)
    points: Points = shape.reshape(model.landmarks, -1)
    mesh = model.reference.mesh
    if texture is None or mesh is None or model.appearance is None:
        return Sample(None, points, contours=model.contours, names=model.names)
    angle = np.angle(model.appearance.heading)
    upright = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    outline = model.reference.points @ upright
    middle = (outline.min(axis=0) + outline.max(axis=0)) / 2
    points = (points @ upright - middle) * (0.7 * size / np.ptp(outline, axis=0).max()) + size / 2
    picture = _GREY + _CONTRAST * to_picture(texture, model.settings.channels)
    canvas = np.zeros((size, size, picture.shape[1]), np.uint8)
    mesh.paint(canvas, picture.clip(0, 255), as_complex(points))
    return Sample(canvas.squeeze(), points, contours=model.contours, names=model.names)


def reconstruct(model: Model, sample: Sample) -> Image:
    """A copy of the sample's image, with the model's nearest texture painted on the object."""
    _, texture = decode(model, encode(model, sample))
    mesh = model.reference.mesh
    if sample.image is None or texture is None or mesh is None:
        raise IncompatibleError("a shape-only model has no texture to paint")
    shape = as_complex(complete(sample.named(model.names).points[None], model.shape)[0])
    painted = sample.image.copy()
    canvas = np.atleast_3d(painted)[..., :3]
    picture = to_picture(texture, model.settings.channels)
    if picture.shape[1] != canvas.shape[2]:
        picture = picture.mean(axis=1, keepdims=True).repeat(canvas.shape[2], axis=1)
    x, y = np.round(mesh.positions(shape[None])[0]).view(np.float64).reshape(-1, 2).astype(int).T
    under = canvas[y.clip(0, len(canvas) - 1), x.clip(0, canvas.shape[1] - 1)].astype(np.float64)
    picture = picture - picture.mean(axis=0)
    gain = (under - under.mean(axis=0)).std() / max(picture.std(), 1e-6)
    mesh.paint(canvas, (under.mean(axis=0) + gain * picture).clip(under.min(), under.max()), shape)
    return painted
