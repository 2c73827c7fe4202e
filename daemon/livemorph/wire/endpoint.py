"""The one address that names a daemon, and the two sockets that derive from it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_NEWS_SUFFIX = ".pub"
_MAX_PATH = 107 - len(_NEWS_SUFFIX)
_TCP = re.compile(r"tcp://(\*|[\w.-]+|\[[0-9A-Fa-f:.]+\]):([0-9]{1,5})")


@dataclass(frozen=True)
class Endpoint:
    requests: str
    """The ROUTER's address, which is the daemon's."""
    news: str
    """The PUB's address."""

    @classmethod
    def parse(cls, address: str | None = None) -> Self:
        """With no address: $LIVEMORPH_ENDPOINT, or else a socket private to the user."""
        address = address or os.environ.get("LIVEMORPH_ENDPOINT") or _default()
        if address.startswith("ipc://"):
            path = _socket_path(address.removeprefix("ipc://"))
            return cls(f"ipc://{path}", f"ipc://{path}{_NEWS_SUFFIX}")
        match = _TCP.fullmatch(address)
        if not match or not 0 < int(match[2]) < 65535:
            raise ValueError(
                "an endpoint is ipc://PATH, or tcp://HOST:PORT with a port from 1 to 65534, "
                f"not {address!r}"
            )
        return cls(address, f"tcp://{match[1]}:{int(match[2]) + 1}")

    @property
    def is_tcp(self) -> bool:
        return self.requests.startswith("tcp://")

    @property
    def is_ipv6(self) -> bool:
        return self.requests.startswith("tcp://[")

    def __str__(self) -> str:
        return self.requests


def _default() -> str:
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    folder = Path(runtime, "livemorph") if runtime else Path.home() / ".livemorph"
    return f"ipc://{folder / 'socket'}"


def _socket_path(text: str) -> Path:
    # An abstract socket (@name) has no permissions, so any local user could reach it.
    if not text or text[0] in "@*":
        raise ValueError(f"an ipc endpoint must name a file, not {text!r}")
    path = Path(text).expanduser().absolute()
    if len(os.fsencode(path)) > _MAX_PATH:
        raise ValueError(f"a socket's path holds at most {_MAX_PATH} bytes; {path} is longer")
    return path
