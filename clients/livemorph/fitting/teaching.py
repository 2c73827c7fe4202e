"""Which of a tracker's own fits are worth learning."""

from collections import deque

import cv2
import numpy as np

from livemorph.model import Array, Image, Sample
from livemorph.model.alignment import as_complex
from livemorph.model.pyramid import Pyramid, window_around

from .fit import Fit

WEIGHT = 0.1
CONFIDENT = 0.7
DOUBTFUL = 0.35
MOST_DOUBTFUL = 0.1
SETTLED = 10
FAMILIAR = 0.9
ALIKE = 0.9
MEMORY = 200


class Teacher:
    def __init__(self):
        self._run = 0
        self._seen = deque(maxlen=MEMORY)

    def choose(self, image, fit):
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
