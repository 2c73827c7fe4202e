"""One step of learning: screen a batch, ration its weight, and fuse it into the stream."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec.structs import replace as amend

from livemorph.model import Model, Sample, UnseenPointError, build, fuse
from livemorph.model.runtime import one_blas_thread
from livemorph.model.sample import MIN_WEIGHT

from .findings import Finding, Objection
from .founding import with_fragments
from .hearing import Hearing, hear
from .knowledge import Knowledge
from .policy import Policy
from .rationing import Rationer
from .screening import overrule, pass_verdicts, with_scores
from .verdicts import LEARNT, Arrival, Verdict, votes

_LEAST_KEPT = 1e-30  # fusion takes positive weights only


@dataclass(frozen=True)
class Outcome:
    knowledge: Knowledge
    verdicts: tuple[Verdict, ...]
    """One for each arrival."""
    explained: float | None
    """How well the model explained the batch before learning it, from 0 to 1."""


@one_blas_thread()
def learn(knowledge: Knowledge, arrivals: Sequence[Arrival], policy: Policy, now: float) -> Outcome:
    """If no frame is learnt, the outcome's stream is the same object as before."""
    if not arrivals:
        return Outcome(knowledge, (), None)
    try:
        hearing = hear(knowledge, arrivals, policy, now)
    except UnseenPointError as error:
        return _await_points(knowledge, arrivals, str(error), now)
    known, findings = hearing.knowledge, hearing.findings
    memory, objections = overrule(known.memory, arrivals, findings)
    sure = not known.provisional
    memory, verdicts = pass_verdicts(memory, arrivals, findings, objections, now, sure=sure)
    passed = [index for index, objection in enumerate(objections) if objection is None]
    memory = with_scores(memory, [findings[i].score for i in passed if i not in hearing.founders])

    weights = {index: arrivals[index].sample.weight for index in passed}
    if policy.screen:
        held = known.stream.weight if known.stream else 0.0
        rationer = Rationer(memory, hearing.judge, policy.half_life, held)
        for index in passed:
            ration = rationer.admit(arrivals[index], findings[index])
            if isinstance(ration, Verdict):
                verdicts[index] = ration
                del weights[index]
            else:
                weights[index] = ration
        memory = rationer.memory()
    if not weights:
        return Outcome(known.remembering(memory), tuple(verdicts), hearing.explained)

    learnt = [a for a, verdict in zip(arrivals, verdicts, strict=True) if verdict is LEARNT]
    stream = _absorb(hearing, [a.sample for a in learnt], list(weights.values()), policy)
    memory = amend(memory, votes=memory.votes + votes(learnt), fragments=())
    return Outcome(replace(known, stream=stream, memory=memory), tuple(verdicts), hearing.explained)


def _await_points(
    knowledge: Knowledge, arrivals: Sequence[Arrival], detail: str, now: float
) -> Outcome:
    objections = [Objection("unseen_point", detail)] * len(arrivals)
    memory, findings = knowledge.memory, [Finding(objection) for objection in objections]
    memory, verdicts = pass_verdicts(memory, arrivals, findings, objections, now, sure=False)
    fragments = with_fragments(memory.fragments, [arrival.sample for arrival in arrivals])
    memory = amend(memory, fragments=fragments, dissent=0.0)
    return Outcome(knowledge.remembering(memory), tuple(verdicts), None)


def _absorb(hearing: Hearing, samples: list[Sample], weights: list[float], policy: Policy) -> Model:
    """Each frame fades by the weight that follows it, in its batch too, so batch size is moot."""
    stream, total = hearing.knowledge.stream, sum(weights)
    faded = weights * np.exp2((np.cumsum(weights) - total) / policy.half_life)
    samples = [
        sample.derived(weight=max(weight, MIN_WEIGHT))
        for sample, weight in zip(samples, faded.tolist(), strict=True)
    ]
    batch = build(samples, like=stream or hearing.judge)
    if stream is None:
        return batch
    return fuse([stream, batch], [max(2 ** (-total / policy.half_life), _LEAST_KEPT), 1.0])
