"""Orientation maps: how much edge runs in each of eight directions, smoothed and halved.

With d a gradient g's component along a channel's direction, a pixel gives

    (3d² + d|d|) / 4|g|^1.5

The d² term ignores which side of an edge is darker, which changes with the background. The
result grows as the root of the contrast, so a few strong edges do not drown the rest.
"""

import math

import numpy as np

from .arrays import Array, Image
from .lanes import LANES, load, splat, store, total
from .runtime import kernel

CELL = 2
"""A map's cells are this many window pixels apart."""
FIRST_CELL = 3.5
"""Where the first cell lies in its window: one pixel for the gradient and 2.5 for the filter."""

_ANGLES = np.arange(LANES) * 2 * np.pi / LANES
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)
_TYPICAL = 0.23  # the root mean square of a patch's values
_FAINT = 0.15  # patches this much weaker than the median one are mostly noise
_BLANK = 0.1


@kernel
def _gradients(pixels: Image) -> tuple[Array, Array]:
    """Each inner pixel's gradient, divided by |g|^0.75. Flat, in whole rows."""
    width = pixels.shape[1]
    flat = pixels.reshape(-1)
    count = len(flat) - 2 * width
    left, right, above, below = flat[width - 1 :], flat[width + 1 :], flat, flat[2 * width :]
    across, down = np.empty(count, np.float32), np.empty(count, np.float32)
    for index in range(count):
        across[index] = np.float32(right[index]) - np.float32(left[index])
        down[index] = np.float32(below[index]) - np.float32(above[index])
    for index in range(0, count, width):
        across[index] = across[index + width - 1] = 0
    for index in range(count):
        length = np.float32(math.sqrt(across[index] * across[index] + down[index] * down[index]))
        scale = np.float32(1) / np.float32(math.sqrt(length * math.sqrt(length) + np.float32(1e-6)))
        across[index] *= scale
        down[index] *= scale
    return across, down


@kernel
def orientation_map(pixels: Image) -> Array:
    """(rows, columns, 8) from contiguous grey pixels, at least 10 each way."""
    height, width = pixels.shape
    across, down = _gradients(pixels)
    rows, columns = (height - 6) // CELL, (width - 6) // CELL
    cells = np.empty((rows, columns, LANES), np.float32)
    line = np.empty(width * LANES, np.float32)
    recent = np.empty((8, columns, LANES), np.float32)  # the last rows, filtered across
    stride = columns * LANES
    cosines, sines = load(_DIRECTIONS, 0), load(_DIRECTIONS, LANES)
    even, odd = splat(0.75 / 1024), splat(0.25 / 1024)
    five, ten = splat(5), splat(10)  # the filter is 1, 5, 10, 10, 5, 1 each way
    for y in range(CELL * rows + 4):
        line_across, line_down = across[y * width :], down[y * width :]
        for x in range(width):
            along = splat(line_across[x]) * cosines + splat(line_down[x]) * sines
            store(line, x * LANES, along * (even * along + odd * abs(along)))
        for column in range(columns):
            at = (CELL * column + 1) * LANES
            value = load(line, at) + load(line, at + 5 * LANES)
            value += five * (load(line, at + LANES) + load(line, at + 4 * LANES))
            value += ten * (load(line, at + 2 * LANES) + load(line, at + 3 * LANES))
            store(recent, (y & 7) * stride + column * LANES, value)
        if y >= 5 and y & 1:
            a, b, c = ((y - 5) & 7) * stride, ((y - 4) & 7) * stride, ((y - 3) & 7) * stride
            d, e, f = ((y - 2) & 7) * stride, ((y - 1) & 7) * stride, (y & 7) * stride
            for at in range(0, stride, LANES):
                value = load(recent, a + at) + load(recent, f + at)
                value += five * (load(recent, b + at) + load(recent, e + at))
                value += ten * (load(recent, c + at) + load(recent, d + at))
                store(cells, (y - 5) // CELL * stride + at, value)
    return cells


@kernel
def read_patches(cells: Array, centres: Array, offsets: Array, out: Array) -> None:
    """Fill `out` with the channels at each offset from each centre, in complex window pixels."""
    rows, columns, _ = cells.shape
    stride = columns * LANES
    last_x, last_y = columns - 1.001, rows - 1.001
    at = 0
    for patch in range(len(centres)):
        for cell in range(len(offsets)):
            x = (centres[patch].real + offsets[cell].real - FIRST_CELL) * (1 / CELL)
            y = (centres[patch].imag + offsets[cell].imag - FIRST_CELL) * (1 / CELL)
            x = min(x, last_x) if x > 0 else 0.0  # written so that NaN reads a real cell
            y = min(y, last_y) if y > 0 else 0.0
            column, row = int(x), int(y)
            corner = row * stride + column * LANES
            rightward, downward = splat(x - column), splat(y - row)
            upper, lower = load(cells, corner), load(cells, corner + stride)
            upper += rightward * (load(cells, corner + LANES) - upper)
            lower += rightward * (load(cells, corner + stride + LANES) - lower)
            store(out, at, upper + downward * (lower - upper))
            at += LANES
    _even_out(out, len(centres))


@kernel
def median(values: Array) -> float:
    """By counting, which for some dozens is quicker than sorting."""
    for value in values:
        below = same = 0
        for index in range(len(values)):
            below += values[index] < value
            same += values[index] == value
        if below <= len(values) // 2 < below + same:
            return float(value)
    return 0.0


@kernel
def _even_out(values: Array, patches: int) -> None:
    """Remove each patch's own contrast, so that glare or a cover elsewhere does not change it."""
    size = len(values) // patches
    strengths = np.empty(patches, np.float32)
    for patch in range(patches):
        squares = splat(0)
        for at in range(patch * size, (patch + 1) * size, LANES):
            squares += load(values, at) * load(values, at)
        strengths[patch] = math.sqrt(total(squares) / size)
    floor = _FAINT * median(strengths) + _BLANK
    for patch in range(patches):
        gain = splat(_TYPICAL / (strengths[patch] + floor))
        for at in range(patch * size, (patch + 1) * size, LANES):
            store(values, at, gain * load(values, at))
