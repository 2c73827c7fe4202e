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
        """Where the user put the tracker, if they did."""
        self._source = source
        self._frames = (b"", b"")
        with _lock:
            self._peers = WeakSet(claim for claim in _claims if claim._source is source)
            for peer in self._peers:
                peer._peers.add(self)
            _claims.add(self)

    def rivals(self, frame: Image) -> list[Array]:
        """The shapes that others hold in this frame or the one before. Call once a frame."""
        if not self._peers:
            return []
        height, width = frame.shape[:2]
        fingerprint = frame[:: height // 16 + 1, :: width // 16 + 1].tobytes()
        self._frames = (fingerprint, self._frames[0])
        with _lock:
            held = [(peer, peer.shape) for peer in self._peers if peer._frames[0] in self._frames]
        return [
            shape
            for peer, shape in held
            if shape is not None and peer._frames[0] and not self._told_to_share(peer)
            if shape.shape == getattr(self.shape, "shape", shape.shape)
        ]

    def _told_to_share(self, peer: "Claim") -> bool:
        ours, theirs = self.told, peer.told
        if ours is None or theirs is None or ours.shape != theirs.shape:
            return False
        return overlap(ours, theirs, float(ours.std()))
