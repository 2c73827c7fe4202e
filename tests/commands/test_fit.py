import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from livemorph.cli.overlay import draw_fit
from livemorph.fitting import Fitter
from livemorph.formats import read_image, read_shapes, write_image, write_points
from livemorph.model import Model
from tests import scenes
from tests.commands.files import refusal, run, write_set


@pytest.fixture
def photo(unseen):
    return unseen.parent / "0.png"


def fitted(*arguments):
    return json.loads(run("fit", *arguments).stdout)


@pytest.mark.parametrize("name", ["out.csv", "out.json", "folder"])
def test_results_read_back_near_the_truth(trained, unseen, tmp_path, name):
    run("fit", trained, unseen.parent, "-o", tmp_path / name, "--overlay", tmp_path / "seen")
    pairs = zip(read_shapes(tmp_path / name), read_shapes(unseen), strict=True)
    assert max(scenes.error(*pair) for pair in pairs) < 1.5
    assert len(list((tmp_path / "seen").iterdir())) == 20


@pytest.mark.parametrize("method", ["patches", "aam", "aam-prior", "asm"])
def test_the_box_chooses_the_object(trained, tmp_path, method):
    left = scenes.draw(centre=(70, 100), onto=scenes.background(0, (300, 200)))
    right = scenes.draw(centre=(220, 100), onto=left.image)
    write_image(tmp_path / "two.png", right.image)
    for sample in (left, right):
        box = ",".join(map(str, scenes.box_of(sample.points)))
        result = fitted(trained, tmp_path / "two.png", "--box", box, "--method", method)
        assert scenes.error(result["points"], sample.points) < 2


def test_pins_by_number_name_and_covariance(tmp_path):
    samples = scenes.samples(12, landmarks=5)
    source = write_set(tmp_path, samples, names=["nose", "ear", "eye", "chin", "brow"])
    run("train", source, "-o", tmp_path / "m")
    x, y = samples[0].points[1] + 4
    exact, oval = (
        fitted(tmp_path / "m", tmp_path / "0.png", "--pin", pin)["points"][1]
        for pin in (f"Ear,{x},{y},0", f"1,{x},{y},1e-6,0,1e4")
    )
    assert exact == pytest.approx([x, y], abs=0.01)
    assert abs(oval[0] - x) < 0.01 and abs(oval[1] - y) > 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--box 1,2,3", "four numbers"),
        ("--box 90,90,10,10", "x0 <= x1"),
        ("--box 0,0,nan,50", "finite"),
        ("--pin 24,1,1", "0 to 23"),
        ("--pin nose,1,1", "nor its name"),
        ("--pin 1,1", "POINT,X,Y"),
        ("--pin 1,1,1,-1", "sigma"),
        ("--pin 1,1,1,1,5,1", "positive definite"),
        ("--overlay out.doc", "must end in"),
    ],
)
def test_bad_options_name_the_cause_and_write_nothing(trained, photo, tmp_path, options, cause):
    assert cause in refusal("fit", trained, photo, "-o", tmp_path / "out.csv", *options.split())
    assert not list(tmp_path.iterdir())


def test_photos_and_labels_are_not_overwritten(trained, photo, tmp_path):
    mine = shutil.copy(photo, tmp_path / "mine.png")
    (tmp_path / "mine.pts").write_text("labels")
    assert "is an input" in refusal("fit", trained, mine, "--overlay", mine, "--force")
    assert "--force" in refusal("fit", trained, "--overlay", mine, photo)
    assert "labels" in refusal("fit", trained, mine, "-o", tmp_path, "--force")
    assert (mine.read_bytes(), (tmp_path / "mine.pts").read_text()) == (
        photo.read_bytes(),
        "labels",
    )
    twin = shutil.copy(photo, tmp_path / photo.name)
    assert "two results" in refusal("fit", trained, photo, twin, "-o", tmp_path / "new")
    assert "one shape only" in refusal("fit", trained, photo, mine, "-o", tmp_path / "new.pts")


@pytest.mark.parametrize("name", ["points.csv", "points.json"])
def test_force_replaces_results_but_not_labels(trained, photo, tmp_path, name):
    command = "fit", trained, photo, "-o", tmp_path / name
    run(*command)
    assert "--force replaces it" in refusal(*command)
    run(*command, "--force")
    write_points(tmp_path / name, [(photo, scenes.draw().points)])
    labels = (tmp_path / name).read_bytes()
    assert "may hold labels" in refusal(*command, "--force")
    assert (tmp_path / name).read_bytes() == labels


def test_bad_and_empty_images_spoil_nothing(trained, photo, tmp_path):
    bad, empty = tmp_path / "bad.png", tmp_path / "empty.png"
    bad.write_text("not a picture")
    write_image(empty, scenes.background())
    result = run("fit", trained, bad, empty, photo)
    assert [json.loads(line)["lost"] for line in result.stdout.splitlines()] == [True, False]
    assert "bad.png" in result.stderr and "Skipped 1 record." in result.stderr
    assert "no image" in refusal("fit", trained, bad)
    assert "livemorph track" in refusal("fit", trained, bad.rename(tmp_path / "clip.mp4"))


@pytest.mark.parametrize(
    "convert",
    [
        lambda grey: grey,
        lambda grey: grey[..., None],
        lambda grey: np.dstack([grey] * 3),
        lambda grey: np.asfortranarray(np.dstack([grey] * 4)),
        lambda grey: grey.astype(np.uint16) * 16,
        lambda grey: grey / 255,
    ],
)
def test_the_overlay_is_a_bgr_copy_that_shows_doubt_and_loss(trained, photo, convert):
    image = convert(read_image(photo))
    before = image.copy()
    fit = Fitter(Model.load(trained)).fit(image)
    doubtful = replace(fit, point_confidence=0 * fit.point_confidence)
    pictures = [draw_fit(image, each) for each in (fit, doubtful, replace(fit, lost=True))]
    assert {(each.shape, each.dtype.name) for each in pictures} == {((200, 240, 3), "uint8")}
    np.testing.assert_array_equal(image, before)
    hues = [each.astype(int).transpose(2, 0, 1) for each in pictures]
    reddish = [(red > blue + 80).any() for blue, _, red in hues]
    greenish = [(green > red + 80).any() for _, green, red in hues]
    assert (reddish, greenish) == ([False, True, True], [True, True, False])
