"""Who judges a batch: the published model or, at the very start, the frames themselves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from livemorph.model import Model, UnseenPointError

from .findings import STRANGE, Finding
from .founding import found
from .inspection import inspect
from .knowledge import Knowledge
from .policy import Policy
from .screening import doubt_below, doubt_unfamiliar, may_wait, usual_score
from .verdicts import Arrival, votes

_EXPECTED = (0.8,) * 8  # what a base or a site is taken to score, until it has a record
_CONVINCING = 0.6
_YOUNG = 16.0  # votes; the first batch may have been wrong as a whole
_LANDSLIDE = 8.0


@dataclass(frozen=True)
class Hearing:
    knowledge: Knowledge
    """What the batch is to join: less than before, if the first frames were outvoted."""
    judge: Model
    findings: list[Finding]
    explained: float | None
    founders: frozenset[int] = frozenset()
    """The frames that the judge was built from, whose scores therefore mean nothing."""

    def passed(self) -> list[int]:
        return [index for index, finding in enumerate(self.findings) if not finding.objection]


def hear(knowledge: Knowledge, arrivals: Sequence[Arrival], policy: Policy, now: float) -> Hearing:
    """Raises UnseenPointError if there is no model yet, and these frames cannot make one."""
    judge, memory = knowledge.published(policy), knowledge.memory
    if judge is None:
        return _first_hearing(knowledge, arrivals, policy)
    record = memory.scores
    if knowledge.base or knowledge.sites:
        record += _EXPECTED[len(record) :]
    # Searches are dear, so a waiting frame is inspected again only when its time is up.
    kept = memory.waiting
    known = [kept.get(each.key) if kept and may_wait(each, now) else None for each in arrivals]
    samples = [each.sample for each, finding in zip(arrivals, known, strict=True) if not finding]
    fresh = iter(inspect(judge, samples, usual_score(record), judge=policy.screen))
    findings = [finding or next(fresh) for finding in known]
    explained = fmean(finding.score for finding in findings)
    young = not knowledge.base and not knowledge.sites and memory.votes <= _YOUNG
    if young and (rival := _overturn(knowledge, arrivals, findings, policy)):
        return replace(rival, explained=explained)
    if policy.screen:
        findings = doubt_unfamiliar(findings, record)
    if policy.screen and knowledge.provisional:
        # Either this frame or the first is wrong, or the object varies: the next may tell.
        findings = [
            finding if arrival.key in memory.waiting else doubt_below(finding, STRANGE)
            for arrival, finding in zip(arrivals, findings, strict=True)
        ]
    return Hearing(knowledge, judge, findings, explained)


def _first_hearing(knowledge: Knowledge, arrivals: Sequence[Arrival], policy: Policy) -> Hearing:
    samples = [arrival.sample for arrival in arrivals]
    judge, founders = found(samples, knowledge.memory.fragments, policy.settings)
    findings = inspect(judge, samples, judge=policy.screen)
    if policy.screen:
        others = [finding for index, finding in enumerate(findings) if index not in founders]
        judged = iter(doubt_unfamiliar(others, ()))
        findings = [
            replace(finding, objection=None) if index in founders else next(judged)
            for index, finding in enumerate(findings)
        ]
    return Hearing(knowledge, judge, findings, None, frozenset(founders))


def _overturn(
    knowledge: Knowledge, arrivals: Sequence[Arrival], findings: Sequence[Finding], policy: Policy
) -> Hearing | None:
    """A fresh start, if more frames agree with each other than with the first ones."""
    memory = knowledge.memory
    least = STRANGE if policy.screen else 0.0
    against = {i for i, finding in enumerate(findings) if doubt_below(finding, least).objection}
    backing = memory.votes + votes(a for index, a in enumerate(arrivals) if index not in against)
    backing *= 1.0 if knowledge.provisional else _LANDSLIDE
    if not against or memory.dissent + votes(arrivals[index] for index in against) <= backing:
        return None
    try:
        rival = _first_hearing(knowledge.without_stream(), arrivals, policy)
    except UnseenPointError:
        return None
    rebels = against.intersection(rival.passed())
    if not rebels or memory.dissent + votes(arrivals[index] for index in rebels) <= backing:
        return None
    if any(findings[index].objection for index in rebels):
        return rival
    # Low scores may only mean that the object varies, unless the rebels score each other well.
    scores = [rival.findings[index].score for index in rebels - rival.founders]
    return rival if scores and median(scores) >= _CONVINCING else None
