"""Does fusing two models help to verify identity by the angle between texture parameters?"""

from collections import defaultdict
from itertools import product

import numpy as np
from scipy.stats import norm
from tqdm import trange

from livemorph.fitting import Fitter
from livemorph.model import Sample, build, fuse
from livemorph.model.synthesis import measure

from .protocol import everyone, fit_all, read_people, split
from .report import change, curve, estimate

FRONTAL, TURNED = (0, 1, 4), (2, 3, 5)  # of each person's six photos
SOURCES = ("aam-prior", "labels")
PHOTOS = {"frontal": FRONTAL, "all": tuple(range(6))}
UNITS = ("plain", "deviations")  # the second keeps pose and light from ruling the angle
FALSE_ACCEPTS = np.geomspace(0.002, 0.8, 60)
TICKS = (0.01, 0.05, 0.2, 0.5, 0.8)


def run(data, report, quick):
    people = read_people(data, 8 if quick else None)
    rates, rejects = defaultdict(list), defaultdict(list)
    for seed in trange(2 if quick else 10, desc="splits", disable=None):
        training, testing = split(people, seed)
        models = {
            "frontal": build(person[photo] for person in training[::2] for photo in FRONTAL),
            "turned": build(person[photo] for person in training[1::2] for photo in TURNED),
        }
        models["fused"] = fuse(models.values())
        for kind, model in models.items():
            for case, (genuine, impostor) in _cases(model, testing, seed):
                rates[case, kind].append(100 * equal_error_rate(genuine, impostor))
                thresholds = np.quantile(impostor, FALSE_ACCEPTS)
                rejects[case, kind].append((genuine[:, None] > thresholds).mean(axis=0))
    cases = list(product(SOURCES, PHOTOS, UNITS))
    report.table(
        "Equal error rate in %",
        ["Points", "Photos", "Parameters", "Frontal", "Turned", "Fused", "Against the better part"],
        [_row(case, *(rates[case, kind] for kind in models)) for case in cases],
    )
    with report.plot("identity", len(SOURCES), len(cases) // len(SOURCES)) as grid:
        for axes, case in zip(grid.flat, cases, strict=True):
            for kind in models:
                curve(axes, FALSE_ACCEPTS, rejects[case, kind], kind)
            _as_det(axes)
            axes.set_title("{}, {} photos, {}".format(*case))


def _cases(model, people, seed):
    for source in SOURCES:
        features = _features(model, source, everyone(people), seed)
        for photos, unit in product(PHOTOS, UNITS):
            scaled = features / np.sqrt(model.texture.variances if unit == "deviations" else 1)
            chosen = scaled.reshape(len(people), 6, -1)[:, PHOTOS[photos]]
            owners = np.arange(len(people)).repeat(chosen.shape[1])
            yield (source, photos, unit), angles(chosen.reshape(len(owners), -1), owners)


def _row(case, frontal, turned, fused):
    better = min(frontal, turned, key=np.mean)
    return [
        *case,
        *(estimate(rates, 1) for rates in (frontal, turned, fused)),
        change(fused, better),
    ]


def angles(features, owners):
    """Between all pairs: those of one person, and those of two."""
    units = features / np.linalg.norm(features, axis=1, keepdims=True)
    one, other = np.triu_indices(len(units), 1)
    between = np.arccos((units @ units.T).clip(-1, 1))[one, other]
    same = owners[one] == owners[other]
    return between[same], between[~same]


def equal_error_rate(genuine, impostor):
    accepted = (impostor <= genuine[:, None]).mean(axis=1)
    rejected = (genuine > genuine[:, None]).mean(axis=1)
    nearest = np.abs(accepted - rejected).argmin()
    return (accepted[nearest] + rejected[nearest]) / 2


def _features(model, source, samples, seed):
    if source != "labels":
        fits = zip(samples, fit_all(Fitter(model, source), samples, seed), strict=True)
        samples = [Sample(sample.image, points) for sample, points in fits]
    return np.array([model.texture.project(measure(model, sample)[1]) for sample in samples])


def _as_det(axes):
    scale = (lambda rate: norm.ppf(np.clip(rate, 1e-4, 1 - 1e-4)), norm.cdf)
    labels = [f"{100 * tick:g}" for tick in TICKS]
    axes.set_xscale("function", functions=scale)
    axes.set_yscale("function", functions=scale)
    axes.set_xticks(TICKS, labels)
    axes.set_yticks(TICKS, labels)
    axes.set(xlim=(0.002, 0.8), ylim=(0.02, 0.9))
    axes.set(xlabel="false accepts (%)", ylabel="false rejects (%)")
