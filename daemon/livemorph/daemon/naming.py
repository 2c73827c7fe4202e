"""Points that have names are matched to a model's by name, never by position."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from livemorph.model import IncompatibleError, Sample, SampleError

from .learning import Arrival, Knowledge, Verdict
from .learning.verdicts import votes


def in_order(sample: Sample, names: Sequence[str]) -> Sample:
    try:
        return sample.named(names)
    except SampleError as error:
        raise IncompatibleError(f"{error}, the model's points") from None


def point_names(knowledge: Knowledge) -> tuple[str, ...]:
    return next((part.names for part in knowledge.parts if part.names), ())


def match_names(
    knowledge: Knowledge, arrivals: Sequence[Arrival]
) -> tuple[Knowledge, list[Arrival | Verdict]]:
    """Each frame in the model's order, or why it cannot be. A lone first frame can be outvoted."""
    names = point_names(knowledge) or _usual_names(arrivals)
    matched = [_match(each, names) for each in arrivals]
    if knowledge.provisional and point_names(knowledge):
        agreeing = votes(each for each in matched if isinstance(each, Arrival))
        if votes(arrivals) - agreeing >= knowledge.memory.votes + agreeing:
            return match_names(knowledge.without_stream(), arrivals)
    return knowledge, matched


def adopt_names(knowledge: Knowledge, learnt: Sequence[Arrival]) -> Knowledge:
    """A model with no names takes the first that it learns, so that later frames can be matched."""
    stream = knowledge.stream
    if stream is None or point_names(knowledge) or not (names := _usual_names(learnt)):
        return knowledge
    reference = replace(stream.reference, names=names)
    return replace(knowledge, stream=replace(stream, reference=reference))


def _match(arrival: Arrival, names: tuple[str, ...]) -> Arrival | Verdict:
    if arrival.sample.names == names or len(arrival.sample.names) != len(names):
        return arrival  # another number of points is for screening to judge
    try:
        return replace(arrival, sample=in_order(arrival.sample, names))
    except IncompatibleError as error:
        return Verdict("set_aside", "incompatible", str(error))


def _usual_names(arrivals: Sequence[Arrival]) -> tuple[str, ...]:
    counts = Counter(each.sample.names for each in arrivals if each.sample.names)
    return counts.most_common(1)[0][0] if counts else ()
