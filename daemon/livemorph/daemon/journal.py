"""One model's rows in the database. Writes belong inside `database.transaction()`."""

import time
import zlib
from dataclasses import dataclass
from typing import Any

from msgspec import json

from .database import Database
from .records import Ledger, Position, Progress

MAX_RUNS = 10_000
_ERASE_AT_ONCE = 96


@dataclass(frozen=True)
class Entry:
    """An accepted frame: its message, already cropped."""

    number: int
    producer: str
    time: float
    message: bytes


@dataclass(frozen=True)
class Checkpoint:
    id: int
    progress: Progress


def stored_models(database: Database) -> list[str]:
    return [name for (name,) in database.query("SELECT model FROM ledgers ORDER BY model")]


class Journal:
    def __init__(self, database: Database, model: str) -> None:
        self.database = database
        self._model = model

    def _query(self, statement: str, *values: object) -> list[Any]:
        """The model's name is parameter 1."""
        return self.database.query(statement, self._model, *values)

    def ledger(self) -> Ledger | None:
        rows = self._query("SELECT ledger FROM ledgers WHERE model = ?")
        return json.decode(rows[0][0], type=Ledger) if rows else None

    def write_ledger(self, ledger: Ledger) -> None:
        self._query("REPLACE INTO ledgers VALUES (?, ?)", json.encode(ledger))

    def position(self, run: str) -> Position:
        rows = self._query("SELECT position FROM positions WHERE model = ? AND run = ?", run)
        return json.decode(rows[0][0], type=Position) if rows else Position()

    def write_position(self, run: str, position: Position) -> None:
        statement = "REPLACE INTO positions VALUES (?, ?, ?, ?)"
        self._query(statement, run, time.time(), json.encode(position))

    def forget_old_runs(self) -> None:
        self._query(
            "DELETE FROM positions WHERE model = ?1 AND run IN (SELECT run FROM positions "
            "WHERE model = ?1 ORDER BY time DESC LIMIT -1 OFFSET ?2)",
            MAX_RUNS,
        )

    def append(self, entry: Entry) -> None:
        values = (entry.number, entry.producer, entry.time, entry.message)
        self._query("INSERT INTO frames VALUES (?, ?, ?, ?, ?)", *values)

    def entries(self, numbers: list[int]) -> list[Entry]:
        statement = "SELECT producer, time, message FROM frames WHERE model = ? AND number = ?"
        return [Entry(number, *self._query(statement, number)[0]) for number in numbers]

    def producers(self) -> dict[int, str]:
        """Who sent each frame that has not been erased."""
        return dict(self._query("SELECT number, producer FROM frames WHERE model = ?"))

    def erase_some(self, covered: Progress) -> bool:
        """Erase a few of the frames that a checkpoint has dealt with. False if none was left."""
        self._query(
            "DELETE FROM frames WHERE rowid IN (SELECT rowid FROM frames WHERE model = ? AND "
            "number <= ? AND number NOT IN (SELECT value FROM json_each(?)) LIMIT ?)",
            covered.accepted,
            json.encode(covered.pending).decode(),
            _ERASE_AT_ONCE,
        )
        return bool(self.database.query("SELECT changes()")[0][0])

    def checkpoints(self) -> list[Checkpoint | None]:
        """Oldest first, with None for one whose record is damaged."""
        rows = self._query(
            "SELECT id, checksum, progress FROM checkpoints WHERE model = ? ORDER BY id"
        )
        return [_checked(*row) for row in rows]

    def knowledge(self, checkpoint: Checkpoint) -> bytes:
        statement = "SELECT knowledge FROM checkpoints WHERE model = ? AND id = ?"
        return bytes(self._query(statement, checkpoint.id)[0][0])

    def add_checkpoint(self, progress: Progress, knowledge: bytes) -> Checkpoint:
        data = json.encode(progress)
        statement = "INSERT INTO checkpoints VALUES (NULL, ?, ?, ?, ?)"
        self._query(statement, zlib.crc32(data), data, knowledge)
        return Checkpoint(self.database.query("SELECT last_insert_rowid()")[0][0], progress)

    def keep_checkpoints(self, kept: list[Checkpoint]) -> None:
        self._query(
            "DELETE FROM checkpoints WHERE model = ? "
            "AND id NOT IN (SELECT value FROM json_each(?))",
            json.encode([checkpoint.id for checkpoint in kept]).decode(),
        )

    def drop_model(self) -> None:
        for table in ("ledgers", "frames", "positions", "checkpoints"):
            self._query(f"DELETE FROM {table} WHERE model = ?")


def _checked(id_: int, checksum: int, data: object) -> Checkpoint | None:
    if not isinstance(data, bytes) or zlib.crc32(data) != checksum:
        return None
    return Checkpoint(id_, json.decode(data, type=Progress))
