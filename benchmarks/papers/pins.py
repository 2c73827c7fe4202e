"""What do pins do to a fit, by their number, their stated variance and their noise?"""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from livemorph.fitting import Fitter, Pin
from livemorph.model import Sample, build, encode
from livemorph.model.synthesis import decode, measure

from ..protocol import rough_boxes, yardstick
from .protocol import METHODS, everyone, point_errors, read_people
from .report import change, curve, estimate

# The paper's order: eyes, mouth, chin, sides of the face. Then the nose, the brows and the jaw.
ORDER = (13, 21, 39, 43, 6, 0, 12, 52, 33, 38, 3, 9)
MEASURES = (
    "error of the unpinned points (%)",
    "error of all points (%)",
    "boundary error (%)",
    "texture error (% of a deviation)",
)
SPREADS = (2, 4, 8, 16, 32)


class Trial(NamedTuple):
    """Sigma and noise are in percent of the eye distance, which was 100 pixels in the paper."""

    pins: int
    sigma: float = 0
    noise: float = 0


SWEEPS = {
    "Number of exact pins": {count: Trial(count) for count in (2, 4, 7, 10, 12)},
    "Stated sigma of 2 exact pins": {sigma: Trial(2, sigma) for sigma in (0, *SPREADS)},
    "Noise and sigma of 2 pins": {noise: Trial(2, noise, noise) for noise in SPREADS},
    "Noise and sigma of 7 pins": {noise: Trial(7, noise, noise) for noise in SPREADS},
}


def run(data, report, quick):
    people = read_people(data, 4 if quick else None)
    model = build(everyone(people[::2]))
    testing = [person[: 1 if quick else None] for person in people[1::2]]

    @cache
    def outcomes(method, trial):
        return _outcomes(Fitter(model, method), everyone(testing), trial)

    def scores(method, trial, unpinned_in):
        """(people, measures)"""
        points, others = outcomes(method, trial)
        free = np.delete(points, ORDER[: unpinned_in.pins], axis=1)
        each = np.column_stack([free.mean(axis=1), points.mean(axis=1), others])
        return each.reshape(len(testing), -1, len(MEASURES)).mean(axis=1)

    plain = {method: scores(method, Trial(0), Trial(0)) for method in METHODS}
    report.table(
        "With no pins",
        ["Method", *MEASURES[1:]],
        [[method, *map(estimate, values.T[1:])] for method, values in plain.items()],
    )
    with report.plot("pins", len(SWEEPS), len(MEASURES)) as grid:
        for row, (title, trials) in zip(grid, tqdm(SWEEPS.items(), disable=None), strict=True):
            # Each is (trials, methods, people, measures), and leaves out the same points.
            pinned = np.array([[scores(m, t, t) for m in METHODS] for t in trials.values()])
            free = np.array([[scores(m, Trial(0), t) for m in METHODS] for t in trials.values()])
            for number, axes in enumerate(row):
                _show(report, axes, title, list(trials), number, pinned, free)


def _show(report, axes, title, labels, number, pinned, free):
    pinned, free = pinned[..., number], free[..., number]
    name = MEASURES[number].split(" (")[0]
    report.table(
        f"{title}: change in the {name}, against no pins",
        [title, *METHODS],
        [[label, *map(change, *pair)] for label, *pair in zip(labels, pinned, free, strict=True)],
    )
    changes = 100 * (pinned - free) / free.mean(axis=-1, keepdims=True)
    for method, values in zip(METHODS, changes.transpose(1, 2, 0), strict=True):
        curve(axes, list(map(str, labels)), values, method, marker="o")
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set(title=name.capitalize(), xlabel=title, ylabel="change against no pins (%)")


def _outcomes(fitter, samples, trial):
    """Each sample's point errors, and its boundary and texture errors."""
    rng = np.random.default_rng(0)
    points, others = [], []
    for sample, box in zip(samples, rough_boxes(samples), strict=True):
        percent = yardstick(sample.points) / 100
        places = sample.points + rng.normal(size=sample.points.shape) * trial.noise * percent
        pins = [Pin(index, places[index], trial.sigma * percent) for index in ORDER[: trial.pins]]
        found = fitter.fit(sample.image, box, pins=pins).points
        texture = _texture_error(fitter.model, Sample(sample.image, found))
        points.append(point_errors(found, sample))
        others.append((boundary_error(found, sample) / percent, 100 * texture))
    return np.array(points), np.array(others)


def _texture_error(model, fitted):
    residual = measure(model, fitted)[1] - decode(model, encode(model, fitted))[1]
    return np.sqrt(np.square(residual).mean())


def boundary_error(points, sample):
    """The root mean square distance of points from their own labelled contours, in pixels."""
    squares = []
    for contour in sample.contours:
        starts, ends = sample.points[np.transpose(list(pairwise(contour)))]
        offsets, sides = points[sorted(set(contour)), None] - starts, ends - starts
        lengths = np.square(sides).sum(axis=-1) + 1e-12
        along = np.clip((offsets * sides).sum(axis=-1) / lengths, 0, 1)
        squares.extend(np.square(offsets - along[..., None] * sides).sum(axis=-1).min(axis=1))
    return np.sqrt(np.mean(squares))
