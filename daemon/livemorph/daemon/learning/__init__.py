"""What a daemon knows, and how a batch of frames changes it. No I/O, clock or thread."""

from .knowledge import Knowledge
from .policy import Policy
from .step import Outcome, learn
from .verdicts import Arrival, Verdict

__all__ = ["Arrival", "Knowledge", "Outcome", "Policy", "Verdict", "learn"]
