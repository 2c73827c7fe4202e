"""Following an object from frame to frame, through changes of model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from livemorph.model import Array, Image, Model
from livemorph.model.alignment import pose
from livemorph.model.sample import check_image, check_points

from .claims import Claim
from .finder import Candidate, overlap
from .fit import NO_FIT, Fit
from .fitter import FOUND, LOST, Fitter, confidence
from .patch_search import FINE, Match, View
from .pins import NO_PINS, Pin, Pins, stack_pins
from .steadying import Steadier

Detector = Callable[[Image], Iterable[Sequence[float]]]
"""Gives the rough boxes (x0, y0, x1, y1) of the objects' points in a frame."""

_FAR = 0.06  # radii: a longer move may have left the finest level's reach
_DROP = 0.04  # a fall in agreement from one frame to the next that calls for a wider search
_WORK = 500_000  # the share of a whole-frame search that one frame gets
_CANDIDATES = 8
_STEPS = 4


class ModelSource(Protocol):
    @property
    def fitter(self) -> Fitter | None:
        """The newest prepared model."""


@dataclass(frozen=True)
class _Fixed:
    fitter: Fitter


class Tracker:
    """Tracks one object with a model, a fitter, or the newest model of a `Subscriber`.

    It finds the object by itself, at the start and after a loss, unless given a `detector`.
    Use a tracker from one thread at a time.
    """

    def __init__(
        self, source: Model | Fitter | ModelSource, detector: Detector | None = None
    ) -> None:
        self._claim = Claim(source)
        prepared = Fitter(source) if isinstance(source, Model) else source
        self._source = _Fixed(prepared) if isinstance(prepared, Fitter) else prepared
        self._detector = detector
        self._fitter: Fitter | None = None
        self._next_scan = 0
        self.reset()

    def reset(self, points: ArrayLike | None = None) -> None:
        """Start the next frame from these points; with none, find the object afresh."""
        self._start = None if points is None else check_points(points)
        self._match: Match | None = None
        """The last fit that was not lost."""
        self._view: View | None = None
        """The last frame's view, while the object is held."""
        self._steadier = Steadier()
        self._claim.shape = self._claim.told = None
        fitter = self._source.fitter
        if self._start is not None and fitter is not None:
            given, self._start = self._start, None  # a wrong count must not haunt later frames
            self._claim.told = fitter.whole_shape(given)
            self._start = given

    def update(self, frame: Image, pins: Iterable[Pin] = ()) -> Fit:
        """Fit the next frame. What pins say of the points is carried into later frames."""
        check_image(frame)
        fitter = self._source.fitter
        if fitter is None:
            return NO_FIT
        if fitter is not self._fitter:
            self._swap(fitter)
        held = stack_pins(pins, fitter.model.landmarks) if pins else NO_PINS
        rivals = self._claim.rivals(frame)

        def free(shape: Array) -> bool:
            return not any(overlap(shape, rival, fitter.radius(shape)) for rival in rivals)

        if len(held.indices):
            return self._guided(fitter, frame, held, free)
        view, match = self._follow(fitter, frame)
        if match is None or confidence(match) < LOST or (rivals and not free(match.shape)):
            self._steadier, self._claim.told = Steadier(), None
            view, match = None, self._find(fitter, frame, free)
            if match is None or confidence(match) < FOUND:
                return self._lose(fitter, frame, match)
        self._hold(view, match)
        shape = self._steadier.steady(match.shape, fitter.search.reference)
        return fitter.report(match._replace(shape=shape))

    def _swap(self, fitter: Fitter) -> None:
        """Take a new model. It sees the last frame a little differently: fade that in."""
        earlier, self._fitter = self._fitter, fitter
        if earlier is None or self._match is None:
            return
        if earlier.model.landmarks != fitter.model.landmarks:
            self.reset()
        elif self._view is not None and not fitter.classic:
            search, match = fitter.search, self._match
            before = pose(match.shape, earlier.search.reference)[0]
            if abs(pose(match.shape, search.reference)[0] / before - 1) < 0.1:
                refit = search.descend(self._view, match.shape, _STEPS, weights=match.weights)
                self._steadier.absorb(match.shape, refit.shape, search.reference)
                self._match = refit

    def _follow(self, fitter: Fitter, frame: Image) -> tuple[View | None, Match | None]:
        """Fit from the last frame's shape, searching no wider than it takes."""
        search, last = fitter.search, self._match
        view = match = None
        if self._start is not None:
            given, self._start = self._start, None
            start = self._claim.told = fitter.whole_shape(given)
        elif last is not None and self._claim.shape is not None:
            start = last.shape
        else:
            return None, None
        if fitter.classic:
            return None, fitter.follow(frame, start, NO_PINS)
        view = search.glance(frame, start, FINE, quick=True)
        match = search.descend(view, start, _STEPS, weights=last.weights if last else None)
        if last and match.agreement > last.agreement - _DROP and match.travel < _FAR:
            return view, match
        wider = fitter.follow(frame, match.shape, NO_PINS, quick=True)
        best = max(match, wider, key=lambda found: found.agreement)
        if confidence(best) < FOUND or (last and best.agreement < last.agreement - 2 * _DROP):
            widest = fitter.explore(frame, [start], NO_PINS, quick=True)
            best = max(best, widest, key=lambda found: found.agreement)
        return view if best is match else None, best

    def _guided(
        self, fitter: Fitter, frame: Image, pins: Pins, free: Callable[[Array], bool]
    ) -> Fit:
        view, plain = self._follow(fitter, frame)
        held = plain is not None and confidence(plain) >= LOST
        if plain is not None and held and view is not None and pins.agree(plain.shape):
            match = fitter.search.descend(view, plain.shape, _STEPS, pins, plain.weights)
        else:
            starts = fitter.starts_on(pins)
            if not starts and not held:
                plain = self._find(fitter, frame, free)
            if not starts and plain is None:
                return self._lose(fitter, frame, None)
            start = plain.shape if plain and (not starts or pins.agree(plain.shape)) else starts[0]
            view, match = None, fitter.follow(frame, start, pins, quick=True)
            plain = match
            if not fitter.classic:
                view = fitter.search.glance(frame, match.shape, FINE, quick=True)
                plain = fitter.search.descend(view, match.shape, _STEPS)
        fit = fitter.report(match, pins)
        if fit.lost:
            self._view = self._claim.shape = None
            return fit
        self._hold(view, plain)
        self._steadier.correct(plain.shape, fit.points, fitter.search.reference)
        return fit

    def _find(self, fitter: Fitter, frame: Image, free: Callable[[Array], bool]) -> Match | None:
        finder = fitter.finder
        if self._detector is not None:
            boxes = self._detector(frame)
            found = (
                fitter.explore(frame, fitter.starts_in(box), NO_PINS, quick=True) for box in boxes
            )
            matches = (match for match in found if free(match.shape))
            return max(matches, key=lambda match: match.agreement, default=None)
        last = None if self._match is None else self._match.shape
        likely, everywhere = finder.plan(frame, last)
        scans = likely if sum(scan.work for scan in likely) < _WORK / 2 else []
        rest = everywhere if scans else likely + everywhere
        for _ in rest:
            scan = rest[self._next_scan % len(rest)]
            if sum(chosen.work for chosen in scans) + scan.work > _WORK:
                break
            scans.append(scan)
            self._next_scan += 1
        candidates = finder.survey(frame, scans)
        if last is not None:
            candidates.append(Candidate(1.0, last))
        return finder.verify(frame, candidates, _CANDIDATES, free)

    def _hold(self, view: View | None, match: Match) -> None:
        self._view, self._match, self._claim.shape = view, match, match.shape
        self._next_scan = 0

    def _lose(self, fitter: Fitter, frame: Image, best: Match | None) -> Fit:
        self._view = self._claim.shape = None
        if self._match is not None:
            shape = self._match.shape
        else:
            shape = fitter.starts_in((0, 0, max(frame.shape[1], 8), max(frame.shape[0], 8)))[0]
        nothing = np.zeros(len(fitter.search.layouts[FINE].landmarks))
        return fitter.report(Match(shape.copy(), np.inf, 0.0, nothing, nothing, 0.0))
