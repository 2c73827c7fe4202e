"""The data, starts and errors that the experiments share."""

from itertools import chain, groupby, islice
from pathlib import Path
from unittest.mock import patch

import numpy as np

from livemorph.formats import read_samples
from livemorph.model import build, building

from ..protocol import rough_boxes, yardstick

METHODS = ("aam", "aam-prior", "asm", "patches")


def read_people(data, count=None):
    """The IMM faces: six samples for each of 40 people."""
    by_person = groupby(read_samples(data / "imm"), lambda sample: Path(sample.source).name[:2])
    return [list(photos) for _, photos in islice(by_person, count)]


def read_clip(data):
    return list(read_samples(data / "clips" / "mouth.csv"))


def everyone(people):
    return list(chain.from_iterable(people))


def split(people, seed):
    """Two random halves, with no person in both."""
    order = np.random.default_rng(seed).permutation(len(people))
    return [[people[index] for index in half] for half in np.array_split(order, 2)]


def build_at_once(samples):
    """One PCA of everything. `build` bounds its memory by fusing, so it is no baseline."""
    with patch.object(building, "_CHUNK", len(samples)):
        return build(samples)


def point_errors(points, sample):
    """Each point's distance from its label, in percent of the eye distance."""
    return 100 * np.linalg.norm(points - sample.points, axis=1) / yardstick(sample.points)


def fit_all(fitter, samples, seed=0):
    pairs = zip(samples, rough_boxes(samples, seed), strict=True)
    return [fitter.fit(sample.image, box).points for sample, box in pairs]


def fit_errors(fitter, samples, seed=0):
    """(samples, landmarks)"""
    return np.array(list(map(point_errors, fit_all(fitter, samples, seed), samples)))
