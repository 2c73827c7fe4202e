"""The parts of the daemon that need no process."""

import math
from collections import Counter
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st
from msgspec import json

from livemorph.daemon.backlog import LARGEST_BATCH, Backlog
from livemorph.daemon.config import Handling
from livemorph.daemon.history import thinned
from livemorph.daemon.journal import Checkpoint
from livemorph.daemon.records import Position, Progress, Stamp
from livemorph.wire.limits import MAX_WINDOW


@given(st.lists(st.tuples(st.integers(0, 1500) | st.integers(0, 2**63 - 1), st.booleans())))
def test_a_position_remembers_exactly_what_was_accepted_in_its_window(answers):
    position, accepted, top = Position(), set(), 0
    for seq, was_accepted in answers:
        position = position.after(seq, accepted=was_accepted)
        top = max(top, seq)
        accepted |= {seq} if was_accepted else set()
    position = json.decode(json.encode(position), type=Position)
    for seq in {near for sent, _ in answers for near in (sent, sent + 1)}:
        assert position.is_stale(seq) == (top - seq >= MAX_WINDOW)
        assert position.was_accepted(seq) == (seq in accepted and not position.is_stale(seq))


def filled(count, **handling):
    backlog = Backlog(Handling(**handling))
    for number in range(count):
        backlog.add(number, "camera", 100.0)
    return backlog


def test_a_batch_closes_on_size_or_age_and_grows_when_behind():
    assert filled(0).due() == math.inf
    assert filled(15).due() == 100.25
    assert filled(16).due() == -math.inf
    assert filled(500).next_batch({}) == list(range(LARGEST_BATCH))


def test_frames_held_back_come_first_and_do_not_close_a_batch():
    backlog = filled(20)
    backlog.settle(range(20), range(2, 20), 101.0)
    assert (len(backlog), backlog.due()) == (18, 102.0)
    backlog.add(20, "camera", 101.5)
    assert backlog.due() == 101.75
    assert backlog.next_batch({}) == list(range(2, 21))


def test_suspects_go_alone_even_behind_frames_held_back():
    backlog = filled(6)
    assert backlog.next_batch({2: 1}) == list(range(6))
    assert backlog.next_batch({2: 2}) == [0, 1]
    backlog.settle([0, 1], [0], 0)
    assert backlog.next_batch({2: 2}) == [2]
    backlog.settle([2], [], 0)
    assert backlog.next_batch({}) == [0, 3, 4, 5]


def test_one_producer_cannot_fill_the_backlog():
    backlog = filled(128, backlog=256)
    assert not backlog.has_room("camera", Counter())
    assert backlog.has_room("another", Counter())


def test_history_reaches_from_minutes_to_the_first_day():
    kept = []
    for version in range(1, 3000):
        stamp = Stamp(version, version * 30.0, "learnt", 0, version)
        kept = thinned([*kept, Checkpoint(version, Progress(stamp))], 10)
    ages = [3000 - checkpoint.id for checkpoint in kept]
    assert (len(ages), ages[0], ages[-2:]) == (12, 2999, [2, 1])
    assert all(older / newer < 6 for older, newer in pairwise(ages))
