import shutil
import subprocess
import sys

import numpy as np
import pytest

from livemorph.formats import read_samples, write_points
from livemorph.model import Model, Settings, build
from tests import scenes
from tests.commands.files import evaluation, mean_error, refusal, run, write_set


def test_train_gives_the_model_that_build_gives(seen, trained):
    model, direct = Model.load(trained), build(read_samples(seen))
    assert model.weight == 40
    np.testing.assert_allclose(model.combined.variances[:8], direct.combined.variances[:8], 1e-2)


def test_settings_reach_the_model(seen, unseen, tmp_path):
    options = "--channels gradient --texture-size 500 --shape-modes 3 --texture-modes 4"
    run("train", seen, unseen, "-o", tmp_path / "m", *options.split(), "--patch-modes", 5)
    model = Model.load(tmp_path / "m")
    assert model.settings == Settings("gradient", 500, 3, 4, 5)
    assert (model.weight, len(model.shape.variances), len(model.texture.variances)) == (60, 3, 4)
    assert "shape_modes" in refusal("train", seen, "-o", tmp_path / "m", "--shape-modes", 0)


def test_shapes_need_no_images(seen, tmp_path):
    alone = shutil.copy(seen, tmp_path)
    assert "--shapes-only" in refusal("train", alone, "-o", tmp_path / "m")
    run("train", alone, "-o", tmp_path / "m", "--shapes-only")
    model = Model.load(tmp_path / "m")
    assert (model.weight, model.texture) == (40, None)
    assert evaluation(tmp_path / "m", alone)["methods"]["shape"]["worst"] < 0.01
    assert "shape-only" in refusal("fit", tmp_path / "m", seen.parent / "0.png")


def test_3d_points_give_a_shape_only_model(tmp_path):
    shapes = np.random.default_rng(0).normal(0, 0.05, (150, 6, 3)) + np.eye(6, 3)
    write_points(tmp_path / "solid.csv", enumerate(shapes))
    assert "3D shape-only" in run("train", tmp_path / "solid.csv", "-o", tmp_path / "m").stdout
    assert Model.load(tmp_path / "m").weight == 150
    run("inspect", tmp_path / "m", "--modes", tmp_path / "modes.png")
    assert (tmp_path / "modes.png").stat().st_size


def test_only_a_model_is_replaced(seen, trained, tmp_path):
    notes, link = tmp_path / "notes.txt", tmp_path / "link"
    notes.write_text("mine")
    link.symlink_to(seen)
    assert "is an input" in refusal("train", seen, "-o", link)
    for taken in (seen, seen.parent / "0.png", notes):
        assert "is not a model" in refusal("train", seen.parent, "-o", taken)
    assert notes.read_text() == "mine"
    older = shutil.copy(trained, tmp_path)
    run("train", seen, "-o", older, "--shapes-only")
    assert Model.load(older).texture is None


def test_the_output_is_checked_before_the_source_is_read(tmp_path):
    assert "there is no folder" in refusal("train", tmp_path, "-o", tmp_path / "absent/m")


@pytest.mark.parametrize("weights", [["--weights", "1,3"], ["--weights", "1", "3"]])
def test_fuse_weighs_each_models_samples(trained, unseen, tmp_path, weights):
    run("train", unseen, "-o", tmp_path / "b", "--texture-size", 1000)
    result = run("fuse", trained, tmp_path / "b", *weights, "-o", tmp_path / "fused")
    assert "60.0%" in result.stdout
    assert Model.load(tmp_path / "fused").weight == 40 + 3 * 20
    assert mean_error(tmp_path / "fused", unseen) < 1


def test_fuse_names_what_is_wrong(trained, seen, tmp_path):
    other, out = tmp_path / "other.lmm", tmp_path / "out"
    run("train", write_set(tmp_path, scenes.samples(3, landmarks=10)), "-o", other)
    message = refusal("fuse", trained, other, "-o", out)
    assert "other.lmm" in message and "landmarks: 24 and 10" in message
    assert "2 numbers" in refusal("fuse", other, other, "--weights", "1", "-o", out)
    assert "positive" in refusal("fuse", other, other, "--weights", "1", "-2", "-o", out)
    assert "not a livemorph model" in refusal("fuse", other, seen, "-o", out)
    assert "is an input" in refusal("fuse", other, other, "-o", other)
    assert not out.exists()


def test_help_loads_nothing_heavy():
    code = (
        "import sys; from livemorph.cli import main\n"
        "for name in 'train fuse fit evaluate inspect'.split():\n"
        "    main([name, '--help'], standalone_mode=False)\n"
        "assert not {'numba', 'cv2', 'scipy', 'matplotlib', 'dask'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
