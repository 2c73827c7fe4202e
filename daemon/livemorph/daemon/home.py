"""The state directory, and the locks that keep a second daemon out."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def state_directory(given: str | Path | None) -> Path:
    if given := given or os.environ.get("LIVEMORPH_STATE"):
        return Path(given).expanduser().absolute()
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "livemorph")


@contextmanager
def locked(path: Path, what: str) -> Iterator[None]:
    """The kernel lets go of the lock when the process ends, however it ends."""
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FileExistsError(f"another daemon is using {what}") from None
        yield
