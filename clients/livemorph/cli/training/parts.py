"""Building a model in parts and fusing them as a tree, on any executor."""

import copyreg
import os
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from livemorph.formats import Record, Skipped, load_samples
from livemorph.formats.records import OnSkip
from livemorph.model import Model, Settings, build
from livemorph.model.fusion import fuse_in
from livemorph.model.runtime import one_blas_thread

from .survey import Guide, Survey
from .workers import Workers

_BRANCHES = 4
_Item = TypeVar("_Item")

# Between processes a model travels in its own checked encoding.
copyreg.pickle(Model, lambda model: (Model.from_bytes, (model.to_bytes(),)))


@dataclass(frozen=True)
class Part:
    """What a worker made of some records."""

    model: Model | None
    records: int
    skipped: list[Skipped]
    unreadable: list[Path]
    host: str


def part_size(count: int) -> int:
    """Enough parts to share out, each worth its journey. The workers have no say in it, so
    that the model is the same wherever it is built."""
    return 64 * min(max(count // 4096, 1), 16)


def build_in_parts(
    survey: Survey,
    settings: Settings,
    workers: Workers,
    on_skip: OnSkip,
    on_progress: Callable[[int], object],
) -> Model:
    """The model of the survey's records. Only a few parts for each worker exist at a time."""
    task = partial(build_part, survey.guide(settings), survey.shapes_only)
    size = part_size(survey.count)
    parts = _in_order(workers, task, _batches(survey.records(), size))
    level = _models(parts, on_skip, on_progress)
    while size < survey.count:
        level = _in_order(workers, fuse_parts, _batches(level, _BRANCHES))
        size *= _BRANCHES
    for model in level:
        return model
    raise ValueError("no sample can be used")


def build_part(guide: Guide, shapes_only: bool, records: list[Record]) -> Part:
    skipped: list[Skipped] = []
    samples = load_samples(records, on_skip=skipped.append, shapes_only=shapes_only)
    first = next(samples, None)
    model = build(chain([first], samples), like=guide.like()) if first else None
    paths = {record.path for record in records if record.path and skipped and not shapes_only}
    unreadable = sorted(path for path in paths if not os.access(path, os.R_OK))
    return Part(model, len(records), skipped, unreadable, socket.gethostname())


@one_blas_thread()
def fuse_parts(models: list[Model]) -> Model:
    """In the shared frame. `fuse` would follow each branch's own mean, and blur the texture."""
    first = models[0]
    if len(models) == 1:
        return first
    return fuse_in(first.reference, models, [1.0] * len(models), first.settings)


def _models(
    parts: Iterable[Part], on_skip: OnSkip, on_progress: Callable[[int], object]
) -> Iterator[Model]:
    for part in parts:
        for path in part.unreadable:
            if os.access(path, os.R_OK):
                raise FileNotFoundError(
                    f"a worker on {part.host} cannot see {path}: every worker must be able to "
                    "read the images under the same paths as here, as on a shared file system"
                )
        for skipped in part.skipped:
            on_skip(skipped)
        on_progress(part.records)
        if part.model:
            yield part.model


def _in_order(
    workers: Workers, task: Callable[..., _Item], batches: Iterable[object]
) -> Iterator[_Item]:
    """Like `Executor.map`, which however would take all the batches at once."""
    pending: deque[Future[_Item]] = deque()
    for batch in batches:
        # Bound in a partial, a batch is not searched for Dask's own keys and collections.
        pending.append(workers.executor.submit(partial(task, batch)))
        while pending and (pending[0].done() or len(pending) > 2 * workers.count()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _batches(items: Iterator[_Item], size: int) -> Iterator[list[_Item]]:
    while batch := list(islice(items, size)):
        yield batch
