import json
from dataclasses import replace

import numpy as np
import pytest

from livemorph.formats import read_image, read_shapes
from livemorph.model import Model
from tests import scenes
from tests.commands.files import evaluation, mean_error, refusal, run, write_set


def assert_drawn(path):
    assert (read_image(path)[..., :3] < 200).any(axis=2).mean() > 0.003


def test_a_known_offset_is_measured_in_each_unit(trained, tmp_path):
    sample = scenes.draw()
    labels = sample.points + np.array([3, 4])
    source = write_set(tmp_path, [replace(sample, points=labels)])
    pixels = mean_error(trained, source)
    assert pixels == pytest.approx(5, abs=0.3)
    spans = {
        "diagonal": np.ptp(labels, axis=0),
        "radius": labels.std(axis=0),
        "0,8": labels[0] - labels[8],
        "0-1,8-10": labels[:2].mean(axis=0) - labels[8:11].mean(axis=0),
    }
    for by, span in spans.items():
        (error,) = evaluation(trained, source, "--normalise", by)["errors"]["patches"]
        assert error == pytest.approx(100 * pixels / np.linalg.norm(span))
    for failure, failures, auc in [(4, 1, 0), (10, 0, 1 - pixels / 10)]:
        result = evaluation(trained, source, "--normalise", "pixels", "--failure", failure)
        row = result["methods"]["patches"]
        assert (row["failures"], row["auc"]) == (failures, pytest.approx(auc))


def test_methods_are_compared_in_a_table_and_plots(trained, unseen, tmp_path):
    plot, quality = tmp_path / "errors.png", tmp_path / "quality.png"
    options = "--method", "patches", "--method", "asm", "--plot", plot, "--quality", quality
    rows = run("evaluate", trained, unseen, *options).stdout.splitlines()[2:]
    assert [row.split()[0] for row in rows] == ["patches", "asm"]
    assert rows[0].split()[1:] != rows[1].split()[1:]
    assert_drawn(plot)
    assert_drawn(quality)
    curves = evaluation(trained, unseen, "--quality", quality, "--force")["quality"]
    assert curves["generalisation"]["shape"][-1] < curves["generalisation"]["shape"][0] / 4


def test_find_needs_no_box_and_counts_losses(trained, tmp_path):
    there = scenes.draw(centre=(70, 130))
    source = write_set(tmp_path, [there, replace(there, image=scenes.background())])
    result = evaluation(trained, source, "--find")
    assert result["errors"]["patches"][0] < 1 and result["methods"]["patches"]["lost"] == 0.5


def test_named_points_are_matched_by_name(tmp_path):
    samples, names = scenes.samples(10, landmarks=5), ["nose", "ear", "eye", "chin", "brow"]
    run("train", write_set(tmp_path / "a", samples, names=names), "-o", tmp_path / "m")
    backward = [replace(sample, points=sample.points[::-1]) for sample in samples]
    loud = [name.upper() for name in names[::-1]]
    assert mean_error(tmp_path / "m", write_set(tmp_path / "b", backward, names=loud)) < 1
    strange = write_set(tmp_path / "c", samples, names=[*names[:4], "tail"])
    assert "a point 'tail'" in refusal("evaluate", tmp_path / "m", strange)


def test_evaluate_names_what_is_wrong(trained, unseen, tmp_path):
    assert "0 to 23" in refusal("evaluate", trained, unseen, "--normalise", "36,45")
    assert "diagonal" in refusal("evaluate", trained, unseen, "--normalise", "eyes")
    onto_a_photo = "evaluate", trained, unseen, "--plot", unseen.parent / "3.png"
    assert "--force" in refusal(*onto_a_photo)
    assert "is an input" in refusal(*onto_a_photo, "--force")
    other = write_set(tmp_path, scenes.samples(1, landmarks=10))
    assert "10 points in 2D, but the model has 24" in refusal("evaluate", trained, other)


def test_inspect_reports_the_model(trained):
    model, summary = Model.load(trained), json.loads(run("inspect", trained, "--json").stdout)
    assert (summary["landmarks"], summary["weight"], summary["shape_only"]) == (24, 40, False)
    assert summary["spaces"]["combined"]["variances"] == model.combined.variances.tolist()
    first = model.shape.variances[0] / model.shape.total_variance
    assert f"{first:.1%}" in run("inspect", trained).stdout


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize("options", [(), ("--shapes-only",)])
def test_every_kind_of_model_is_drawn(tmp_path, count, options):
    source = write_set(tmp_path, scenes.samples(count))
    run("train", source, "-o", tmp_path / "m", *options)
    spectrum, modes, quality = (tmp_path / name for name in ("s.png", "m.png", "q.png"))
    run("inspect", tmp_path / "m", "--spectrum", spectrum, "--modes", modes, "--count", 2)
    assert evaluation(tmp_path / "m", source, "--quality", quality)["samples"] == count
    for path in (spectrum, modes, quality):
        assert_drawn(path)


def test_real_faces(data, tmp_path):
    files = sorted((data / "imm").glob("*.asf"))
    odd, even = ([file for file in files if int(file.name[:2]) % 2 == k] for k in (1, 0))
    run("train", *odd, "-o", tmp_path / "m")
    result = evaluation(tmp_path / "m", *even, "--normalise", "13-20,21-28")
    assert result["samples"] == len(read_shapes(*even)) == 120
    assert result["methods"]["patches"]["mean"] < 6.5
