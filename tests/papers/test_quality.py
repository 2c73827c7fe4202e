"""The three measures, against their definitions worked out the slow way."""

import numpy as np
import pytest

from livemorph.model import Sample, SampleError, Settings, build, encode
from livemorph.model.quality import compactness, generalisation, specificity
from livemorph.model.synthesis import decode, measure
from tests import scenes

UNSEEN = scenes.samples(5, seed=1)


def distances(model, parameters, sample):
    pairs = zip(decode(model, parameters), measure(model, sample), strict=True)
    shape, texture = (made - seen for made, seen in pairs)
    return np.linalg.norm(shape) / model.landmarks**0.5, np.linalg.norm(texture) / len(
        texture
    ) ** 0.5


def test_compactness_counts_discarded_modes_as_unexplained():
    samples = scenes.samples(20)
    model = build(samples, settings=Settings(shape_modes=2, texture_modes=4))
    shares = compactness(model)
    spaces = zip(*(measure(model, sample) for sample in samples), strict=True)
    for curve, rows in zip(shares[:2], map(np.array, spaces), strict=True):
        spectrum = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False) ** 2
        expected = spectrum.cumsum()[: len(curve) - 1] / spectrum.sum()
        assert curve == pytest.approx([0, *expected], abs=1e-3) and curve[-1] < 0.99
    assert min(shares.shape[-1], shares.texture[-1]) - 0.05 < shares.combined[-1] < 0.99


@pytest.mark.parametrize("modes", [0, 1, 7])
def test_generalisation_is_the_mean_distance_to_the_rebuilt_sample(model, modes):
    expected = [distances(model, encode(model, sample)[:modes], sample) for sample in UNSEEN]
    curves = np.array(generalisation(model, iter(UNSEEN)))
    assert curves[:, modes] == pytest.approx(np.mean(expected, axis=0), rel=1e-3)


@pytest.mark.parametrize("modes", [0, 1, 7])
def test_specificity_is_the_mean_distance_from_a_draw_to_the_nearest_sample(model, modes):
    deviations = np.sqrt(model.combined.variances[:modes])
    draws = np.random.default_rng(3).normal(size=(modes, 10)).T * deviations
    apart = [[distances(model, draw, sample) for sample in UNSEEN] for draw in draws]
    curves = np.array(specificity(model, iter(UNSEEN), draws=10, seed=3))
    assert curves[:, modes] == pytest.approx(np.min(apart, axis=1).mean(axis=0), rel=1e-3)


def test_3d_shapes_are_rebuilt_by_as_many_modes_as_made_them():
    rng = np.random.default_rng(0)
    base, bends = rng.normal(size=(10, 3)), rng.normal(0, 0.02, (2, 10, 3))
    samples = [Sample(None, base + np.tensordot(rng.normal(size=2), bends, 1)) for _ in range(40)]
    model = build(samples[:30])
    errors = generalisation(model, samples[30:])
    assert errors.texture is None and errors.shape[2] < errors.shape[0] / 20
    assert compactness(model).shape[2] > 0.995


def test_no_samples_or_draws_is_an_error(model):
    for measured in (generalisation, specificity):
        with pytest.raises(SampleError, match="no samples"):
            measured(model, [])
    with pytest.raises(ValueError, match="draws must be"):
        specificity(model, UNSEEN, draws=0)
