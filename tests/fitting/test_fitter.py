from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from livemorph.fitting import Fitter, Method, Pin, Tracker
from livemorph.model import Sample, build
from tests import scenes

sides = st.integers(1, 90)
images = st.one_of(
    arrays.arrays(np.uint8, st.tuples(sides, sides)),
    arrays.arrays(np.uint16, st.tuples(sides, sides, st.sampled_from([1, 3, 4]))),
    arrays.arrays(st.sampled_from([np.float32, np.float64]), st.tuples(sides, sides)),
)


def test_an_unseen_subject_is_fitted_from_a_rough_box(fitter):
    rng = np.random.default_rng(0)
    for sample in scenes.samples(10, seed=1, subject=20):
        fit = fitter.fit(sample.image, scenes.box_of(sample.points) + rng.uniform(-6, 6, 4))
        assert scenes.error(fit.points, sample.points) < 0.7
        assert not fit.lost


def test_a_hand_is_learnt_from_twenty_images():
    rng = np.random.default_rng(0)
    fitter = Fitter(build(scenes.hand(rng) for _ in range(20)))
    for sample in (scenes.hand(rng) for _ in range(15)):
        fit = fitter.fit(sample.image, scenes.box_of(sample.points))
        assert scenes.error(fit.points, sample.points) < 3  # a finger is 17 pixels wide


@pytest.mark.parametrize(("centre", "radius"), [((60, 420), 22), ((500, 150), 110)])
def test_with_no_start_the_whole_image_is_searched(fitter, centre, radius):
    sample = scenes.draw(centre, radius, onto=scenes.background(9, (640, 480)))
    fit = fitter.fit(sample.image)
    assert scenes.error(fit.points, sample.points) < 0.02 * radius
    assert not fit.lost


@pytest.mark.parametrize("seed", range(5))
def test_an_empty_scene_is_lost(fitter, seed):
    image = scenes.background(seed, (640, 480))
    assert fitter.fit(image).lost
    assert fitter.fit(image, (200, 200, 290, 290)).lost


@given(images, st.sampled_from(get_args(Method)), st.floats(-300, 300), st.floats(4, 500))
def test_no_image_makes_a_fit_collapse_or_fly_off(model, image, method, corner, size):
    fitter = Fitter(model, method)
    fit = fitter.fit(image, (corner, corner, corner + size, corner + size))
    assert size / 6 < np.ptp(fit.points, axis=0).max() < 6 * size
    assert np.abs(fit.points.mean(axis=0) - corner - size / 2).max() < 3 * size
    tracker = Tracker(fitter)
    tracker.reset(scenes.draw().points)
    for result in (fit, fitter.fit(image), tracker.update(image), tracker.update(image)):
        assert np.isfinite(result.points).all()
        assert 0 <= result.confidence <= 1
        assert ((result.point_confidence >= 0) & (result.point_confidence <= 1)).all()


def test_a_pin_pulls_as_hard_as_it_is_sure_and_only_where_it_is_sure(fitter):
    sample = scenes.draw()
    target, box = sample.points[4] + (3, 3), scenes.box_of(sample.points)

    def miss(**doubt):
        fit = fitter.fit(sample.image, box, pins=[Pin(4, target, **doubt)])
        return np.abs(fit.points[4] - target)

    assert miss(sigma=0).max() < 1e-6
    assert miss(sigma=30).min() > 2.5
    along_x, along_y = miss(covariance=np.diag([0.01, 900]))
    assert along_x < 0.3 < 2 < along_y


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"box": (1, 2, 3)}, "four finite numbers"),
        ({"box": (90, 90, 10, 10)}, "x0 <= x1"),
        ({"box": (0.1, 0.1, 0.9, 0.9)}, "4 pixels"),
        ({"points": np.eye(5, 2) * 30}, r"\(24, 2\)"),
        ({"box": (0, 0, 9, 9), "points": np.eye(24, 2) * 30}, "not both"),
        ({"pins": [Pin(24, (0, 0))]}, "0 to 23"),
    ],
)
def test_a_bad_start_names_its_cause(fitter, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        fitter.fit(scenes.background(), **arguments)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"index": -1}, "index"),
        ({"index": 1.5}, "index"),
        ({"position": (np.nan, 0)}, "position"),
        ({"sigma": -1}, "sigma"),
        ({"covariance": np.eye(3)}, "2x2"),
        ({"covariance": [[1, 2], [2, 1]]}, "positive definite"),
        ({"covariance": np.eye(2), "sigma": 1}, "not both"),
    ],
)
def test_a_bad_pin_names_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Pin(**{"index": 0, "position": (1, 2), **arguments})


def test_a_shape_only_model_says_that_it_cannot_fit():
    with pytest.raises(ValueError, match="shape-only"):
        Fitter(build([Sample(None, scenes.draw().points)]))
