"""The computing done on the learner's thread. It reads no state but its arguments."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from livemorph.model import Model
from livemorph.wire import MessageError, decode
from livemorph.wire.messages import Frame
from livemorph.wire.samples import decode_sample

from .journal import Entry
from .learning import Arrival, Knowledge, Policy, Verdict, learn
from .naming import adopt_names, match_names

log = logging.getLogger(__name__)

STRIKES_TO_SET_ASIDE = 4


@dataclass(frozen=True)
class Lesson:
    """What came of a batch."""

    knowledge: Knowledge
    model: Model | None
    """None if there is nothing new to publish."""
    verdicts: tuple[Verdict, ...]
    explained: float | None = None


def learn_batch(
    knowledge: Knowledge, entries: Sequence[Entry], policy: Policy, strikes: Mapping[int, int]
) -> Lesson:
    """A frame that makes the learner fail is set aside, and the rest are learnt."""
    first = entries[0]
    if len(entries) == 1 and strikes.get(first.number, 0) >= STRIKES_TO_SET_ASIDE:
        return _crashed(knowledge, first, "the daemon stopped each time it tried this frame")
    try:
        return _lesson(knowledge, [_arrival(entry) for entry in entries], policy)
    except MessageError:
        if len(entries) == 1:
            return _crashed(knowledge, first, "its copy on disk is damaged")
    except Exception as error:
        if len(entries) == 1:
            return _crashed(knowledge, first, f"{type(error).__name__}: {error}")
    half = len(entries) // 2
    one = learn_batch(knowledge, entries[:half], policy, strikes)
    two = learn_batch(one.knowledge, entries[half:], policy, strikes)
    return Lesson(two.knowledge, two.model or one.model, one.verdicts + two.verdicts, one.explained)


def _lesson(before: Knowledge, arrivals: Sequence[Arrival], policy: Policy) -> Lesson:
    known, matched = match_names(before, arrivals)
    usable = [each for each in matched if isinstance(each, Arrival)]
    outcome = learn(known, usable, policy, time.time())
    judged = zip(usable, outcome.verdicts, strict=True)
    after = adopt_names(outcome.knowledge, [each for each, v in judged if v.kind == "learnt"])
    remaining = iter(outcome.verdicts)
    verdicts = tuple(each if isinstance(each, Verdict) else next(remaining) for each in matched)
    model = None if after.stream is before.stream else after.published(policy)
    return Lesson(after, model, verdicts, outcome.explained)


def _arrival(entry: Entry) -> Arrival:
    frame, payload = decode(entry.message)
    assert isinstance(frame, Frame)
    return Arrival(decode_sample(frame, payload), entry.producer, entry.time)


def _crashed(knowledge: Knowledge, entry: Entry, why: str) -> Lesson:
    detail = f"the learner failed on a frame from {entry.producer}: {why}"
    log.error("%s", detail)
    return Lesson(knowledge, None, (Verdict("set_aside", "crashed", detail),))
