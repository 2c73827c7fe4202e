"""The demo's table and plot."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from .contest import ERROR_RANGE, UNIT, Contestant
from .story import ACTS, FPS, FRAMES


def table(contestants: Sequence[Contestant]) -> str:
    lines = [
        f"{'':12}{'mean error':>12}{'median error':>14}{'frames lost':>13}{'time a frame':>14}"
    ]
    for each in contestants:
        lines.append(
            f"{each.name:12}{np.nanmean(each.errors):11.2f}%{np.nanmedian(each.errors):13.2f}%"
            f"{each.lost:13}{1000 * np.median(each.seconds):11.2f} ms"
        )
    lines.append(f"\nErrors are in {UNIT}, lost frames")
    lines.append("included and labelled ones left out. Times are medians.")
    return "\n".join(lines)


def plot(contestants: Sequence[Contestant], path: Path) -> None:
    figure = Figure(figsize=(10, 4.2), dpi=120)
    figure.subplots_adjust(0.075, 0.12, 0.985, 0.86)
    axes = figure.subplots()
    for each in contestants:
        scored = np.flatnonzero(~np.isnan(each.errors))
        errors = np.clip(each.errors, *ERROR_RANGE)[scored]
        label = f"{each.name}: median {np.nanmedian(each.errors):.1f}%, {each.lost} frames lost"
        axes.plot(scored / FPS, errors, color=f"#{each.colour}", linewidth=2, label=label)
    start = 0.0
    for act in ACTS:
        label = "" if start else "Both get labels"
        axes.axvspan(start, start + act.taught / FPS, color="#e9edf5", label=label)
        axes.text(start + 0.1, 0.7 * ERROR_RANGE[1], act.animal.name, color="#4a5163")
        start += act.frames / FPS
    axes.set(xlim=(0, FRAMES / FPS), ylim=ERROR_RANGE, yscale="log")
    axes.set(xlabel="Seconds of the generated scene", ylabel="Error, % of eye-corner distance")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(axis="y", color="#d5dae4")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1.02), ncols=3, frameon=False)
    figure.savefig(path)
