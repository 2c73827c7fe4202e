from dataclasses import replace

import numpy as np
import pytest

from benchmarks import teaching
from livemorph.fitting import Fit, Teacher
from livemorph.model import build
from tests import scenes
from tests.daemon.harness import run

STILL = scenes.draw()
GOOD = Fit(STILL.points, 0.85, np.full(24, 0.85), False, None)


def lessons(fits):
    teacher = Teacher()
    return [lesson for fit in fits if (lesson := teacher.choose(STILL.image, fit))]


def test_a_confident_novel_fit_is_taught_lightly_and_not_every_frame():
    taught = lessons([GOOD] * 30)
    assert 1 <= len(taught) <= 10
    assert all(lesson.weight < 0.5 and (lesson.points == GOOD.points).all() for lesson in taught)


@pytest.mark.parametrize(
    "fits",
    [
        [replace(GOOD, confidence=0.97)],
        [replace(GOOD, confidence=0.6)],
        [replace(GOOD, point_confidence=np.r_[np.zeros(6), np.ones(18)])],
        [GOOD, GOOD, replace(GOOD, lost=True)],
    ],
    ids=["familiar", "unsure", "covered", "flickering"],
)
def test_other_fits_are_not(fits):
    assert not lessons(fits * 30)


def shadowed(index, change):
    time = index / 25
    sample = scenes.draw(
        centre=(120 + 20 * np.sin(time), 100), bends=np.sin(np.array([1.9, 1.2, 2.7]) * time)
    )
    return replace(sample, image=teaching.behind_blinds(sample.image, change, 0.85))


def test_teaching_follows_deepening_shadows_and_is_harmless_in_even_light():
    footage = teaching.Footage("", "", build(scenes.samples(30)), 200, (0, 8), shadowed)
    scores, _ = teaching.run(footage, lambda frame: min(frame / 400, 1), 500, "base and labels")
    frozen, taught = scores[-200:, :, 0].mean(axis=0)
    assert taught < 0.7 * frozen
    assert not scores[:, 1, 1].any(), "it was lost"
    scores, _ = teaching.run(footage, teaching.even, 300, "base and labels")
    frozen, taught = scores[:, :, 0].mean(axis=0)
    assert taught < 1.05 * frozen


def test_the_command_teaches_only_when_told_to(daemon, film, model_file):
    video = film(shadowed(index, 0.4).image for index in range(20))
    daemon.start("--base", model_file)
    assert run("track", video, "--endpoint", daemon.endpoint).exit_code == 0
    assert daemon.status()["frames_accepted"] == 0
    result = run("track", video, "--endpoint", daemon.endpoint, "--teach")
    accepted = daemon.status()["frames_accepted"]
    assert accepted > 0
    assert f"Fits taught: {accepted}." in result.stderr
