"""Which of a tracker's own fits are worth learning."""

from livemorph.model import Image, Sample

from .fit import Fit

WEIGHT = 0.2
"""Of a lesson, where a label's is 1."""

_CONFIDENT = 0.75
_FAMILIAR = 0.92  # learning a fit as good as this could only deepen the model's own bias
_DOUBTFUL, _MOST_DOUBTFUL = 0.35, 0.1  # a point's confidence, and the share of points below it
_SETTLED = 3  # confident frames in a row, so also the least gap between lessons


class Teacher:
    """Sees each fit of one tracker, and picks those that are confident but not yet familiar.

    A view that has been learnt becomes familiar, so teaching stops when the scene stops changing.

        if lesson := teacher.choose(frame, tracker.update(frame)):
            producer.send_sample(lesson)
    """

    def __init__(self) -> None:
        self._run = 0

    def choose(self, image: Image, fit: Fit) -> Sample | None:
        self._run = self._run + 1 if _is_sure(fit) else 0
        if self._run < _SETTLED or fit.confidence > _FAMILIAR:
            return None
        self._run = 0
        return Sample(image, fit.points, WEIGHT)


def _is_sure(fit: Fit) -> bool:
    """A partly covered object is tracked, but whatever covers it must not be learnt."""
    if fit.lost or fit.confidence < _CONFIDENT:
        return False
    return bool((fit.point_confidence < _DOUBTFUL).mean() <= _MOST_DOUBTFUL)
