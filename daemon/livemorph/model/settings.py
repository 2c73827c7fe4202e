"""What kind of model to build."""

from dataclasses import dataclass
from typing import Literal, get_args

Channels = Literal["intensity", "colour", "gradient"]

_RANGES = {
    "texture_size": (100, 100_000),
    "shape_modes": (1, 500),
    "texture_modes": (1, 500),
    "patch_modes": (1, 500),
}


@dataclass(frozen=True)
class Settings:
    """The defaults serve all data. Mode counts are upper limits."""

    channels: Channels = "intensity"
    """What the texture holds."""
    texture_size: int = 3_000
    """Roughly how many pixels the texture has."""
    shape_modes: int = 40
    texture_modes: int = 40
    patch_modes: int = 40

    def __post_init__(self) -> None:
        if self.channels not in get_args(Channels):
            choices = ", ".join(get_args(Channels))
            raise ValueError(f"channels must be one of {choices}, not {self.channels!r}")
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if type(value) is not int or not least <= value <= most:
                raise ValueError(
                    f"{name} must be a whole number from {least} to {most}, not {value!r}"
                )

    @property
    def combined_modes(self) -> int:
        """Shape and texture are correlated, so their joint model needs fewer than the sum."""
        fewer, more = sorted((self.shape_modes, self.texture_modes))
        return more + fewer // 2
