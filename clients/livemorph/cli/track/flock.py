"""One tracker for each object, all on one model."""

from collections.abc import Sequence

from livemorph.clients import Subscriber
from livemorph.fitting import Fit, Fitter, Pin, Tracker
from livemorph.model import Image

from .sinks import say


class Flock:
    def __init__(
        self, models: Fitter | Subscriber, count: int, boxes: Sequence[Sequence[float]]
    ) -> None:
        self._models, self._boxes = models, boxes
        self._trackers = [Tracker(models) for _ in range(count)]

    @property
    def fitter(self) -> Fitter | None:
        return self._models if isinstance(self._models, Fitter) else self._models.fitter

    def update(self, image: Image, pins: Sequence[Pin]) -> list[Fit]:
        if self._boxes and (fitter := self.fitter):
            self._start(fitter, image)
        return [tracker.update(image, pins) for tracker in self._trackers]

    def _start(self, fitter: Fitter, image: Image) -> None:
        for tracker, box in zip(self._trackers, self._boxes, strict=False):
            fit = fitter.fit(image, box)
            tracker.reset(None if fit.lost else fit.points)
            if fit.lost:
                corners = ",".join(f"{corner:g}" for corner in box)
                say(f"Nothing in --box {corners} is like the model; searching the whole frame.")
        self._boxes = ()
