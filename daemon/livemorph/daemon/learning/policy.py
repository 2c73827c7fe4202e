"""How one model learns."""

from dataclasses import dataclass, field

from livemorph.model import Settings


@dataclass(frozen=True)
class Policy:
    """The defaults serve all data."""

    settings: Settings = field(default_factory=Settings)
    half_life: float = 500.0
    """The weight of frames after which an earlier frame counts half."""
    base_share: float = 0.4
    """The part of the published model that a base keeps for good."""
    screen: bool = True
    """Whether to judge frames before learning them."""

    def __post_init__(self) -> None:
        for name, least, most in (("half_life", 1, 1e9), ("base_share", 0.01, 0.99)):
            value = getattr(self, name)
            if type(value) not in (int, float) or not least <= value <= most:
                raise ValueError(f"{name} must be a number from {least} to {most:g}, not {value!r}")
        if type(self.screen) is not bool:
            raise ValueError(f"screen must be true or false, not {self.screen!r}")
