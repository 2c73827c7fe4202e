"""A sheet of a model's modes: one mode a row, from three deviations below the mean to above."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from livemorph.model import Array, Model, synthesise
from livemorph.model.quality import compactness

from .plots import figure_at

_STEPS = (-3, -1.5, 0, 1.5, 3)


def draw_modes(path: Path, model: Model, count: int, textured: bool) -> None:
    """The combined modes, or else those of the shape."""
    space = model.combined if textured and model.combined else model.shape
    shares = np.diff(getattr(compactness(model), "combined" if textured else "shape"))
    deviations = np.sqrt(space.variances[:count])
    rows = [
        [np.diag(deviations)[mode] * step for step in _STEPS] for mode in range(len(deviations))
    ]
    rows = rows or [[deviations]]  # a model of one sample has its mean alone
    shapes = None if textured else _in_view(model, model.shape.instance(np.array(rows)))
    aspect = 1.0 if shapes is None else np.divide(*_extent(shapes)[::-1]).clip(0.4, 1.5)
    with figure_at(path, 1.9 * len(rows[0]) + 0.5, 1.9 * aspect * len(rows) + 0.4) as figure:
        grid = figure.subplots(len(rows), len(rows[0]), squeeze=False)
        for (row, column), axes in np.ndenumerate(grid):
            axes.set(xticks=[], yticks=[], frame_on=False)
            if shapes is None:
                _draw_picture(axes, model, rows[row][column])
            else:
                _draw_shape(axes, model, shapes, row, column)
        for axes, step in zip(grid[0], _STEPS if len(deviations) else [0], strict=True):
            axes.set_title(f"{step:+g} s.d." if step else "mean", fontsize=11)
        for mode, share in enumerate(shares[:count]):
            grid[mode, 0].set_ylabel(f"mode {mode + 1}\n{share:.1%}")


def _draw_picture(axes: Axes, model: Model, parameters: Array) -> None:
    image = synthesise(model, parameters).image
    assert image is not None
    axes.imshow(image[..., ::-1] if image.ndim == 3 else image, "gray", vmin=0, vmax=255)


def _in_view(model: Model, flat: Array) -> Array:
    """(rows, columns, landmarks, dimensions) with y downward. 3D is seen a little from the side."""
    shapes = flat.reshape(*flat.shape[:2], model.landmarks, model.dimensions)
    if model.dimensions == 2:
        return shapes
    oblique: Array = shapes @ np.array([[0.9, -0.15, -0.4], [0, -0.93, 0.35], [0.43, 0.33, 0.85]])
    return oblique


def _extent(shapes: Array) -> Array:
    extent: Array = np.ptp(shapes[..., :2], axis=(0, 1, 2)) + 0.3
    return extent


def _draw_shape(axes: Axes, model: Model, shapes: Array, row: int, column: int) -> None:
    """Over the mean, in grey. In 3D, nearer points are larger."""
    shape, mean = shapes[row, column], shapes[0, shapes.shape[1] // 2]
    size = min(400 / model.landmarks, 16)
    for points, colour in ((mean, "0.82"), (shape, "C0")):
        chains = [points[list(chain), :2] for chain in model.contours if chain]
        axes.add_collection(LineCollection(chains, colors=colour, linewidths=1, zorder=1))
        nearness = 1.8 ** points[:, 2] if model.dimensions == 3 else 1
        axes.scatter(points[:, 0], points[:, 1], size * nearness, colour, linewidths=0)
    left, top = shapes[..., :2].min(axis=(0, 1, 2)) - 0.15
    width, height = _extent(shapes)
    axes.set(xlim=(left, left + width), ylim=(top + height, top), aspect="equal")
