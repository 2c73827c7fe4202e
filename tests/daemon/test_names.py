"""Named points are matched by name or turned away, never learnt in another order."""

from dataclasses import replace

import numpy as np
import pytest

from livemorph.model import build
from tests.daemon.harness import UNSCREENED
from tests.daemon.scene import samples

NAMES = tuple("abcdefghij")
ORDER = [3, 9, 0, 5, 1, 8, 2, 7, 4, 6]


def reordered(frames):
    names = tuple(NAMES[index].upper() for index in ORDER)
    return [replace(each, points=each.points[ORDER], names=names) for each in frames]


def assert_sound(daemon, count):
    model = daemon.control().pull("published")
    assert daemon.status()["frames_learnt"] == count
    assert model.names == NAMES
    assert model.shape.total_variance < 3 * build(samples(20)).shape.total_variance


@pytest.mark.parametrize("config", [UNSCREENED, ""], ids=["unscreened", "screened"])
def test_another_order_and_case_is_matched(daemon, config):
    daemon.start(config=config).teach(samples(16, names=NAMES))
    daemon.teach(reordered(samples(16, 16)))
    assert_sound(daemon, 32)


def test_frames_accepted_before_there_is_a_model_are_matched(daemon):
    daemon.start(config="").control().pause()
    daemon.send([*samples(9, names=NAMES), *reordered(samples(7, 9))])
    daemon.send(samples(1, names=tuple("klmnopqrst")))
    daemon.control().resume()
    assert "has a point 'k'" in daemon.teach([])["set_aside"]["incompatible"]["detail"]
    assert_sound(daemon, 16)


def test_other_names_are_refused_and_no_names_are_trusted(daemon):
    daemon.start().teach(samples(4, names=NAMES))
    strange, doubled = ("nose", *NAMES[1:]), ("b", *NAMES[1:])
    producer = daemon.send([*samples(1, names=strange), *samples(1, names=doubled), *samples(1)])
    assert [refusal.reason for refusal in producer.refusals] == ["incompatible"] * 2
    assert "has a point 'nose'" in producer.refusals[0].detail
    daemon.teach([])
    assert_sound(daemon, 5)


def test_a_model_with_no_names_keeps_the_first_that_it_learns(daemon):
    build(samples(12)).save(daemon.folder / "base.lmm")
    daemon.start("--base", daemon.folder / "base.lmm").teach(samples(4))
    daemon.teach(samples(4, 4, names=NAMES))
    daemon.stop()
    daemon.start().teach(reordered(samples(8, 8)))
    assert_sound(daemon, 16)


def test_a_misnamed_first_frame_does_not_lock_the_others_out(daemon):
    daemon.start().teach(samples(1, names=tuple(map(str, np.arange(10)))))
    for frame in samples(3, 1, names=NAMES):
        daemon.teach([frame])
    assert_sound(daemon, 4)
