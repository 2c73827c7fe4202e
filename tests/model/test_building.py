import tracemalloc
from dataclasses import replace
from itertools import cycle, islice

import cv2
import numpy as np
import pytest

from livemorph.fitting import Fitter
from livemorph.model import (
    IncompatibleError,
    Model,
    Sample,
    SampleError,
    Settings,
    UnseenPointError,
    build,
    encode,
    synthesise,
)
from tests import scenes

KINDS = {
    "bgr": lambda grey: cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR),
    "bgra": lambda grey: cv2.cvtColor(grey, cv2.COLOR_GRAY2BGRA),
    "one channel": lambda grey: grey[..., None],
    "16 bits": lambda grey: grey.astype(np.uint16) * 257,
    "12 of 16 bits": lambda grey: grey.astype(np.uint16) * 16,
    "big-endian": lambda grey: (grey.astype(np.uint16) * 16).astype(">u2"),
    "float32": lambda grey: grey.astype(np.float32) / 255,
    "float64": lambda grey: grey * 3.0 - 400,
    "fortran": np.asfortranarray,
    "strided": lambda grey: grey.repeat(2, axis=1)[:, ::2],
    "reversed": lambda grey: grey[::-1].copy()[::-1],
}


def fit_error(model, samples):
    """The mean error from a box, in radii."""
    fitter = Fitter(model)
    fits = (fitter.fit(sample.image, scenes.box_of(sample.points)) for sample in samples)
    pairs = zip(fits, samples, strict=True)
    return np.mean(
        [scenes.error(fit.points, s.points) / np.linalg.norm(s.points.std(0)) for fit, s in pairs]
    )


def with_gaps(samples, count, seed=0):
    rng = np.random.default_rng(seed)
    for sample in samples:
        points = sample.points.copy()
        points[rng.choice(len(points), count, replace=False)] = np.nan
        yield replace(sample, points=points)


@pytest.mark.parametrize("count", [1, 5, 130])
def test_one_frame_or_identical_frames_make_a_working_model(count):
    sample = scenes.draw()
    model = Model.from_bytes(build([sample] * count).to_bytes())
    assert model.weight == count
    assert model.shape.total_variance == model.texture.total_variance == 0
    assert fit_error(model, [sample]) < 0.005


@pytest.mark.parametrize("channels", ["intensity", "colour", "gradient"])
def test_every_kind_of_image_teaches_the_same(channels):
    samples, settings = scenes.samples(len(KINDS)), Settings(channels)
    pairs = zip(samples, KINDS.values(), strict=True)
    mixed = build((replace(s, image=kind(s.image)) for s, kind in pairs), settings=settings)
    clean = build(samples, settings=settings)
    assert np.abs(mixed.texture.mean - clean.texture.mean).mean() < 0.02
    assert mixed.texture.total_variance == pytest.approx(clean.texture.total_variance, rel=0.05)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_image_fits_the_same(kind):
    fitter, (sample,) = Fitter(build(scenes.samples(12))), scenes.samples(1, seed=1)
    for box in (scenes.box_of(sample.points), None):
        fit = fitter.fit(KINDS[kind](sample.image), box)
        assert scenes.error(fit.points, fitter.fit(sample.image, box).points) < 0.15


@pytest.mark.parametrize("count", [20, 150])
def test_points_missing_from_every_sample_are_estimated(count):
    samples = scenes.samples(count)
    whole, gappy = build(samples), build(with_gaps(samples, 4))
    assert np.abs(gappy.shape.mean - whole.shape.mean).max() < 0.01
    assert gappy.shape.total_variance == pytest.approx(whole.shape.total_variance, rel=0.15)
    assert fit_error(gappy, scenes.samples(8, seed=1)) < 0.012


def test_a_point_first_seen_late_is_waited_for_and_one_never_seen_is_named():
    samples = scenes.samples(10)
    hidden = np.where(np.arange(24)[:, None] == 7, np.nan, 0)
    without = [replace(sample, points=sample.points + hidden) for sample in samples] * 15
    model = build(without + samples)
    assert model.weight == 160
    assert np.abs(model.shape.mean - build(samples).shape.mean).max() < 0.02
    with pytest.raises(UnseenPointError, match="point 7"):
        build(without)


@pytest.mark.parametrize("landmarks", [3, 500])
def test_any_number_of_landmarks(landmarks):
    model = build(scenes.samples(20, landmarks=landmarks))
    assert fit_error(model, scenes.samples(6, seed=1, landmarks=landmarks)) < 0.03


@pytest.mark.parametrize("indices", [[0, 0, 4, 8, 8, 12], [0, 8, 8]], ids=["coincident", "in line"])
def test_degenerate_shapes(indices):
    def some(seed):
        return [replace(s, points=s.points[indices]) for s in scenes.samples(16, seed)]

    model = Model.from_bytes(build(some(0)).to_bytes())
    assert fit_error(model, some(1)) < 0.05
    assert synthesise(model).image.any()


def test_points_outside_the_image():
    def cut(seed):
        return [replace(s, image=s.image[:, :145]) for s in scenes.samples(16, seed)]

    assert fit_error(build(cut(0)), cut(1)) < 0.03


def test_a_tiny_object():
    def small(sample):
        image = cv2.resize(sample.image, None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA)
        return Sample(image, (sample.points + 0.5) * 0.2 - 0.5)

    model = build(map(small, scenes.samples(20)))
    assert fit_error(model, [small(sample) for sample in scenes.samples(8, seed=1)]) < 0.03


def test_fine_stripes_on_a_huge_object_do_not_alias():
    sample = scenes.draw()
    plain = cv2.resize(sample.image, None, fx=24, fy=24) // 2 + 60
    striped = (plain + np.resize([-50, 0, 50], plain.shape[1])).astype(np.uint8)
    points = (sample.points + 0.5) * 24 - 0.5
    model, clean = build([Sample(striped, points)]), build([Sample(plain, points)]).texture.mean
    aliased = build([Sample(striped[8::16, 8::16], (points - 8) / 16)]).texture.mean
    assert np.abs(model.texture.mean - clean).mean() < 0.1 * np.abs(aliased - clean).mean()
    assert fit_error(model, [Sample(striped, points)]) < 0.01


def test_memory_does_not_grow_with_the_samples():
    samples = scenes.samples(8)

    def peak(count):
        tracemalloc.start()
        build(replace(s, image=s.image.copy()) for s in islice(cycle(samples), count))
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    few = peak(200)
    assert peak(800) < 1.1 * few


def test_a_camera_may_reuse_its_buffer():
    samples, buffer = scenes.samples(5), np.empty_like(scenes.background())

    def frames():
        for sample in samples:
            buffer[:] = sample.image
            yield Sample(buffer, sample.points)

    assert build(frames()).to_bytes() == build(samples).to_bytes()


def test_named_points_are_matched_by_name():
    names = [f"p{index}" for index in range(24)]
    first, second = (replace(sample, names=names) for sample in scenes.samples(2))
    shouted = [name.upper() for name in reversed(names)]
    backwards = replace(second, points=second.points[::-1], names=shouted)
    assert build([first, backwards]).to_bytes() == build([first, second]).to_bytes()
    with pytest.raises(SampleError, match="'nose'"):
        build([first, replace(second, names=["nose", *names[1:]])])


def test_samples_that_differ_in_kind_are_named():
    odd = replace(scenes.draw(landmarks=12), source="odd.pts")
    with pytest.raises(IncompatibleError, match=r"odd\.pts has 12 .* have 24"):
        build([scenes.draw(), odd])
    with pytest.raises(SampleError, match="no samples"):
        build([])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"points": [[1, 2], [3, 4]]}, "3 to 2000 points"),
        ({"points": np.ones((2, 9))}, r"\(n, 2\)"),
        ({"points": np.full((5, 2), 7)}, "one place"),
        ({"points": np.full((5, 2), np.nan)}, "present"),
        ({"points": [[1, 2], [3, 4], [np.inf, 1]]}, "finite"),
        ({"points": [[0.1, 0.2], [0.5, 0.4], [0.3, 0.9]]}, "fractions"),
        ({"points": np.eye(3, 2) * 9 + 900}, "outside"),
        ({"points": np.eye(3) * 9}, "2D"),
        ({"image": "face.jpg"}, "NumPy array"),
        ({"image": np.zeros((3, 200, 240))}, "grey, BGR"),
        ({"weight": np.nan}, "weight"),
        ({"contours": [[0, 24]]}, "contour"),
    ],
)
def test_a_bad_sample_names_its_cause(change, cause):
    with pytest.raises(SampleError, match=cause):
        replace(scenes.draw(), **change)


def test_a_synthesised_image_gives_its_parameters_back():
    model = build(scenes.samples(30))
    deviations = np.sqrt(model.combined.variances[:3])
    wanted = np.array([1.0, -1.0, 0.5])
    found = encode(model, synthesise(model, wanted * deviations))[:3] / deviations
    assert found == pytest.approx(wanted, abs=0.25)


def test_a_fit_reconstructs_its_object():
    model, sample = build(scenes.samples(30)), scenes.draw(bends=(0.5, 0, 1), subject=3)
    marked = cv2.circle(sample.image.copy(), (105, 85), 4, 0, -1)
    fit = Fitter(model).fit(marked, scenes.box_of(sample.points))
    painted = fit.reconstruction(marked).astype(int)
    assert np.abs(painted - sample.image)[70:130, 90:150].mean() < 8
    assert abs(painted[85, 105] - sample.image[85, 105]) < 30
    assert fit.parameters(marked).shape == model.combined.variances.shape
