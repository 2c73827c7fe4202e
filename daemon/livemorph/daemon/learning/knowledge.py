"""The learner's state: separate parts, whose fusion is published."""

import struct
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import msgspec

from livemorph.model import IncompatibleError, Model, ModelFileError, Sample, fuse
from livemorph.model.building import describe
from livemorph.model.fusion import check_compatible, steered_by

from .inspection import mismatch
from .memory import Memory
from .policy import Policy

_SETTLED = 3.0  # votes; until then, the first frames may be the wrong ones
_FULL_SAY = 4.0  # the weight at which a part has its whole share
_BASE_STEERING = 0.5  # one subject's fine detail in the slopes pulls strangers' fits aside

_FORMAT = 1
_MAGIC = b"\x89LMK"
_PREFIX = struct.Struct("<4sII")  # magic, format, CRC-32 of the rest


class _Stored(msgspec.Struct):
    base: bytes | None
    stream: bytes | None
    sites: dict[str, bytes]
    memory: Memory


@dataclass(frozen=True)
class Knowledge:
    """Immutable. Only the stream forgets."""

    base: Model | None = None
    stream: Model | None = None
    sites: Mapping[str, Model] = field(default_factory=dict)
    memory: Memory = field(default_factory=Memory, repr=False)
    """Screening's own."""
    _fusions: dict[float, Model] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    """By base share: what was published judges the next batch, and is fused only once."""

    @property
    def parts(self) -> list[Model]:
        return [part for part in (self.base, *self.sites.values(), self.stream) if part]

    @property
    def provisional(self) -> bool:
        """Whether all that is known is a frame or two, which others may yet outvote."""
        return not self.base and not self.sites and self.memory.votes < _SETTLED

    def with_base(self, model: Model) -> Self:
        """Raises IncompatibleError if it cannot be fused with the other parts."""
        return replace(replace(self, base=None)._ready_for(model), base=model)

    def with_site(self, name: str, model: Model) -> Self:
        """Replaces that site's earlier model. Raises IncompatibleError like `with_base`."""
        others = {site: part for site, part in self.sites.items() if site != name}
        return replace(replace(self, sites=others)._ready_for(model), sites={**others, name: model})

    def without_stream(self) -> Self:
        return replace(self, stream=None, memory=Memory())

    def remembering(self, memory: Memory) -> Self:
        """The same parts, and so the same fusion."""
        knowledge = replace(self, memory=memory)
        knowledge._fusions.update(self._fusions)
        return knowledge

    def check(self, sample: Sample) -> None:
        """Raise an IncompatibleError if the sample can never join what is known."""
        if not self.provisional and describe(sample) != (kind := describe(self.parts[0])):
            raise IncompatibleError(mismatch(sample, kind).detail)

    def published(self, policy: Policy) -> Model | None:
        """The base has its set share. The stream and each site have equal parts of the rest."""
        parts = self.parts
        if len(parts) < 2:
            return parts[0] if parts else None
        if policy.base_share not in self._fusions:
            shares = [min(part.weight / _FULL_SAY, 1.0) for part in parts]
            if self.base:
                rest = (1 - policy.base_share) / max(sum(shares[1:]), 1.0)
                shares = [rest * share for share in shares]
                shares[0] = 1 - sum(shares[1:])
            weight = sum(part.weight for part in parts) / sum(shares)
            factors = [weight * s / part.weight for s, part in zip(shares, parts, strict=True)]
            fused = fuse(parts, factors)
            model = steered_by(fused, self.base, _BASE_STEERING) if self.base else fused
            self._fusions[policy.base_share] = model
        return self._fusions[policy.base_share]

    def to_bytes(self) -> bytes:
        base, stream = (part.to_bytes() if part else None for part in (self.base, self.stream))
        sites = {name: part.to_bytes() for name, part in self.sites.items()}
        body = msgspec.msgpack.encode(_Stored(base, stream, sites, self.memory))
        return _PREFIX.pack(_MAGIC, _FORMAT, zlib.crc32(body)) + body

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises ModelFileError unless the bytes are whole and sound."""
        if len(data) < _PREFIX.size or not data.startswith(_MAGIC):
            raise ModelFileError("this is not a livemorph checkpoint")
        _, version, checksum = _PREFIX.unpack_from(data)
        if version != _FORMAT:
            raise ModelFileError(
                f"the checkpoint has format {version}; this release reads format {_FORMAT}"
            )
        body = memoryview(data)[_PREFIX.size :]
        if zlib.crc32(body) != checksum:
            raise ModelFileError("the checkpoint is damaged or cut short: its checksum is wrong")
        try:
            stored = msgspec.msgpack.decode(body, type=_Stored)
        except msgspec.DecodeError as error:
            raise ModelFileError(f"the checkpoint is damaged: {error}") from None
        base, stream = (Model.from_bytes(b) if b else None for b in (stored.base, stored.stream))
        sites = {name: Model.from_bytes(part) for name, part in stored.sites.items()}
        return cls(base, stream, sites, stored.memory)

    def _ready_for(self, model: Model) -> Self:
        for part in self.parts:
            check_compatible(part, model)
        return self if self.stream else self.without_stream()
