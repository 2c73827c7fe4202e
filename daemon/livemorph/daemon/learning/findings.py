"""What inspection says of a frame."""

from dataclasses import dataclass
from enum import Enum, auto

STRANGE = 0.15
"""Labels on the background score less than this, and a new subject more."""


class Proof(Enum):
    """What it takes to overrule an objection."""

    FEW = auto()
    """A few doubted frames in a row."""
    MANY = auto()
    """Most of a producer's recent frames, all alike."""
    NONE = auto()
    """No real change looks like this."""


@dataclass(frozen=True)
class Objection:
    reason: str
    detail: str
    proof: Proof = Proof.NONE
    slight: bool = False
    """Whether the model could be the one at fault, had it drifted."""


@dataclass(frozen=True)
class Finding:
    objection: Objection | None
    score: float = 0.0
    """How well the model explains the frame, from 0 to 1."""
    shape: bytes = b""
    """Aligned and packed."""
    sketch: bytes = b""
    """Packed; empty where there is no image."""
