"""The real data, how it is split, and how errors are measured."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from livemorph.formats import read_samples
from livemorph.model import Sample, build

PHOTOS = ("imm", "london", "flywings")
CLIPS = ("mouth", "occlusion")
FPS = 25
LABEL_EVERY = 10

_EYES = {58: np.s_[13:21, 21:29], 68: np.s_[36:42, 42:48], 189: np.s_[0:1, 1:2]}


def data_folder():
    if not os.environ.get("LIVEMORPH_DATA"):
        raise SystemExit("Set LIVEMORPH_DATA to the folder of real data: see docs/benchmarks.md.")
    return Path(os.environ["LIVEMORPH_DATA"])


def grey(image):
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def greyed(samples):
    return [Sample(grey(s.image), s.points, contours=s.contours, source=s.source) for s in samples]


def photos(data, name):
    """To train on and to test on: odd and even people of `imm`, else alternate images."""
    samples = greyed(read_samples(data / name))
    if name != "imm":
        return samples[::2], samples[1::2]
    return [[s for s in samples if int(Path(s.source).name[:2]) % 2 == odd] for odd in (1, 0)]


def rough_boxes(samples, seed=0):
    """Each sample's bounding box, moved and scaled by up to 5%."""
    rng = np.random.default_rng(seed)
    boxes = []
    for sample in samples:
        low, size = sample.points.min(axis=0), np.ptp(sample.points, axis=0)
        middle = low + size * (0.5 + rng.uniform(-0.05, 0.05, 2))
        half = size / 2 * rng.uniform(0.95, 1.05)
        boxes.append((*(middle - half), *(middle + half)))
    return boxes


def yardstick(points):
    """The distance between a face's eye centres, or any other object's diagonal."""
    if len(points) not in _EYES:
        return np.linalg.norm(np.ptp(points, axis=0))
    one, other = _EYES[len(points)]
    return np.linalg.norm(points[one].mean(axis=0) - points[other].mean(axis=0))


def box_errors(fits, samples):
    """Each fit's mean distance from its labels, in percent of the yardstick."""
    truths = np.array([sample.points for sample in samples])
    return 100 * np.linalg.norm(fits - truths, axis=-1).mean(axis=1) / list(map(yardstick, truths))


def clip_error(points, labels):
    """The mean distance, in percent of that between the outer eye corners. No points is 100."""
    if not len(points):
        return 100.0
    distance = np.linalg.norm(points - labels, axis=1).mean()
    return 100 * distance / np.linalg.norm(labels[36] - labels[45])


@dataclass(frozen=True)
class Clip:
    name: str
    frames: list
    """BGR, as they are decoded."""
    labels: np.ndarray

    def sample(self, number):
        return Sample(self.frames[number], self.labels[number])

    def first_labels(self, every=LABEL_EVERY):
        """The samples that are learnt before a tracker is left alone."""
        return [self.sample(number) for number in range(0, self.last_label + 1, every)]

    @property
    def last_label(self):
        """Where labels stop when a tracker is left alone."""
        return len(self.frames) // 2 // LABEL_EVERY * LABEL_EVERY


@cache
def clip(data, name):
    samples = list(read_samples(data / "clips" / f"{name}.csv"))
    return Clip(name, [s.image for s in samples], np.array([s.points for s in samples]))


@cache
def base_samples(data):
    """Six photos each of 40 other people, with the clips' points."""
    return greyed(read_samples(data / "clips" / "base.csv"))


@cache
def base_model(data):
    return build(base_samples(data))


def stacked(samples):
    """Images and points as two arrays, for a peer. Smaller images are padded."""
    height, width = np.max([sample.image.shape[:2] for sample in samples], axis=0)
    images = [
        np.pad(grey(s.image), [(0, height - len(s.image)), (0, width - s.image.shape[1])], "edge")
        for s in samples
    ]
    return np.array(images), np.array([sample.points for sample in samples])
