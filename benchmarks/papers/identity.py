"""Does fusing two models help to verify identity by the angle between texture parameters?"""

from collections import defaultdict

import numpy as np
from scipy.stats import norm
from tqdm import trange

from livemorph.fitting import Fitter
from livemorph.model import Sample, build, fuse
from livemorph.model.synthesis import measure

from .protocol import everyone, fit_all, read_people, split
from .report import change, curve, estimate

FRONTAL, TURNED = (0, 1, 4), (2, 3, 5)  # of each person's six photos
SOURCES = ("aam-prior", "patches", "labels")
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
        owners = [number for number, person in enumerate(testing) for _ in person]
        for kind, model in models.items():
            for source in SOURCES:
                features = _features(model, source, everyone(testing), seed)
                genuine, impostor = angles(features, np.array(owners))
                rates[source, kind].append(100 * equal_error_rate(genuine, impostor))
                thresholds = np.quantile(impostor, FALSE_ACCEPTS)
                rejects[source, kind].append((genuine[:, None] > thresholds).mean(axis=0))
    report.table(
        "Equal error rate in %",
        ["Points from", "Frontal", "Turned", "Fused", "Against frontal", "Against turned"],
        [
            [source]
            + [estimate(rates[source, kind], 1) for kind in models]
            + [change(rates[source, "fused"], rates[source, kind]) for kind in list(models)[:2]]
            for source in SOURCES
        ],
    )
    with report.plot("identity", 1, len(SOURCES)) as grid:
        for axes, source in zip(grid.flat, SOURCES, strict=True):
            for kind in models:
                curve(axes, FALSE_ACCEPTS, rejects[source, kind], kind)
            _as_det(axes)
            axes.set_title(f"Points from {source}")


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
