"""Claim a socket's path safely. ZeroMQ itself would take it from anyone, or delete a file."""

import grp
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from livemorph.wire import Endpoint

from .home import locked


@contextmanager
def claimed(endpoint: Endpoint, group: str | None) -> Iterator[None]:
    """Inside, both paths are ours to bind. Afterwards they are removed."""
    paths = _paths(endpoint)
    folder = paths[0].parent
    if not folder.exists():
        folder.mkdir(0o700, parents=True, exist_ok=True)
        _share(folder, group, 0o750)
    with locked(Path(f"{paths[0]}.lock"), str(endpoint)):
        for path in paths:
            _check_unused(path)
        try:
            yield
        finally:
            for path in paths:
                path.unlink(missing_ok=True)


def open_to_group(endpoint: Endpoint, group: str | None) -> None:
    for path in _paths(endpoint):
        _share(path, group, 0o660)


def _paths(endpoint: Endpoint) -> list[Path]:
    return [Path(address.removeprefix("ipc://")) for address in (endpoint.requests, endpoint.news)]


def _share(path: Path, group: str | None, mode: int) -> None:
    if group:
        try:
            os.chown(path, -1, grp.getgrnam(group).gr_gid)
        except KeyError:
            raise ValueError(f"group = {group!r}: there is no such group") from None
        path.chmod(mode)


def _check_unused(path: Path) -> None:
    if not os.path.lexists(path):
        return
    if not path.is_socket():
        raise FileExistsError(f"{path} exists and is not a socket; choose another endpoint")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        try:
            probe.connect(os.fspath(path))
        except ConnectionRefusedError:
            return  # left by a daemon that was killed
    raise FileExistsError(f"another program is listening on {path}")
