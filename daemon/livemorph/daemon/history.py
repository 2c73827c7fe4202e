"""Which old checkpoints to keep, so that a few cover both the last minute and the last month."""

from .journal import Checkpoint

FOR_RECOVERY = 2
"""The newest checkpoints, from either of which the journal can be replayed."""


def thinned(checkpoints: list[Checkpoint], history: int) -> list[Checkpoint]:
    """Those for recovery and at most `history` others, spread evenly in the logarithm of age."""
    newest = checkpoints[-FOR_RECOVERY:]
    by_version = {c.progress.stamp.version: c for c in checkpoints[:-FOR_RECOVERY]}
    for version in (0, *(c.progress.stamp.version for c in newest)):
        by_version.pop(version, None)
    older = list(by_version.values())
    now = newest[-1].progress.stamp.time
    while len(older) > history:
        ages = [max(now - c.progress.stamp.time, 0) + 1 for c in (*older, newest[0])]
        crowded = min(range(1, len(older)), key=lambda i: ages[i - 1] / ages[i + 1], default=0)
        del older[crowded]
    return older + newest
