"""The part of an image around an object, as 8-bit pixels at halving resolutions."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from .alignment import pose
from .arrays import Array, Image
from .runtime import kernel

WIDEST_STEP = 1.6
"""Bilinear samples further apart than this many pixels would alias."""

_OPENCV_TYPES = (np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.float32))
_TO_GREY = {3: cv2.COLOR_BGR2GRAY, 4: cv2.COLOR_BGRA2GRAY}
_TO_COLOUR = {1: cv2.COLOR_GRAY2BGR, 4: cv2.COLOR_BGRA2BGR}
_INVERSE_BILINEAR = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP

Box = tuple[float, float, float, float]
"""left, top, right, bottom"""


def whole(image: Image) -> Box:
    return 0, 0, image.shape[1], image.shape[0]


class Window(NamedTuple):
    """A grid of pixels laid on an image: pixel u + iv lies at origin + step · (u + iv)."""

    origin: complex
    step: complex
    width: int
    height: int

    def box(self) -> Box:
        across, down = self.step * self.width, self.step * 1j * self.height
        centre = self.origin + (across + down) / 2
        half_width = (abs(across.real) + abs(down.real)) / 2
        half_height = (abs(across.imag) + abs(down.imag)) / 2
        x, y = centre.real, centre.imag
        return x - half_width, y - half_height, x + half_width, y + half_height


def window_around(shape: Array, reference: Array, resolution: float, margin: float) -> Window:
    """The window in which a shape is upright and has a radius of `resolution` pixels."""
    return Window(*_window_around(shape, reference, resolution, margin))


@kernel
def _window_around(
    shape: Array, reference: Array, resolution: float, margin: float
) -> tuple[complex, complex, int, int]:
    turn, centre = pose(shape, reference)
    inverse = turn.conjugate() * (resolution / abs(turn) ** 2)
    left = top = right = bottom = 0.0
    for index in range(len(shape)):
        point = (shape[index] - centre) * inverse
        left, right = min(left, point.real), max(right, point.real)
        top, bottom = min(top, point.imag), max(bottom, point.imag)
    step = turn * (1 / resolution)
    # The centre falls on an even pixel, so the grid does not slide as the outline changes.
    left, top = 2 * math.ceil((margin - left) / 2), 2 * math.ceil((margin - top) / 2)
    width, height = int(left + right + margin) + 2, int(top + bottom + margin) + 2
    return centre - step * complex(left, top), step, width, height


class Layer(NamedTuple):
    """Pixels whose first lies at `origin` in the image, and which are `pitch` apart."""

    pixels: Image
    origin: complex
    pitch: int

    def halved(self) -> "Layer":
        return self.shrunk(2, cv2.INTER_AREA)

    def shrunk(self, factor: int, method: int) -> "Layer":
        height, width = (max(side // factor, 1) for side in self.pixels.shape[:2])
        whole = self.pixels[: height * factor, : width * factor]
        pixels = cv2.resize(whole, (width, height), interpolation=method)
        origin = self.origin + self.pitch * (factor - 1) * (0.5 + 0.5j)
        return Layer(pixels, origin, self.pitch * factor)


class Pyramid:
    """The pixels in a box, to be sampled `step` or more apart. Its edges repeat outward.

    Every pixel in the box counts, so nothing aliases. With `quick`, 16 pixels stand for each
    sample of a large object, and the cost stops growing with its size.
    """

    def __init__(
        self, image: Image, box: Box, step: float, *, colour: bool = False, quick: bool = False
    ) -> None:
        height, width = image.shape[:2]
        left = min(max(math.floor(box[0]), 0), width - 1)
        top = min(max(math.floor(box[1]), 0), height - 1)
        right, bottom = max(math.ceil(box[2]), left) + 1, max(math.ceil(box[3]), top) + 1
        pixels = image[top:bottom, left:right]
        if pixels.dtype not in _OPENCV_TYPES:
            with np.errstate(over="ignore"):
                pixels = pixels.astype(np.float32)
        layer = Layer(pixels, complex(left, top), 1)
        if quick and step >= 4 * WIDEST_STEP:
            layer = layer.shrunk(int(step / WIDEST_STEP), cv2.INTER_LINEAR)
        layer = Layer(_with_channels(layer.pixels, colour), layer.origin, layer.pitch)
        while step >= WIDEST_STEP * layer.pitch:
            layer = layer.halved()
        if layer.pixels.dtype != np.uint8:
            layer = layer._replace(pixels=_stretch(layer.pixels))
        self._layers = [layer]

    def layer(self, step: float) -> Layer:
        """The finest layer that samples `step` image pixels apart do not alias on."""
        layers = self._layers
        while step >= WIDEST_STEP * layers[-1].pitch:
            layers.append(layers[-1].halved())
        for layer in layers:
            if step < WIDEST_STEP * layer.pitch:
                break
        return layer

    def cut(self, window: Window) -> Image:
        """The window's pixels, in grey."""
        pixels, origin, pitch = self.layer(abs(window.step))
        step, start = window.step / pitch, (window.origin - origin) / pitch
        matrix = np.array(((step.real, -step.imag, start.real), (step.imag, step.real, start.imag)))
        size = window.width, window.height
        cut = cv2.warpAffine(pixels, matrix, size, None, _INVERSE_BILINEAR, cv2.BORDER_REPLICATE)
        return _with_channels(cut, colour=False)

    def sample(self, positions: Array, step: float) -> Array:
        """(*positions.shape, channels) at complex image positions that lie about `step` apart."""
        pixels, origin, pitch = self.layer(step)
        planes = np.ascontiguousarray(pixels).reshape(*pixels.shape[:2], -1)
        values = _bilinear(planes, positions.ravel(), origin, 1 / pitch)
        return values.reshape(*positions.shape, -1)


@kernel
def _bilinear(pixels: Image, positions: Array, origin: complex, scale: float) -> Array:
    height, width, channels = pixels.shape
    values = np.empty((len(positions), channels), np.float32)
    for channel in range(channels):
        for index in range(len(positions)):
            x = (positions[index].real - origin.real) * scale
            y = (positions[index].imag - origin.imag) * scale
            x = min(x, width - 1) if x > 0 else 0.0  # written so that NaN reads a real pixel
            y = min(y, height - 1) if y > 0 else 0.0
            left, top = np.uint32(x), np.uint32(y)
            right, below = np.uint32(min(x + 1, width - 1)), np.uint32(min(y + 1, height - 1))
            upper, lower = float(pixels[top, left, channel]), float(pixels[below, left, channel])
            upper += (x - left) * (pixels[top, right, channel] - upper)
            lower += (x - left) * (pixels[below, right, channel] - lower)
            values[index, channel] = upper + (y - top) * (lower - upper)
    return values


def _with_channels(pixels: Image, colour: bool) -> Image:
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    conversion = (_TO_COLOUR if colour else _TO_GREY).get(channels)
    if conversion is not None:
        return cv2.cvtColor(pixels, conversion)
    return pixels if colour or pixels.ndim == 2 else pixels[..., 0]


def _stretch(pixels: Image) -> Image:
    """Fill 8 bits with whatever range is used, ignoring a few dead or hot pixels."""
    probe = pixels.ravel()[:: pixels.size // 2000 | 1]
    probe = np.sort(probe[np.isfinite(probe)])
    if not len(probe):
        return np.zeros(pixels.shape, np.uint8)
    tail = len(probe) // 300
    low, high = float(probe[tail]), float(probe[-1 - tail])
    if low == high:  # a few bright marks on a flat ground are the picture, not faults
        finite = pixels[np.isfinite(pixels)]
        low, high = float(finite.min()), float(finite.max())
    with np.errstate(all="ignore"):
        levels = (pixels - np.float32(low)) * np.float32(255 / ((high - low) or 1)) + 0.5
    stretched: Image = np.fmin(np.fmax(levels, 0), 255).astype(np.uint8)
    return stretched
