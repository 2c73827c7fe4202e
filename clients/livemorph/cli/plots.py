"""The charts of `inspect` and `evaluate`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from livemorph.formats.atomic import replacing

_DISTANCES = {"generalisation": "rebuilding error", "specificity": "gap to the nearest sample"}
_UNITS = {"shape": "radii", "texture": "s.d."}


@contextmanager
def figure_at(path: Path, width: float, height: float) -> Iterator[Figure]:
    """A figure, in inches, that is saved on leaving. It needs no screen."""
    figure = Figure((width, height), dpi=130, layout="constrained")
    yield figure
    with replacing(path) as draft:
        figure.savefig(draft)


def plot_spectra(path: Path, spectra: Mapping[str, list[float]]) -> None:
    """Each mode's share of the variance."""
    with figure_at(path, 10, 3.8) as figure:
        each, together = figure.subplots(1, 2)
        for name, spectrum in spectra.items():
            shares = 100 * np.array(spectrum)
            modes = np.arange(1, len(shares) + 1)
            each.plot(modes, shares, ".-", label=name)
            together.plot(modes, shares.cumsum(), ".-", label=name)
        if any(spectra.values()):
            each.set_yscale("log")
        each.set(title="Each mode", ylabel="share of the variance, %")
        together.set(title="Leading modes together", ylim=(0, 102))
        for axes in (each, together):
            _against_modes(axes)
        each.legend(frameon=False)


def plot_errors(path: Path, errors: Mapping[str, list[float]], unit: str, failure: float) -> None:
    """The share of samples whose error is at most x, up to the error that counts as failure."""
    with figure_at(path, 6.4, 4.4) as figure:
        axes = figure.subplots()
        for name, values in errors.items():
            shares = np.linspace(0, 100, len(values) + 1)
            steps = [0, *np.sort(values), max(*values, failure)]
            label = f"{name}, mean {np.mean(values):.2f}"
            axes.step(steps, [*shares, 100], where="post", label=label)
        axes.set(xlim=(0, failure), ylim=(0, 101), title="Cumulative error")
        axes.set(xlabel=f"mean point error, {unit}", ylabel="samples with at most that error, %")
        axes.legend(frameon=False, loc="lower right")
        _tidy(axes)


def plot_quality(path: Path, curves: Mapping[str, Mapping[str, list[float]]]) -> None:
    """Compactness in one chart; the other measures in one for shape and one for texture."""
    spaces = list(curves["specificity"])
    with figure_at(path, 12, 3.4 * len(spaces)) as figure:
        grid = figure.add_gridspec(len(spaces), 3)
        shares = figure.add_subplot(grid[:, 0])
        for space, curve in curves["compactness"].items():
            shares.plot(100 * np.array(curve), ".-", label=space)
        shares.set(title="Compactness", ylabel="share of the variance, %", ylim=(0, 102))
        shares.legend(frameon=False, loc="lower right")
        for column, (measure, label) in enumerate(_DISTANCES.items(), 1):
            for index, space in enumerate(spaces):
                axes = figure.add_subplot(grid[index, column])
                axes.plot(curves[measure][space], f"C{index}.-")
                axes.set_title(f"{measure.capitalize()} of {space}")
                axes.set_ylabel(f"{label}, {_UNITS[space]}")
        for axes in figure.axes:
            _against_modes(axes)


def _against_modes(axes: Axes) -> None:
    axes.set_xlabel("modes")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    _tidy(axes)


def _tidy(axes: Axes) -> None:
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
