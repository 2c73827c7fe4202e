"""Who gets how much of the model: old frames, repeated views, producers, the base and sites."""

from dataclasses import replace

import numpy as np
import pytest

from livemorph.daemon.learning import Knowledge, Policy
from livemorph.model import ModelFileError, Sample, build, fuse
from livemorph.model.fusion import steered_by
from tests import scenes
from tests.learning.faults import motionless
from tests.learning.pupil import Pupil, tally

ROUND, TALL = (-1, 0, 0), (1, 0, 0)


def shapes(count, bends, seed=0):
    """Bare shapes, all different, around these bends."""
    rng, points = np.random.default_rng(seed), scenes.draw(bends=bends).points
    return [Sample(None, points + rng.normal(0, 0.3, points.shape)) for _ in range(count)]


def tall_share(model):
    """How far the mean shape lies from the round one towards the tall one."""
    round_, tall = (build(shapes(400, bends), like=model).shape.mean for bends in (ROUND, TALL))
    return (model.shape.mean - round_) @ (tall - round_) / np.square(tall - round_).sum()


@pytest.mark.parametrize("every", [0.4, 0.1, 0.001])
def test_the_half_life_does_not_depend_on_the_batch_size(every):
    pupil = Pupil(half_life=40, screen=False)
    pupil.teach(shapes(400, ROUND) + shapes(40, TALL), every=every)
    assert tall_share(pupil.model) == pytest.approx(0.5, abs=0.02)


def test_a_still_subject_does_not_wash_out_what_was_learnt():
    variances = {}
    for screen in (True, False):
        pupil = Pupil(half_life=100, screen=screen)
        pupil.teach(scenes.samples(100))
        before = pupil.model.shape.variances[0]
        verdicts = pupil.teach(motionless(scenes.draw(), 800, labels=0.003), every=0.01)
        variances[screen] = pupil.model.shape.variances[0] / before
        assert ("redundant" in tally(verdicts)) == screen
    assert variances[True] > 0.8
    assert variances[False] < 0.1


def test_a_busy_producer_does_not_drown_a_quiet_one():
    shares = {}
    for screen in (True, False):
        pupil, busy = Pupil(screen=screen), iter(shapes(9000, ROUND))
        for sample in shapes(300, TALL):
            pupil.send(sample, "quiet", 0)
            for _ in range(30):
                pupil.send(next(busy), "busy", 0.4 / 30)
        pupil.drain()
        shares[screen] = tall_share(pupil.model)
    assert shares[True] > 0.25
    assert shares[False] < 0.05


def test_one_heavy_frame_does_not_take_over():
    pupil = Pupil()
    pupil.teach([*shapes(100, ROUND), replace(shapes(1, TALL)[0], weight=100.0)])
    assert 0.05 < tall_share(pupil.model) < 0.25


@pytest.mark.parametrize("share", [0.1, 0.25, 0.6])
def test_the_base_keeps_its_share_for_good(share):
    pupil = Pupil(build(shapes(50, TALL)), half_life=20, base_share=share)
    pupil.teach(shapes(600, ROUND), every=0.01)
    assert tall_share(pupil.model) == pytest.approx(share, abs=0.03)


def test_a_base_steers_strangers_fits_in_any_frame():
    """The stream is of one subject, upside down, so the two parts' frames differ."""
    base = build(scenes.samples(60))
    stream = build(scenes.samples(60, subject=30, angle=np.pi))
    published = Knowledge(base, stream).published(Policy())
    mixed, general = (fuse([base, stream], [share, 1 - share]) for share in (0.4, 0.7))
    expected = steered_by(mixed, general, 1.0).appearance.patches
    for found, wanted in zip(published.appearance.patches, expected, strict=True):
        assert found.slopes == pytest.approx(wanted.slopes, abs=2e-3)
    assert not np.allclose(found.slopes, mixed.appearance.patches[-1].slopes, atol=2e-3)


def test_a_site_has_an_equal_part_and_its_newer_model_replaces_the_older():
    known = Knowledge(stream=build(shapes(500, ROUND))).with_site("north", build(shapes(20, TALL)))
    assert tall_share(known.published(Policy())) == pytest.approx(0.5, abs=0.03)
    known = known.with_site("north", build(shapes(20, ROUND)))
    assert tall_share(known.published(Policy())) == pytest.approx(0, abs=0.03)


def test_a_restored_learner_goes_on_exactly_as_the_first_would():
    samples, first, second = scenes.samples(24), Pupil(), Pupil()
    first.teach(samples[:16])
    second.knowledge, second.now = Knowledge.from_bytes(first.knowledge.to_bytes()), first.now
    for pupil in (first, second):
        pupil.teach(samples[16:])
    assert first.knowledge.to_bytes() == second.knowledge.to_bytes()


def test_a_damaged_checkpoint_is_refused():
    data = Knowledge(stream=build(shapes(5, ROUND))).to_bytes()
    for damaged in (data[:-1], data[:5], data[:100] + bytes([data[100] ^ 1]) + data[101:]):
        with pytest.raises(ModelFileError):
            Knowledge.from_bytes(damaged)
