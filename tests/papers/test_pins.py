"""Pins mean the same in every method."""

from typing import get_args

import numpy as np
import pytest

from livemorph.fitting import Method, Pin, Tracker
from tests import scenes

SAMPLE = scenes.draw(bends=(0.4, -0.3, 0.6), angle=0.7, subject=20)


@pytest.fixture(params=get_args(Method))
def fitter(request, fitter_for):
    return fitter_for(request.param)


def moves(fitter, *pins):
    """How far the pins move each point from where the image alone puts it."""
    free, held = (fitter.fit(SAMPLE.image, points=SAMPLE.points, pins=p) for p in ((), pins))
    return held.points - free.points


def test_a_pin_pulls_less_as_its_sigma_grows(fitter):
    target = SAMPLE.points[4] + (4, 0)
    exact = fitter.fit(SAMPLE.image, points=SAMPLE.points, pins=[Pin(4, target, 0)])
    assert exact.points[4] == pytest.approx(target, abs=1e-6)
    pulls = [moves(fitter, Pin(4, target, sigma))[4, 0] for sigma in (0, 0.5, 2, 1000)]
    assert pulls == sorted(pulls, reverse=True) and abs(pulls[-1]) < 0.05


@pytest.mark.parametrize("angle", [0, 0.8, 2.0])
def test_a_covariance_holds_only_across_its_long_axis(fitter, angle):
    sure, unsure = axes = np.array(
        [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    )
    covariance = axes.T @ np.diag([1e-4, 1e4]) @ axes
    pin = Pin(4, SAMPLE.points[4] + 3 * sure + 30 * unsure, covariance=covariance)
    fit = fitter.fit(SAMPLE.image, points=SAMPLE.points, pins=[pin])
    assert abs(unsure @ (fit.points[4] - SAMPLE.points[4])) < 30 / 10
    assert sure @ (fit.points[4] - pin.position) == pytest.approx(0, abs=0.01)


def test_a_round_covariance_is_a_sigma(fitter):
    target = SAMPLE.points[4] + 3
    oval = moves(fitter, Pin(4, target, covariance=0.25 * np.eye(2)))
    np.testing.assert_array_equal(oval, moves(fitter, Pin(4, target, 0.5)))


def test_pins_place_the_unpinned_points_where_the_image_says_little(fitter):
    image = scenes.background()
    pinned, start = [0, 5, 11], SAMPLE.points + np.array([7, -6])
    pins = [Pin(index, SAMPLE.points[index], 0) for index in pinned]
    free, held = (
        scenes.error(*np.delete([fit.points, SAMPLE.points], pinned, axis=1))
        for fit in (fitter.fit(image, points=start, pins=given) for given in ((), pins))
    )
    assert held < free / 2


def test_pins_alone_choose_the_object(fitter):
    left = scenes.draw(centre=(70, 100), onto=scenes.background(0, (300, 200)))
    right = scenes.draw(centre=(220, 100), onto=left.image)
    for sample in (left, right):
        pins = [Pin(index, sample.points[index] + 2, 3) for index in (0, 8)]
        for fit in (fitter.fit(right.image, pins=pins), Tracker(fitter).update(right.image, pins)):
            assert scenes.error(fit.points, sample.points) < 1.5


def test_a_pin_past_the_last_point_is_refused(fitter):
    with pytest.raises(ValueError, match="from 0 to 23, not 24"):
        moves(fitter, Pin(24, (0, 0)))
