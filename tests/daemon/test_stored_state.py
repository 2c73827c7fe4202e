"""Users' state must open in every later release. stored/make.py made these examples."""

import shutil
from pathlib import Path

import pytest

from livemorph.daemon.database import FORMAT
from livemorph.fitting import Fitter
from livemorph.wire import messages
from tests.daemon.harness import run
from tests.daemon.scene import sample, samples
from tests.daemon.stored.make import FORM, NAMES
from tests.scenes import error


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_every_released_format_opens_whole_and_learns_on(daemon, number):
    shutil.copytree(Path(__file__).with_name("stored") / f"format-{number}", daemon.state)
    status, control = daemon.start(config="").status(), daemon.control()
    counts = [status[f"frames_{key}"] for key in ("learnt", "set_aside", "pending", "refused")]
    assert counts == [8, 1, 2, 1]
    assert (status["notice"], status["paused"]) == ("", True)
    assert (status["has_base"], status["has_stream"], status["sites"]) == (True, True, ["north"])
    assert "camera  produce" in run("keys", "list", "--state", daemon.state).output

    model, unseen = control.pull("published"), sample(999, **FORM)
    assert model.names == NAMES
    assert (
        error(Fitter(model).fit(unseen.image, points=unseen.points + 2).points, unseen.points) < 1
    )

    repeat = daemon.bare_client().offer(sample(8, **FORM), 0)
    assert isinstance(repeat, messages.Accepted)
    control.resume()
    assert daemon.teach(samples(4, 10, **FORM))["frames_learnt"] == 14
    control.rollback(1)
    assert not daemon.status()["has_stream"]
