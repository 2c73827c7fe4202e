"""Paying for compilation before it matters."""

import numpy as np

from livemorph.model import Sample, Settings, build

from .fitter import Fitter
from .tracker import Tracker


def warm_up() -> None:
    """Compile every kernel, or load it from numba's cache, so that no frame waits for one."""
    image = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    points = np.array([[20.0, 20.0], [44.0, 22.0], [30.0, 44.0]])
    fitter = Fitter(build([Sample(image, points)], settings=Settings(texture_size=100)))
    fitter.fit(image)
    tracker = Tracker(fitter)
    tracker.reset(points)
    tracker.update(image)
