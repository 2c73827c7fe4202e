"""The error of a fit against labels, and its summary."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from livemorph.fitting import Fitter, Method
from livemorph.formats import Skipped
from livemorph.model import IncompatibleError, Model, Points, Sample
from livemorph.model.alignment import superimpose
from livemorph.model.missing import complete
from livemorph.model.synthesis import decode, encode

_UNITS = {"diagonal": "% of the box's diagonal", "radius": "% of the radius", "pixels": "pixels"}


@dataclass(frozen=True)
class Yardstick:
    """What errors are measured in."""

    kind: str
    unit: str
    ends: tuple[range, ...] = ()

    @classmethod
    def parse(cls, text: str, landmarks: int) -> Self:
        if text in _UNITS:
            return cls(text, _UNITS[text])
        match = re.fullmatch(r"(\d+)(?:-(\d+))?,(\d+)(?:-(\d+))?", text.replace(" ", ""))
        if not match:
            raise ValueError(
                f"--normalise must be {', '.join(_UNITS)}, two points such as 36,45 or "
                f"two runs of points such as 36-41,42-47, not {text!r}"
            )
        ends = tuple(range(int(match[i]), int(match[i + 1] or match[i]) + 1) for i in (1, 3))
        if ends[0] == ends[1] or not all(end and end[-1] < landmarks for end in ends):
            raise ValueError(
                f"--normalise needs two different points from 0 to {landmarks - 1}, not {text}"
            )
        return cls("between", f"% of the distance from {match[0].replace(',', ' to ')}", ends)

    def length(self, points: Points) -> float:
        """One unit, in pixels, for a whole shape."""
        if self.kind == "pixels":
            return 1.0
        if self.kind == "diagonal":
            span = np.ptp(points, axis=0)
        elif self.kind == "radius":
            span = points.std(axis=0)
        else:
            span = np.subtract(*(points[end].mean(axis=0) for end in self.ends))
        return float(np.linalg.norm(span)) / 100


def in_model_order(model: Model, sample: Sample) -> Sample:
    """Files can list the same named points in another order than the model's."""
    if sample.points.shape != (model.landmarks, model.dimensions):
        raise IncompatibleError(
            "{} has {} points in {}D, ".format(sample.source, *sample.points.shape)
            + f"but the model has {model.landmarks} in {model.dimensions}D"
        )
    return sample.named(model.names)


class Trial:
    """Fits samples by each method from the same start, and keeps only their errors.

    With no `jitter` there is no box. A shape-only model has one method, "shape".
    """

    def __init__(
        self,
        model: Model,
        methods: Sequence[Method],
        yardstick: Yardstick,
        jitter: float | None,
        seed: int,
    ) -> None:
        self._model, self._yardstick, self._jitter = model, yardstick, jitter
        self._chance = np.random.default_rng(seed)
        methods = methods or (["patches"] if model.appearance else [])
        self._fitters: dict[str, Fitter] = {method: Fitter(model, method) for method in methods}
        self.sources: list[str] = []
        self.errors: dict[str, list[float]] = {name: [] for name in self._fitters or ["shape"]}
        self._lost = dict.fromkeys(self.errors, 0)

    def add(self, sample: Sample) -> Skipped | None:
        sample = in_model_order(self._model, sample)
        # Estimating the missing points keeps the box and the yardstick at their full size.
        whole = complete(sample.points[None], self._model.shape)[0]
        length = self._yardstick.length(whole)
        if length == 0:
            return Skipped(sample.source, "the points to normalise by are in one place")
        for name, points, lost in self._attempts(sample, whole):
            distances = np.linalg.norm(points - sample.points, axis=1)
            self.errors[name].append(float(np.nanmean(distances)) / length)
            self._lost[name] += lost
        self.sources.append(sample.source)
        return None

    def table(self, failure: float) -> dict[str, dict[str, float]]:
        """`auc` is the area under the cumulative error curve up to `failure`, from 0 to 1."""
        if not self.sources:
            raise ValueError("no sample could be measured")
        table = {}
        for name, values in self.errors.items():
            errors = np.array(values)
            table[name] = {
                "mean": float(errors.mean()),
                "median": float(np.median(errors)),
                "p90": float(np.percentile(errors, 90)),
                "worst": float(errors.max()),
                "auc": float((1 - errors / failure).clip(0).mean()),
                "failures": float((errors > failure).mean()),
                "lost": self._lost[name] / len(errors),
            }
        return table

    def _attempts(self, sample: Sample, whole: Points) -> Iterator[tuple[str, Points, bool]]:
        if sample.image is None:
            nearest, _ = decode(self._model, encode(self._model, sample))
            yield "shape", superimpose(nearest.reshape(whole.shape), sample.points), False
            return
        box = None if self._jitter is None else self._rough_box(whole, self._jitter)
        for name, fitter in self._fitters.items():
            fit = fitter.fit(sample.image, box)
            yield name, fit.points, fit.lost

    def _rough_box(self, points: Points, jitter: float) -> list[float]:
        low, size = points.min(axis=0), np.ptp(points, axis=0)
        centre = low + size * (0.5 + self._chance.uniform(-jitter, jitter, 2))
        half = size / 2 * (1 + self._chance.uniform(-jitter, jitter))
        half *= max(2.01 / float(np.linalg.norm(half)), 1)  # a fitter takes no smaller box
        return [*(centre - half), *(centre + half)]
