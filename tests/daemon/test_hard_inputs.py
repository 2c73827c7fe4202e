"""Awkward but valid frames, through a daemon with its default settings."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from livemorph.fitting import Fitter
from livemorph.model import Sample, build
from livemorph.wire import encode, messages
from tests import scenes

FORMS = [
    lambda grey: grey,
    lambda grey: np.dstack([grey] * 3),
    lambda grey: np.dstack([grey] * 3 + [np.full_like(grey, 255)]),
    lambda grey: grey.astype(np.uint16) * 257,
    lambda grey: grey.astype(np.uint16) * 16,
    lambda grey: grey.astype(np.float32) / 255,
    lambda grey: grey.astype(np.float64),
    np.asfortranarray,
    lambda grey: np.dstack([grey] * 3)[..., ::-1],
    lambda grey: np.repeat(grey, 2, axis=1)[:, ::2],
]


def learnt(daemon, frames):
    """The model, once every frame is in it."""
    status = daemon.start(config="").teach(frames)
    assert (status["refused"], status["set_aside"]) == ({}, {})
    assert status["frames_learnt"] == status["frames_accepted"] > 0
    return daemon.control().pull("published")


def error(model):
    """In pixels, on unseen plain frames, from a start that is 3.6 pixels off."""
    fitter, unseen = Fitter(model), scenes.samples(10, 99, landmarks=model.landmarks)
    fits = [fitter.fit(each.image, points=each.points + np.array([3, -2])) for each in unseen]
    return np.mean([scenes.error(f.points, s.points) for f, s in zip(fits, unseen, strict=True)])


def assert_as_good_as(model, plain):
    assert error(model) < min(1.3 * error(build(plain)) + 0.1, 2)


def scaled(sample, factor):
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    image = cv2.resize(sample.image, None, fx=factor, fy=factor, interpolation=method)
    return Sample(image, (sample.points + 0.5) * factor - 0.5)


def test_every_kind_of_image_mixed_in_one_batch(daemon):
    plain = scenes.samples(30)
    mixed = [replace(each, image=FORMS[n % 10](each.image)) for n, each in enumerate(plain)]
    assert_as_good_as(learnt(daemon, mixed), plain)


def test_wide_pixels_from_a_client_that_does_not_crop(daemon):
    client, plain = daemon.start(config="").bare_client(), scenes.samples(28)
    for seq, each in enumerate(plain):
        image = FORMS[seq % 7](each.image)
        frame = messages.Frame(
            seq=seq,
            producer="bare",
            run="one",
            points=messages.Layout(each.points.shape, "float32"),
            image=messages.Layout(image.shape, image.dtype.name),
        )
        client.ask(encode(frame, each.points.astype("<f4").tobytes(), image.tobytes()))
    assert daemon.teach([])["frames_learnt"] == 28
    assert_as_good_as(daemon.control().pull(), plain)


def test_points_missing_from_every_frame(daemon):
    plain, random = scenes.samples(30), np.random.default_rng(0)
    gaps = [random.permutation(24)[:, None] < 3 for _ in plain]
    frames = [
        replace(each, points=np.where(gap, np.nan, each.points))
        for each, gap in zip(plain, gaps, strict=True)
    ]
    assert_as_good_as(learnt(daemon, frames), plain)


def test_a_point_that_no_frame_has_is_reported(daemon):
    gap = np.arange(24)[:, None] == 5
    frames = [replace(s, points=np.where(gap, np.nan, s.points)) for s in scenes.samples(4)]
    status = daemon.start(config="").teach(frames)
    assert (status["version"], status["set_aside"]["unseen_point"]["count"]) == (0, 4)


def test_points_outside_the_image(daemon):
    plain = scenes.samples(30)
    frames = plain.copy()
    for index in range(0, 30, 3):
        edge = int(plain[index].points[:, 0].max()) - 8
        frames[index] = replace(plain[index], image=plain[index].image[:, :edge])
    assert_as_good_as(learnt(daemon, frames), plain)


@pytest.mark.parametrize("landmarks", [3, 500])
def test_few_or_many_landmarks(daemon, landmarks):
    plain = scenes.samples(30, landmarks=landmarks)
    assert_as_good_as(learnt(daemon, plain), plain)


def test_an_object_2000_pixels_wide(daemon):
    plain = scenes.samples(12, radius=40)
    assert_as_good_as(learnt(daemon, (scaled(each, 25) for each in plain)), plain)


def test_an_object_16_pixels_wide(daemon):
    *frames, unseen = [scaled(each, 0.2) for each in scenes.samples(31)]
    fit = Fitter(learnt(daemon, frames)).fit(unseen.image, points=unseen.points + 0.7)
    assert scenes.error(fit.points, unseen.points) < 0.4


def test_another_number_of_points_in_the_first_batch_spoils_nothing(daemon):
    plain = scenes.samples(30)
    status = daemon.start(config="").teach([scenes.draw(landmarks=9), *plain])
    assert status["frames_learnt"] == 30
    assert "has 9 2D points" in status["set_aside"]["incompatible"]["detail"]
    assert_as_good_as(daemon.control().pull(), plain)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_shapes_alone(daemon, dimensions):
    random = np.random.default_rng(0)
    mean, modes = random.normal(size=(9, dimensions)), random.normal(0, 0.03, (9, dimensions, 4))
    shapes = [Sample(None, mean + modes @ random.normal(size=4)) for _ in range(40)]
    model = learnt(daemon, shapes)
    assert (model.dimensions, model.texture) == (dimensions, None)
    np.testing.assert_allclose(model.shape.variances[:3], build(shapes).shape.variances[:3], 0.1)
    assert daemon.send([scenes.draw(landmarks=9)]).refusals[0].reason == "incompatible"
