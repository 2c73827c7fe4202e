"""Which of a tracker's own fits are worth learning."""

from livemorph.model import Image, Sample

from .fit import Fit

WEIGHT = 0.1
CONFIDENT = 0.7
DOUBTFUL = 0.35
MOST_DOUBTFUL = 0.1
SETTLED = 10
FAMILIAR = 0.9


class Teacher:
    def __init__(self) -> None:
        self._run = 0

    def choose(self, image: Image, fit: Fit) -> Sample | None:
        sure = (
            not fit.lost
            and fit.confidence >= CONFIDENT
            and (fit.point_confidence < DOUBTFUL).mean() <= MOST_DOUBTFUL
        )
        self._run = self._run + 1 if sure else 0
        if self._run < SETTLED or fit.confidence > FAMILIAR:
            return None
        self._run = 0
        return Sample(image, fit.points, WEIGHT)
