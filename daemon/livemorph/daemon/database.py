"""The state directory's one SQLite database, through its one connection."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)

FORMAT = 1
"""The state directory's format, kept as the database's user_version.

Raise it when an earlier release could misread anything stored, the learner's parts included.
Every earlier format must still open: tests/daemon/stored holds an example of each.
"""

_SCHEMA = f"""
BEGIN;
CREATE TABLE ledgers (model TEXT PRIMARY KEY, ledger BLOB NOT NULL);
CREATE TABLE frames (
    model TEXT NOT NULL, number INTEGER NOT NULL, producer TEXT NOT NULL, time REAL NOT NULL,
    message BLOB NOT NULL, UNIQUE (model, number)
);
CREATE TABLE positions (
    model TEXT NOT NULL, run TEXT NOT NULL, time REAL NOT NULL, position BLOB NOT NULL,
    PRIMARY KEY (model, run)
) WITHOUT ROWID;
CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY AUTOINCREMENT, model TEXT NOT NULL, checksum INTEGER NOT NULL,
    progress BLOB NOT NULL, knowledge BLOB NOT NULL
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class StorageError(OSError):
    """The database could not be read or written, most often because the disk is full."""


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.failure = ""
        """Why the latest write failed; empty if it did not."""
        with self._translating():
            self._connection = sqlite3.connect(path, isolation_level=None)
            ((found,),) = self.query("PRAGMA user_version")
            if not 0 <= found <= FORMAT:
                raise ValueError(
                    f"{path} is in state format {found}, from a newer release of livemorph; this "
                    f"one reads up to format {FORMAT}. Upgrade, or use another state directory"
                )
            # Frames are tens of kilobytes, so large pages save system calls.
            self._connection.executescript(
                "PRAGMA page_size = 16384; PRAGMA locking_mode = EXCLUSIVE;"
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
                "PRAGMA wal_autocheckpoint = 256;"
            )
            if not found:
                self._connection.executescript(_SCHEMA)

    def query(self, statement: str, *values: object) -> list[Any]:
        with self._translating():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of it is on disk when this ends, or else none of it and StorageError is raised."""
        changes = self._connection.total_changes
        try:
            self.query("BEGIN")
            yield
            self.query("COMMIT")
        except StorageError as error:
            if not self.failure:
                log.error("%s; answering busy until it can be written", error)
            self.failure = str(error)
            raise
        finally:
            if self._connection.in_transaction:
                self.query("ROLLBACK")
        if self.failure and self._connection.total_changes > changes:
            log.info("%s can be written again", self.path)
            self.failure = ""

    def truncate_log(self) -> None:
        """Drop the write-ahead log, which still holds copies of whatever was erased."""
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def size(self) -> int:
        size = 0
        for path in (self.path, Path(f"{self.path}-wal")):
            with suppress(FileNotFoundError):
                size += path.stat().st_size
        return size

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise StorageError(f"{self.path}: {error}") from error
