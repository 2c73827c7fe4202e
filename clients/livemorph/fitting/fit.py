"""The result of a search."""

from dataclasses import dataclass, field

import numpy as np

from livemorph.model import Array, Image, Model, Points, Sample, encode, reconstruct
from livemorph.model.alignment import as_points
from livemorph.model.arrays import frozen


@dataclass(frozen=True, eq=False)
class Fit:
    """Where the landmarks are, and how sure that is. It never holds NaN."""

    points: Points
    """(landmarks, 2). A lost tracker gives the last it had; with no model yet, there are none."""
    confidence: float
    """From 0 to 1: how well the image agrees with the model. Clutter reaches about 0.5."""
    point_confidence: Array
    """(landmarks,) the same around each point. Covered points score low."""
    lost: bool
    model: Model | None = field(repr=False)

    @classmethod
    def nowhere(cls, shape: Array, model: Model | None) -> "Fit":
        """A lost fit, with the points of a complex shape."""
        points, confidences = as_points(shape.copy()), np.zeros(len(shape))
        return cls(frozen(points), 0.0, frozen(confidences), lost=True, model=model)

    @property
    def version(self) -> int:
        """The version of the model that made this fit; 0 for none, or one no daemon published."""
        return self.model.version if self.model else 0

    def parameters(self, image: Image) -> Array:
        """The combined parameters of the object in the image that was fitted."""
        return encode(self._model(), Sample(image, self.points))

    def reconstruction(self, image: Image) -> Image:
        """A copy of that image with the object replaced by the model's picture of it."""
        return reconstruct(self._model(), Sample(image, self.points))

    def _model(self) -> Model:
        if self.model is None:
            raise ValueError("this fit was made before any model existed")
        return self.model


NO_FIT = Fit.nowhere(np.empty(0, np.complex128), None)
