"""The bytes of a model file: a checksummed header and named arrays. Never pickle.

    magic (8) | format (u32) | CRC-32 of the rest (u32) | header size (u32) | header | arrays

Numbers are little-endian. The header is JSON; its "arrays" lists [name, type, shape] in order.
The header is padded with spaces, and each array with zeros, to a multiple of 64 bytes.
"""

import json
import math
import struct
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from .arrays import Array
from .errors import ModelFileError

FORMAT = 1
MAX_BYTES = 1 << 30
MAX_HEADER_BYTES = 1 << 20

_MAGIC = b"\x89LMM\r\n\x1a\n"
_PREFIX = struct.Struct("<8sII")
_SIZE = struct.Struct("<I")
_START = _PREFIX.size + _SIZE.size
_ALIGNMENT = 64
_TYPES = ("<f4", "<f8", "<i4")


def pack(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> bytes:
    listing = [[name, array.dtype.str, array.shape] for name, array in arrays.items()]
    text = json.dumps({**header, "arrays": listing}).encode()
    text += b" " * (-(_START + len(text)) % _ALIGNMENT)
    pieces: list[Any] = [_SIZE.pack(len(text)), text]
    for array in arrays.values():
        pieces += [np.ascontiguousarray(array).ravel().data, bytes(-array.nbytes % _ALIGNMENT)]
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    data = b"".join([_PREFIX.pack(_MAGIC, FORMAT, checksum), *pieces])
    if len(text) > MAX_HEADER_BYTES or len(data) > MAX_BYTES:
        raise ModelFileError("the model is too large: the limits are 1 GiB, and 1 MiB of names")
    return data


def unpack(data: bytes) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header, and read-only views of the arrays."""
    if len(data) < _START or not data.startswith(_MAGIC):
        raise ModelFileError("this is not a livemorph model")
    _, version, checksum = _PREFIX.unpack_from(data)
    if version != FORMAT:
        raise ModelFileError(f"the model has format {version}; this release reads format {FORMAT}")
    if zlib.crc32(memoryview(data)[_PREFIX.size :]) != checksum:
        raise ModelFileError("the model is damaged or cut short: its checksum is wrong")
    (size,) = _SIZE.unpack_from(data, _PREFIX.size)
    if size > MAX_HEADER_BYTES or (_START + size) % _ALIGNMENT:
        raise ModelFileError(f"the model's header cannot be {size} bytes long")
    header = json.loads(data[_START : _START + size])
    arrays, offset = {}, _START + size
    for name, kind, shape in header["arrays"]:
        whole = len(shape) <= 4 and all(type(side) is int and side >= 0 for side in shape)
        if kind not in _TYPES or not whole:
            raise ModelFileError("the model lists an array of an unknown type or shape")
        arrays[name] = np.frombuffer(data, kind, math.prod(shape), offset).reshape(shape)
        offset += -(-arrays[name].nbytes // _ALIGNMENT) * _ALIGNMENT
    return header, arrays
