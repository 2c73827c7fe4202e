"""A daemon of one's own, as a child process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from livemorph.wire import Endpoint

from .control import Control
from .link import KeyFile


@dataclass(frozen=True)
class LocalDaemon:
    endpoint: str
    process: subprocess.Popen[bytes]
    log: Path
    """Where its output goes. The file is removed with the daemon."""


@contextmanager
def local_daemon(
    state_dir: str | os.PathLike[str],
    endpoint: str | None = None,
    *,
    base: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | None = None,
    timeout: float = 300.0,
    key: KeyFile | None = None,
    server_key: str | None = None,
) -> Iterator[LocalDaemon]:
    """Start `livemorph serve`, wait until it answers, and stop it afterwards.

    With no endpoint it gets a private socket of its own. It also stops if this process dies.
    If it cannot start, ChildProcessError gives its reason.
    """
    with tempfile.TemporaryDirectory(prefix="livemorph-") as folder:
        address = str(Endpoint.parse(endpoint or f"ipc://{folder}/socket"))
        control = Control(address, timeout=0.5, key=key, server_key=server_key)
        options = {"endpoint": address, "state": state_dir, "base": base, "config": config}
        command = [sys.executable, "-P", "-m", "livemorph.cli", "serve", "--until-stdin-closes"]
        command += [f"--{name}={os.fspath(value)}" for name, value in options.items() if value]
        log = Path(folder, "log")
        with log.open("wb") as output:
            # In its own session, Ctrl-C reaches only us, and we stop it in good order.
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True
            )
        with process:
            try:
                daemon = LocalDaemon(address, process, log)
                _wait_until_ready(daemon, control, timeout)
                yield daemon
            finally:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(30)
                process.kill()


def _wait_until_ready(daemon: LocalDaemon, control: Control, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    while daemon.process.poll() is None:
        with suppress(TimeoutError):
            if control.status()["pid"] == daemon.process.pid:
                return
            time.sleep(0.1)  # another daemon has the socket, and ours is about to say so
        if time.monotonic() > deadline:
            raise TimeoutError(f"the daemon did not start within {timeout:g} s")
    lines = daemon.log.read_text(errors="replace").strip().splitlines() or ["it gave no reason"]
    raise ChildProcessError(f"the daemon did not start: {lines[-1].removeprefix('Error: ')}")
