"""Do a closed-mouth and an open-mouth model, fused, fit half-open mouths better than either?"""

import numpy as np

from livemorph.fitting import Fitter
from livemorph.model import build, fuse

from ..protocol import yardstick
from .protocol import METHODS, fit_errors, read_clip
from .report import bars, change, estimate

# The gap between the lips, in eye distances.
CLOSED, HALF_OPEN, OPEN = (0.0, 0.03), (0.12, 0.28), (0.33, 1.0)
REGIONS = {"All points": np.s_[:], "Mouth points": np.s_[48:]}
STRETCHES = 8  # neighbouring frames are alike, so intervals are over stretches of the clip


def run(data, report, quick):
    frames = read_clip(data)[:: 8 if quick else 1]
    closed, half_open, wide = (_with_gap(frames, *gaps) for gaps in (CLOSED, HALF_OPEN, OPEN))
    closed = [closed[index] for index in np.linspace(0, len(closed) - 1, len(wide), dtype=int)]
    models = {"closed": build(closed), "open": build(wide)}
    models["fused"] = fuse(models.values())
    errors = {kind: _errors(model, half_open) for kind, model in models.items()}
    with report.plot("mouths", 1, len(REGIONS)) as grid:
        for axes, (region, points) in zip(grid.flat, REGIONS.items(), strict=True):
            means = {kind: values[..., points].mean(axis=-1) for kind, values in errors.items()}
            bars(axes, METHODS, means)
            axes.set(title=region, ylabel="error (% of the eye distance)")
            report.table(
                f"{region}: error in % of the eye distance on {len(half_open)} half-open mouths, "
                f"with {len(wide)} frames in each part",
                ["Method", "Closed", "Open", "Fused", "Fused against the better part"],
                [
                    _row(method, *(values[:, number] for values in means.values()))
                    for number, method in enumerate(METHODS)
                ],
            )


def _with_gap(frames, least, most):
    def gap(points):
        return np.linalg.norm(points[62] - points[66]) / yardstick(points)

    return [frame for frame in frames if least <= gap(frame.points) < most]


def _errors(model, samples):
    """(stretches, methods, landmarks)"""
    errors = np.stack([fit_errors(Fitter(model, method), samples) for method in METHODS], axis=1)
    return np.array([stretch.mean(axis=0) for stretch in np.array_split(errors, STRETCHES)])


def _row(method, closed, wide, fused):
    better = min(closed, wide, key=np.mean)
    return [method, *map(estimate, (closed, wide, fused)), change(fused, better)]
