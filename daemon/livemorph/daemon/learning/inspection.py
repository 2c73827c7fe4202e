"""What a model makes of frames' labels, each frame on its own."""

from collections.abc import Sequence

import numpy as np

from livemorph.fitting import Fitter
from livemorph.fitting.fitter import LOST
from livemorph.fitting.patch_search import FINE
from livemorph.fitting.pins import NO_PINS
from livemorph.model import Array, Image, Model, Sample
from livemorph.model.alignment import align, as_complex, as_points, superimpose
from livemorph.model.building import describe

from .findings import STRANGE, Finding, Objection, Proof
from .memory import pack
from .sketches import sketch

# Squared distances from the mean shape, per point, in radii.
_UNSEEN_SPREAD = 0.04  # what one sample leaves unknown
_MIRRORED, _SURELY_MIRRORED = 0.04, 0.3
_SHUFFLED = 0.7  # points in a random order give 1.5 to 2
_STRAY_POINT = 1.0

# Confidences.
_TRUSTED = 0.8  # labels a tenth of a radius off score less
_NEAR = 0.45  # labels that score this are within reach of a single descent
_GAIN = 0.18  # what a fit must score above the labels to speak against them
_SURE_FIT = 0.7

# Distances from the labels to that fit, in radii.
_OFF, _FAR_OFF = 0.07, 0.2

_SETTLING_STEPS = 2
_SIZES = (1.0, 0.6, 1.6)  # at which to look for an object that is not under its labels


def inspect(
    model: Model, samples: Sequence[Sample], usual: float = 1.0, *, judge: bool = True
) -> list[Finding]:
    """Frames that score about the `usual` are spared a search for a better place.

    Without `judge`, the only objection is to a frame that cannot join the model at all.
    """
    kind = describe(model)
    fitting = [sample for sample in samples if describe(sample) == kind]
    found = iter(_inspect(model, fitting, usual, judge) if fitting else ())
    return [
        next(found) if describe(sample) == kind else Finding(mismatch(sample, kind))
        for sample in samples
    ]


def mismatch(sample: Sample, kind: str) -> Objection:
    return Objection("incompatible", f"the frame has {describe(sample)}; the model has {kind}")


def _inspect(model: Model, samples: Sequence[Sample], usual: float, judge: bool) -> list[Finding]:
    mean = model.shape.mean.reshape(model.reference.points.shape)
    shapes = np.array([_filled(sample.points, mean) for sample in samples])
    aligned = align(shapes, model.reference.points)
    objections = _judge_shapes(model, aligned, mean) if judge else [None] * len(samples)
    fitter = Fitter(model) if model.appearance else None
    findings = []
    for sample, points, shape, objection in zip(samples, shapes, aligned, objections, strict=True):
        if objection and objection.proof is Proof.NONE:
            findings.append(Finding(objection))
        elif fitter is None or sample.image is None:
            findings.append(Finding(objection, _shape_score(model, shape), pack(shape)))
        else:
            labels, search = as_complex(points), fitter.search
            view = search.glance(sample.image, labels, FINE, quick=False)
            score = search.descend(view, labels, 0).confidence
            if judge and score < min(_TRUSTED, usual - _GAIN / 2):
                objection = _judge_place(fitter, sample.image, labels, score) or objection
            # Placed by a fit, a sketch depends on the image alone, and not on the labels' noise.
            settled = search.descend(view, labels, _SETTLING_STEPS).shape
            look = pack(sketch(sample.image, settled, model.reference))
            findings.append(Finding(objection, score, pack(shape), look))
    return findings


def _filled(points: Array, mean: Array) -> Array:
    """A rough guess at missing points serves here; building makes a better one."""
    missing = np.isnan(points)
    return np.where(missing, superimpose(mean, points), points) if missing.any() else points


def _shape_score(model: Model, shape: Array) -> float:
    """The share of a shape's departure from the mean that the modes cover."""
    departure = shape.ravel() - model.shape.mean
    covered = np.square(model.shape.project(shape.ravel())).sum()
    return min(float((covered + 1e-12) / (departure @ departure + 1e-12)), 1.0)


def _judge_shapes(model: Model, aligned: Array, mean: Array) -> list[Objection | None]:
    """The limits widen with the model's own spread, so a jointed object may bend."""
    spread = model.shape.total_variance / model.landmarks + _UNSEEN_SPREAD / model.shape.count
    squares = np.square(aligned - mean).sum(axis=2)
    objections: list[Objection | None] = [None] * len(aligned)
    for index in np.flatnonzero(squares.max(axis=1) > _MIRRORED):
        distance, worst = squares[index].mean(), squares[index].argmax()
        if distance > max(_MIRRORED, 7 * spread) and _mirrored(aligned[index], mean, distance):
            objections[index] = Objection(
                "mirrored",
                "the points are a mirror image of the model's shape: "
                "left and right, or x and y, may be swapped",
                Proof.NONE if distance > _SURELY_MIRRORED else Proof.MANY,
            )
        elif distance > max(_SHUFFLED, 4 * spread):
            objections[index] = Objection(
                "shuffled", "the points do not form the model's shape: their order may be wrong"
            )
        elif squares[index, worst] > max(_STRAY_POINT, 36 * spread):
            detail = f"point {worst} (counting from 0) is far from its place among the others"
            objections[index] = Objection("stray_point", detail, Proof.FEW)
    return objections


def _mirrored(shape: Array, mean: Array, distance: float) -> bool:
    swapped = align(shape[:, ::-1], mean)  # reversing two axes, or three, is a reflection
    return bool(np.square(swapped - mean).sum(axis=1).mean() < distance / 3)


def _judge_place(fitter: Fitter, image: Image, labels: Array, score: float) -> Objection | None:
    """A new subject fits poorly everywhere. Wrong labels have a far better fit beside them."""
    if score >= _NEAR:
        match = fitter.follow(image, labels, NO_PINS)
    else:
        centre, sizes = labels.mean(), _SIZES if score < STRANGE else _SIZES[:1]
        match = fitter.explore(image, [centre + (labels - centre) * s for s in sizes], NO_PINS)
    if match.confidence < max(score + _GAIN, LOST):
        return None
    radius = float(labels.std())
    moves = (match.shape - labels) / radius
    # The median passes over a few corrected points, and the affine part over scatter.
    basis = np.column_stack([as_points(labels - labels.mean()), np.ones(len(labels))])
    shared = basis @ np.linalg.lstsq(basis, moves, rcond=None)[0]
    off = min(np.median(np.abs(moves)), np.sqrt(np.square(np.abs(shared)).mean()))
    if off < _OFF:
        return None
    proof = Proof.NONE if match.confidence >= _SURE_FIT else Proof.MANY
    size = radius / float(match.shape.std())
    if abs(1 - 1 / size) > abs(moves.mean()):
        detail = f"the points are {size:.2f} times the size of the object in the image"
        return Objection("scaled", detail, proof, off < _FAR_OFF)
    detail = f"the points lie {abs(moves.mean()):.0%} of the object's radius away from it"
    return Objection("shifted", detail, proof, off < _FAR_OFF)
