"""Bring a model back from its checkpoints and journal, or start a new one."""

import hashlib
import logging
import math
import secrets
import time
from pathlib import Path

from msgspec.structs import replace

from livemorph.model import Model, ModelFileError

from .backlog import Backlog
from .config import ModelConfig
from .database import Database, StorageError
from .history import FOR_RECOVERY
from .journal import Checkpoint, Journal
from .learning import Knowledge
from .live import LiveModel
from .records import Ledger, Progress, Stamp

log = logging.getLogger(__name__)


def open_model(database: Database, name: str, config: ModelConfig) -> LiveModel:
    """Frames that the checkpoint does not cover are pending again."""
    try:
        return _open(Journal(database, name), name, config)
    except ValueError as error:
        raise ValueError(f"model {name}: {error}") from error


def _open(journal: Journal, name: str, config: ModelConfig) -> LiveModel:
    ledger = journal.ledger()
    checkpoints: list[Checkpoint]
    if ledger is None:
        ledger, checkpoints, notice = Ledger(secrets.token_hex(8)), [], ""
        knowledge, progress = Knowledge(), Progress(Stamp(0, time.time(), "created", 0, 0))
    else:
        checkpoints, knowledge, notice = _last_sound_checkpoint(journal)
        progress = checkpoints[-1].progress
    if notice:
        log.warning("model %s: %s", name, notice)

    recipe = hashlib.sha256(repr(config.policy).encode())
    if config.handling.base:
        knowledge = knowledge.with_base(Model.load(config.handling.base))
        recipe.update(Path(config.handling.base).read_bytes())
    model = knowledge.published(config.policy_for(knowledge))

    stamp = progress.stamp
    is_altered = model is not None and recipe.hexdigest() != ledger.recipe
    if is_altered or stamp.version != ledger.version:
        version = ledger.version + 1
        stamp = Stamp(version, time.time(), "started", progress.learnt, version)
    strikes = ledger.strikes | {n: ledger.strikes.get(n, 0) + 1 for n in ledger.attempt}
    stored = ledger
    ledger = replace(ledger, attempt=(), strikes=strikes, recipe=recipe.hexdigest())

    backlog = Backlog(config.handling)
    producers = journal.producers()
    for number in (*progress.pending, *range(progress.accepted + 1, ledger.accepted + 1)):
        if number not in producers:
            raise ValueError(f"frame {number} is missing from {journal.database.path}")
        backlog.add(number, producers[number], -math.inf)

    live = LiveModel(
        name, config, journal, ledger, backlog, checkpoints, progress.learnt, progress.set_aside
    )
    live.notice = notice
    live.publish(stamp, knowledge, model)
    # After a clean stop nothing need be written, so the daemon starts even on a full disk.
    if notice or ledger != stored or stamp != progress.stamp:
        live.checkpoint(knowledge.to_bytes(), copies=FOR_RECOVERY)
    return live


def _last_sound_checkpoint(journal: Journal) -> tuple[list[Checkpoint], Knowledge, str]:
    """The checkpoints up to the newest sound one, its knowledge, and a word on any damage."""
    found = journal.checkpoints()
    notice = ""
    for _ in range(min(FOR_RECOVERY, len(found))):
        try:
            if found[-1] is None:
                raise ModelFileError("its record is unreadable")
            knowledge = Knowledge.from_bytes(journal.knowledge(found[-1]))
        except (ModelFileError, StorageError) as error:
            notice = f"the newest checkpoint was damaged ({error}); resumed from the one before"
            found.pop()
        else:
            if None in found and not notice:
                notice = "an older checkpoint was damaged, and has been dropped"
            return [checkpoint for checkpoint in found if checkpoint], knowledge, notice
    raise ValueError(
        f"both checkpoints in {journal.database.path} are damaged; restore the state directory "
        "from a backup, or move it aside to start afresh"
    )
