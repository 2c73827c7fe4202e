"""Following an object from frame to frame, through changes of model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from numpy.typing import ArrayLike

from livemorph.model import Array, Image, Model, Points
from livemorph.model.alignment import pose
from livemorph.model.sample import check_image, check_points

from .claims import Claim
from .finder import Candidate, Sweep
from .fit import NO_FIT, Fit
from .fitter import FOUND, LOST, Fitter
from .patch_search import FINE, Match
from .pins import NO_PINS, Pin, Pins, stack_pins
from .steadying import Steadier

Detector = Callable[[Image], Iterable[Sequence[float]]]
"""Gives the rough boxes (x0, y0, x1, y1) of the objects' points in a frame."""

_STEPS = 12  # at most: covered patches shorten each step
_FAR = 0.1  # radii: a longer move may have left the finest level's reach
_DROP = 0.04  # a fall in confidence from one frame to the next that calls for a wider search
_CLEARLY_BETTER = 0.02
_CANDIDATES = 8
_PATIENCE = 25  # doubtful frames between two looks for something better
_FAR_BETTER = 0.15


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
        self._start: Points | None = None
        """What `reset` was given, until a frame uses it."""
        self._last: Match | None = None
        """The last fit that was not lost."""
        self._steadier: Steadier | None = None
        """There is one while the object is held."""
        self._sweep = Sweep()
        self._doubtful_frames = 0

    def reset(self, points: ArrayLike | None = None) -> None:
        """Start the next frame from these points; with none, find the object afresh."""
        start = None if points is None else check_points(points)
        fitter = self._source.fitter
        told = None if start is None or fitter is None else fitter.whole_shape(start)
        self._release()
        self._start, self._last, self._claim.told = start, None, told

    def update(self, frame: Image, pins: Iterable[Pin] = ()) -> Fit:
        """Fit the next frame. What pins say of the points is carried into later frames."""
        check_image(frame)
        fitter = self._source.fitter
        if fitter is None:
            return NO_FIT
        if fitter is not self._fitter:
            self._swap(fitter)
        held = stack_pins(pins, fitter.model)
        self._claim.see(frame)
        match = self._follow(fitter, frame)
        if match is None or match.confidence < LOST or not self._claim.allows(match.shape):
            self._release()
            match = None if fitter.starts_on(held) else self._find(fitter, frame)
        elif match.confidence < FOUND:
            match = self._reconsider(fitter, frame, match)
        if len(held.indices):
            return self._obey(fitter, frame, match, held)
        if match is None:
            return self._lost(fitter, frame)
        shape = self._hold(match).steady(match.shape, fitter.search.reference)
        return fitter.report(match._replace(shape=shape))

    def _swap(self, fitter: Fitter) -> None:
        """Take a new model. It sees the last frame a little differently: fade that in."""
        earlier, last, self._fitter = self._fitter, self._last, fitter
        if earlier is None or last is None:
            return
        if earlier.model.landmarks != fitter.model.landmarks:
            self.reset(self._start)
        elif self._steadier and not fitter.classic:
            turn = pose(last.shape, fitter.search.reference)[0]
            if abs(turn / pose(last.shape, earlier.search.reference)[0] - 1) < 0.1:
                self._last = fitter.search.descend(last.view, last.shape, _STEPS, like=last)
                self._steadier.absorb(last.shape, self._last.shape, fitter.search.reference)
            else:  # the frame has turned, so the last view and the offsets do not carry over
                self._steadier = Steadier(last.shape)

    def _follow(self, fitter: Fitter, frame: Image) -> Match | None:
        """Fit from the last frame's shape, searching no wider than it takes."""
        last = self._last
        if self._start is not None:
            given, self._start = self._start, None
            start = self._claim.told = fitter.whole_shape(given)
        elif last and self._steadier:
            start = last.shape
        else:
            return None
        best = _nearest(fitter, frame, start, last)
        if last and best.travel < _FAR and _holds_up(best, last, _DROP):
            return best
        best = _better(best, fitter.follow(frame, best.shape, NO_PINS, quick=True), last)
        if best.confidence >= LOST and (last is None or _holds_up(best, last, 2 * _DROP)):
            return best
        return _better(best, fitter.explore(frame, [start], NO_PINS, quick=True), last)

    def _obey(self, fitter: Fitter, frame: Image, free: Match | None, pins: Pins) -> Fit:
        """Fit with pins, and keep their difference from the fit without them."""
        if free and not fitter.classic and pins.agree(free.shape):
            pinned = fitter.search.descend(free.view, free.shape, _STEPS, pins, like=free)
        else:
            starts = fitter.starts_on(pins)
            if free and (not starts or pins.agree(free.shape)):
                starts = [free.shape]
            if not starts:
                return self._lost(fitter, frame)
            pinned = fitter.follow(frame, starts[0], pins, quick=True)
            free = _nearest(fitter, frame, pinned.shape, pinned)
            self._steadier = None
        fit = fitter.report(pinned, pins)
        self._hold(free).correct(free.shape, fit.points, fitter.search.reference)
        return fit

    def _find(self, fitter: Fitter, frame: Image) -> Match | None:
        if self._detector is not None:
            starts = map(fitter.starts_in, self._detector(frame))
            fits = (fitter.explore(frame, shapes, NO_PINS, quick=True) for shapes in starts)
            free = (fit for fit in fits if fit.confidence >= LOST and self._claim.allows(fit.shape))
            return max(free, key=lambda fit: fit.confidence, default=None)
        finder, last = fitter.finder, self._last.shape if self._last else None
        candidates = finder.survey(frame, self._sweep.next_scans(*finder.plan(frame, last)))
        if last is not None:
            candidates.append(Candidate(1.0, last))
        match = finder.verify(frame, candidates, _CANDIDATES, self._claim.allows)
        return match if match and match.confidence >= FOUND else None

    def _reconsider(self, fitter: Fitter, frame: Image, doubtful: Match) -> Match:
        """Look around now and then, so that clutter cannot hold the tracker for good."""
        self._doubtful_frames += 1
        other = None if self._doubtful_frames % _PATIENCE else self._find(fitter, frame)
        if other is None or other.confidence < doubtful.confidence + _FAR_BETTER:
            return doubtful
        self._release()
        return other

    def _hold(self, match: Match) -> Steadier:
        self._last, self._claim.shape = match, match.shape
        if self._steadier is None:
            self._steadier, self._sweep = Steadier(match.shape), Sweep()
        return self._steadier

    def _release(self) -> None:
        self._steadier = self._claim.shape = self._claim.told = None

    def _lost(self, fitter: Fitter, frame: Image) -> Fit:
        shape = self._last.shape if self._last else fitter.filling(frame)
        return Fit.nowhere(shape, fitter.model)


def _nearest(fitter: Fitter, frame: Image, start: Array, last: Match | None) -> Match:
    if fitter.classic:
        return fitter.scored(frame, fitter.classic.run(frame, start, NO_PINS, wide=False))
    view = fitter.search.glance(frame, start, FINE, quick=True)
    return fitter.search.descend(view, start, _STEPS, like=last)


def _holds_up(match: Match, last: Match, drop: float) -> bool:
    return match.confidence > last.confidence - drop


def _better(narrow: Match, wide: Match, last: Match | None) -> Match:
    """A wider search finds something like the object in any clutter, so it must earn its win.

    After a fast move it regains what was lost. Under a cover, or with the object gone, it cannot.
    """
    needed = narrow.confidence + _CLEARLY_BETTER
    if last:
        halfway = (narrow.confidence + last.confidence) / 2
        needed = max(needed, halfway, min(FOUND, last.confidence - _DROP))
    return wide if wide.confidence > needed else narrow
