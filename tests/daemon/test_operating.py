import json

import numpy as np
import pytest

from livemorph.clients import RefusedError, Subscriber
from livemorph.model import Model, build
from tests.daemon.harness import PATIENCE, UNSCREENED, run, until
from tests.daemon.scene import samples


def test_subscribers_follow_a_rollback_and_it_survives_a_crash(daemon):
    control = daemon.start().control()
    good = daemon.teach(samples(8))["version"]
    expected = control.pull("published").shape.mean
    bad = daemon.teach(samples(8, 8))["version"]
    assert not np.array_equal(control.pull("published").shape.mean, expected)
    with Subscriber(daemon.endpoint) as models:
        assert control.rollback(good) == bad + 1
        np.testing.assert_array_equal(models.wait(PATIENCE, newer_than=bad).shape.mean, expected)
    daemon.kill()
    assert daemon.start().status()["version"] == bad + 1
    np.testing.assert_array_equal(control.pull("published").shape.mean, expected)
    assert control.history()[-1]["cause"] == f"rollback to {good}"


def test_each_rollback_goes_further_back(daemon):
    control = daemon.start().control()
    for seed in range(3):
        daemon.teach(samples(1, seed))
    control.rollback()
    control.rollback()
    assert [stamp["origin"] for stamp in control.history()] == [1, 2, 3, 2, 1]
    with pytest.raises(RefusedError, match="no earlier version"):
        control.rollback()
    with pytest.raises(RefusedError, match=r"no version 77 .* it keeps: 1, 2, 3, 4, 5"):
        control.rollback(77)


def test_a_pause_holds_frames_across_a_crash(daemon):
    version = daemon.start().teach(samples(3))["version"]
    daemon.control().pause()
    daemon.send(samples(20))
    daemon.kill()
    status = daemon.start().status()
    assert (status["paused"], status["version"], status["frames_pending"]) == (True, version, 20)
    daemon.control().resume()
    assert daemon.teach([])["frames_learnt"] == 23


def test_a_long_pause_refuses_frames_and_does_not_hang_producers(daemon):
    daemon.start(config=UNSCREENED + "backlog = 256").control().pause()
    producer = daemon.send(samples(130))
    assert [refusal.reason for refusal in producer.refusals] == ["paused"] * 2


def test_a_reset_allows_another_object_and_can_be_undone_after_a_restart(daemon):
    version = daemon.start().teach(samples(5))["version"]
    daemon.stop()
    daemon.start()
    with Subscriber(daemon.endpoint) as models:
        models.wait(PATIENCE)
        daemon.control().reset()
        until(lambda: models.model is None and models.fitter is None)
    assert daemon.teach(samples(5, landmarks=7))["landmarks"] == 7
    daemon.stop()
    daemon.start().control().rollback(version)
    assert daemon.status()["landmarks"] == 10


def test_erasing_leaves_no_history_sites_or_frames(daemon):
    control = daemon.start().control()
    daemon.teach(samples(5))
    control.push(build(samples(5)), "north")
    control.pause()
    daemon.send(samples(3, source="a-telltale"))
    version = control.reset(erase=True)
    status = daemon.status()
    assert (status["sites"], status["set_aside"]["erased"]["count"]) == ([], 3)
    assert [stamp["version"] for stamp in control.history()] == [version]
    until(lambda: all(b"a-telltale" not in p.read_bytes() for p in daemon.state.glob("state.db*")))


def test_sites_exchange_models_without_counting_anything_twice(daemon, new_daemon):
    north, south = daemon.start(), new_daemon().start()
    north.teach(samples(10))
    south.teach(samples(20, 10))
    weights = []
    for _ in range(2):
        south.control().push(north.control().pull(), "north")
        north.control().push(south.control().pull(), "south")
        weights.append(north.status()["weight"])
    assert weights[0] == pytest.approx(weights[1])
    assert weights[0] > north.control().pull().weight
    with pytest.raises(RefusedError) as caught:
        north.control().push(build(samples(4, landmarks=7)), "west")
    assert caught.value.reason == "incompatible"
    north.kill()
    assert north.start().status()["sites"] == ["south"]


def test_a_push_that_goes_against_a_chosen_setting_is_refused(daemon):
    daemon.start(config=UNSCREENED + "texture_size = 300").teach(samples(4))
    with pytest.raises(RefusedError, match="texture_size is set to 300"):
        daemon.control().push(build(samples(4)), "north")


def test_the_commands(daemon, tmp_path):
    def command(*arguments):
        return run(*arguments, "--endpoint", daemon.endpoint).output

    file = tmp_path / "pulled.lmm"
    daemon.start()
    assert "learnt nothing" in command("pull", "-o", file)
    daemon.teach(samples(1))
    assert "Paused at version 1" in command("pause")
    assert "PAUSED" in command("status")
    assert "Resumed" in command("resume")
    command("pull", "-o", file)
    assert Model.load(file).version == 1
    assert "now 2" in command("push", file, "--site", "north")
    assert "now 3" in command("reset")
    assert "now 4" in command("rollback", 1)
    assert "push from north" in command("history")
    assert len(json.loads(command("history", "--json"))) == 4
    assert "no model typo; it has: default" in command("pause", "--model", "typo")
    assert "a site's name" in command("push", file, "--site", "../north")
