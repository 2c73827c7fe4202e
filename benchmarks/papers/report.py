"""Tables and plots, with 95% confidence intervals by Student's t."""

from contextlib import contextmanager

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from ..measuring import Tables


def interval(values):
    """The mean over the first axis, and its interval's half-width."""
    values = np.asarray(values)
    return values.mean(axis=0), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values, axis=0)


def estimate(values, digits=2):
    mean, half = interval(values)
    return f"{mean:.{digits}f} ± {half:.{digits}f}"


def change(values, baseline):
    """The paired difference, in percent of the baseline's mean."""
    mean, half = interval(100 * np.subtract(values, baseline) / np.mean(baseline))
    return f"{mean:+.1f} ± {half:.1f}%"


def curve(axes, xs, values, label, **style):
    """`values` is (repeats, len(xs))."""
    mean, half = interval(values)
    (line,) = axes.plot(xs, mean, label=label, **style)
    axes.fill_between(xs, mean - half, mean + half, color=line.get_color(), alpha=0.15, lw=0)


def bars(axes, groups, series):
    """`series` maps each label to (repeats, groups)."""
    width = 0.8 / len(series)
    for number, (label, values) in enumerate(series.items()):
        mean, half = interval(values)
        axes.bar(np.arange(len(groups)) + number * width, mean, width, yerr=half, label=label)
    axes.set_xticks(np.arange(len(groups)) + 0.4 - width / 2, groups)
    axes.margins(y=0.3)


class Report(Tables):
    """One experiment's tables and plots."""

    @contextmanager
    def plot(self, name, rows=1, columns=1):
        """Gives (rows, columns) axes. The first gets the legend."""
        figure = Figure(figsize=(4.4 * columns, 3.5 * rows), layout="constrained")
        grid = figure.subplots(rows, columns, squeeze=False)
        yield grid
        for axes in grid.flat:
            axes.grid(alpha=0.3)
            axes.set_axisbelow(True)
        grid[0, 0].legend(fontsize="small")
        figure.savefig(self.path.with_name(f"{name}.png"), dpi=110)
