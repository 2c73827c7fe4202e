"""The coarsest mean patches as a template, and its correlation with a whole orientation map."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from livemorph.model import Array
from livemorph.model.lanes import LANES, load, splat, store, total
from livemorph.model.orientations import CELL
from livemorph.model.runtime import kernel

from .patch_search import COARSE, PatchSearch


class Template(NamedTuple):
    columns: Array
    rows: Array
    """Of each cell, from the shape's centre."""
    values: Array
    """(cells, 8): of length 1 in all, and with no mean in any cell."""


def make_template(search: PatchSearch, turn: complex) -> Template:
    """The template of an object at this unit turn, on every second cell of the map."""
    layout = search.layouts[COARSE]
    values = layout.turn(search.levels[COARSE].mean, cmath.phase(turn)).reshape(-1, LANES)
    centres = search.mean[layout.landmarks] * turn * layout.resolution
    places = (centres[:, None] + layout.offsets).ravel() / CELL
    diagonal = 1 + 1j  # rounding on turned axes gives a chequerboard
    cells, members = np.unique(np.round(places / diagonal) * diagonal, return_inverse=True)
    means = np.zeros((len(cells), LANES))
    np.add.at(means, members, values / np.bincount(members)[members, None])
    means -= means.mean(axis=1, keepdims=True)
    means /= np.linalg.norm(means) + 1e-9
    return Template(
        cells.real.astype(np.intp), cells.imag.astype(np.intp), means.astype(np.float32)
    )


@kernel
def cell_energies(cells: Array) -> Array:
    """Each cell's squared length about its own mean, and a floor so that blanks score 0."""
    energies = np.empty(cells.shape[0] * cells.shape[1], np.float32)
    for index in range(len(energies)):
        value = load(cells, index * LANES)
        energies[index] = total(value * value) - total(value) ** 2 / LANES + 0.05
    return energies


@kernel
def correlate(cells: Array, energies: Array, template: Template, border: int) -> Array:
    """The template's correlation at each cell at least `border` from the map's edges.

    The border must cover the template, and leave at least eight columns.
    """
    width = cells.shape[1]
    rows, columns = cells.shape[0] - 2 * border, width - 2 * border
    scores = np.empty((rows, columns), np.float32)
    sums = np.empty(LANES, np.float32)
    for row in range(rows):
        for block in range(0, columns, LANES):
            column = min(block, columns - LANES)
            first = (row + border) * width + column + border
            a = b = c = d = e = f = g = h = energy = splat(0)
            for cell in range(len(template.rows)):
                at = first + template.rows[cell] * width + template.columns[cell]
                energy += load(energies, at)
                value, at = load(template.values, cell * LANES), at * LANES
                a += value * load(cells, at)
                b += value * load(cells, at + LANES)
                c += value * load(cells, at + 2 * LANES)
                d += value * load(cells, at + 3 * LANES)
                e += value * load(cells, at + 4 * LANES)
                f += value * load(cells, at + 5 * LANES)
                g += value * load(cells, at + 6 * LANES)
                h += value * load(cells, at + 7 * LANES)
            store(sums, 0, energy)
            products = (
                total(a),
                total(b),
                total(c),
                total(d),
                total(e),
                total(f),
                total(g),
                total(h),
            )
            for lane in range(LANES):
                scores[row, column + lane] = products[lane] / math.sqrt(sums[lane])
    return scores
