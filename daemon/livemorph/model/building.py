"""Building a model from samples, in one pass."""

from collections.abc import Iterable, Sequence

import numpy as np

from .alignment import align, as_complex, pose, procrustes_mean
from .arrays import Array
from .contours import guess_contours, normals
from .cropping import crop
from .eigenspace import Eigenspace
from .errors import IncompatibleError, SampleError, UnseenPointError
from .fusion import fuse, fuse_in
from .mesh import Mesh
from .missing import complete
from .model import Appearance, Model, balance
from .orientations import orientation_map
from .patches import RESOLUTIONS, Layout, Patches, layouts, observe
from .profiles import PROFILE_LENGTH, Profiles, normalise_profiles, sample_slopes
from .pyramid import Pyramid, whole, window_around
from .reference import Reference
from .runtime import one_blas_thread
from .sample import Sample
from .settings import Settings
from .texture import sample_pixels, to_textures

_CHUNK = 64
MAX_WAITING = 4096
"""How many samples are held, cropped, for a point that none has had yet."""


def build(
    samples: Iterable[Sample], *, like: Model | None = None, settings: Settings | None = None
) -> Model:
    """A model of the samples. Memory does not grow with their number.

    With `like`, it has that model's frame and settings, so that fusing the two warps nothing.
    """
    if like is not None and settings not in (None, like.settings):
        raise ValueError("`like` brings its own settings: give one or the other")
    settings = like.settings if like else settings or Settings()
    model: Model | None = None
    expected = describe(like) if like else None
    names = like.names if like else ()
    chunk: list[Sample] = []
    for index, sample in enumerate(samples):
        if not isinstance(sample, Sample):
            raise TypeError(f"item {index} is a {type(sample).__name__}, not a Sample")
        expected = expected or describe(sample)
        if describe(sample) != expected:
            name = sample.source or f"sample {index}"
            raise IncompatibleError(f"{name} has {describe(sample)}, the others have {expected}")
        names = names or sample.names
        chunk.append(crop(sample.named(names), settings))
        if len(chunk) % _CHUNK == 0:
            try:
                model, chunk = _absorb(model, chunk, like, settings), []
            except UnseenPointError:
                if len(chunk) >= MAX_WAITING:
                    raise
    if chunk:
        model = _absorb(model, chunk, like, settings)
    if model is None:
        raise SampleError("there are no samples to build a model from")
    return model


def describe(thing: Sample | Model) -> str:
    """What must agree for samples and models to join, in words."""
    if isinstance(thing, Sample):
        (landmarks, dimensions), pictured = thing.points.shape, thing.image is not None
    else:
        landmarks, dimensions, pictured = thing.landmarks, thing.dimensions, bool(thing.appearance)
    return f"{landmarks} {dimensions}D points {'with' if pictured else 'without'} an image"


@one_blas_thread()
def _absorb(
    model: Model | None, samples: list[Sample], like: Model | None, settings: Settings
) -> Model:
    guide = like or model
    shapes = np.array([sample.points for sample in samples])
    if len(samples) > _CHUNK and guide is None:
        shapes = _complete_many(shapes)
    shapes = complete(shapes, guide.shape if guide else None)
    reference = guide.reference if guide else _new_reference(samples, shapes, settings)
    for start in range(0, len(samples), _CHUNK):
        batch = slice(start, start + _CHUNK)
        part = _build_in(reference, samples[batch], shapes[batch], settings)
        if model is None:
            model = part
        elif like is None:
            model = fuse([model, part])
        else:
            model = fuse_in(reference, [model, part], [1.0, 1.0], settings)
    assert model is not None
    return model


def _complete_many(shapes: Array) -> Array:
    """Complete a long wait's shapes by a model of a few that have every point between them."""
    known = ~np.isnan(shapes[..., 0])
    among_first_with_a_point = (known & (known.cumsum(axis=0) <= _CHUNK // 4)).any(axis=1)
    few = complete(shapes[among_first_with_a_point], None)
    weights = np.ones(len(few))
    aligned = align(few, procrustes_mean(few, weights)).reshape(len(few), -1)
    prior = Eigenspace.of(aligned, weights, _CHUNK)
    starts = range(0, len(shapes), _CHUNK)
    return np.concatenate([complete(shapes[start : start + _CHUNK], prior) for start in starts])


def _new_reference(samples: Sequence[Sample], shapes: Array, settings: Settings) -> Reference:
    points = procrustes_mean(shapes, np.array([sample.weight for sample in samples]))
    contours = next((sample.contours for sample in samples if sample.contours), None)
    names = next((sample.names for sample in samples if sample.names), ())
    mesh = None if samples[0].image is None else Mesh.over(points, settings.texture_size)
    return Reference(points, contours or guess_contours(points), names, mesh)


def _build_in(
    reference: Reference, samples: Sequence[Sample], shapes: Array, settings: Settings
) -> Model:
    weights = np.array([sample.weight for sample in samples])
    aligned = align(shapes, reference.points).reshape(len(shapes), -1)
    shape = Eigenspace.of(aligned, weights, settings.shape_modes)
    if reference.mesh is None:
        return Model(settings, reference, shape, None)

    pyramids = [
        Pyramid(sample.image, whole(sample.image), 1, colour=settings.channels == "colour")
        for sample in samples  # they are cropped already
        if sample.image is not None
    ]
    shapes = as_complex(shapes)
    pixels = sample_pixels(reference.mesh, pyramids, shapes)
    textures = to_textures(reference.mesh, pixels, settings.channels)
    texture = Eigenspace.of(textures, weights, settings.texture_modes)
    joined = np.hstack(
        [balance(shape, texture) * shape.project(aligned), texture.project(textures)]
    )
    turns = np.array([pose(points, reference.complex)[0] for points in shapes])
    shares = weights / weights.sum()
    appearance = Appearance(
        texture,
        Eigenspace.of(joined, weights, settings.combined_modes),
        tuple(
            _patches(layout, reference, pyramids, shapes, weights, settings.patch_modes)
            for layout in layouts(len(reference.points))
        ),
        Profiles.of(_profiles(reference, pyramids, shapes, np.abs(turns)), shares),
        complex(shares @ (turns / np.abs(turns))),
    )
    return Model(settings, reference, shape, appearance)


def _patches(
    layout: Layout,
    reference: Reference,
    pyramids: Sequence[Pyramid],
    shapes: Array,
    weights: Array,
    modes: int,
) -> Patches:
    values = np.empty((len(shapes), layout.values), np.float32)
    slopes = np.zeros((2, layout.values), np.float32)
    shares = (weights / weights.sum()).tolist()
    for pyramid, shape, share, row in zip(pyramids, shapes, shares, values, strict=True):
        window = window_around(shape, reference.complex, layout.resolution, layout.margin)
        centres = (shape[layout.landmarks] - window.origin) / window.step
        observe(orientation_map(pyramid.cut(window)), centres, layout.offsets, share, row, slopes)
    return Patches(Eigenspace.of(values, weights, modes), slopes)


def _profiles(
    reference: Reference, pyramids: Sequence[Pyramid], shapes: Array, radii: Array
) -> Array:
    strides = normals(shapes, reference.neighbours) * radii[:, None]
    levels = [
        sample_slopes(pyramids, shapes, strides / level, PROFILE_LENGTH) for level in RESOLUTIONS
    ]
    return normalise_profiles(np.stack(levels, axis=1))
