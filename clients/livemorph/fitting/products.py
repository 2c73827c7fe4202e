"""Matrix-vector products for kernels, on float32 matrices padded to multiples of eight.

At these sizes a call into BLAS would cost more than the product.
"""

import numpy as np

from livemorph.model import Array
from livemorph.model.lanes import LANES, load, splat, store, total
from livemorph.model.runtime import kernel


def padded(array: Array) -> Array:
    """A float32 copy, with zeros added to make each side a multiple of eight."""
    result = np.zeros([-(-side // LANES) * LANES for side in array.shape], np.float32)
    result[tuple(map(slice, array.shape))] = array
    return result


@kernel
def multiply(rows: Array, vector: Array, out: Array) -> None:
    """out = rows @ vector"""
    count, length = rows.shape
    for row in range(0, count, 4):
        a = b = c = d = splat(0)
        for at in range(length // LANES):
            value, start = load(vector, at * LANES), row * length + at * LANES
            a += value * load(rows, start)
            b += value * load(rows, start + length)
            c += value * load(rows, start + 2 * length)
            d += value * load(rows, start + 3 * length)
        out[row], out[row + 1], out[row + 2], out[row + 3] = total(a), total(b), total(c), total(d)


@kernel
def add_mixture(rows: Array, amounts: Array, out: Array) -> None:
    """out += amounts @ rows"""
    count, length = rows.shape
    for row in range(0, count, 4):
        a, b = splat(amounts[row]), splat(amounts[row + 1])
        c, d = splat(amounts[row + 2]), splat(amounts[row + 3])
        for at in range(length // LANES):
            start = row * length + at * LANES
            value = load(out, at * LANES) + a * load(rows, start) + b * load(rows, start + length)
            value += c * load(rows, start + 2 * length) + d * load(rows, start + 3 * length)
            store(out, at * LANES, value)
