"""From findings to verdicts: an objection stands unless a producer's other frames overrule it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace as changed
from statistics import median_high

from msgspec.structs import replace

from .findings import Finding, Objection, Proof
from .memory import Memory, unpack
from .rationing import outweighs
from .sketches import unlikeness
from .verdicts import LEARNT, Arrival, Verdict, votes

WAIT_SECONDS = 1.8
MAX_WAITING = 64

_PLAUSIBLE = 0.25  # a new subject or light scores more
_FAMILIAR = 0.35
_BELOW_USUAL = 0.38  # some objects never score well, so the bar follows what is usual
_SCORES, _ENOUGH_SCORES = 32, 8
_FEW, _MANY, _RECENT = 3, 40, 64
_ALIKE = 0.4


def usual_score(record: Sequence[float]) -> float:
    return median_high(record) if len(record) >= _ENOUGH_SCORES else 1.0


def doubt_unfamiliar(findings: Sequence[Finding], record: Sequence[float]) -> list[Finding]:
    """Object to images that score far below the record, or with little of that, the batch."""
    scores = [finding.score for finding in findings if finding.sketch and not finding.objection]
    if not scores:
        return list(findings)
    usual = median_high(record if len(record) >= _ENOUGH_SCORES else [*record, *scores])
    return [doubt_below(finding, min(_FAMILIAR, usual - _BELOW_USUAL)) for finding in findings]


def doubt_below(finding: Finding, least: float) -> Finding:
    if finding.objection or not finding.sketch or finding.score >= least:
        return finding
    detail = (
        f"the image under the points is unlike what the model knows (confidence "
        f"{finding.score:.2f}), and too few frames like it came to show a real change"
    )
    proof = Proof.FEW if finding.score >= _PLAUSIBLE else Proof.MANY
    return changed(finding, objection=Objection("unfamiliar", detail, proof))


def overrule(
    memory: Memory, arrivals: Sequence[Arrival], findings: Sequence[Finding]
) -> tuple[Memory, list[Objection | None]]:
    """The objections that stand. Mistakes come singly among good frames; real change persists."""
    objections = [finding.objection for finding in findings]
    by_producer: dict[str, list[int]] = defaultdict(list)
    for index, arrival in enumerate(arrivals):
        by_producer[arrival.producer].append(index)
        if _is_correction(memory, arrival, findings[index]):
            objections[index] = None
    noted = {}
    for producer, indices in by_producer.items():
        doubts = list(memory.habits(producer).doubts)
        doubted: list[int] = []
        for index in indices:
            objection = objections[index]
            in_doubt = objection is not None and objection.proof is not Proof.NONE
            if in_doubt:
                doubted.append(index)
            if memory.waiting and arrivals[index].key in memory.waiting:
                continue  # it was counted when it first came
            doubts = [*doubts[1 - _RECENT :], findings[index].sketch if in_doubt else None]
            if in_doubt:
                for cleared in _cleared(doubts, doubted[-_RECENT:], findings):
                    objections[cleared] = None
        noted[producer] = replace(memory.habits(producer), doubts=tuple(doubts))
    return memory.noting(noted), objections


def _is_correction(memory: Memory, arrival: Arrival, finding: Finding) -> bool:
    """A model taught mostly by light frames may have drifted: a heavier label puts it right."""
    if not finding.objection or not finding.objection.slight:
        return False
    weights = [view.weight for habits in memory.producers.values() for view in habits.views]
    lighter = sum(outweighs(arrival.sample.weight, weight) for weight in weights)
    return 2 * lighter > len(weights)


def _cleared(
    doubts: Sequence[bytes | None], doubted: Sequence[int], findings: Sequence[Finding]
) -> list[int]:
    """Which of the doubted frames the latest of them bears out."""
    latest = findings[doubted[-1]]
    known = [doubt for doubt in doubts if doubt is not None]
    if len(known) >= _MANY and sum(_alike(known, latest.sketch)) >= _MANY:
        alike = _alike([findings[index].sketch for index in doubted], latest.sketch)
        return [index for index, is_alike in zip(doubted, alike, strict=True) if is_alike]
    if len(doubts) < _FEW or None in doubts[-_FEW:]:
        return []
    last = [(index, findings[index].objection) for index in doubted[-_FEW:]]
    mild = [index for index, objection in last if objection and objection.proof is Proof.FEW]
    return mild if len(mild) == len(last) else []


def _alike(sketches: list[bytes], one: bytes) -> list[bool]:
    if not one:
        return [True] * len(sketches)
    return list(unlikeness(unpack(sketches), unpack([one])) < _ALIKE)


def may_wait(arrival: Arrival, now: float) -> bool:
    return abs(now - arrival.time) < WAIT_SECONDS


def pass_verdicts(
    memory: Memory,
    arrivals: Sequence[Arrival],
    findings: Sequence[Finding],
    objections: Sequence[Objection | None],
    now: float,
    *,
    sure: bool,
) -> tuple[Memory, list[Verdict]]:
    """A doubted frame waits for more evidence; so does any, if the judge is not `sure`."""
    verdicts = [LEARNT] * len(arrivals)
    waiting: dict[int, Finding | None] = {}
    dissent = 0.0
    for index in reversed(range(len(arrivals))):  # the newest have first call on the room
        arrival, objection = arrivals[index], objections[index]
        if objection is None:
            continue
        in_time = arrival.key not in memory.waiting or may_wait(arrival, now)
        if in_time and len(waiting) < MAX_WAITING and not (sure and objection.proof is Proof.NONE):
            waiting[arrival.key] = findings[index] if sure else None
            verdicts[index] = Verdict("wait", objection.reason, objection.detail)
        else:
            dissent += votes([arrival])
            verdicts[index] = Verdict("set_aside", objection.reason, objection.detail)
    dissent = 0.0 if None in objections else memory.dissent + dissent
    return replace(memory, waiting=waiting, dissent=dissent), verdicts


def with_scores(memory: Memory, scores: Collection[float]) -> Memory:
    return replace(memory, scores=(*memory.scores, *scores)[-_SCORES:])
