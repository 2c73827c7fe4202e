"""One message is one ZeroMQ frame: magic, version, header length, msgpack header, payload."""

import struct
from typing import Any

import msgpack
import msgspec

from .limits import MAX_HEADER, MAX_MESSAGE, printable
from .messages import AnyReply, AnyRequest, Message, Request

MAGIC = b"LMP"
VERSION = 1
_PREFIX = struct.Struct("<3sBI")
_ANY_MESSAGE: Any = AnyRequest | AnyReply


class MessageError(ValueError):
    """Bytes are not a message. `seq` is the request's number, if that much could be read."""

    def __init__(self, detail: str, seq: int | None = None) -> None:
        super().__init__(printable(detail))
        self.seq = seq


def encode(message: Message, *payload: bytes | memoryview) -> bytes:
    header = msgpack.packb(msgspec.to_builtins(message))
    _check_header_size(len(header))
    data = b"".join([_PREFIX.pack(MAGIC, VERSION, len(header)), header, *payload])
    # ZeroMQ would drop the connection without a word.
    if len(data) > MAX_MESSAGE and isinstance(message, Request):
        raise MessageError(f"the request has {len(data)} bytes; the limit is {MAX_MESSAGE}")
    return data


def decode(data: bytes | memoryview) -> tuple[AnyRequest | AnyReply, memoryview]:
    """The checked header and a view of the payload. Raises only MessageError."""
    view = memoryview(data)
    if len(view) < _PREFIX.size or view[: len(MAGIC)] != MAGIC:
        raise MessageError(f"a message must start with {MAGIC!r}, a version and a header length")
    _, version, size = _PREFIX.unpack_from(view)
    if version != VERSION:
        raise MessageError(f"the message is in protocol version {version}, not {VERSION}")
    _check_header_size(size)
    end = _PREFIX.size + size
    if end > len(view):
        raise MessageError(f"the message ends before its header of {size} bytes does")
    try:
        fields = msgpack.unpackb(view[_PREFIX.size : end])
    except (ValueError, OverflowError, msgpack.UnpackException) as error:
        raise MessageError(f"the header is not msgpack: {str(error) or 'bad format'}") from None
    try:
        return msgspec.convert(fields, _ANY_MESSAGE), view[end:]
    except msgspec.ValidationError as error:
        raise MessageError(f"bad header: {error}", _salvage_seq(fields)) from None


def _check_header_size(size: int) -> None:
    if size > MAX_HEADER:
        raise MessageError(f"the header has {size} bytes; the limit is {MAX_HEADER}")


def _salvage_seq(fields: object) -> int | None:
    seq = fields.get("seq") if isinstance(fields, dict) else None
    return seq if type(seq) is int and 0 <= seq < 2**63 else None
