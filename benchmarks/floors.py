"""What the disk and the arithmetic alone would allow a daemon, on the headline's frames."""

import os
import tempfile
from itertools import islice

import numpy as np

from benchmarks.measuring import typical
from benchmarks.traffic import frames, views
from livemorph.daemon.learning import Arrival, Knowledge, Policy, learn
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
            "Arithmetic: the matrix products of build and fuse": lambda n: _products(known, n),
            "The learner on one core, with no sockets or journal": lambda n: (
                lambda: learn(known, arrivals[:n], policy, 0.0)
            ),
        }.items():
            small, large = (typical(task(n)) for n in (SMALL, LARGE))
            yield name, LARGE / large, 1000 * small


def _sync(file, size):
    data = os.urandom(size)
    return lambda: (file.write(data), os.fdatasync(file.fileno()))


def _products(knowledge, count):
    """A Gram matrix and a change of basis for the batch, and the same again to fuse it."""
    look, modes = knowledge.stream.appearance, knowledge.stream.settings.patch_modes
    spaces = [look.texture, *(level.space for level in look.patches)]
    kept = min(count, modes)
    matrices = [
        (np.ones((rows, len(space.mean)), np.float32), np.ones((out, rows), np.float32))
        for space in spaces
        for rows, out in ((count, kept), (modes + kept, modes))
    ]
    return lambda: [(rows @ rows.T, basis @ rows) for rows, basis in matrices]
