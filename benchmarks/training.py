"""`livemorph train` on one core: a set, ten times that set, and menpofit's holistic IGO model."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import click
import cv2
import numpy as np

from livemorph.formats import write_image, write_points

from . import peers, protocol
from .measuring import Tables

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
# A child's peak starts from its parent's, so a small process stands between us and the command.
_WATCH = """
import pathlib, resource, subprocess, sys
subprocess.run(sys.argv[2:], check=True)
pathlib.Path(sys.argv[1]).write_text(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
"""
_MENPOFIT = """
import csv, os, sys
import cv2, numpy as np
from with_menpofit import HolisticAAM, _images, _train, igo

with open(sys.argv[1]) as file:
    rows = list(csv.reader(file))[1:]
os.chdir(os.path.dirname(sys.argv[1]))
greys = (cv2.imread(row[0], cv2.IMREAD_GRAYSCALE) for row in rows)
shapes = (np.array(row[1:], float).reshape(-1, 2) for row in rows)
_train(HolisticAAM, igo, _images(greys, shapes))
"""


@click.command()
@click.option("--size", default=2000, show_default=True, help="Samples in the smaller set.")
def main(size):
    """Each run is a whole process that reads JPEG files. Needs Linux."""
    menpofit = peers.python("menpofit")
    with tempfile.TemporaryDirectory() as folder:
        rows = list(write_images(Path(folder), 10 * size))
        sets = {count: Path(folder, f"{count}.csv") for count in (8, size, 10 * size)}
        for count, path in sets.items():
            write_points(path, rows[:count])
        train = [sys.executable, "-m", "livemorph.cli", "train", "-o", Path(folder, "model.lmm")]
        measure([*train, sets[8]])  # compiles the kernels
        small, large = (measure([*train, "-j1", sets[count]]) for count in (size, 10 * size))
        spread = measure([*train, sets[10 * size]], cores=None)
        theirs = measure([menpofit, "-B", "-Wignore", "-c", _MENPOFIT, sets[size]])
    runs = [
        ("livemorph, one core", size, small),
        ("livemorph, one core", 10 * size, large),
        (f"livemorph, {len(os.sched_getaffinity(0))} cores", 10 * size, spread),
        ("menpofit, one core", size, theirs),
    ]
    tables = Tables("training")
    tables.table(
        "Training from JPEG files",
        ["", "Samples", "Seconds", "Peak MB of the largest process"],
        [[name, f"{count:,}", f"{run[0]:.1f}", f"{run[1]:.0f}"] for name, count, run in runs],
    )
    tables.table(
        "Ratios on one core",
        ["", "Time", "Peak memory"],
        [
            ["Ten times the samples", *(f"{ratio:.2f}" for ratio in large / small)],
            ["menpofit over livemorph", *(f"{ratio:.2f}" for ratio in theirs / small)],
        ],
    )


def write_images(folder, count):
    """The clips' frames, each time turned and scaled anew, so that no two files are alike."""
    clips = [protocol.clip(protocol.data_folder(), name) for name in protocol.CLIPS]
    samples = [clip.sample(number) for clip in clips for number in range(len(clip.frames))]
    rng = np.random.default_rng(0)
    for number in range(count):
        sample = samples[rng.integers(len(samples))]
        centre, angle, scale = sample.points.mean(axis=0), rng.normal(0, 5), rng.uniform(0.9, 1.1)
        warp = cv2.getRotationMatrix2D(centre, angle, scale)
        path = folder / f"{number}.jpg"
        write_image(path, cv2.warpAffine(sample.image, warp, sample.image.shape[1::-1]))
        yield path, (sample.points @ warp[:, :2].T + warp[:, 2]).round(2)


def measure(command, cores=1):
    """A command's seconds and peak megabytes."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    with tempfile.NamedTemporaryFile("r") as peak:
        start = perf_counter()
        subprocess.run(
            [sys.executable, "-c", _WATCH, peak.name, "taskset", "-c", allowed, *command],
            cwd=Path(peers.__file__).parent,
            env=os.environ | _ONE_THREAD,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return np.array([perf_counter() - start, int(peak.read()) * 1024 / 1e6])


if __name__ == "__main__":
    main()
