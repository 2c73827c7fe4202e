"""A model's entry in the status, and the log's summary of what changed in it."""

import logging
from collections.abc import Mapping
from typing import Any

from msgspec import to_builtins

from .live import LiveModel
from .records import total

log = logging.getLogger(__name__)


def model_status(live: LiveModel) -> dict[str, Any]:
    model, knowledge, activity = live.edition.model, live.knowledge, live.activity
    latest: dict[str, Any] = next(
        (batch for batch in reversed(activity.batches) if batch["frames"]), {}
    )
    return {
        "version": live.version,
        "epoch": live.ledger.epoch,
        "published_at": None if model is None else live.edition.stamp.time,
        "paused": live.ledger.paused,
        "landmarks": None if model is None else model.landmarks,
        "weight": 0.0 if model is None else float(model.weight),
        "has_base": knowledge.base is not None,
        "has_stream": knowledge.stream is not None,
        "sites": sorted(knowledge.sites),
        "frames_accepted": live.ledger.accepted,
        "frames_refused": total(live.ledger.refused),
        "frames_learnt": live.learnt,
        "frames_set_aside": total(live.set_aside),
        "frames_pending": len(live.backlog),
        "frames_held_back": live.backlog.waiting,
        "refused": to_builtins(live.ledger.refused),
        "set_aside": to_builtins(live.set_aside),
        "accepted_per_second": activity.rate("accepted"),
        "learnt_per_second": activity.rate("learnt"),
        "busy_replies": activity.busy_replies,
        "updates": activity.updates,
        "update_seconds": activity.update_seconds,
        "update_ms": latest.get("update_ms"),
        "explained": latest.get("explained"),
        "batches": list(activity.batches),
        "notice": live.notice,
    }


def log_changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    """A few lines, however much has happened between two statuses."""
    _log_reasons("messages refused", before["refused"], after["refused"])
    for name, now in after["models"].items():
        then = before["models"].get(name, {})
        if learnt := now["frames_learnt"] - then.get("frames_learnt", 0):
            log.info(
                "model %s: version %d, %d more frames learnt, %d pending",
                *(name, now["version"], learnt, now["frames_pending"]),
            )
        for key in ("refused", "set_aside"):
            what = f"model {name}: frames {key.replace('_', ' ')}"
            _log_reasons(what, then.get(key, {}), now[key])


def _log_reasons(what: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    for reason, tally in after.items():
        if more := tally["count"] - before.get(reason, {}).get("count", 0):
            log.warning("%s as %s: %d; the latest: %s", what, reason, more, tally["detail"])
