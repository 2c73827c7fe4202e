"""Where the fusion paper's steps fail on a stream. Each test runs the literal step too.

The fourth trap, the short basis, is with the searches in tests/papers.
"""

import numpy as np
import pytest

from livemorph.model import Eigenspace, Settings, build, fuse
from livemorph.model.model import balance
from livemorph.model.synthesis import measure
from livemorph.model.texture import warp_textures
from tests import scenes


def sharpness(model, texture=None):
    left, right, above, below = (model.texture.mean if texture is None else texture)[
        model.reference.mesh.adjacent
    ]
    return np.mean((right - left) ** 2 + (below - above) ** 2)


def test_the_count_does_not_freeze_a_stream():
    rng = np.random.default_rng(0)

    def batch(mean):
        return Eigenspace.of(rng.normal(mean, 3, (16, 2)), np.ones(16), 2)

    live, count = batch(0), 16
    for _ in range(1000):
        live, count = Eigenspace.fuse([live, batch(0)], [0.3, 0.7], 2), count + 16
    changed = batch(1000)
    ours = Eigenspace.fuse([live, changed], [0.3, 0.7], 2).mean
    literal = np.average([live.mean, changed.mean], 0, [0.3 * count, 0.7 * 16])
    assert ours == pytest.approx(700, rel=0.01)
    assert literal.max() < 10


def test_the_texture_is_not_blurred_by_a_warp_at_each_fusion():
    samples = scenes.samples(400, subject=0, light=0)
    live = build(samples[:4])
    literal, mesh = live.texture.mean, live.reference.mesh
    for start in range(4, 400, 4):
        live = fuse([live, build(samples[start : start + 4], like=live)])
        target = type(mesh).over(live.shape.mean.reshape(-1, 2), live.settings.texture_size)
        literal, mesh = warp_textures(literal[None], mesh, target, np.eye(2)).ravel(), target
    back = warp_textures(literal[None], mesh, live.reference.mesh, np.eye(2)).ravel()
    at_once = sharpness(build(samples[:64]))
    assert sharpness(live) > 0.95 * at_once
    assert sharpness(live, back) < 0.7 * at_once


def test_the_combined_model_keeps_the_variance_between_parts():
    groups = [
        scenes.samples(8, seed, bends=(0.1 * seed, 0, opening), subject=seed, light=opening)
        for seed, opening in enumerate((-1, 0, 1))
    ]
    first = build(groups[0], settings=Settings(texture_size=500))
    parts = [first, *(build(group, like=first) for group in groups[1:])]
    model = fuse(parts)
    shapes, textures = zip(*(measure(model, s) for group in groups for s in group), strict=True)
    weighted = balance(model.shape, model.texture) * model.shape.project(np.array(shapes))
    joined = np.hstack([weighted, model.texture.project(np.array(textures))])
    expected = np.linalg.eigvalsh(np.cov(joined.T))[::-1]
    assert model.combined.variances[:5] == pytest.approx(expected[:5], rel=0.02)
    # With every part's mean taken as zero, only the variance within parts is left.
    literal = np.mean([np.cov(part.T).trace() for part in np.split(joined, 3)])
    assert literal < 0.2 * expected.sum()


def test_a_thousand_forgetful_updates_stay_level_sharp_and_responsive():
    half_life, size = 160, 8
    settings = Settings(texture_size=800, shape_modes=8, texture_modes=12, patch_modes=8)
    samples = scenes.samples(240, landmarks=6, light=0, subject=0)
    at_once = build(samples, settings=settings)
    live = build(samples[:size], settings=settings)
    rng, totals = np.random.default_rng(0), []

    def update(batch):
        return fuse([live, build(batch, like=live)], [2 ** (-size / half_life), 1])

    for _ in range(1000):
        live = update([samples[index] for index in rng.integers(len(samples), size=size)])
        totals.append([space.total_variance for space in (live.shape, live.texture, live.combined)])
    early, late = np.mean(totals[100:300], axis=0), np.mean(totals[800:], axis=0)
    assert late == pytest.approx(early, rel=0.05)
    assert late[0] == pytest.approx(at_once.shape.total_variance, rel=0.05)
    assert sharpness(live) == pytest.approx(sharpness(at_once), rel=0.05)

    changed = scenes.samples(size, landmarks=6, light=1, subject=5)
    start, goal = live.texture.mean, build(changed, like=live).texture.mean
    for remaining in (0.5, 0.25):
        for _ in range(half_life // size):
            live = update(changed)
        left = np.linalg.norm(live.texture.mean - goal) / np.linalg.norm(start - goal)
        assert left == pytest.approx(remaining, abs=0.01)
