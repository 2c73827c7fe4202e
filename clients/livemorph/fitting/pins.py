"""Pins: outside knowledge of where landmarks are, after Cootes and Taylor (2001)."""

import math
import operator
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from livemorph.model import Array, Model
from livemorph.model.alignment import as_complex, as_points
from livemorph.model.sample import MAX_COORDINATE

_LEAST_SLACK = 0.01  # radii
_SLACK_SHARE = 0.4  # of the points' own spread: a shape bent all the way to one label is worse
_REACH = 0.2  # radii: how far along the object a pin's last move carries its neighbours
_HOLD = 2.0  # a neighbour keeps to its own place as to this many more pins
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
    slack: float = 0.0
    """How far, in radii, a true point may lie from the best shape that the model can make."""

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
        """Draw the pinned points the rest of the way, as far as each is sure. Neighbours follow."""
        if not len(self.indices):
            return shape
        misses = as_points(self.targets - shape[self.indices])[..., None]
        moves = as_complex((self.slack * radius) ** 2 * (self._inverses(radius) @ misses)[..., 0])
        free = np.delete(np.arange(len(shape)), self.indices)
        gaps = np.abs(shape[free, None] - shape[self.indices]) / (_REACH * radius)
        nearness = np.exp(-np.square(gaps) / 2)
        settled = shape.copy()
        settled[free] += nearness @ moves / (_HOLD + nearness.sum(axis=1))
        settled[self.indices] += moves
        return settled

    def _inverses(self, radius: float) -> Array:
        return np.linalg.inv(self.covariances + (self.slack * radius) ** 2 * np.eye(2))


NO_PINS = Pins(np.empty(0, np.intp), np.empty(0, np.complex128), np.empty((0, 2, 2)))


def stack_pins(given: Iterable[Pin], model: Model) -> Pins:
    pins, landmarks = list(given), model.landmarks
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
        _LEAST_SLACK + _SLACK_SHARE * math.sqrt(model.shape.total_variance / landmarks),
    )
