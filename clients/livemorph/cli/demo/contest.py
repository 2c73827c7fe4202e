"""Two trackers that get the same frames and the same labels, and their scores."""

import time
from dataclasses import dataclass, field

import numpy as np

from livemorph.fitting import Fit, Pin, Tracker
from livemorph.model import Points

from .scene import EYE_CORNERS
from .story import Moment

UNIT = "% of the distance between the outer eye corners"

ERROR_RANGE = 0.2, 100.0
"""What the charts show."""

_LABEL_SIGMA = 0.5  # pixels


@dataclass
class Contestant:
    name: str
    colour: str
    tracker: Tracker
    errors: list[float] = field(default_factory=list)
    """For each frame, in `UNIT`. NaN where it had a label, since that frame tests nothing."""
    seconds: list[float] = field(default_factory=list)
    lost: int = 0

    def track(self, moment: Moment) -> Fit:
        image, truth = moment.truth.image, moment.truth.points
        assert image is not None
        pins = [Pin(*each, _LABEL_SIGMA) for each in enumerate(truth)] if moment.labelled else []
        began = time.perf_counter()
        fit = self.tracker.update(image, pins)
        self.seconds.append(time.perf_counter() - began)
        self.lost += fit.lost
        self.errors.append(np.nan if moment.labelled else error(fit.points, truth))
        return fit


def error(points: Points, truth: Points) -> float:
    left, right = truth[list(EYE_CORNERS)]
    return float(100 * np.linalg.norm(points - truth, axis=1).mean() / np.linalg.norm(left - right))
