"""How long does it take to build from everything, and how long to fuse?"""

import time
from functools import partial

import numpy as np

from livemorph.model import build, fuse

from .protocol import build_at_once, read_clip
from .report import curve, estimate

JOBS = ("One PCA of everything", "`build`", "Build halves and fuse", "Fuse halves")


def run(data, report, quick):
    sizes, repeats = ((8, 16, 24), 2) if quick else ((200, 400, 600), 7)
    frames = read_clip(data)
    frames = [frames[index] for index in np.random.default_rng(0).permutation(len(frames))]
    _measure(frames[:8])  # loads the kernels
    times = np.array([[_measure(frames[:size]) for size in sizes] for _ in range(repeats)])
    report.table(
        "CPU time in milliseconds",
        ["Images", *JOBS, "One PCA over fusing"],
        [
            [size, *(estimate(job, 1) for job in jobs), estimate(jobs[0] / jobs[-1], 1)]
            for size, jobs in zip(sizes, times.transpose(1, 2, 0), strict=True)
        ],
    )
    with report.plot("timing") as grid:
        for number, job in enumerate(JOBS):
            curve(grid[0, 0], sizes, times[..., number], job.strip("`"), marker="o")
        grid[0, 0].set(xlabel="images", ylabel="CPU time (ms)", yscale="log", xticks=sizes)


def _measure(samples):
    def halves():
        return [build_at_once(samples[::2]), build_at_once(samples[1::2])]

    jobs = (
        partial(build_at_once, samples),
        partial(build, samples),
        lambda: fuse(halves()),
        partial(fuse, halves()),
    )
    return [_milliseconds(job) for job in jobs]


def _milliseconds(job):
    start = time.process_time()
    job()
    return 1000 * (time.process_time() - start)
