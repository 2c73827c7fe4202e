"""Real daemon processes on real sockets, and a bare client that says exactly what it is told."""

import multiprocessing
import multiprocessing.forkserver
import os
import socket
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest import mock

import pytest
import zmq
from click.testing import CliRunner

from livemorph.cli import main
from livemorph.clients import Control, Producer
from livemorph.wire import decode
from livemorph.wire.samples import encode_sample

PATIENCE = 120
ROOT = Path(__file__).parents[2]
UNSCREENED = "[defaults]\nscreen = false\nbatch_seconds = 0.05\n"


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def free_port():
    """A loopback port whose successor is free too."""
    while True:
        with socket.socket() as first, socket.socket() as second, suppress(OSError, OverflowError):
            first.bind(("127.0.0.1", 0))
            second.bind(("127.0.0.1", first.getsockname()[1] + 1))
            return first.getsockname()[1]


def _serve(*arguments):
    from tests.daemon import zygote

    zygote.serve(*arguments)


class Daemon:
    def __init__(self, folder, stack):
        self.folder, self._stack = folder, stack
        self.state = folder / "state"
        self.endpoint = f"ipc://{folder}/socket"
        self.keys = {}
        self.process = None

    def launch(self, *options, config=UNSCREENED, fault=None, environment=()):
        (self.folder / "settings.toml").write_text(config)
        arguments = ["--endpoint", self.endpoint, "--state", self.state, *options]
        arguments = [*map(str, arguments), f"--config={self.folder}/settings.toml"]
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["tests.daemon.zygote", __name__])
        with mock.patch.dict(os.environ, PYTHONPATH=str(ROOT), OPENBLAS_NUM_THREADS="1"):
            multiprocessing.forkserver.ensure_running()
        self.process = context.Process(
            target=_serve, args=(arguments, self.folder / "log", dict(environment), fault)
        )
        self.process.start()
        self._stack.callback(self.process.join)
        self._stack.callback(self.process.kill)
        return self

    def start(self, *options, **settings):
        self.launch(*options, **settings)
        until(self._answers)
        return self

    def _answers(self):
        assert self.process.is_alive(), self.log
        with suppress(TimeoutError):
            return Control(self.endpoint, timeout=1, **self.keys).status()

    def failure(self, *options, **settings):
        """The last line from a daemon that refuses to start."""
        self.launch(*options, **settings).process.join(PATIENCE)
        assert self.process.exitcode == 1
        assert "Traceback" not in self.log
        return self.log.splitlines()[-1]

    def stop(self):
        self.process.terminate()
        self.process.join(PATIENCE)
        assert self.process.exitcode == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.join(PATIENCE)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def control(self, model="default"):
        return Control(self.endpoint, model, timeout=PATIENCE, **self.keys)

    def status(self, model="default"):
        found = self.control().status()["models"][model]
        settled = found["frames_learnt"] + found["frames_set_aside"]
        assert found["frames_accepted"] == settled + found["frames_pending"]
        return found

    def send(self, samples, model="default"):
        with Producer(self.endpoint, model, timeout=PATIENCE, **self.keys) as producer:
            for sample in samples:
                producer.send_sample(sample)
        return producer

    def teach(self, samples, model="default"):
        self.send(samples, model)
        self.control(model).wait_until_learnt(PATIENCE)
        return self.status(model)

    def bare_client(self):
        dealer = self._stack.enter_context(zmq.Context.instance().socket(zmq.DEALER))
        dealer.linger, dealer.rcvtimeo = 0, PATIENCE * 1000
        dealer.connect(self.endpoint)
        return BareClient(dealer)


class BareClient:
    def __init__(self, dealer):
        self.dealer = dealer

    def ask(self, *parts):
        self.dealer.send_multipart(parts)
        return decode(self.dealer.recv())[0]

    def offer(self, sample, seq, producer="bare", run="one"):
        return self.ask(encode_sample(sample, model="default", producer=producer, run=run, seq=seq))


@pytest.fixture
def new_daemon():
    """Makes daemons that are not yet started. Their folders are short, to fit a socket's path."""
    with ExitStack() as stack:
        yield lambda: Daemon(Path(stack.enter_context(tempfile.TemporaryDirectory())), stack)


@pytest.fixture
def daemon(new_daemon):
    return new_daemon()
