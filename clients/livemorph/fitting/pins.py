"""Pins: outside knowledge of where landmarks are, after Cootes and Taylor (2001)."""

import math
import operator
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from livemorph.model import Array
from livemorph.model.sample import MAX_COORDINATE

_SLACK = 0.01  # how far, in radii, a true point may lie from the nearest shape a model can make
_NEAR = 0.15


@dataclass(frozen=True, init=False)
class Pin:
    """Landmark `index` is at `position`, give or take `sigma` pixels or a 2x2 `covariance`.

    With neither, sigma is 1. A sigma of 0 fixes the point.
    """

    index: int
    position: tuple[float, float]
    covariance: tuple[tuple[float, float], tuple[float, float]] = field(kw_only=True)

    def __init__(
        self,
        index: int,
        position: ArrayLike,
        sigma: float | None = None,
        covariance: ArrayLike | None = None,
    ) -> None:
        if sigma is not None and covariance is not None:
            raise ValueError("a pin takes a sigma or a covariance, not both")
        matrix = (
            _round(1.0 if sigma is None else sigma) if covariance is None else _oval(covariance)
        )
        object.__setattr__(self, "index", _index(index))
        object.__setattr__(self, "position", _position(position))
        object.__setattr__(self, "covariance", matrix)


def _index(given: Any) -> int:
    if not hasattr(given, "__index__") or operator.index(given) < 0:
        raise ValueError(f"a pin's index must be a whole number from 0, not {given!r}")
    return operator.index(given)


def _position(given: Any) -> tuple[float, float]:
    try:
        x, y = map(float, given)
    except (TypeError, ValueError):
        x = y = math.nan
    if not (abs(x) <= MAX_COORDINATE and abs(y) <= MAX_COORDINATE):
        raise ValueError(f"a pin's position must be a finite x and y, not {given!r}")
    return x, y


def _round(sigma: float) -> tuple[tuple[float, float], ...]:
    if not 0 <= sigma <= MAX_COORDINATE:
        raise ValueError(f"a pin's sigma must be finite and at least 0, not {sigma}")
    return (float(sigma) ** 2, 0.0), (0.0, float(sigma) ** 2)


def _oval(given: ArrayLike) -> tuple[tuple[float, float], ...]:
    matrix = np.asarray(given, np.float64)
    if matrix.shape != (2, 2) or not (np.abs(matrix) <= MAX_COORDINATE**2).all():
        raise ValueError(f"a pin's covariance must be a finite 2x2 matrix, not {matrix.tolist()}")
    (xx, xy), (yx, yy) = matrix.tolist()
    if abs(xy - yx) > 1e-6 * abs(xx + yy) or min(xx, yy) <= 0 or xx * yy <= xy * yx:
        raise ValueError(
            f"a pin's covariance must be symmetric and positive definite, not {matrix.tolist()}"
        )
    return (xx, xy), (xy, yy)


class Pins(NamedTuple):
    """Pins as arrays. Targets are complex."""

    indices: Array
    targets: Array
    covariances: Array

    def precisions(self, turn: complex) -> Array:
        """(pins, 2, 2) inverse covariances in the frame of a model whose pose has this turn."""
        to_image = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])
        precisions: Array = to_image.T @ self._inverses(abs(turn)) @ to_image
        return precisions

    def agree(self, shape: Array) -> bool:
        """Whether a shape is near enough to the pins that the finest level can close the gap."""
        misses = np.abs(self.targets - shape[self.indices])
        deviations = np.sqrt(self.covariances[:, 0, 0] + self.covariances[:, 1, 1])
        return bool((misses - 2 * deviations).max() < _NEAR * shape.std())

    def settle(self, shape: Array, radius: float) -> Array:
        """The shape with its pinned points drawn the rest of the way, as far as each is sure."""
        if not len(self.indices):
            return shape
        misses = (self.targets - shape[self.indices]).view(np.float64).reshape(-1, 2, 1)
        moves = (_SLACK * radius) ** 2 * self._inverses(radius) @ misses
        settled = shape.copy()
        settled[self.indices] += moves[:, 0, 0] + 1j * moves[:, 1, 0]
        return settled

    def _inverses(self, radius: float) -> Array:
        return np.linalg.inv(self.covariances + (_SLACK * radius) ** 2 * np.eye(2))


NO_PINS = Pins(np.empty(0, np.intp), np.empty(0, np.complex128), np.empty((0, 2, 2)))


def stack_pins(given: Iterable[Pin], landmarks: int) -> Pins:
    pins = list(given)
    if not pins:
        return NO_PINS
    for pin in pins:
        if not isinstance(pin, Pin):
            raise TypeError(f"pins must be Pin objects, not {type(pin).__name__}")
        if pin.index >= landmarks:
            raise ValueError(f"a pin's index must be from 0 to {landmarks - 1}, not {pin.index}")
    return Pins(
        np.array([pin.index for pin in pins], np.intp),
        np.array([complex(*pin.position) for pin in pins]),
        np.array([pin.covariance[0] + pin.covariance[1] for pin in pins]).reshape(-1, 2, 2),
    )
