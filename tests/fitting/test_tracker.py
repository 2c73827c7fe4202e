from dataclasses import replace
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest

from livemorph.fitting import Fitter, Pin, Tracker
from livemorph.model import build, fuse
from tests import scenes


def errors(tracker, samples):
    return np.array([scenes.error(tracker.update(s.image).points, s.points) for s in samples])


def covered(sample, low, high):
    image = sample.image.copy()
    (left, top), (right, bottom) = (sample.points.mean(axis=0) + np.array([low, high])).astype(int)
    clutter = 150 + 25 * scenes.blotches(7, (right - left, bottom - top), 9)
    image[top:bottom, left:right] = clutter.clip(0, 255)
    return replace(sample, image=image)


@pytest.mark.parametrize("stride", [1, 3, 6])
def test_it_finds_and_follows_an_unseen_subject(model, stride):
    assert errors(Tracker(model), islice(scenes.clip(180, subject=20), 0, None, stride)).max() < 1


def test_it_survives_sudden_changes_of_exposure(model):
    exposed = (
        replace(sample, image=(sample.image * [1, 0.2, 1.4][n // 7 % 3]).clip(0, 255).astype("u1"))
        for n, sample in enumerate(scenes.clip(60))
    )
    assert errors(Tracker(model), exposed).max() < 1


def test_a_covered_part_scores_low_and_does_not_drag_the_rest(model):
    tracker = Tracker(model)
    for number, sample in enumerate(scenes.clip(60)):
        fit = tracker.update(covered(sample, (55 - min(number, 35), -55), (60, 55)).image)
        across = sample.points[:, 0] - sample.points[:, 0].mean()
        assert not fit.lost
        assert scenes.error(fit.points[across < 10], sample.points[across < 10]) < 0.7
    assert fit.point_confidence[across > 28].mean() < 0.4 < fit.point_confidence[across < 10].min()


@pytest.mark.parametrize("size", [(640, 480), (1920, 1080)])
@pytest.mark.parametrize("radius", [30, 50, 140])
def test_it_is_lost_with_the_object_and_back_soon_after_it(model, size, radius):
    scene, tracker = scenes.background(9, size), Tracker(model)
    first = scenes.draw((100, 100), 50, onto=scene)
    tracker.reset(first.points)
    held = tracker.update(first.image)
    for _ in range(7):
        fit = tracker.update(scene)
        assert fit.lost
        assert scenes.error(fit.points, held.points) < 0.5
    back = scenes.draw(np.subtract(size, 1.5 * radius), radius, onto=scene)
    assert errors(tracker, [back] * 5)[-1] < 0.02 * radius


def test_a_users_detector_is_asked_only_while_the_object_is_lost(model):
    frames, asked = list(scenes.clip(10)), []

    def detector(image):
        asked.append(image)
        return [(0, 0, 50, 50), scenes.box_of(frames[0].points)]

    assert errors(Tracker(model, detector), frames).max() < 1
    assert len(asked) == 1


def test_trackers_that_share_a_model_take_different_objects(fitter):
    trackers = [Tracker(fitter) for _ in range(3)]
    for shift in range(0, 30, 3):
        one = scenes.draw((100 + shift, 100), onto=scenes.background(9, (480, 240)))
        other = scenes.draw((350 - shift, 130), subject=1, onto=one.image)
        fits = [tracker.update(other.image) for tracker in trackers]
    held = sorted((fit.points for fit in fits if not fit.lost), key=lambda points: points[0, 0])
    assert len(held) == 2
    assert scenes.error(np.concatenate(held), np.concatenate([one.points, other.points])) < 0.5


def test_trackers_on_different_cameras_may_hold_the_same_place(fitter):
    trackers = [Tracker(fitter), Tracker(fitter)]
    for views in zip(scenes.clip(5), scenes.clip(5, subject=3), strict=True):
        for tracker, view in zip(trackers, views, strict=True):
            assert not tracker.update(view.image).lost


def test_before_any_model_it_is_lost_and_a_reset_waits(fitter):
    source, sample = SimpleNamespace(fitter=None), scenes.draw(angle=2.0)
    tracker = Tracker(source)
    tracker.reset(sample.points)
    fit = tracker.update(sample.image)
    assert (fit.lost, fit.version, len(fit.points)) == (True, 0, 0)
    source.fitter = fitter
    assert errors(tracker, [sample]) < 0.5


def test_a_still_subject_is_steady_and_a_move_is_followed_at_once(model):
    tracker = Tracker(model)
    points = [tracker.update(scenes.draw(noise=6, seed=seed).image).points for seed in range(40)]
    assert np.linalg.norm(np.diff(points[5:], axis=0), axis=-1).mean() < 0.04
    moved = tracker.update(scenes.draw((122, 100), noise=6).image).points
    assert (moved - points[-1]).mean(axis=0) == pytest.approx([2, 0], abs=0.1)


def test_points_do_not_jump_when_the_model_changes(model):
    source, sample = SimpleNamespace(fitter=Fitter(model)), scenes.draw(subject=20)
    tracker = Tracker(source)
    before = [tracker.update(sample.image) for _ in range(10)][-1]
    shifted = [replace(s, points=s.points + np.array([1.5, 0])) for s in scenes.samples(16, seed=1)]
    source.fitter = Fitter(fuse([model, build(shifted, like=model)], [0.01, 1]).with_version(2))
    fits = [tracker.update(sample.image) for _ in range(25)]
    steps = np.diff([fit.points for fit in [before, *fits]], axis=0)
    assert fits[0].version == 2
    assert np.linalg.norm(steps, axis=-1).mean(axis=-1).max() < 0.4
    assert scenes.error(fits[-1].points, before.points) > 1.2


def test_it_starts_afresh_on_a_model_of_other_landmarks(fitter):
    source = SimpleNamespace(fitter=fitter)
    tracker = Tracker(source)
    tracker.update(scenes.draw().image)
    source.fitter = Fitter(build(scenes.samples(16, landmarks=12)))
    assert errors(tracker, [scenes.draw(landmarks=12)]) < 0.5


def test_pins_start_a_track_and_their_correction_lasts(model):
    tracker, frames = Tracker(model), list(scenes.clip(4, angle=2.0))
    labels = [sample.points + np.array([1.0, 0]) for sample in frames]
    fit = tracker.update(frames[0].image, [Pin(n, xy, 0) for n, xy in enumerate(labels[0])])
    assert scenes.error(fit.points, labels[0]) < 1e-6
    for sample, points in zip(frames[1:], labels[1:], strict=True):
        assert scenes.error(tracker.update(sample.image).points, points) < 0.5


def test_a_doubtful_hold_gives_way_to_the_plain_object(model):
    scene, tracker = scenes.background(9, (480, 240)), Tracker(model)
    decoy = covered(scenes.draw(onto=scene), (8, -55), (60, 55))
    tracker.reset(decoy.points)
    assert 0.5 < tracker.update(decoy.image).confidence < 0.62
    assert errors(tracker, [scenes.draw((350, 120), onto=decoy.image)] * 26)[-1] < 0.5
