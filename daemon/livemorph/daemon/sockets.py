"""The daemon's sockets. What comes out of here is well formed and from a peer with the right."""

import logging
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

import zmq

from livemorph.wire import Endpoint, MessageError, decode, encode
from livemorph.wire.limits import MAX_MESSAGE, MAX_WINDOW, printable
from livemorph.wire.messages import AnyRequest, Message, Refused

from . import ipc
from .keyring import Grant, Keyring, role_needed
from .records import Tallies, tallied

log = logging.getLogger(__name__)

Socket: TypeAlias = "zmq.Socket[bytes]"
R_co = TypeVar("R_co", covariant=True)

_DOMAIN = b"livemorph"
_CURVE_OVERHEAD = 33
_GROUP_MESSAGES = 64
_GROUP_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Call(Generic[R_co]):
    peer: bytes
    key_name: str
    """Empty over ipc."""
    request: R_co
    payload: memoryview


class Sockets:
    def __init__(
        self, stack: ExitStack, endpoint: Endpoint, keyring: Keyring, group: str | None
    ) -> None:
        self.endpoint = endpoint
        self.refused: Tallies = {}
        """Messages and handshakes that never reached a model."""
        self._keyring = keyring
        if not endpoint.is_tcp:
            stack.enter_context(ipc.claimed(endpoint, group))
        elif not keyring.grants() and not keyring.path.exists():
            raise ValueError(
                f"{endpoint} needs a list of allowed keys, and there is no {keyring.path}; "
                "see `livemorph keys --help`"
            )
        self._context = zmq.Context()
        stack.callback(self._context.destroy, linger=200)
        self._poller = zmq.Poller()
        # Bound first: CURVE with nobody here to ask would otherwise have no gate.
        self._gate = self._context.socket(zmq.REP)
        self._gate.bind("inproc://zeromq.zap.01")
        self._router = self._context.socket(zmq.ROUTER)
        self._router.maxmsgsize = MAX_MESSAGE + _CURVE_OVERHEAD
        self._router.rcvhwm = 8
        self._router.sndhwm = 2 * MAX_WINDOW
        self._publisher = self._context.socket(zmq.PUB)
        self._publisher.maxmsgsize = 1024
        self._publisher.sndhwm = 512
        self._bind(self._router, endpoint.requests)
        self._bind(self._publisher, endpoint.news)
        if not endpoint.is_tcp:
            ipc.open_to_group(endpoint, group)
        self._poller.register(self._gate, zmq.POLLIN)
        self._poller.register(self._router, zmq.POLLIN)

    def _bind(self, socket: Socket, address: str) -> None:
        if self.endpoint.is_tcp:
            socket.ipv6 = self.endpoint.is_ipv6
            socket.tcp_keepalive = 1
            socket.tcp_keepalive_idle = socket.tcp_keepalive_intvl = 30
            socket.curve_secretkey = self._keyring.server_secret()
            socket.curve_server = True
            socket.zap_domain = _DOMAIN
            socket.zap_enforce_domain = True
        try:
            socket.bind(address.replace("tcp://localhost:", "tcp://127.0.0.1:"))
        except zmq.ZMQError as error:
            raise OSError(f"cannot listen on {address}: {zmq.strerror(error.errno or 0)}") from None

    def wake_on(self, descriptor: int) -> None:
        self._poller.register(descriptor, zmq.POLLIN)

    def wait(self, seconds: float) -> None:
        self._poller.poll(round(seconds * 1000))
        while self._gate.poll(0):
            self._answer_handshake()

    def receive(self) -> list[Call[AnyRequest]]:
        """What has arrived, up to as much as one commit should hold."""
        calls, size = [], 0
        grants = self._keyring.current() if self.endpoint.is_tcp else None
        with suppress(zmq.Again):
            for _ in range(_GROUP_MESSAGES):
                peer = self._router.recv(zmq.DONTWAIT)
                data = self._router.recv(copy=False)
                if call := self._check(peer, data, grants):
                    calls.append(call)
                if (size := size + len(data)) > _GROUP_BYTES:
                    break
        return calls

    def reply(self, peer: bytes, data: bytes) -> None:
        """Dropped if the peer has gone or does not read, so no peer can hold up another."""
        self._router.send(peer, zmq.DONTWAIT | zmq.SNDMORE)
        self._router.send(data, zmq.DONTWAIT, copy=False)

    def refuse(self, peer: bytes, seq: int | None, reason: str, detail: str) -> None:
        self.refused = tallied(self.refused, reason, detail)
        self.reply(peer, encode(Refused(seq=seq, reason=reason, detail=printable(detail))))

    def announce(self, news: Message) -> None:
        self._publisher.send(encode(news), zmq.DONTWAIT)

    def _check(
        self, peer: bytes, data: zmq.Frame, grants: dict[str, Grant] | None
    ) -> Call[AnyRequest] | None:
        try:
            if data.more:
                while self._router.recv(copy=False).more:
                    pass
                raise MessageError("a message must be one ZeroMQ frame; use a DEALER socket")
            request, payload = decode(data.buffer)
            if not isinstance(request, AnyRequest):
                raise MessageError("the message is a reply, not a request")
        except MessageError as error:
            self.refuse(peer, error.seq, "malformed", str(error))
            return None
        if grants is None:
            return Call(peer, "", request, payload)
        # Looked up for each message, because revoking a key does not end its connections.
        grant, role = grants.get(str(data.get("User-Id"))), role_needed(request)
        if grant and grant.permits(role):
            return Call(peer, grant.name, request, payload)
        detail = f"key {grant.name} lacks the role {role}" if grant else "this key was revoked"
        self.refuse(peer, request.seq, "forbidden", detail)
        return None

    def _answer_handshake(self) -> None:
        """ZAP, as in ZeroMQ's RFC 27."""
        version, number, domain, address, _, mechanism, *credentials = self._gate.recv_multipart()
        key = b"".join(credentials).hex()
        if domain == _DOMAIN and mechanism == b"CURVE" and key in self._keyring.current():
            verdict = [b"200", b"OK", key.encode()]
        else:
            verdict = [b"400", b"this key is not allowed", b""]
            detail = f"key {key} from {address.decode(errors='replace')} is not allowed"
            self.refused = tallied(self.refused, "unknown_key", detail)
        self._gate.send_multipart([version, number, *verdict, b""])
