"""Wrong labels are set aside with a reason, and real changes are learnt."""

from dataclasses import replace

import numpy as np
import pytest

from livemorph.fitting import Fitter
from livemorph.model import Sample, build
from tests import scenes
from tests.learning.faults import FAULTS, one_in_eight, spoil
from tests.learning.pupil import Pupil, tally

REASONS = {
    "mirrored": "mirrored",
    "shuffled": "shuffled",
    "x and y swapped": "mirrored",
    "scaled by 0.8": "scaled",
    "shifted by 0.4 radii": "shifted",
}


def box_error(model, samples):
    fit = Fitter(model).fit
    errors = [scenes.error(fit(s.image, scenes.box_of(s.points)).points, s.points) for s in samples]
    return np.mean(errors)


@pytest.fixture(scope="module")
def good():
    return scenes.samples(48)


@pytest.fixture(scope="module")
def unseen():
    return scenes.samples(24, seed=5)


@pytest.fixture(scope="module")
def clean(good):
    pupil = Pupil()
    pupil.teach(good)
    return pupil


def like(pupil):
    twin = Pupil()
    twin.knowledge, twin.now = pupil.knowledge, pupil.now
    return twin


def test_good_frames_are_all_learnt(clean):
    assert tally(clean.verdicts) == {"learnt": 48}


@pytest.mark.parametrize("every", [0.4, 0.01], ids=["singly", "in batches"])
@pytest.mark.parametrize("fault", FAULTS)
def test_one_bad_frame_in_eight_is_set_aside_and_does_no_harm(fault, every, good, unseen, clean):
    samples, spoilt = one_in_eight(good, fault)
    pupil = Pupil()
    verdicts = pupil.teach(samples, every=every)
    assert any(spoilt)
    assert [verdict.kind == "set_aside" for verdict in verdicts] == spoilt
    assert box_error(pupil.model, unseen) < 1.1 * box_error(clean.model, unseen)


@pytest.mark.parametrize(("fault", "reason"), REASONS.items())
def test_the_reason_names_the_fault(fault, reason, clean, unseen):
    (verdict,) = like(clean).teach([spoil(unseen[0], fault, np.random.default_rng(0))])
    assert (verdict.kind, verdict.reason) == ("set_aside", reason)
    assert verdict.detail


@pytest.mark.parametrize("fault", REASONS)
def test_a_producer_that_is_always_wrong_teaches_nothing(fault, clean):
    rng, pupil = np.random.default_rng(0), like(clean)
    pupil.teach([spoil(sample, fault, rng) for sample in scenes.samples(60, 7)], "broken", 0.05)
    assert pupil.knowledge.stream is clean.knowledge.stream


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_first_frame_does_not_lock_the_good_ones_out(fault, good, unseen, clean):
    pupil = Pupil()
    pupil.teach([spoil(unseen[0], fault, np.random.default_rng(0))])
    assert tally(pupil.teach(good))["learnt"] >= len(good) - 2
    assert box_error(pupil.model, unseen) < 1.25 * box_error(clean.model, unseen)


def test_a_first_frame_with_other_points_is_outvoted(good):
    pupil = Pupil()
    pupil.teach([scenes.draw(landmarks=9)])
    pupil.teach(good[:8])
    assert pupil.model.landmarks == len(good[0].points)


def test_a_new_kind_of_subject_is_learnt(clean):
    pupil, strangers = like(clean), scenes.samples(48, seed=3, kind=1, subject=20)
    assert tally(pupil.teach(strangers[:32], every=0.04))["learnt"] >= 28
    assert box_error(pupil.model, strangers[32:]) < box_error(clean.model, strangers[32:])


def test_new_light_is_learnt(clean, unseen):
    ramp = np.linspace(0.05, 1.2, unseen[0].image.shape[1])
    relit = [replace(sample, image=sample.image * ramp) for sample in unseen]
    assert tally(like(clean).teach(relit)) == {"learnt": len(relit)}


def test_jointed_objects_and_bare_shapes_pass():
    rng = np.random.default_rng(0)
    hands = [scenes.hand(rng) for _ in range(32)]
    for samples in (hands, [Sample(None, hand.points) for hand in hands]):
        assert tally(Pupil().teach(samples)) == {"learnt": 32}


def test_a_base_judges_the_very_first_frame(good, unseen):
    wrong = spoil(unseen[0], "shifted by 0.4 radii", np.random.default_rng(0))
    assert tally(Pupil(build(good)).teach([wrong])) == {"shifted": 1}


def test_screening_can_be_turned_off(good):
    samples, _ = one_in_eight(good, "mirrored")
    assert tally(Pupil(screen=False).teach(samples)) == {"learnt": len(samples)}
