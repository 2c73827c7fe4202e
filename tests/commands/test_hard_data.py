"""What breaks other tools, through train, evaluate and fit."""

import json
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest

from livemorph.formats import read_shapes, write_image, write_points
from livemorph.model import Model, Sample
from tests import scenes
from tests.commands.files import evaluation, mean_error, refusal, run, write_set


def train(source, *options):
    path = source.parent / "model.lmm"
    run("train", source, "-o", path, *options)
    return path


def changed(samples, change):
    return [Sample(*change(each.image, each.points.copy())) for each in samples]


@pytest.mark.parametrize("channels", ["intensity", "colour", "gradient"])
def test_every_depth_and_layout_in_one_set(tmp_path, trained, unseen, channels):
    kinds = [
        lambda grey: grey,
        lambda grey: cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR),
        lambda grey: cv2.cvtColor(grey, cv2.COLOR_GRAY2BGRA),
        lambda grey: grey.astype(np.uint16) * 257,
        lambda grey: np.dstack([grey.astype(np.uint16) * 16] * 3),
        lambda grey: grey.astype(np.float32) / 255,
        lambda grey: np.dstack([grey * 1.0] * 3),
    ]
    mixed = [replace(s, image=kinds[i % 7](s.image)) for i, s in enumerate(scenes.samples(40))]
    source = write_set(tmp_path, mixed, ".tif")
    model = train(source, "--channels", channels)
    assert Model.load(model).weight == 40
    assert mean_error(model, unseen) < 1.1 * mean_error(trained, unseen)
    run("fit", model, tmp_path, "-o", tmp_path / "out.csv", "--overlay", tmp_path / "overlays")
    pairs = zip(read_shapes(tmp_path / "out.csv"), read_shapes(source), strict=True)
    assert max(scenes.error(*pair) for pair in pairs) < 1


def test_photos_with_exif_rotation(tmp_path, unseen):
    samples = scenes.samples(20)
    source = write_set(tmp_path, samples, ".jpg")
    for index, sample in enumerate(samples):
        orientation, turns = [(6, 1), (3, 2), (8, 3)][index % 3]
        tags = PIL.Image.Exif()
        tags[274] = orientation
        PIL.Image.fromarray(np.rot90(sample.image, turns)).save(
            tmp_path / f"{index}.jpg", exif=tags
        )
    model = train(source)
    assert mean_error(model, unseen) < 1
    fit = json.loads(run("fit", model, tmp_path / "0.jpg").stdout)
    assert scenes.error(fit["points"], samples[0].points) < 1


def test_points_missing_from_every_sample(tmp_path, unseen):
    chance = np.random.default_rng(0)

    def hide(image, points):
        points[chance.choice(24, 4, replace=False)] = np.nan
        return image, points

    source = write_set(tmp_path, changed(scenes.samples(80), hide))
    model = train(source)
    assert mean_error(model, unseen) < 1 and mean_error(model, source) < 1


def test_a_point_that_no_sample_has(tmp_path):
    hidden = np.where(np.arange(24) == 7, np.nan, 0)[:, None]
    source = write_set(tmp_path, changed(scenes.samples(5), lambda i, p: (i, p + hidden)))
    assert "no sample has point 7" in refusal("train", source, "-o", tmp_path / "m")


def test_points_outside_the_image(tmp_path, unseen):
    cut = changed(scenes.samples(30), lambda image, points: (image[:, 92:], points - (92, 0)))
    assert sum(sample.points.min() < 0 for sample in cut) > 25
    source = write_set(tmp_path, cut)
    assert mean_error(train(source), source) < 1


SHAPES = {
    "three": (3, lambda points: points),
    "five hundred": (500, lambda points: points),
    "coincident": (24, lambda points: points[[0, 0, 0, *range(3, 24)]]),
    "collinear": (24, lambda points: np.linspace(points[0], points[8], 6)),
}


@pytest.mark.parametrize("kind", SHAPES)
def test_unusual_shapes(tmp_path, kind):
    landmarks, choose = SHAPES[kind]
    samples = changed(scenes.samples(36, landmarks=landmarks), lambda i, p: (i, choose(p)))
    model = train(write_set(tmp_path / "a", samples[:30]))
    test = write_set(tmp_path / "b", samples[30:])
    assert mean_error(model, test) < 1.5
    methods = [f"--method={name}" for name in ("aam", "aam-prior", "asm")]
    for row in evaluation(model, test, "--normalise=pixels", *methods)["methods"].values():
        assert row["median"] < 4
    run("inspect", model, "--modes", tmp_path / "modes.png", "--count", 1)


@pytest.mark.parametrize("factor", [1 / 5, 25])
def test_tiny_and_huge_objects(tmp_path, trained, unseen, factor):
    def resize(image, points):
        method = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
        image = cv2.resize(image[35:165, 55:185], None, None, factor, factor, method)
        if factor > 1:  # stripes that would alias to broad bands
            image[::2] //= 2
        return image, (points - (55, 35) + 0.5) * factor - 0.5

    source = write_set(tmp_path, changed(scenes.samples(8), resize), ".bmp")
    model = train(source)
    assert evaluation(trained, source)["methods"]["patches"]["mean"] < 2
    assert evaluation(model, unseen)["methods"]["patches"]["mean"] < 2


def test_an_untidy_folder(tmp_path):
    folder, samples = tmp_path / "set", scenes.samples(8)
    folder.mkdir()
    names = [("a.png", "a.pts"), ("B.PNG", "b.pts"), ("c.JPG", "C.PTS"), ("d.png", "d.pts")]
    for (image, points), sample in zip(names, samples, strict=False):
        write_image(folder / image, sample.image)
        write_points(folder / points, [(0, sample.points)])
    write_image(folder / "unlabelled.png", samples[4].image)
    write_points(folder / "orphan.pts", [(0, samples[5].points)])
    write_image(folder / "fewer.png", samples[6].image)
    write_points(folder / "fewer.pts", [(0, samples[6].points[:10])])
    left = scenes.draw(centre=(60, 100))
    right = scenes.draw(centre=(180, 100), onto=left.image)
    write_image(folder / "two.png", right.image)
    write_points(folder / "two.json", [(folder / "two.png", s.points) for s in (left, right)])
    trained = run("train", folder, "-o", tmp_path / "m")
    measured = run("evaluate", tmp_path / "m", folder, "--json")
    for result in (trained, measured):
        assert all(name in result.stderr for name in ("unlabelled.png", "orphan.pts", "fewer.pts"))
        assert result.stderr.endswith("Skipped 3 records.\n")
    errors = json.loads(measured.stdout)["errors"]["patches"]
    assert Model.load(tmp_path / "m").weight == len(errors) == 6 and max(errors) < 1
