import re

import numpy as np

from livemorph.cli.demo.story import FRAMES
from livemorph.formats import Video, read_image
from tests.daemon.harness import run


def test_the_subscribed_tracker_wins_and_both_files_are_whole(tmp_path):
    result = run("demo", "-o", tmp_path)
    assert result.exit_code == 0, result.output
    frozen, subscribed = map(float, re.findall(r"^\w+ +([\d.]+)%", result.stdout, re.MULTILINE))
    assert subscribed < frozen / 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["demo.mp4", "error.png"]
    with Video(tmp_path / "demo.mp4") as video:
        assert video.count == FRAMES
    assert np.ptp(read_image(tmp_path / "error.png")) > 100
