"""What the disk and the arithmetic alone would allow."""

import os
import tempfile
from itertools import islice

import numpy as np

from benchmarks.measuring import typical
from benchmarks.traffic import frames, views
from livemorph.daemon.learning import Arrival, Knowledge, Policy, learn
from livemorph.fitting import Fitter
from livemorph.model import Sample, crop
from livemorph.model.runtime import one_blas_thread

SMALL, LARGE = 16, 64


def of_daemon():
    """Rows of a name, frames a second in large batches, and milliseconds for a small one."""
    policy = Policy()
    pairs = islice(frames(views()), 2 * LARGE)
    arrivals = [Arrival(crop(Sample(*pair), policy.settings), "camera", 0.0) for pair in pairs]
    known = learn(Knowledge(), arrivals[LARGE:], policy, 0.0).knowledge
    size = arrivals[0].sample.image.nbytes + arrivals[0].sample.points.nbytes
    with tempfile.TemporaryFile(buffering=0) as file, one_blas_thread():
        for name, task in {
            f"Disk: append and sync {size / 1000:.0f} kB a frame": lambda n: _sync(file, n * size),
            "Arithmetic: the products of build and fuse": lambda n: _products(known.stream, n),
            "The learner on one core, with no sockets or journal": lambda n: (
                lambda: learn(known, arrivals[:n], policy, 0.0)
            ),
        }.items():
            small, large = (typical(task(n)) for n in (SMALL, LARGE))
            yield name, LARGE / large, 1000 * small


def _sync(file, size):
    data = os.urandom(size)
    return lambda: (file.write(data), os.fdatasync(file.fileno()))


def of_update(model, count):
    """The seconds of an update's large matrix products, and of its eigenproblems."""
    settings, rng = model.settings, np.random.default_rng(0)
    modes = [settings.shape_modes, settings.texture_modes, settings.combined_modes]
    modes += [settings.patch_modes] * len(model.appearance.patches)
    squares = [rng.normal(size=(n, n)) for kept in modes for n in (count, kept + count + 1)]
    products = _products(model, count)
    with one_blas_thread():
        return typical(lambda: (products(), [np.linalg.eigh(square) for square in squares]))


def of_search(model, steps):
    """The seconds of the two products with a level's modes that each step needs.

    `steps` has a number for each level, coarse to fine.
    """
    levels = zip(Fitter(model).search.levels, steps, strict=True)
    tasks = [(level.modes, level.mean) for level, count in levels for _ in range(count)]
    with one_blas_thread():
        return typical(lambda: [modes @ mean @ modes for modes, mean in tasks], repeats=200)


def _products(model, count):
    """A Gram matrix and a change of basis for the batch, and the same again to fuse it."""
    look, modes = model.appearance, model.settings.patch_modes
    spaces = [look.texture, *(level.space for level in look.patches)]
    kept = min(count, modes)
    matrices = [
        (np.ones((rows, len(space.mean)), np.float32), np.ones((out, rows), np.float32))
        for space in spaces
        for rows, out in ((count, kept), (modes + kept, modes))
    ]
    return lambda: [(rows @ rows.T, basis @ rows) for rows, basis in matrices]
