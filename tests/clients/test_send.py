import cv2
import pytest

from tests.daemon.harness import run
from tests.daemon.scene import sample, samples


@pytest.fixture
def folder(tmp_path):
    for seed in range(6):
        frame = sample(seed)
        cv2.imwrite(tmp_path / f"{seed}.png", frame.image)
        rows = "".join(f"{x} {y}\n" for x, y in frame.points + 1)
        (tmp_path / f"{seed}.pts").write_text(f"version: 1\nn_points: 10\n{{\n{rows}}}\n")
    return tmp_path


def test_a_folder_is_sent_and_learnt(daemon, folder):
    (folder / "5.png").unlink()
    result = run("send", folder, "--endpoint", daemon.start().endpoint, "--wait", "--rate", 100)
    assert result.exit_code == 0
    assert "accepted: 5; refused: 0" in result.output
    assert "learnt 5" in result.output
    assert "Skipped 1 record" in result.output


def test_refusals_name_the_file_and_the_cause(daemon, folder):
    daemon.start().teach(samples(4, landmarks=7))
    result = run("send", folder, "--endpoint", daemon.endpoint, "--every", 3)
    assert result.exit_code == 1
    assert "3.pts:1 was refused" in result.output
    assert "accepted: 0; refused: 2" in result.output
