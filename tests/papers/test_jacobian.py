"""The analytic Jacobian against the paper's numeric one, and the trap of the short basis."""

import cv2
import numpy as np
import pytest

from livemorph.fitting.classic.jacobian import sampling_jacobian
from livemorph.model import Sample, Settings, build
from livemorph.model.alignment import as_complex, pose
from livemorph.model.cropping import pyramid_around
from livemorph.model.fusion import fuse_in
from livemorph.model.quality import linear_maps
from livemorph.model.texture import sample_pixels, to_textures
from tests import scenes

NUDGE = 0.02  # radii


def shape_modes(model, count=None):
    """The combined modes' moves of the points, for one deviation each."""
    rows = (linear_maps(model)[0][1] * np.sqrt(model.combined.variances)[:, None])[:count]
    return as_complex(rows.reshape(len(rows), -1, 2).copy())


def pose_moves(model):
    shape = model.reference.complex
    return np.array([shape, 1j * shape, np.ones_like(shape), 1j * np.ones_like(shape)])


def textures(model, sample, moves):
    """What the sample's image shows when its points make each move, in the model's frame."""
    shape, mesh = as_complex(sample.points.copy()), model.reference.mesh
    shapes = shape + pose(shape, model.reference.complex)[0] * moves
    pyramids = [pyramid_around(sample.image, sample.points, model.settings)] * len(moves)
    return to_textures(mesh, sample_pixels(mesh, pyramids, shapes), model.settings.channels)


def numeric(model, samples, moves):
    """Butakoff and Frangi's (9): central differences, averaged over the samples."""
    sizes = NUDGE / np.abs(moves).max(axis=1, keepdims=True)
    differences = [
        textures(model, sample, sizes * moves) - textures(model, sample, -sizes * moves)
        for sample in samples
    ]
    return np.mean(differences, axis=0) / (2 * sizes)


def analytic(model, moves):
    mean = as_complex(model.shape.mean.reshape(-1, 2).copy())
    mesh, channels = model.reference.mesh, model.settings.channels
    return sampling_jacobian(mesh, channels, model.texture.mean, mean, moves)


def cosines(one, other):
    return (one * other).sum(axis=1) / np.linalg.norm(one, axis=1) / np.linalg.norm(other, axis=1)


@pytest.mark.parametrize("channels", ["intensity", "colour", "gradient"])
def test_it_matches_numeric_differentiation_whatever_the_samples_turn_and_size(channels):
    rng = np.random.default_rng(0)
    samples = [
        scenes.draw(
            radius=rng.uniform(40, 58), angle=rng.uniform(-1, 1), bends=rng.normal(0, 0.3, 3)
        )
        for _ in range(12)
    ]
    model = build(samples, settings=Settings(channels, texture_size=6000))
    moves = np.concatenate([pose_moves(model), shape_modes(model, 3)])
    ours, theirs = analytic(model, moves), numeric(model, samples, moves)
    assert cosines(ours, theirs).min() > 0.95
    ratios = np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)
    assert ratios == pytest.approx(1, abs=0.15)


def test_a_move_cannot_change_what_normalising_removes(model):
    rows, texture = analytic(model, pose_moves(model)), model.texture.mean
    assert np.abs(cosines(rows, np.array([texture]))).max() < 1e-4
    assert np.abs(cosines(rows, np.ones((1, len(texture))))).max() < 1e-4


def bent(rng):
    """An object under one of many smooth deformations, far more than a batch can span."""
    whole = scenes.draw(radius=45)
    fields = [3 * scenes.blotches(int(rng.integers(1e9)), (240, 200), 40) for _ in "xy"]
    rows, columns = np.indices(whole.image.shape, np.float32)
    image = cv2.remap(whole.image, columns - fields[0], rows - fields[1], cv2.INTER_LINEAR)
    x, y = whole.points.round().astype(int).T
    return Sample(image, whole.points + np.column_stack([field[y, x] for field in fields]))


def test_short_batches_do_not_shorten_the_jacobian():
    rng = np.random.default_rng(0)
    batches = [[bent(rng) for _ in range(4)] for _ in range(12)]
    first = build(batches[0])
    parts = [build(batch, like=first) for batch in batches]
    frame, live = first.reference, first
    for part in parts[1:]:
        live = fuse_in(frame, [live, part], [1.0, 1.0], first.settings)
    modes = live.shape.scaled_components(12)
    moves = as_complex(modes.reshape(len(modes), -1, 2).copy())

    def carried(part, batch):
        """A part's Jacobian along its own modes, turned to the fused ones as in (23)."""
        own = part.shape.components
        jacobian = numeric(part, batch, as_complex(own.reshape(len(own), -1, 2).copy()))
        return modes @ own.T @ jacobian

    literal = np.mean(list(map(carried, parts, batches)), axis=0)
    unseen = bent(rng)
    still, *moved = textures(live, unseen, np.concatenate([0 * moves[:1], 0.3 * moves]))

    def left_after_one_step(jacobian):
        """Of a displacement along each mode. Above 1, the search diverges."""
        steps = (np.array(moved) - still) @ np.linalg.pinv(jacobian) / 0.3
        return np.linalg.norm(np.eye(len(modes)) - steps, axis=1)

    assert left_after_one_step(analytic(live, moves)).max() < 0.6
    assert left_after_one_step(literal).mean() > 2
