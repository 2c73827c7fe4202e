"""A model source like a subscriber, with the daemon's learner and batching but no daemon."""

from functools import lru_cache

from livemorph.fitting import Fitter
from tests.learning.pupil import Pupil

_prepared = lru_cache(maxsize=1)(Fitter)


class Learner(Pupil):
    """Its fitter is made as each model is, so that a tracker's time does not include that."""

    def __init__(self, base):
        super().__init__(base)
        self.fitter = base and Fitter(base)

    def wait(self, seconds):
        super().wait(seconds)
        self.fitter = self.model and _prepared(self.model)
