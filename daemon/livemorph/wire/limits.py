"""The protocol's fixed limits. docs/protocol.md lists them."""

import re

MAX_MESSAGE = 64 * 2**20
"""Bytes in a request."""
MAX_HEADER = 64 * 2**10
MAX_PIXELS = 36_000_000
MAX_WINDOW = 1024
"""How far behind a run's highest sequence number a frame may be."""
MAX_TEXT = 500
"""Characters in a frame's source, or in a refusal's detail."""

NAME_PATTERN = r"\A[A-Za-z0-9][A-Za-z0-9_.-]{0,63}\Z"


def check_name(what: str, name: str) -> str:
    """Models, producers, sites and keys have names that are safe in a log or a label."""
    if not isinstance(name, str) or not re.match(NAME_PATTERN, name):
        raise ValueError(
            f"a {what}'s name must be 1 to 64 letters, digits, '_', '.' or '-', "
            f"starting with a letter or digit, not {name!r}"
        )
    return name


def printable(text: str) -> str:
    """A bounded copy of a peer's text that cannot forge a log line or drive a terminal."""
    return "".join(c if c.isprintable() else "?" for c in text[:MAX_TEXT])
