"""Watching: the daemon's health, the model's appearance, and tracking over the source."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from livemorph.clients import Control, Subscriber
from livemorph.fitting import Tracker
from livemorph.model import Model, synthesise

from .proposals import describe
from .source import Source, as_address, to_jpeg

MODES = 6
_PORTRAIT_SIDE = 480
_PLAYER_SIDE = 1280
_LONGEST_STEP = 12  # frames; past that, the last points are no guide


class Watch:
    def __init__(self, source: Source | None, models: Subscriber, control: Control) -> None:
        self._source, self._models, self._control = source, models, control
        self._tracker, self._tracked = Tracker(models), -1
        self._lock = threading.Lock()

    def status(self) -> dict[str, Any]:
        """`version` is that of the model held here, which trails the daemon's by a moment."""
        model = self._models.model
        held = {
            "name": self._control.model,
            "version": model.version if model else 0,
            "contours": model.contours if model else (),
        }
        try:
            live = self._control.status()["models"].get(self._control.model)
            history = self._control.history() if live else []
        except (OSError, ValueError) as error:
            return {**held, "problem": str(error), "live": None, "history": []}
        return {**held, "problem": None, "live": live, "history": history}

    def model(self) -> Model:
        if (model := self._models.model) is None:
            raise ValueError("there is no model yet")
        return model

    def appearance(self, deviations: Sequence[float]) -> dict[str, Any]:
        """The object at so many standard deviations along each leading mode."""
        model = self.model()
        space = model.combined or model.shape
        variances = space.variances[:MODES]
        count = min(len(deviations), len(variances))
        parameters = np.sqrt(variances[:count]) * deviations[:count]
        sample = synthesise(model, parameters, _PORTRAIT_SIDE)
        points = sample.points[:, :2]
        if sample.image is None:  # an aligned shape, of radius 1
            points = _PORTRAIT_SIDE * (0.5 + 0.22 * points)
        return {
            "version": model.version,
            "size": (_PORTRAIT_SIDE, _PORTRAIT_SIDE),
            "image": None
            if sample.image is None
            else as_address(to_jpeg(sample.image, _PORTRAIT_SIDE, 92)),
            "points": points.round(2).tolist(),
            "shares": (variances / (space.total_variance or 1)).tolist(),
        }

    def track(self, index: int) -> dict[str, Any]:
        """A frame together with its fit, so that the two are never out of step."""
        assert self._source is not None
        with self._lock:
            image = self._source.read(index, "player")
            if self._source.fps is None or not 0 <= index - self._tracked <= _LONGEST_STEP:
                self._tracker.reset()
            fitter, self._tracked = self._models.fitter, index
            still = fitter and self._source.fps is None
            fit = fitter.fit(image) if fitter and still else self._tracker.update(image)
        picture = as_address(to_jpeg(image, _PLAYER_SIDE))
        return {"index": index, "size": image.shape[1::-1], "image": picture, **describe(fit)}
