from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from livemorph.fitting import Fitter
from livemorph.model import IncompatibleError, Sample, Settings, build, fuse, synthesise
from livemorph.model.alignment import superimpose
from tests import scenes


def shapes(count, dimensions, seed):
    """Shape-only samples of one kind of object, in any pose."""
    mean, *modes = np.random.default_rng(0).normal(size=(4, 10, dimensions))
    rng = np.random.default_rng(seed)
    turn = Rotation.from_rotvec(rng.normal(size=3) * ([0, 0, 1] if dimensions == 2 else 1))
    matrix = turn.as_matrix()[:dimensions, :dimensions]
    return [
        Sample(
            None,
            (mean + np.tensordot(rng.normal(0, (0.1, 0.05, 0.02)), modes, 1))
            @ matrix
            * rng.uniform(1, 50)
            + rng.normal(0, 100, dimensions),
        )
        for _ in range(count)
    ]


@given(st.sampled_from([2, 3]), st.lists(st.floats(0.1, 10), min_size=2, max_size=9))
def test_shape_models_built_apart_fuse_to_the_model_of_all(dimensions, weights):
    groups = [shapes(12, dimensions, seed) for seed in range(len(weights))]
    fused = fuse(map(build, groups), weights)
    pairs = zip(groups, weights, strict=True)
    whole = build(replace(sample, weight=weight) for group, weight in pairs for sample in group)
    assert fused.weight == pytest.approx(whole.weight)
    assert fused.shape.variances[:3] == pytest.approx(whole.shape.variances[:3], rel=0.02)
    ours, theirs = synthesise(fused).points, synthesise(whole).points
    assert scenes.error(superimpose(ours, theirs), theirs) < 1e-3


def test_fusion_in_one_frame_matches_a_build_in_every_part():
    samples = scenes.samples(30)
    weighted = [replace(sample, weight=3.0) for sample in samples[:10]] + samples[10:]
    whole = build(weighted)
    fused = fuse([build(samples[:10], like=whole), build(samples[10:], like=whole)], [3, 1])
    ours, theirs = fused.appearance, whole.appearance
    spaces = [(fused.shape, whole.shape), (ours.texture, theirs.texture)]
    for one, other in zip(ours.patches, theirs.patches, strict=True):
        spaces.append((one.space, other.space))
        assert one.slopes == pytest.approx(other.slopes, abs=1e-5)
    for one, other in spaces:
        assert one.mean == pytest.approx(other.mean, abs=1e-5)
        assert one.variances[:3] == pytest.approx(other.variances[:3], rel=1e-3)
    assert ours.combined.variances[:9] == pytest.approx(theirs.combined.variances[:9], rel=1e-3)
    assert ours.profiles.mean == pytest.approx(theirs.profiles.mean, abs=1e-6)
    assert ours.profiles.spread == pytest.approx(theirs.profiles.spread, abs=1e-6)


@pytest.mark.parametrize("channels", ["intensity", "colour", "gradient"])
def test_models_of_other_turns_sizes_and_mode_counts_fuse(channels):
    upright = build(scenes.samples(12), settings=Settings(channels))
    turned = build(
        scenes.samples(12, seed=1, angle=1.1),
        settings=Settings(channels, texture_size=1200, texture_modes=6, patch_modes=9),
    )
    fused = fuse([upright, turned])
    texture, own = fused.texture.mean, upright.texture.mean
    assert np.corrcoef(texture, own)[0, 1] > 0.95
    fitter = Fitter(fused)
    for sample in scenes.samples(3, seed=2) + scenes.samples(3, seed=3, angle=1.1):
        fit = fitter.fit(sample.image, scenes.box_of(sample.points))
        assert scenes.error(fit.points, sample.points) < 0.6


def test_the_frame_leaves_a_poor_first_sample():
    live = build([scenes.draw(bends=(5, 5, 0))])
    first = live.reference.points
    for seed in range(6):
        live = fuse([live, build(scenes.samples(8, seed), like=live)], [0.5, 1])
    mean = live.shape.mean.reshape(-1, 2)
    assert scenes.error(live.reference.points, mean) < 0.3 * scenes.error(first, mean)


def test_fusion_leaves_its_inputs_alone():
    parts = [build(scenes.samples(5, seed, angle=seed)) for seed in range(2)]
    before = [part.to_bytes() for part in parts]
    fuse(parts)
    assert [part.to_bytes() for part in parts] == before


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (lambda: build([scenes.draw(landmarks=12)]), "numbers of landmarks: .*12"),
        (lambda: build([scenes.draw()], settings=Settings("gradient")), "channels: .*gradient"),
        (lambda: build([replace(scenes.draw(), image=None)]), "channels: .*none"),
        (lambda: build([replace(scenes.draw(), names=[*"b" * 24])]), "names for landmark 0"),
    ],
)
def test_models_that_cannot_fuse_say_how_they_differ(other, cause):
    with pytest.raises(IncompatibleError, match=cause):
        fuse([build([replace(scenes.draw(), names=[*"a" * 24])]), other()])


@pytest.mark.parametrize("weights", [[1], [1, 0], [1, -1], [1, np.nan], [1, np.inf], [1e200, 1]])
def test_bad_weights_are_refused(weights):
    model = build([scenes.draw()])
    with pytest.raises(ValueError, match="weight"):
        fuse([model, model], weights)
