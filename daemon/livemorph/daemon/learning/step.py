"""One step of learning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from livemorph.model import UnseenPointError, build, fuse
from livemorph.model.building import describe

from .knowledge import Knowledge
from .policy import Policy
from .verdicts import LEARNT, Arrival, Verdict


@dataclass(frozen=True)
class Outcome:
    knowledge: Knowledge
    verdicts: tuple[Verdict, ...]
    explained: float | None


def learn(knowledge: Knowledge, arrivals: Sequence[Arrival], policy: Policy, now: float) -> Outcome:
    if not arrivals:
        return Outcome(knowledge, (), None)
    like = knowledge.stream or next(iter(knowledge.parts()), None)
    kind = describe(like or arrivals[0].sample)
    other = Verdict("set_aside", "incompatible", f"the model has {kind}")
    verdicts = tuple(LEARNT if describe(a.sample) == kind else other for a in arrivals)
    samples = [a.sample for a, v in zip(arrivals, verdicts, strict=True) if v is LEARNT]
    if not samples:
        return Outcome(knowledge, verdicts, None)
    try:
        stream = build(samples, like=like, settings=None if like else policy.settings)
    except UnseenPointError as error:
        unseen = Verdict("set_aside", "unseen_point", str(error))
        return Outcome(knowledge, (unseen,) * len(arrivals), None)
    if knowledge.stream:
        kept = max(2 ** (-stream.weight / policy.half_life), 1e-9)
        stream = fuse([knowledge.stream, stream], [kept, 1])
    return Outcome(replace(knowledge, stream=stream), verdicts, None)
