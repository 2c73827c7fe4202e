"""An operator's changes to a model: worked out by the learner, then committed whole."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from livemorph.model import Model
from livemorph.wire.messages import Change, Pause, Push, Reset, Resume, Rollback

from .history import FOR_RECOVERY
from .learning import Knowledge
from .live import LiveModel
from .records import Stamp, tallied

log = logging.getLogger(__name__)

MAX_SITES = 16


@dataclass(frozen=True)
class Revision:
    stamp: Stamp
    knowledge: Knowledge
    model: Model | None
    stored: bytes


def plan(live: LiveModel, request: Change, payload: memoryview) -> Callable[[], Revision]:
    """The work for the learner's thread. Either may raise a ValueError, which is a refusal."""
    known, config, edition = live.knowledge, live.config, live.edition
    if isinstance(request, Pause | Resume):
        return lambda: Revision(edition.stamp, known, edition.model, known.to_bytes())
    if isinstance(request, Rollback):
        target = _rollback_target(live, request.version)
        stamp = live.next_stamp(f"rollback to {target.version}", target.origin)
        revise = _restorer(live, target)
    elif isinstance(request, Reset):
        stamp = live.next_stamp("reset")
        revise = lambda: _reset(known, request)  # noqa: E731
    else:
        stamp = live.next_stamp(f"push from {request.site}")
        revise = lambda: _pushed(known, request, payload)  # noqa: E731

    def work() -> Revision:
        knowledge = revise()
        model = knowledge.published(config.policy_for(knowledge))
        return Revision(stamp, knowledge, model, knowledge.to_bytes())

    return work


def apply(live: LiveModel, request: Change, revision: Revision) -> None:
    """If StorageError is raised, nothing has changed."""
    ledger, history = live.ledger, live.config.handling.history
    progress = replace(live.progress(), stamp=revision.stamp)
    erasing = isinstance(request, Reset) and request.erase
    if isinstance(request, Pause | Resume):
        ledger = replace(ledger, paused=isinstance(request, Pause))
    if erasing and progress.pending:
        detail, count = "erased by a reset before it was learnt", len(progress.pending)
        set_aside = tallied(progress.set_aside, "erased", detail, count)
        progress = replace(progress, pending=(), set_aside=set_aside)
    live.commit(ledger, progress, revision.stored, FOR_RECOVERY, 0 if erasing else history)
    if erasing:
        live.recent.clear()
        live.set_aside = progress.set_aside
        live.backlog.settle(live.backlog.numbers(), (), time.monotonic())
    if revision.stamp != live.edition.stamp:
        live.publish(revision.stamp, revision.knowledge, revision.model)
        log.info("model %s: version %d is a %s", live.name, live.version, revision.stamp.cause)
    else:
        log.info("model %s: %s", live.name, "paused" if ledger.paused else "resumed")


def _reset(known: Knowledge, request: Reset) -> Knowledge:
    if not request.erase:
        return known.without_stream()
    return Knowledge() if known.base is None else Knowledge().with_base(known.base)


def _pushed(known: Knowledge, request: Push, payload: memoryview) -> Knowledge:
    if request.site not in known.sites and len(known.sites) >= MAX_SITES:
        raise ValueError(f"a model takes at most {MAX_SITES} sites: {', '.join(known.sites)}")
    return known.with_site(request.site, Model.from_bytes(bytes(payload)))


def _rollback_target(live: LiveModel, version: int | None) -> Stamp:
    history = live.history()
    if version is None:
        # Going by origin, a second rollback goes further back and does not undo the first.
        matches = [stamp for stamp in history if stamp.version < live.edition.stamp.origin]
    else:
        matches = [stamp for stamp in history if stamp.version == version]
    if not matches:
        wanted = "earlier version" if version is None else f"version {version}"
        kept = ", ".join(str(stamp.version) for stamp in history) or "none"
        raise ValueError(f"model {live.name} has no {wanted} to go back to; it keeps: {kept}")
    return matches[-1]


def _restorer(live: LiveModel, target: Stamp) -> Callable[[], Knowledge]:
    base = live.knowledge.base
    found: Knowledge | bytes | None = dict(live.recent).get(target)
    if found is None:
        checkpoints = [c for c in live.checkpoints if c.progress.stamp == target]
        found = live.journal.knowledge(checkpoints[-1])

    def restore() -> Knowledge:
        knowledge = Knowledge.from_bytes(found) if isinstance(found, bytes) else found
        # The base is a setting, so it stays as it is now.
        return knowledge if base is None or knowledge.base is base else knowledge.with_base(base)

    return restore
