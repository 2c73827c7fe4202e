"""The ways in which labels go wrong, and the noise that right ones have."""

from dataclasses import replace

import numpy as np

from livemorph.model import SampleError


def radius(points):
    return np.sqrt(points.var(axis=0).sum())


def _shifted(radii):
    def shift(points, rng):
        angle = rng.uniform(0, 2 * np.pi)
        return points + radii * radius(points) * np.array([np.cos(angle), np.sin(angle)])

    return shift


def _scaled(factor):
    return lambda points, _: points.mean(axis=0) + factor * (points - points.mean(axis=0))


FAULTS = {
    "mirrored": lambda points, _: points * (-1, 1) + (2 * points[:, 0].mean(), 0),
    "shuffled": lambda points, rng: rng.permutation(points),
    "x and y swapped": lambda points, _: points[:, ::-1],
    "scaled by 0.5 about the origin": lambda points, _: points / 2,
    "scaled by 0.8": _scaled(0.8),
    "scaled by 1.3": _scaled(1.3),
    "shifted by 0.15 radii": _shifted(0.15),
    "shifted by 0.4 radii": _shifted(0.4),
    "shifted by 1.5 radii": _shifted(1.5),
}


def spoil(sample, fault, rng):
    """None if the points have left the image, which no producer would send."""
    try:
        return replace(sample, points=FAULTS[fault](sample.points, rng))
    except SampleError:
        return None


def one_in_eight(samples, fault, seed=0, first=3):
    """The samples with every eighth spoilt, and which those are."""
    rng = np.random.default_rng(seed)
    mixed = [spoil(s, fault, rng) if i % 8 == first else s for i, s in enumerate(samples)]
    kept = [index for index, sample in enumerate(mixed) if sample]
    return [mixed[index] for index in kept], [index % 8 == first for index in kept]


def motionless(sample, frames, sensor=3.0, labels=0.01, seed=0):
    """One view again and again. Noise is in grey levels and in radii."""
    rng = np.random.default_rng(seed)
    grains = rng.normal(0, sensor, (61, *sample.image.shape))
    images = np.clip(sample.image + grains, 0, 255).round().astype(np.uint8)
    for _ in range(frames):
        # Each point shakes, and so does the whole shape.
        jitter = labels * radius(sample.points) * rng.normal(size=(len(sample.points) + 1, 2))
        jitter = jitter[1:] + jitter[0] / 2
        yield replace(
            sample, image=images[rng.integers(len(images))], points=sample.points + jitter
        )
