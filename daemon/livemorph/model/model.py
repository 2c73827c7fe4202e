"""The model: shape, and all that is known of appearance."""

import math
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from .eigenspace import Eigenspace
from .patches import Patches
from .profiles import Profiles
from .reference import Reference
from .sample import Contours
from .settings import Settings


@dataclass(frozen=True, eq=False)
class Appearance:
    """The parts of a model that come from images."""

    texture: Eigenspace
    combined: Eigenspace
    """Over (balance · shape parameters, texture parameters)."""
    patches: tuple[Patches, ...]
    """Coarse to fine."""
    profiles: Profiles
    heading: complex
    """The mean of the samples' turns from the reference: shorter than 1 where they differ."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """An immutable statistical model of one kind of object. `build` and `fuse` make them."""

    settings: Settings
    reference: Reference
    shape: Eigenspace
    """Over aligned shapes of radius 1, flattened to x0, y0, x1, ..."""
    appearance: Appearance | None
    """None in a shape-only model."""
    version: int = 0
    """Set by the daemon that publishes it."""

    @property
    def texture(self) -> Eigenspace | None:
        return self.appearance.texture if self.appearance else None

    @property
    def combined(self) -> Eigenspace | None:
        return self.appearance.combined if self.appearance else None

    @property
    def weight(self) -> float:
        """The summed weight of its samples, after any forgetting."""
        return self.shape.weight

    @property
    def landmarks(self) -> int:
        return len(self.reference.points)

    @property
    def dimensions(self) -> int:
        return int(self.reference.points.shape[1])

    @property
    def contours(self) -> Contours:
        return self.reference.contours

    @property
    def names(self) -> tuple[str, ...]:
        return self.reference.names

    def with_version(self, version: int) -> Self:
        return replace(self, version=version)

    def to_bytes(self) -> bytes:
        from .storage import encode_model

        return encode_model(self)

    @staticmethod
    def from_bytes(data: bytes | bytearray | memoryview) -> "Model":
        """Raises ModelFileError unless the bytes are a whole, sound model."""
        from .storage import decode_model

        return decode_model(bytes(data))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Replace the file in one step. Only its owner may read it: a model shows its subject."""
        from .storage import write_model

        write_model(self, Path(path))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Model":
        from .storage import read_model

        return read_model(Path(path))

    def __repr__(self) -> str:
        kind = self.settings.channels if self.appearance else f"{self.dimensions}D shape only"
        return (
            f"<Model of {self.landmarks} landmarks, {kind}, "
            f"weight {self.weight:.4g}, version {self.version}>"
        )


def balance(shape: Eigenspace, texture: Eigenspace) -> float:
    """The factor that gives shape parameters the same total variance as texture parameters."""
    shape_scatter, texture_scatter = shape.scatter.sum(), texture.scatter.sum()
    if shape_scatter > 0 and texture_scatter > 0:
        return math.sqrt(texture_scatter / shape_scatter)
    return 1.0
