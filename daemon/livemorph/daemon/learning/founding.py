"""With no model to ask, the most typical of the first frames judge the others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from livemorph.model import Array, Model, Sample, Settings, build
from livemorph.model.alignment import align, as_complex, normalise
from livemorph.model.building import describe
from livemorph.model.missing import complete
from livemorph.model.reference import Reference

from .memory import pack, unpack
from .sketches import sketch, unlikeness

_CANDIDATES = 24
_FRAGMENTS = 32


def usual_kind(samples: Sequence[Sample]) -> list[int]:
    """The indices of the samples that can join each other, and are the most."""
    kinds = [describe(sample) for sample in samples]
    usual = Counter(kinds).most_common(1)[0][0]
    return [index for index, kind in enumerate(kinds) if kind == usual]


def found(
    samples: Sequence[Sample], fragments: Sequence[bytes], settings: Settings
) -> tuple[Model, set[int]]:
    """A model of the most typical samples, and their indices. May raise UnseenPointError."""
    indices = usual_kind(samples)
    shapes = np.array([samples[index].points for index in indices])
    chosen = _covering(shapes, _CANDIDATES)
    earlier = _earlier(fragments, shapes)
    whole = complete(np.concatenate([shapes[chosen], earlier]), None)[: len(chosen)]
    candidates = [
        replace(samples[indices[index]], points=points, weight=1.0)
        for index, points in zip(chosen, whole, strict=True)
    ]
    typical = _typical(candidates)
    model = build([candidates[index] for index in typical], settings=settings)
    return model, {indices[chosen[index]] for index in typical}


def with_fragments(fragments: Sequence[bytes], samples: Sequence[Sample]) -> tuple[bytes, ...]:
    """Partial shapes outlast their frames, so that slow labels too add up to a whole."""
    shapes = np.array([samples[index].points for index in usual_kind(samples)])
    newest_first = np.concatenate([shapes[::-1], _earlier(fragments, shapes)])
    return tuple(dict.fromkeys(map(pack, newest_first[_covering(newest_first, _FRAGMENTS)])))


def _earlier(fragments: Sequence[bytes], shapes: Array) -> Array:
    """The fragments that have the form of these shapes."""
    alike = [fragment for fragment in fragments if len(fragment) == len(pack(shapes[0]))]
    return unpack(alike).reshape(-1, *shapes.shape[1:]) if alike else shapes[:0]


def _covering(shapes: Array, count: int) -> list[int]:
    """The first few shapes, and the first to have each point."""
    first_with_each = np.isnan(shapes[..., 0]).argmin(axis=0).tolist()
    return sorted({*range(min(count, len(shapes))), *first_with_each})


def _typical(samples: Sequence[Sample]) -> list[int]:
    """Those near the middle in shape and, of them, the third nearest the middle in looks."""
    shapes = normalise(np.array([sample.points for sample in samples]))
    distances = np.array([np.square(align(shapes, one) - one).mean(axis=(1, 2)) for one in shapes])
    middle = int(_lower_median(distances).argmin())
    limit = 4 * _lower_median(distances[middle]) + 1e-9
    near = [int(index) for index in np.flatnonzero(distances[middle] <= limit)]
    frame = Reference(shapes[middle].copy(), (), (), None)
    looks = np.array(
        [
            sketch(image, as_complex(samples[index].points.copy()), frame)
            for index in near
            if (image := samples[index].image) is not None
        ]
    )
    if not len(looks):
        return near
    order = _lower_median(unlikeness(looks[:, None], looks)).argsort(kind="stable")
    return [near[index] for index in order[: max(len(near) // 3, 1)]]


def _lower_median(values: Array) -> Array:
    """Never a blend of two camps, as the mean of the middle pair may be."""
    middle: Array = np.sort(values)[..., (values.shape[-1] - 1) // 2]
    return middle
