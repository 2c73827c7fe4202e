"""Tell systemd how the daemon is doing. Outside systemd this does nothing."""

import os
import socket
from contextlib import suppress


def notify(*lines: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        address = "\0" + address[1:] if address.startswith("@") else address
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            channel.sendto("\n".join(lines).encode(), socket.MSG_DONTWAIT, address)


def watchdog_seconds() -> float:
    """Zero if there is no watchdog."""
    return int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6
