"""Keeps trackers that share a model source and a camera off each other's objects."""

import threading
from weakref import WeakSet

from livemorph.model import Array, Image

from .finder import overlap

_lock = threading.Lock()
_claims: WeakSet["Claim"] = WeakSet()


class Claim:
    """What one tracker holds. Trackers are on one camera if they are given equal frames."""

    def __init__(self, source: object) -> None:
        self.shape: Array | None = None
        self.told: Array | None = None
        """Where the user put the tracker. Trackers put on one object may share it."""
        self._source = source
        self._frames = (b"", b"")
        with _lock:
            self._peers = WeakSet(claim for claim in _claims if claim._source is source)
            for peer in self._peers:
                peer._peers.add(self)
            _claims.add(self)

    def see(self, frame: Image) -> None:
        if self._peers:
            height, width = frame.shape[:2]
            fingerprint = frame[:: height // 16 + 1, :: width // 16 + 1].tobytes()
            self._frames = (fingerprint, self._frames[0])

    def allows(self, shape: Array) -> bool:
        """Whether no other tracker holds this object, in this frame or the one before."""
        if not self._peers:
            return True
        with _lock:
            peers = [peer for peer in self._peers if peer._frames[0] in filter(None, self._frames)]
        rivals = (peer for peer in peers if not _same_object(self.told, peer.told))
        return not any(_same_object(shape, rival.shape) for rival in rivals)


def _same_object(one: Array | None, other: Array | None) -> bool:
    if one is None or other is None or len(one) != len(other):
        return False
    return overlap(one, other, float(one.std()))
