"""Is a fused or streamed model as good as one built from everything?"""

from collections import defaultdict

import numpy as np
from tqdm import trange

from livemorph.fitting import Fitter
from livemorph.model import build, fuse
from livemorph.model.quality import compactness, generalisation, specificity

from .protocol import METHODS, build_at_once, everyone, fit_errors, read_people, split
from .report import bars, change, curve, estimate, interval

BATCH = 16
CURVES = {
    "Compactness": "share of the variance",
    "Generalisation, shape": "distance (radii)",
    "Generalisation, texture": "distance (deviations)",
    "Specificity, shape": "distance (radii)",
    "Specificity, texture": "distance (deviations)",
}


def run(data, report, quick):
    people = read_people(data, 8 if quick else None)
    errors, curves = defaultdict(list), defaultdict(list)
    for seed in trange(2 if quick else 10, desc="splits", disable=None):
        training, testing = map(everyone, split(people, seed))
        for kind, model in three_ways(training).items():
            fitters = [Fitter(model, method) for method in METHODS]
            errors[kind].append([fit_errors(fitter, testing, seed).mean() for fitter in fitters])
            curves[kind].append(
                [
                    compactness(model).combined,
                    *generalisation(model, testing),
                    *specificity(model, training),
                ]
            )
    errors = {kind: np.array(values) for kind, values in errors.items()}
    modes = min(len(each[0]) for splits in curves.values() for each in splits)
    curves = {
        kind: np.array([[values[:modes] for values in each] for each in splits]).swapaxes(0, 1)
        for kind, splits in curves.items()
    }
    _tabulate(report, errors, curves)
    with report.plot("equivalence", 2, 3) as grid:
        first, *others = grid.flat
        bars(first, METHODS, errors)
        first.set(title="Fitting error", ylabel="% of the eye distance")
        for number, (title, unit) in enumerate(CURVES.items()):
            for (kind, values), dashes in zip(curves.items(), ("-", "--", ":"), strict=True):
                curve(others[number], range(modes), values[number], kind, linestyle=dashes)
            others[number].set(title=title, xlabel="combined modes", ylabel=unit)


def three_ways(samples):
    half = len(samples) // 2
    streamed = build(samples[:BATCH])
    for start in range(BATCH, len(samples), BATCH):
        streamed = fuse([streamed, build(samples[start : start + BATCH], like=streamed)])
    return {
        "full": build_at_once(samples),
        "fused": fuse([build_at_once(samples[:half]), build_at_once(samples[half:])]),
        "streamed": streamed,
    }


def _tabulate(report, errors, curves):
    report.table(
        "Mean point error, in % of the eye distance",
        ["Method", "Full", "Fused", "Streamed", "Fused against full", "Streamed against full"],
        [
            [
                method,
                *(estimate(values[:, number]) for values in errors.values()),
                change(errors["fused"][:, number], errors["full"][:, number]),
                change(errors["streamed"][:, number], errors["full"][:, number]),
            ]
            for number, method in enumerate(METHODS)
        ],
    )
    report.table(
        "The widest gap from the full model's curve, over all numbers of modes",
        ["Curve", "Fused", "Streamed"],
        [
            [title]
            + [_widest(curves[kind][row], curves["full"][row]) for kind in ("fused", "streamed")]
            for row, title in enumerate(CURVES)
        ],
    )


def _widest(values, full):
    gaps = interval(values - full)[0][1:] / full.mean(axis=0)[1:]
    modes = 1 + np.abs(gaps).argmax()
    return f"{change(values[:, modes], full[:, modes])} at {modes}"
