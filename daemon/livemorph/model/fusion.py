"""Weighted fusion of models, after Butakoff and Frangi (2006)."""

import cmath
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from .alignment import align, normalise, rotation
from .arrays import Array
from .contours import normals
from .eigenspace import Eigenspace
from .errors import IncompatibleError
from .mesh import Mesh
from .model import Appearance, Model, balance
from .patches import Patches, layouts
from .profiles import Profiles
from .reference import Reference
from .runtime import one_blas_thread
from .settings import Settings
from .texture import warp_textures

_DRIFT = 0.08  # how far, in radii, the mean shape strays before the frame follows it
_SLIGHT_TURN = 0.01  # radians; moves a patch's cells by hundredths of a pixel
_STEEPER = 1.3  # measured: tracking takes the fewest steps near this
_AT_ONCE = 6  # the Gram matrix grows with the square of this
WEIGHT_RANGE = (1e-100, 1e100)


def fuse(models: Iterable[Model], weights: Iterable[float] | None = None) -> Model:
    """The model of all the models' samples, each sample's weight times its model's weight.

    The result has the frame and texture size of the model with the largest share, and the
    largest of the mode counts. To forget with a half-life of h samples, fuse a batch of n with
    weights (2 ** (-n / h), 1).
    """
    parts = list(models)
    factors = [1.0] * len(parts) if weights is None else [float(weight) for weight in weights]
    _check(parts, factors)
    with one_blas_thread():
        shares = [factor * part.weight for part, factor in zip(parts, factors, strict=True)]
        order = np.argsort(np.negative(shares), kind="stable").tolist()
        parts, factors = [parts[i] for i in order], [factors[i] for i in order]
        settings = replace(
            parts[0].settings,
            shape_modes=max(part.settings.shape_modes for part in parts),
            texture_modes=max(part.settings.texture_modes for part in parts),
            patch_modes=max(part.settings.patch_modes for part in parts),
        )
        reference = _choose_reference(parts, sorted(shares, reverse=True), settings)
        while len(parts) > _AT_ONCE:
            first = fuse_in(reference, parts[:_AT_ONCE], factors[:_AT_ONCE], settings)
            parts, factors = [first, *parts[_AT_ONCE:]], [1.0, *factors[_AT_ONCE:]]
        return fuse_in(reference, parts, factors, settings)


def _check(parts: Sequence[Model], factors: Sequence[float]) -> None:
    if not parts:
        raise ValueError("there are no models to fuse")
    if len(factors) != len(parts):
        raise ValueError(f"there are {len(factors)} weights for {len(parts)} models")
    for factor in factors:
        if not 0 < factor < math.inf:
            raise ValueError(f"weights must be positive and finite, not {factor}")
    weight = sum(factor * part.weight for part, factor in zip(parts, factors, strict=True))
    if not WEIGHT_RANGE[0] <= weight <= WEIGHT_RANGE[1]:
        raise ValueError(f"the fused weight must be from 1e-100 to 1e100, not {weight:g}")
    for part in parts[1:]:
        check_compatible(next((other for other in parts if other.names), parts[0]), part)
        check_compatible(parts[0], part)


def check_compatible(one: Model, other: Model) -> None:
    """Raise an IncompatibleError that names the difference, if the two cannot be fused."""
    channels = [model.settings.channels if model.appearance else "none" for model in (one, other)]
    aspects: list[tuple[str, object, object]] = [
        ("numbers of landmarks", one.landmarks, other.landmarks),
        ("dimensions", one.dimensions, other.dimensions),
        ("texture channels", channels[0], channels[1]),
    ]
    for index, (name, other_name) in enumerate(zip(one.names, other.names, strict=False)):
        if name.casefold() != other_name.casefold():
            aspects.append((f"names for landmark {index}", name, other_name))
    for aspect, ours, theirs in aspects:
        if ours != theirs:
            raise IncompatibleError(f"the models have different {aspect}: {ours!r} and {theirs!r}")


def _choose_reference(parts: Sequence[Model], shares: list[float], settings: Settings) -> Reference:
    """The first part's, unless the fused mean shape has really left it."""
    reference = parts[0].reference
    names = next((part.names for part in parts if part.names), ())
    if names != reference.names:
        reference = replace(reference, names=names)
    means = np.array([part.shape.mean.reshape(reference.points.shape) for part in parts])
    mean = normalise(np.average(means @ rotation(means, reference.points), 0, shares))
    if np.square(mean - reference.points).sum() < len(mean) * _DRIFT**2:
        return reference
    points = align(mean, reference.points)
    mesh = reference.mesh and Mesh.over(points, settings.texture_size)
    return replace(reference, points=points, mesh=mesh)


def fuse_in(
    reference: Reference, models: Sequence[Model], factors: Sequence[float], settings: Settings
) -> Model:
    """Fuse compatible models in a given frame, whose contours are the first model's."""
    parts = [_reframe(model, reference, models[0]) for model in models]
    shape = Eigenspace.fuse([part.shape for part in parts], factors, settings.shape_modes)
    looks = [part.appearance for part in parts if part.appearance]
    if not looks:
        return Model(settings, reference, shape, None)
    texture = Eigenspace.fuse([look.texture for look in looks], factors, settings.texture_modes)
    combined = [
        _recombine(part.shape, look, shape, texture)
        for part, look in zip(parts, looks, strict=True)
    ]
    shares = np.multiply(factors, [part.weight for part in parts]) / shape.weight
    appearance = Appearance(
        texture,
        Eigenspace.fuse(combined, factors, settings.combined_modes),
        tuple(
            Patches.fuse(level, factors, settings.patch_modes)
            for level in zip(*(look.patches for look in looks), strict=True)
        ),
        Profiles.fuse([look.profiles for look in looks], shares),
        complex(shares @ [look.heading for look in looks]),
    )
    return Model(settings, reference, shape, appearance)


def steered_by(model: Model, guide: Model, share: float) -> Model:
    """The model with a share of its patches' slopes, which steer a search, taken from another.

    Blended slopes are fainter than any one subject's, so they are steepened: else steps overshoot.
    """
    look, guiding = model.appearance, guide.appearance
    if look is None or guiding is None:
        return model
    others = _turned(guiding.patches, model.landmarks, _angle(_turn(guide, model.reference)))
    ours, theirs = _STEEPER * (1 - share), _STEEPER * share
    patches = tuple(
        replace(own, slopes=ours * own.slopes + theirs * other.slopes)
        for own, other in zip(look.patches, others, strict=True)
    )
    return replace(model, appearance=replace(look, patches=patches))


def _turn(model: Model, target: Reference) -> Array:
    return rotation(model.shape.mean.reshape(target.points.shape), target.points)


def _angle(turn: Array) -> float:
    return math.atan2(turn[0, 1], turn[0, 0])


def _turned(patches: tuple[Patches, ...], landmarks: int, angle: float) -> tuple[Patches, ...]:
    if abs(angle) <= _SLIGHT_TURN:
        return patches
    levels = zip(patches, layouts(landmarks), strict=True)
    return tuple(level.turned(layout, angle) for level, layout in levels)


def _reframe(model: Model, target: Reference, leader: Model) -> Model:
    """The model's parts in another frame. Their components are no longer orthonormal."""
    source = model.reference
    if source.same_as(target):
        return model
    turn = _turn(model, target)
    shape = model.shape.with_rows(model.shape.rows().reshape(-1, *source.points.shape) @ turn)
    look = model.appearance
    if look is None or leader.appearance is None or source.mesh is None or target.mesh is None:
        return replace(model, reference=target, shape=shape)
    angle = _angle(turn)
    textures = warp_textures(look.texture.rows(), source.mesh, target.mesh, turn)
    patches, profiles = _turned(look.patches, model.landmarks, angle), look.profiles
    if source.contours != target.contours:
        ours, theirs = (normals(target.complex, frame.neighbours) for frame in (source, target))
        profiles = profiles.along((ours * theirs.conj()).real, leader.appearance.profiles)
    heading = look.heading * cmath.rect(1, -angle)
    look = Appearance(look.texture.with_rows(textures), look.combined, patches, profiles, heading)
    return replace(model, reference=target, shape=shape, appearance=look)


def _recombine(
    own_shape: Eigenspace, look: Appearance, shape: Eigenspace, texture: Eigenspace
) -> Eigenspace:
    """A part's combined eigenspace in the fused shape and texture parameters.

    The paper takes each part's mean to be zero there, which drops all variance between parts.
    """
    ours, theirs = balance(own_shape, look.texture), balance(shape, texture)
    of_shape, of_texture = np.hsplit(look.combined.rows(), [len(own_shape.components)])
    rows = np.hstack(
        [
            of_shape @ (own_shape.components @ shape.components.T) * (theirs / ours),
            of_texture @ (look.texture.components @ texture.components.T),
        ]
    )
    rows[0] += np.concatenate(
        [theirs * shape.project(own_shape.mean), texture.project(look.texture.mean)]
    )
    return look.combined.with_rows(rows)
