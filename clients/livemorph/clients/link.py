"""A client's sockets, and what their monitor reveals about the daemon."""

import math
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeAlias

import zmq

from livemorph.wire import Endpoint, decode
from livemorph.wire.keys import parse_key, public_key, read_secret
from livemorph.wire.messages import Message

KeyFile: TypeAlias = str | os.PathLike[str]
Socket: TypeAlias = "zmq.Socket[bytes]"

_BAD_HANDSHAKE = zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
_EVENTS = (
    zmq.EVENT_HANDSHAKE_SUCCEEDED
    | zmq.EVENT_DISCONNECTED
    | zmq.EVENT_HANDSHAKE_FAILED_AUTH
    | _BAD_HANDSHAKE
)


@dataclass(frozen=True)
class Target:
    """A daemon's address and, for TCP, the keys to reach it with."""

    endpoint: Endpoint
    secret: bytes = field(default=b"", repr=False)
    server_key: bytes = b""

    @classmethod
    def resolve(cls, endpoint: str | None, key: KeyFile | None, server_key: str | None) -> Self:
        address = Endpoint.parse(endpoint)
        if not address.is_tcp:
            return cls(address)
        key = key or os.environ.get("LIVEMORPH_KEY")
        server_key = server_key or os.environ.get("LIVEMORPH_SERVER_KEY")
        if not key or not server_key:
            raise ValueError(
                f"{address} needs your key file (--key or LIVEMORPH_KEY) and the daemon's public "
                "key (--server-key or LIVEMORPH_SERVER_KEY); see `livemorph keys --help`"
            )
        if address.requests.startswith("tcp://*"):
            raise ValueError(f"a client needs the daemon's host in place of * in {address}")
        return cls(address, read_secret(Path(key).expanduser()), parse_key(server_key))


class Link:
    """A connection that mends itself. It belongs to one thread."""

    def __init__(self, target: Target, *, news: bool = False) -> None:
        self._target = target
        self._handshake_failed = False
        self.connected = False
        self.connections = 0
        """Rises at each new connection, when whatever was in flight has been lost."""
        self._poller = zmq.Poller()
        self._dealer = self._open(zmq.DEALER)
        # Nothing is queued while the daemon is away, to surprise it when it returns.
        self._dealer.immediate = True
        self._monitor = self._dealer.get_monitor_socket(_EVENTS)
        self._poller.register(self._monitor, zmq.POLLIN)
        self._dealer.connect(target.endpoint.requests)
        self._subscription = self._open(zmq.SUB) if news else None
        if self._subscription:
            self._subscription.subscribe(b"")
            self._subscription.connect(target.endpoint.news)

    def _open(self, kind: int) -> Socket:
        socket: Socket = zmq.Context.instance().socket(kind)
        socket.linger = 0
        socket.reconnect_ivl = 25
        socket.reconnect_ivl_max = 250
        if self._target.endpoint.is_tcp:
            socket.ipv6 = self._target.endpoint.is_ipv6
            socket.tcp_keepalive = 1
            socket.tcp_keepalive_idle = socket.tcp_keepalive_intvl = 5
            socket.curve_secretkey = self._target.secret
            socket.curve_publickey = public_key(self._target.secret)
            socket.curve_serverkey = self._target.server_key
        self._poller.register(socket, zmq.POLLIN)
        return socket

    def wake_on(self, descriptor: int) -> None:
        self._poller.register(descriptor, zmq.POLLIN)

    def send(self, data: bytes) -> bool:
        """False if the daemon cannot be reached just now."""
        try:
            self._dealer.send(data, zmq.DONTWAIT, copy=False)
        except zmq.Again:
            return False
        return True

    def wait(self, seconds: float) -> None:
        """Until something happens. Raises PermissionError if the daemon rejects our key."""
        self._poller.poll(math.ceil(max(seconds, 0) * 1000))
        while self._monitor.poll(0):
            (event,) = struct.unpack_from("=H", self._monitor.recv_multipart()[0])
            if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
                key = public_key(self._target.secret).hex()
                raise PermissionError(
                    f"the daemon at {self._target.endpoint} does not allow this key; on its "
                    f"machine, run `livemorph keys allow NAME {key} --role ROLE`"
                )
            self.connected = event == zmq.EVENT_HANDSHAKE_SUCCEEDED
            self.connections += self.connected
            if event != zmq.EVENT_DISCONNECTED:
                self._handshake_failed = not self.connected

    def replies(self) -> Iterator[tuple[Message, memoryview]]:
        return _drain(self._dealer)

    def announcements(self) -> Iterator[tuple[Message, memoryview]]:
        return _drain(self._subscription) if self._subscription else iter(())

    def diagnosis(self) -> str:
        """The likeliest cause of a silence."""
        endpoint = self._target.endpoint
        if self.connected:
            return f"the daemon at {endpoint} does not answer"
        if endpoint.is_tcp and self._handshake_failed:
            return f"the handshake with {endpoint} fails; is the server key that daemon's?"
        if not endpoint.is_tcp and _is_forbidden(Path(endpoint.requests.removeprefix("ipc://"))):
            return f"{endpoint} is private to another user or group"
        return f"no daemon at {endpoint}; start one with `livemorph serve`"

    def close(self) -> None:
        self._dealer.disable_monitor()
        for socket in (self._monitor, self._dealer, self._subscription):
            if socket:
                socket.close(0)


def _drain(socket: Socket) -> Iterator[tuple[Message, memoryview]]:
    while True:
        try:
            yield decode(socket.recv(zmq.DONTWAIT, copy=False).buffer)
        except zmq.Again:
            return


def _is_forbidden(path: Path) -> bool:
    try:
        return path.exists() and not os.access(path, os.W_OK)
    except PermissionError:
        return True
