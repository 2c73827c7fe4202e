"""CURVE keys as people handle them: 64 hex digits, which need no quoting in a shell."""

import os
import re
import secrets
from pathlib import Path

import zmq
from zmq.utils import z85

_SECRET_LABEL = "livemorph-secret-key"


def parse_key(text: str) -> bytes:
    """The 32 bytes of a public key."""
    if not re.fullmatch(r"[0-9A-Fa-f]{64}", text.strip()):
        # The text is not shown, since it may be a secret given in the wrong place.
        raise ValueError("a public key is 64 hex digits, as `livemorph keys` prints it")
    return bytes.fromhex(text)


def public_key(secret: bytes) -> bytes:
    return bytes(z85.decode(zmq.curve_public(z85.encode(secret))))


def create_secret(path: Path) -> bytes:
    """Write a new key that only its owner can read. Never replaces a file."""
    secret = secrets.token_bytes(32)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(f"{_SECRET_LABEL} {secret.hex()}\n")
        file.flush()
        os.fsync(file.fileno())
    return secret


def read_secret(path: Path) -> bytes:
    text = path.read_text("utf-8-sig", errors="replace")
    match = re.fullmatch(rf"\s*{_SECRET_LABEL}\s+([0-9A-Fa-f]{{64}})\s*", text)
    if not match:
        raise ValueError(f"{path} is not a key file made by `livemorph keys`")
    return bytes.fromhex(match[1])
