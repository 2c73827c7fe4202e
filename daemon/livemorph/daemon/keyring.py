"""The daemon's own key, and the clients' keys that it allows over TCP."""

import logging
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias

import msgspec

from livemorph.wire import messages
from livemorph.wire.keys import create_secret, parse_key, public_key, read_secret
from livemorph.wire.limits import check_name

log = logging.getLogger(__name__)

Role: TypeAlias = Literal["subscribe", "produce", "admin"]


class Grant(msgspec.Struct, frozen=True):
    name: messages.Name
    key: str
    roles: tuple[Role, ...]

    def permits(self, role: Role) -> bool:
        return role in self.roles or "admin" in self.roles


def role_needed(request: messages.Request) -> Role:
    if isinstance(request, messages.Frame):
        return "produce"
    if isinstance(request, messages.Fetch | messages.Status | messages.History):
        return "subscribe"
    return "admin"


class Keyring:
    def __init__(self, state: Path) -> None:
        self._folder = state / "keys"
        self.path = self._folder / "allowed.json"
        self._seen: bytes | None = None
        self._by_key: dict[str, Grant] = {}

    def server_secret(self) -> bytes:
        """Made on first use."""
        path = self._folder / "server.key"
        self._make_folder()
        with suppress(FileExistsError):
            create_secret(path)
            self._hand_over(path)
        return read_secret(path)

    def server_key(self) -> str:
        return public_key(self.server_secret()).hex()

    def grants(self) -> list[Grant]:
        return self._parse(self.path.read_bytes()) if self.path.exists() else []

    def allow(self, name: str, key: str, roles: Iterable[Role]) -> None:
        """Replaces whatever that name or that key was allowed before."""
        grant = Grant(check_name("key", name), parse_key(key).hex(), tuple(sorted(set(roles))))
        others = [old for old in self.grants() if old.name != name and old.key != grant.key]
        self._write([*others, grant])

    def revoke(self, name: str) -> None:
        grants = self.grants()
        kept = [grant for grant in grants if name not in (grant.name, grant.key)]
        if kept == grants:
            names = ", ".join(grant.name for grant in grants) or "none"
            raise ValueError(f"no key is named {name!r} in {self.path}; the names are: {names}")
        self._write(kept)

    def current(self) -> dict[str, Grant]:
        """By key, as the file stands this instant. If it cannot be read, nobody is allowed."""
        try:
            data = self.path.read_bytes()
        except OSError:
            data = b""
        if data != self._seen:
            self._seen, self._by_key = data, {}
            try:
                self._by_key = {grant.key: grant for grant in self._parse(data)}
            except ValueError as error:
                log.error("no key is allowed until this is mended: %s", error)
        return self._by_key

    def _parse(self, data: bytes) -> list[Grant]:
        try:
            return msgspec.json.decode(data, type=list[Grant])
        except msgspec.DecodeError as error:
            raise ValueError(f"{self.path} is not a readable list of keys: {error}") from None

    def _write(self, grants: list[Grant]) -> None:
        self._make_folder()
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
            file.write(msgspec.json.format(msgspec.json.encode(grants)) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self._hand_over(Path(file.name))
        Path(file.name).replace(self.path)

    def _make_folder(self) -> None:
        self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        self._folder.mkdir(0o700, exist_ok=True)
        self._hand_over(self._folder)

    def _hand_over(self, path: Path) -> None:
        """Run under sudo, leave files that the daemon's user can read."""
        owner = self._folder.parent.stat()
        if os.geteuid() == 0 and owner.st_uid != 0:
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
