import re
import shlex
import shutil
import socket
import subprocess
import sys

import click
import pytest

from livemorph.cli import main
from tests.daemon.harness import PATIENCE, ROOT, until
from tests.daemon.scene import sample

UNITS = ["livemorph.service", "livemorph-track@.service"]


def analyze(*arguments):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed")
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


@pytest.fixture(params=UNITS)
def unit(request, tmp_path):
    """A copy whose command is one that exists here."""
    text = (ROOT / "systemd" / request.param).read_text()
    path = tmp_path / request.param.replace("@", "@video0")
    path.write_text(text.replace("/opt/livemorph/bin/livemorph", sys.executable))
    return path


def test_units_verify(unit):
    result = analyze("verify", "--recursive-errors=no", unit)
    assert result.returncode == 0, result.stderr
    unit.write_text(unit.read_text().replace("ProtectHome", "ProtectHoem"))
    assert analyze("verify", "--recursive-errors=no", unit).returncode != 0


def test_exposure_is_at_most_two(unit):
    result = analyze("security", "--offline=true", "--threshold=20", unit)
    assert result.returncode == 0, result.stdout


def test_units_use_options_that_exist(unit):
    _, name, *arguments = shlex.split(re.search(r"ExecStart=(.*)", unit.read_text())[1])
    command = main.get_command(click.Context(main), name)
    known = {option for parameter in command.params for option in parameter.opts}
    assert {argument for argument in arguments if argument.startswith("-")} <= known


def test_readiness_is_announced_and_a_stuck_learner_starves_the_watchdog(daemon):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(daemon.folder / "notify"))
        systemd.settimeout(PATIENCE)
        environment = {"NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": "500000"}
        daemon.launch(fault="hang", environment=environment)
        until(lambda: b"READY=1" in systemd.recv(4096))
        until(lambda: systemd.recv(4096) == b"WATCHDOG=1")
        daemon.send([sample(0, source="poison")])
        until(lambda: daemon.control().status()["learner_busy_seconds"] > 0.6)
        systemd.setblocking(False)
        with pytest.raises(BlockingIOError):
            while systemd.recv(4096):
                pass
        systemd.settimeout(2.5)
        with pytest.raises(TimeoutError):
            systemd.recv(4096)


def test_logs_for_the_journal_carry_a_level_and_no_time(daemon):
    log = daemon.folder / "log"
    log.touch()
    daemon.start(environment={"JOURNAL_STREAM": f"{log.stat().st_dev}:{log.stat().st_ino}"})
    assert daemon.log.startswith("<6>serving ipc://")
