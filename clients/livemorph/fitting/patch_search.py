"""The default search: the patch model, fitted coarse to fine."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from livemorph.model import Array, Image, Model
from livemorph.model.alignment import as_complex, as_points, pose
from livemorph.model.model import Appearance
from livemorph.model.orientations import orientation_map
from livemorph.model.patches import RESOLUTIONS, Layout, Patches, layouts
from livemorph.model.pyramid import Pyramid, Window, window_around
from livemorph.model.runtime import one_blas_thread

from .descent import POSE, STIFFNESS, Shapes, descend
from .pins import NO_PINS, Pins
from .products import padded
from .residuals import Level

COARSE, MIDDLE, FINE = range(len(RESOLUTIONS))

_USED_MODES = 0.8  # the rest are spares, which make the leading ones fuse accurately
_BEND = 0.025  # the size, in radii, of smooth deformations that no sample has shown
_POSE_DAMPING = 10.0
_NOISE_SHARE = 0.3  # of the patches' variance, taken to lie outside their modes
_UNSEEN_NOISE = 0.03**2  # what one sample leaves unknown
_LEAST_NOISE = 0.01**2
_ROOM = 2.0  # window pixels in which the shape can move
_SHIFTS = (0, 0.25, -0.25, 0.25j, -0.25j)  # starts around a rough one, in radii
_STEPS = 6


class View(NamedTuple):
    """An orientation map, and where it lies."""

    level: int
    window: Window
    cells: Array


class Match(NamedTuple):
    shape: Array
    cost: float
    confidence: float
    confidences: Array
    """Of each patch."""
    weights: Array
    travel: float
    """How far the points moved from their start: the root mean square, in radii."""
    view: View


class PatchSearch:
    """A model's patches, prepared. Immutable, so threads can share it."""

    @one_blas_thread()
    def __init__(self, model: Model, look: Appearance) -> None:
        self.layouts = layouts(model.landmarks)
        self.shapes = _prepare_shapes(model)
        self.reference = self.shapes.reference
        self.mean = as_complex(model.shape.mean.reshape(-1, 2).copy())
        self.heading = look.heading
        modes = math.ceil(_USED_MODES * model.settings.patch_modes)
        pairs = zip(look.patches, self.layouts, strict=True)
        self.levels = [_prepare_level(patches, layout, modes) for patches, layout in pairs]
        self._hessians = [_hessian(self.shapes, level) for level in self.levels]
        self._inverses = [np.linalg.inv(hessian).astype(np.float32) for hessian in self._hessians]

    def angles(self, step: float) -> list[complex]:
        """Unit turns about `step` apart that cover the samples' own, the usual one first."""
        deviation = math.sqrt(-2 * math.log(min(max(abs(self.heading), 1e-9), 1)))
        each_way = round(min(2.5 * deviation, math.pi) / step)
        offsets = sorted(range(-each_way, each_way + 1), key=abs)
        return [cmath.rect(1, cmath.phase(self.heading) + step * offset) for offset in offsets]

    def glance(self, image: Image, shape: Array, level: int, *, quick: bool) -> View:
        """One level's view around a shape. Coarser levels only find a start, so they are quick."""
        layout = self.layouts[level]
        window = window_around(shape, self.reference, layout.resolution, layout.margin + _ROOM)
        pyramid = Pyramid(image, window.box(), abs(window.step), quick=quick or level < FINE)
        return View(level, window, orientation_map(pyramid.cut(window)))

    def descend(
        self,
        view: View,
        start: Array,
        steps: int = _STEPS,
        pins: Pins = NO_PINS,
        *,
        like: Match | None = None,
    ) -> Match:
        """The nearest good shape in a view. Patches covered in `like` start out as covered."""
        level, inverse = self.levels[view.level], self._inverses[view.level]
        origin, step = view.window.origin, view.window.step
        targets, precisions = pins.targets, pins.covariances
        if len(pins.indices):
            targets = (targets - origin) / step
            precisions = pins.precisions(pose(start, self.reference)[0])
            inverse = self._pinned_inverse(view.level, pins.indices, precisions)
        shape = (start - origin) / step
        patches = len(level.landmarks)
        weights = np.ones(patches, np.float32) if like is None else like.weights.copy()
        confidences = np.empty(patches)
        cost, confidence, travel = descend(
            self.shapes, level, inverse, view.cells, shape, weights, confidences, steps,
            pins.indices, targets, precisions,
        )  # fmt: skip
        return Match(origin + step * shape, cost, confidence, confidences, weights, travel, view)

    def refine(self, image: Image, start: Array, level: int, pins: Pins, *, quick: bool) -> Match:
        """Descend from this level to the finest."""
        for finer in range(level, FINE + 1):
            match = self.descend(self.glance(image, start, finer, quick=quick), start, pins=pins)
            start = match.shape
        return match

    def explore(self, image: Image, starts: list[Array], pins: Pins, *, quick: bool) -> Match:
        """The best fit from around rough starts. Most misfits begin in the wrong coarse basin."""
        coarse = []
        for start in starts:
            view = self.glance(image, start, COARSE, quick=quick)
            turn = pose(start, self.reference)[0]
            coarse += [self.descend(view, start + turn * shift, pins=pins) for shift in _SHIFTS]
        shapes = [match.shape for match in sorted(coarse, key=lambda match: match.cost)[:3]]
        middle = [
            self.descend(self.glance(image, shape, MIDDLE, quick=quick), shape, pins=pins)
            for shape in shapes
        ]
        best = min(middle, key=lambda match: match.cost)
        return self.refine(image, best.shape, FINE, pins, quick=quick)

    @one_blas_thread()
    def _pinned_inverse(self, level: int, indices: Array, precisions: Array) -> Array:
        count = len(self.shapes.basis)
        moves = self.shapes.basis.T.reshape(-1, 2, count)[indices].astype(np.float64)
        hessian = self._hessians[level].copy()
        pulls = (precisions @ moves).reshape(-1, count)
        hessian[:count, :count] += STIFFNESS * moves.reshape(-1, count).T @ pulls
        return np.linalg.inv(hessian).astype(np.float32)


def _prepare_shapes(model: Model) -> Shapes:
    reference = model.reference.complex
    ones = np.ones_like(reference)
    similarity = as_points(np.array([reference, 1j * reference, ones, 1j * ones])).reshape(POSE, -1)
    modes = model.shape.scaled_components(math.ceil(_USED_MODES * model.settings.shape_modes))
    bends = _BEND * model.reference.bends
    bends -= bends @ similarity.T @ similarity / model.landmarks
    deformations = np.concatenate([modes, bends])
    gram = deformations @ deformations.T + 1e-3**2 * np.eye(len(deformations))
    projector = np.concatenate([0 * similarity, np.linalg.solve(gram, deformations)])
    basis = np.concatenate([similarity, deformations])
    return Shapes(reference, padded(model.shape.mean), padded(basis), padded(projector))


def _prepare_level(patches: Patches, layout: Layout, modes: int) -> Level:
    space = patches.space
    noise = _NOISE_SHARE * space.total_variance / layout.values + _UNSEEN_NOISE / space.count
    gain = (noise + _LEAST_NOISE) ** -0.5
    scaled = padded(space.components[:modes])
    scaled[: len(space.scatter[:modes])] *= np.float32(
        gain * np.sqrt(space.variances[:modes, None])
    )
    if not len(scaled):
        scaled = np.zeros((8, layout.values), np.float32)
    mean, slopes = gain * space.mean, gain * layout.resolution * patches.slopes
    # Measured: the best agreement that a search of clutter reaches falls with the cells' root.
    chance = 0.4 + 3.3 / math.sqrt(len(layout.landmarks) * len(layout.offsets))
    return Level(
        layout.resolution,
        gain,
        min(chance, 0.85),
        layout.landmarks,
        layout.offsets,
        mean,
        scaled,
        slopes,
    )


def _hessian(shapes: Shapes, level: Level) -> Array:
    """JᵀJ and the priors. A patch moves with its own landmark only, so J is never formed."""
    count, patches, modes = len(shapes.basis), len(level.landmarks), len(level.modes)
    moves = shapes.basis.T.reshape(-1, 2, count)[level.landmarks].astype(np.float64)
    slopes = level.slopes.reshape(2, patches, -1).swapaxes(0, 1)
    with_slopes = (slopes @ slopes.swapaxes(1, 2) @ moves).reshape(-1, count)
    with_modes = slopes @ level.modes.reshape(modes, patches, -1).transpose(1, 2, 0)
    moves = moves.reshape(-1, count)
    hessian = np.zeros((count + modes, count + modes))
    hessian[:count, :count] = moves.T @ with_slopes
    hessian[:count, count:] = -moves.T @ with_modes.reshape(-1, modes)
    hessian[count:, :count] = hessian[:count, count:].T
    priors = [np.full(POSE, _POSE_DAMPING * STIFFNESS), np.full(count - POSE, STIFFNESS)]
    looks = 1 + np.einsum("ij,ij->i", level.modes, level.modes)  # the modes are orthogonal
    hessian[np.diag_indices_from(hessian)] += np.concatenate([*priors, looks])
    return hessian
