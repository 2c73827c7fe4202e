"""Annotating: open a frame, refit it, keep the draft, accept it, and choose the next."""

import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from livemorph.clients import Control, Producer, Subscriber
from livemorph.fitting import Fit, Fitter, Pin
from livemorph.model import Image, Points, Sample, SampleError
from livemorph.model.sample import MAX_LANDMARKS

from .labels import Labels
from .outbox import Outbox
from .proposals import describe, first_fit, refit
from .ranking import Ranking
from .shelf import Shelf

Places = Annotated[list[tuple[float, float] | None], Meta(max_length=MAX_LANDMARKS)]
Indices = Annotated[list[Annotated[int, Meta(ge=0)]], Meta(max_length=MAX_LANDMARKS)]

_LISTED = 40
_LEARNING_SECONDS = 1.0


class Draft(Struct):
    """Work on one frame. A missing point keeps its place, if it has one, to be restored there."""

    points: Places
    pinned: Indices = []
    missing: Indices = []

    def __post_init__(self) -> None:
        if max([*self.pinned, *self.missing], default=-1) >= len(self.points):
            raise ValueError(f"a point's number must be below {len(self.points)}")

    def array(self) -> Points:
        return np.array([place or (np.nan, np.nan) for place in self.points]).reshape(-1, 2)


class Desk:
    def __init__(
        self,
        labels: Labels,
        work: Path,
        models: Subscriber,
        producer: Producer,
        control: Control,
    ) -> None:
        source = labels.source
        self.source, self.labels, self._models, self._control = source, labels, models, control
        self.drafts = Shelf(work / "drafts", source, Draft)
        self.skipped = Shelf(work / "skipped", source, bool)
        self.image = lru_cache(maxsize=3)(lambda index: source.read(index, "annotate"))
        self.outbox = Outbox(work / "outbox", source, labels, producer)
        self.ranking = Ranking(source.count, models, self._confidence, self._closed)

    def close(self) -> None:
        self.ranking.close()
        self.outbox.close()

    def open(self, index: int, *, afresh: bool = False) -> dict[str, Any]:
        """The frame with its draft, or else its annotation, or else the model's fit."""
        self.ranking.give_way()
        image, fitter, model = self.image(index), self._models.fitter, self._models.model
        draft, origin = (None, "") if afresh else self._earlier_work(index)
        fit = None
        if fitter and draft:
            with suppress(SampleError):
                fit = fitter.score(image, draft.array())
                # A missing point is shown where the model expects it.
                pairs = zip(draft.points, fit.points.tolist(), strict=True)
                draft = Draft([old or new for old, new in pairs], draft.pinned, draft.missing)
        elif fitter:
            fit = self._fit(fitter, index, image)
            draft, origin = Draft(fit.points.round(3).tolist()), "fit"
        draft = draft or Draft([])
        layout = model or self.labels.example(len(draft.points) or None)
        return {
            **self.row(index),
            "size": image.shape[1::-1],
            "origin": origin,
            "draft": draft,
            "fit": fit and describe(fit),
            "landmarks": self._landmarks(),
            "names": layout.names if layout else (),
            "contours": layout.contours if layout else (),
        }

    def refit(self, index: int, draft: Draft) -> dict[str, Any]:
        """`draft` has its pinned points where they must go, and the rest where they were."""
        self.ranking.give_way()
        if (fitter := self._models.fitter) is None:
            raise ValueError("there is no model to fit")
        points = draft.array()
        pins = [Pin(at, points[at], sigma=0) for at in draft.pinned if at not in draft.missing]
        return describe(refit(fitter, self.image(index), points, pins))

    def accept(self, index: int, draft: Draft, *, replace: bool) -> None:
        points, model = draft.array(), self._models.model
        points[draft.missing] = np.nan
        if (landmarks := self._landmarks()) not in (None, len(points)):
            raise ValueError(f"every frame needs {landmarks} points, and this has {len(points)}")
        layout = model or self.labels.example(len(points))
        if layout is None and np.isnan(points).any():
            raise ValueError("the first frame needs every point; start with one that shows them")
        contours, names = (layout.contours, layout.names) if layout else ((), ())
        Sample(self.image(index), points)  # raises if they do not lie on it
        with self.outbox.lock:
            self.labels.save(index, Sample(None, points, 1.0, contours, names), replace=replace)
            self.outbox.add(index)
        self.drafts.remove(index)
        self.skipped.remove(index)

    def teach(self) -> None:
        """Send every annotation that the source already has."""
        for index in list(self.labels.found):
            self.outbox.add(index)

    def next(self, after: int | None, order: Literal["unsure", "source"]) -> int | None:
        """The frame to work on next, once the model has had a moment to learn the last."""
        deadline = time.monotonic() + _LEARNING_SECONDS
        with suppress(OSError, KeyError):
            while time.monotonic() < deadline and not self._has_learnt():
                self.ranking.give_way()
                time.sleep(0.03)
        if order == "unsure":
            return self.ranking.least_sure(after)
        first, count, closed = 0 if after is None else after + 1, self.source.count, self._closed()
        following = (index % count for index in range(first, first + count))
        return next((index for index in following if index not in closed and index != after), None)

    def listing(self, order: Literal["unsure", "source"], around: int) -> list[dict[str, Any]]:
        if order == "unsure":
            return [self.row(index) for index in self.ranking.order()[:_LISTED]]
        first = max(min(around - _LISTED // 2, self.source.count - _LISTED), 0)
        return [self.row(index) for index in range(self.source.count)[first : first + _LISTED]]

    def row(self, index: int) -> dict[str, Any]:
        label, score = self.labels.found.get(index), self.ranking.scores.get(index)
        return {
            "index": index,
            "name": self.source.name(index),
            "saved_in": label and label.file,
            "edited": self.drafts.get(index) is not None,
            "skipped": bool(self.skipped.get(index)),
            "confidence": score and score.confidence,
        }

    def _earlier_work(self, index: int) -> tuple[Draft | None, str]:
        model, draft, label = (
            self._models.model,
            self.drafts.get(index),
            self.labels.found.get(index),
        )
        if draft and (model is None or len(draft.points) <= model.landmarks):
            return draft, "draft"
        if label and (model is None or len(label.shape.points) == model.landmarks):
            with suppress(SampleError):
                points = label.shape.named(model.names if model else ()).points
                gaps = np.isnan(points[:, 0])
                places = [None if np.isnan(x) else (x, y) for x, y in points.tolist()]
                known, missing = (np.flatnonzero(which).tolist() for which in (~gaps, gaps))
                return Draft(places, known, missing), "saved"
        return None, ""

    def _landmarks(self) -> int | None:
        model, example = self._models.model, self.labels.example()
        return model.landmarks if model else len(example.points) if example else None

    def _has_learnt(self) -> bool:
        if self.outbox.waiting:
            return False
        status, model = self._control.status()["models"][self._control.model], self._models.model
        current = status["landmarks"] is None or (model and model.version >= status["version"])
        return bool(current and not status["frames_pending"])

    def _closed(self) -> set[int]:
        return {*self.labels.found.copy(), *self.skipped.indices()}

    def _fit(self, fitter: Fitter, index: int, image: Image) -> Fit:
        nearest = min(self.labels.found.copy(), key=lambda at: abs(at - index), default=None)
        hint = None if nearest is None else self.labels.found[nearest].shape.points
        return first_fit(fitter, image, hint)

    def _confidence(self, fitter: Fitter, index: int) -> float:
        return float(self._fit(fitter, index, self.source.read(index, "ranking")).confidence)
