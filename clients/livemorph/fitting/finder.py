"""Finding the object anywhere in a frame, with the model alone."""

import cmath
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import cv2
import numpy as np

from livemorph.model import Array, Image
from livemorph.model.alignment import pose
from livemorph.model.lanes import LANES
from livemorph.model.orientations import CELL, FIRST_CELL, orientation_map
from livemorph.model.patches import RESOLUTIONS
from livemorph.model.pyramid import Pyramid, Window, whole

from .patch_search import COARSE, FINE, MIDDLE, Match, PatchSearch
from .template import Template, cell_energies, correlate, make_template

_GROWTH = 1.25  # from one size to the next
_TURN = math.radians(24)  # from one angle to the next
_SMALLEST_RADIUS = 12.0  # pixels
_SMALLEST_SHARE = 1 / 110  # of the frame's diagonal
_PEAKS = 4  # from each scan
_FAINTEST_PEAK = 0.25
_BAND_CELLS = 30_000
_WORK_PER_FRAME = 500_000


class Scan(NamedTuple):
    """One size of object, in one band of the frame, at some angles."""

    radius: float
    top: float
    bottom: float
    turns: tuple[complex, ...]
    work: float
    """Cells of the map, counted once to make it and once for each angle."""


class Candidate(NamedTuple):
    score: float
    shape: Array


def overlap(one: Array, other: Array, radius: float) -> bool:
    """Whether two complex shapes are fits of one object."""
    return bool(np.abs(one - other).mean() < 0.6 * radius)


class Finder:
    def __init__(self, search: PatchSearch) -> None:
        self._search = search
        self._turns = tuple(search.angles(_TURN))
        self._templates: dict[complex, Template] = {}

    def plan(self, image: Image, last: Array | None) -> tuple[list[Scan], list[Scan]]:
        """Scans for the object as it was last seen, and scans for it at every size."""
        height, width = image.shape[:2]
        mean = self._search.mean
        largest = 1.1 * max(width, height) / max(np.ptp(mean.real), np.ptp(mean.imag))
        smallest = max(_SMALLEST_RADIUS, _SMALLEST_SHARE * math.hypot(width, height))
        sizes = max(math.ceil(math.log(largest / smallest, _GROWTH)), 0) + 1
        radii = [smallest * _GROWTH**size for size in reversed(range(sizes))]
        likely, turns = [], self._turns
        if last is not None:
            turn = pose(last, self._search.reference)[0]
            steps = round(cmath.phase(turn / turns[0]) / _TURN)
            nearest = cmath.rect(1, cmath.phase(turns[0]) + _TURN * steps)
            nearest = next((usual for usual in turns if abs(usual - nearest) < 0.1), nearest)
            likely = _bands(image, max(abs(turn), smallest / 2), (nearest,))
            turns = tuple(dict.fromkeys([*turns, nearest]))
        return likely, [scan for radius in radii for scan in _bands(image, radius, turns)]

    def survey(self, image: Image, scans: list[Scan]) -> list[Candidate]:
        """The places that look most like the object."""
        step = min(scan.radius for scan in scans) / RESOLUTIONS[COARSE]
        pyramid = Pyramid(image, whole(image), step, quick=True)
        return [peak for scan in scans for peak in self._peaks(pyramid, scan, image.shape[1])]

    def verify(
        self, image: Image, starts: Iterable[Candidate], most: int, free: Callable[[Array], bool]
    ) -> Match | None:
        """The best fit from the `most` best candidates, among the shapes that are free."""
        search = self._search
        chosen: list[Array] = []
        for _, shape in sorted(starts, key=lambda start: -start.score)[: 4 * most]:
            radius = abs(pose(shape, search.reference)[0])
            if free(shape) and not any(overlap(shape, other, radius / 2) for other in chosen):
                chosen.append(shape)
                if len(chosen) == most:
                    break
        rough = []
        for shape in chosen:
            for level in (COARSE, MIDDLE):
                match = search.descend(search.glance(image, shape, level, quick=True), shape, 4)
                shape = match.shape
            rough.append(match)
        fine = [
            search.descend(search.glance(image, match.shape, FINE, quick=True), match.shape)
            for match in sorted(rough, key=lambda match: -match.confidence)[: 1 + most // 4]
        ]
        matches = (match for match in fine if free(match.shape))
        return max(matches, key=lambda match: match.confidence, default=None)

    def _peaks(self, pyramid: Pyramid, scan: Scan, width: int) -> list[Candidate]:
        for turn in set(scan.turns) - set(self._templates):
            self._templates[turn] = make_template(self._search, turn)
        templates = [self._templates[turn] for turn in scan.turns]
        border = max(int(np.abs([one.rows, one.columns]).max()) for one in templates)
        step = scan.radius / RESOLUTIONS[COARSE]
        columns = max(math.ceil(width / step / CELL), LANES)
        rows = math.ceil((scan.bottom - scan.top) / step / CELL)
        origin = 1j * scan.top - step * (FIRST_CELL + CELL * border) * (1 + 1j)
        sides = (CELL * (cells + 2 * border) + 6 for cells in (columns, rows))
        cells = orientation_map(pyramid.cut(Window(origin, complex(step), *sides)))
        energies = cell_energies(cells)
        peaks = []
        for turn, template in zip(scan.turns, templates, strict=True):
            scores = correlate(cells, energies, template, border)
            for _ in range(_PEAKS):
                _, score, _, (column, row) = cv2.minMaxLoc(scores)
                if score < _FAINTEST_PEAK:
                    break
                centre = 1j * scan.top + step * CELL * complex(column, row)
                peaks.append(Candidate(score, centre + scan.radius * turn * self._search.mean))
                scores[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4] = 0
        return peaks


class Sweep:
    """A search of the whole frame, spread over as many frames as keep each one quick."""

    def __init__(self) -> None:
        self._done = 0

    def next_scans(self, likely: list[Scan], everywhere: list[Scan]) -> list[Scan]:
        affordable = sum(scan.work for scan in likely) < _WORK_PER_FRAME / 2
        scans, rest = (list(likely), everywhere) if affordable else ([], likely + everywhere)
        for _ in rest:
            scan = rest[self._done % len(rest)]
            if scans and scan.work + sum(chosen.work for chosen in scans) > _WORK_PER_FRAME:
                break
            scans.append(scan)
            self._done += 1
        return scans


def _bands(image: Image, radius: float, turns: tuple[complex, ...]) -> list[Scan]:
    height, width = image.shape[:2]
    cells = height * width / (CELL * radius / RESOLUTIONS[COARSE]) ** 2
    edges = np.linspace(0, height, math.ceil(cells / _BAND_CELLS) + 1).tolist()
    groups = [turns[start : start + 4] for start in range(0, len(turns), 4)]
    return [
        Scan(
            radius, edges[band], edges[band + 1], group, cells / (len(edges) - 1) * (2 + len(group))
        )
        for group in groups
        for band in range(len(edges) - 1)
    ]
