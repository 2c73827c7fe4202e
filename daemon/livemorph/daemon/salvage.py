"""Rebuild a database with damaged pages, since SQLite cannot delete a row that it cannot read."""

import logging
from contextlib import closing, suppress
from pathlib import Path

from .database import Database, StorageError

log = logging.getLogger(__name__)

# For each table of large rows: the columns that name a row, and blanks for the others.
# Recovery passes over a blank checkpoint, and the learner sets a blank frame aside.
_LARGE = {
    "checkpoints": ("id, model", (-1, b"", b"")),
    "frames": ("model, number", ("unknown", 0.0, b"")),
}


def open_database(path: Path) -> Database:
    database = Database(path)
    with suppress(StorageError):
        if database.query("PRAGMA quick_check(1)") == [("ok",)]:
            return database
    log.warning("%s is damaged; copying all that can be read to a new file", path)
    spare = path.with_suffix(".new")
    try:
        with closing(database):
            _remove(spare)
            database.truncate_log()
            with closing(Database(spare)) as copy:
                _copy(database, copy)
                copy.truncate_log()
        spare.replace(path)
    except StorageError as error:
        raise StorageError(
            f"the state is damaged and could not be mended ({error}); restore it from a backup, "
            "or move it aside to start afresh"
        ) from None
    finally:
        _remove(spare)
    return Database(path)


def _remove(path: Path) -> None:
    for file in (path, Path(f"{path}-wal")):
        file.unlink(missing_ok=True)


def _copy(source: Database, target: Database) -> None:
    def insert(table: str, row: tuple[object, ...]) -> None:
        target.query(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)

    target.query("BEGIN")
    for table in ("ledgers", "positions"):
        for row in source.query(f"SELECT * FROM {table}"):
            insert(table, row)
    for table, (keys, blanks) in _LARGE.items():
        for rowid, *key in source.query(f"SELECT rowid, {keys} FROM {table}"):
            row = (*key, *blanks)
            with suppress(StorageError):
                row = next(iter(source.query(f"SELECT * FROM {table} WHERE rowid = ?", rowid)), row)
            insert(table, row)
    target.query("COMMIT")
