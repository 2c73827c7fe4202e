"""The papers' searches, through `Fitter`."""

from dataclasses import replace

import numpy as np
import pytest

from livemorph.fitting import Fitter, Tracker
from livemorph.model import Settings, build, fuse
from livemorph.model.alignment import align
from tests import scenes

pytestmark = pytest.mark.filterwarnings("error")
classic = pytest.mark.parametrize("method", ["aam", "aam-prior", "asm"])
UNSEEN = scenes.samples(8, seed=1, subject=20)


def mean_error(fitter, samples=UNSEEN):
    """In pixels, from boxes that are 4 off along each axis."""
    fits = [fitter.fit(each.image, scenes.box_of(each.points + 4)) for each in samples]
    return np.mean(
        [scenes.error(fit.points, s.points) for fit, s in zip(fits, samples, strict=True)]
    )


@classic
def test_an_unseen_subject_is_fitted_from_a_rough_box(fitter_for, method):
    assert mean_error(fitter_for(method)) < (1.4 if method == "asm" else 1)  # no grip along edges


@pytest.mark.parametrize("channels", ["colour", "gradient"])
def test_the_appearance_search_takes_any_channels(channels):
    assert mean_error(Fitter(build(scenes.samples(30), settings=Settings(channels)), "aam")) < 1


@classic
@pytest.mark.parametrize("angle", [1.6, 3.0])
def test_steps_are_composed_so_any_turn_converges(fitter_for, method, angle):
    sample = scenes.draw(angle=angle, bends=(0.5, -0.5, 0.5))
    start = scenes.draw(centre=(124, 97), radius=43, angle=angle + 0.1).points
    fit = fitter_for(method).fit(sample.image, points=start)
    assert scenes.error(fit.points, sample.points) < 1


@classic
def test_fused_and_streamed_models_search_as_well_as_one_build(fitter_for, method):
    samples = scenes.samples(60)
    fused, streamed = fuse([build(samples[:30]), build(samples[30:])]), build(samples[:4])
    for start in range(4, 60, 4):
        streamed = fuse([streamed, build(samples[start : start + 4], like=streamed)])
    unseen = scenes.samples(160, seed=1, subject=20)  # over a few, chance exceeds the margin
    full = mean_error(fitter_for(method), unseen)
    for model in (fused, streamed):
        assert mean_error(Fitter(model, method), unseen) < full + 0.05


@classic
def test_one_sample_is_enough_though_its_covariances_are_zero(method):
    moved = scenes.draw(centre=(110, 105), radius=44)
    assert mean_error(Fitter(build([scenes.draw()]), method), [moved]) < 1


def test_the_prior_keeps_a_fit_in_noise_nearer_the_mean(model, fitter_for):
    def distance(method):
        """The squared Mahalanobis distance of the fitted shapes."""
        images = [scenes.draw(noise=150, seed=seed).image for seed in range(8)]
        fits = [fitter_for(method).fit(image, points=scenes.draw().points) for image in images]
        shapes = align(np.array([fit.points for fit in fits]), model.reference.points)
        return np.mean(model.shape.project(shapes.reshape(8, -1))[:, :3] ** 2 / variances)

    variances = model.shape.variances[:3]
    assert distance("aam-prior") < 0.8 * distance("aam")


def test_the_profile_search_goes_by_the_fused_profiles():
    """Dark on light and light on dark have opposite profiles: the weights decide which fits."""
    light = scenes.samples(20)
    dark = [replace(sample, image=255 - sample.image) for sample in light]
    parts = [build(light), build(dark)]
    alike, unlike = (
        mean_error(Fitter(fuse(parts, weights), "asm")) for weights in ([1, 1e-3], [1e-3, 1])
    )
    assert alike < 1 and unlike > 2


@classic
def test_a_blank_image_gives_a_lost_fit_that_stays_near(fitter_for, method):
    points = scenes.draw().points
    fit = fitter_for(method).fit(np.zeros((200, 240), np.uint8), points=points)
    assert fit.lost and scenes.error(fit.points, points) < 40


@classic
def test_a_tracker_can_use_each(fitter_for, method):
    tracker = Tracker(fitter_for(method))
    for frame in scenes.clip(10):
        assert scenes.error(tracker.update(frame.image).points, frame.points) < 1.5
