import csv
import json
import signal
import subprocess
import sys

import numpy as np
import pytest

from livemorph.formats import Video, read_samples, write_image, write_points
from tests import scenes
from tests.daemon.harness import PATIENCE, run


def lines(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_every_output_agrees_with_the_truth_and_the_csv_reads_back(
    video, clip, model_file, tmp_path
):
    table, overlay = tmp_path / "points.csv", tmp_path / "overlay.avi"
    options = "-o", table, "--overlay", overlay, "--json"
    printed = lines(run("track", video, "--model", model_file, *options))
    assert [line["time"] for line in printed] == pytest.approx(np.arange(30) / 25)
    with Video(overlay) as drawn:
        for line, saved, frame, truth in zip(
            printed, read_samples(table), drawn, clip, strict=True
        ):
            assert scenes.error(line["points"], truth.points) < 1
            assert saved.points.tolist() == line["points"]
            x, y = truth.points.round().astype(int).T
            assert np.abs(frame.image[y, x, 1] - truth.image[y, x].astype(int)).mean() > 30


def test_a_folder_goes_on_past_a_damaged_image_and_a_change_of_size(clip, model_file, tmp_path):
    folder = tmp_path / "frames"
    folder.mkdir()
    for number, sample in enumerate(clip[:12]):
        write_image(folder / f"{number}.png", np.pad(sample.image, [(0, number), (0, 0)], "edge"))
    (folder / "5.png").write_bytes(b"not a picture")
    table, overlay = tmp_path / "points.csv", tmp_path / "overlay.mp4"
    result = run("track", folder, "--model", model_file, "-o", table, "--overlay", overlay)
    assert (result.exit_code, result.stdout) == (0, "")
    assert "5.png" in result.stderr
    for saved, truth in zip(read_samples(table), clip[:5] + clip[6:12], strict=True):
        assert scenes.error(saved.points, truth.points) < 1
    with Video(overlay) as drawn:
        assert drawn.count == 11


def test_lost_frames_are_marked_and_never_read_as_labels(film, clip, model_file, tmp_path):
    video = film([*(sample.image for sample in clip[:4]), *[scenes.background()] * 3])
    run("track", video, "--model", model_file, "-o", tmp_path / "points.csv")
    rows = csv.DictReader((tmp_path / "points.csv").read_text().splitlines())
    assert [row["lost"] for row in rows] == list("0000111")
    assert len(list(read_samples(tmp_path / "points.csv"))) == 4


def test_boxes_choose_objects_and_other_trackers_take_the_rest(film, model_file, tmp_path):
    left = scenes.draw(centre=(90, 100), onto=scenes.background(0, (360, 200)))
    right = scenes.draw(centre=(260, 100), onto=left.image, subject=1)
    video = film([right.image] * 8)
    for first, second in ((left, right), (right, left)):
        box = ",".join(map(str, scenes.box_of(first.points)))
        options = "--box", box, "--objects", 3, "--json", "--overlay", tmp_path / "o.avi", "--force"
        last = lines(run("track", video, "--model", model_file, *options))[-3:]
        assert [line["object"] for line in last] == [0, 1, 2]
        assert scenes.error(last[0]["points"], first.points) < 1
        (other,) = (line for line in last[1:] if not line["lost"])
        assert scenes.error(other["points"], second.points) < 1


def test_a_label_of_two_points_pulls_that_frame_and_the_next(video, clip, model_file, tmp_path):
    label = np.full_like(clip[10].points, np.nan)
    label[3:5] = clip[10].points[3:5] + np.array([3, 0])
    write_points(tmp_path / "clip.csv", [(10, label)])
    printed = lines(run("track", video, "--model", model_file, "--labels", tmp_path / "clip.csv"))
    before, at, after = (printed[n]["points"][3][0] - clip[n].points[3, 0] for n in (9, 10, 11))
    assert abs(before) < 1 < min(at, after)


def test_labels_of_other_footage_are_refused(video, film, clip, model_file, tmp_path):
    other = film([clip[0].image], "other.avi")
    write_points(tmp_path / "clip.csv", [(0, clip[0].points)])
    result = run("track", other, "--model", model_file, "--labels", tmp_path / "clip.csv")
    assert result.exit_code == 1
    assert "none of the labels" in result.stderr


def test_force_replaces_results_but_never_labels_or_the_input(video, clip, model_file, tmp_path):
    labels, table = tmp_path / "clip.csv", tmp_path / "points.csv"
    write_points(labels, [(0, clip[0].points)])
    kept = labels.read_bytes(), video.read_bytes()
    command = "track", video, "--model", model_file
    assert "may hold labels" in run(*command, "-o", labels, "--force").stderr
    assert "is an input" in run(*command, "--overlay", video, "--force").stderr
    assert kept == (labels.read_bytes(), video.read_bytes())
    codes = [run(*command, "-o", table, *more).exit_code for more in ((), (), ["--force"])]
    assert codes == [0, 1, 0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--box", "1,2,3"], "corners"),
        (["--box", "90,90,20,20"], "corners"),
        (["--box", "nan,0,9,9"], "corners"),
        (["--teach"], "needs a daemon"),
        (["-o", "points.txt"], ".csv"),
        (["--overlay", "film.gif"], ".mp4"),
        (["--model", "missing.lmm"], "missing.lmm"),
        (["--show"], "display"),
    ],
)
def test_bad_options_name_their_cause(video, model_file, options, cause, tmp_path, monkeypatch):
    if "--show" in options and sys.platform != "linux":
        pytest.skip("only Linux may lack a display")
    monkeypatch.chdir(tmp_path)
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    result = run("track", video, "--model", model_file, *options)
    assert result.exit_code
    assert cause in result.stderr
    assert list(tmp_path.iterdir()) == [video]


def test_a_recording_waits_for_a_model_and_says_why(video, daemon, tmp_path):
    table = tmp_path / "points.csv"
    command = "track", video, "--endpoint", daemon.endpoint, "-o", table
    result = run(*command, "--timeout", 0)
    assert (result.exit_code, table.exists()) == (1, False)
    assert "no daemon" in result.stderr
    version = daemon.start().teach(scenes.samples(16))["version"]
    assert {line["version"] for line in lines(run(*command, "--json"))} == {version}


def test_ctrl_c_keeps_what_was_tracked(film, clip, model_file, tmp_path):
    video, overlay = film([clip[0].image] * 1000), tmp_path / "overlay.mp4"
    command = [sys.executable, "-m", "livemorph.cli", "track", video, "--model", model_file]
    command += ["--realtime", "--json", "--overlay", overlay]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        frames = 1 + len(process.stdout.readlines())
        assert process.wait(PATIENCE) == 130
    with Video(overlay) as drawn:
        assert drawn.count == frames < 1000
