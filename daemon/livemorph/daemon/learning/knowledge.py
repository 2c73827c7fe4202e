"""The learner's state: separate parts, whose fusion is published."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import msgpack

from livemorph.model import IncompatibleError, Model, ModelFileError, Sample, fuse
from livemorph.model.building import describe
from livemorph.model.fusion import check_compatible

from .policy import Policy


@dataclass(frozen=True)
class Knowledge:
    base: Model | None = None
    stream: Model | None = None
    sites: Mapping[str, Model] = field(default_factory=dict)

    def parts(self) -> list[Model]:
        return [part for part in (self.base, *self.sites.values(), self.stream) if part]

    def with_base(self, model: Model) -> Self:
        for part in replace(self, base=None).parts():
            check_compatible(part, model)
        return replace(self, base=model)

    def with_site(self, name: str, model: Model) -> Self:
        others = {site: part for site, part in self.sites.items() if site != name}
        for part in replace(self, sites=others).parts():
            check_compatible(part, model)
        return replace(self, sites={**others, name: model})

    def without_stream(self) -> Self:
        return replace(self, stream=None)

    def check(self, sample: Sample) -> None:
        for part in self.parts()[:1]:
            if describe(sample) != describe(part):
                raise IncompatibleError(
                    f"the frame has {describe(sample)}; the model has {describe(part)}"
                )

    def published(self, policy: Policy) -> Model | None:
        parts = self.parts()
        if len(parts) < 2:
            return parts[0] if parts else None
        factors = [1.0] * len(parts)
        if self.base:
            rest = sum(part.weight for part in parts[1:])
            factors[0] = rest / self.base.weight * policy.base_share / (1 - policy.base_share)
        return fuse(parts, factors)

    def to_bytes(self) -> bytes:
        own = [part and part.to_bytes() for part in (self.base, self.stream)]
        return bytes(msgpack.packb([0, *own, {k: v.to_bytes() for k, v in self.sites.items()}]))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            _, base, stream, sites = msgpack.unpackb(data)
            base, stream = (part and Model.from_bytes(part) for part in (base, stream))
            return cls(base, stream, {k: Model.from_bytes(v) for k, v in sites.items()})
        except (ValueError, TypeError, AttributeError) as error:
            raise ModelFileError(f"the checkpoint is damaged: {error}") from None
