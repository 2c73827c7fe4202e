import grp
import os
import stat
from contextlib import contextmanager

import pytest
import zmq

from livemorph.clients import Control, Producer, Subscriber
from livemorph.wire import Endpoint, encode, messages
from tests.daemon.harness import PATIENCE, UNSCREENED, free_port, run, until
from tests.daemon.scene import sample, samples


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def new_key(daemon, name, *roles):
    """The arguments that a client needs, made as an operator would make them."""
    file = daemon.folder / f"{name}.key"
    public = run("keys", "show" if file.exists() else "new", file).output.strip()
    if roles:
        options = [f"--role={role}" for role in roles]
        assert not run("keys", "allow", name, public, *options, "--state", daemon.state).exit_code
    return {"key": file, "server_key": run("keys", "server", "--state", daemon.state).output}


@pytest.fixture
def tcp(daemon):
    daemon.endpoint = f"tcp://127.0.0.1:{free_port()}"
    daemon.keys = new_key(daemon, "operator", "admin")
    return daemon.start()


def test_sockets_and_state_are_private(daemon):
    daemon.endpoint = f"ipc://{daemon.folder}/run/socket"
    daemon.start().teach(samples(1))
    for folder in (daemon.folder / "run", daemon.state):
        assert all(mode(path) & 0o077 == 0 for path in (folder, *folder.iterdir()))


def test_sockets_can_be_shared_with_a_group(daemon):
    assert "no such group" in daemon.failure(config="group = 'no-such-group'")
    daemon.start(config=f"group = '{grp.getgrgid(os.getgid()).gr_name}'\n{UNSCREENED}")
    assert mode(daemon.folder / "socket") == mode(daemon.folder / "socket.pub") == 0o660
    assert mode(daemon.state) == 0o700


def test_tcp_needs_keys_at_both_ends(daemon):
    daemon.endpoint = f"tcp://127.0.0.1:{free_port()}"
    assert "needs a list of allowed keys" in daemon.failure()
    with pytest.raises(ValueError, match="--server-key"):
        Control(daemon.endpoint)


def test_each_role_gets_only_its_own(tcp):
    camera, viewer = new_key(tcp, "camera", "produce"), new_key(tcp, "viewer", "subscribe")
    with Producer(tcp.endpoint, **camera) as allowed, Producer(tcp.endpoint, **viewer) as denied:
        allowed.send_sample(sample(0))
        denied.send_sample(sample(0))
    assert (allowed.accepted, denied.accepted) == (1, 0)
    assert denied.refusals[0].detail == "key viewer lacks the role produce"
    with Subscriber(tcp.endpoint, **viewer) as models:
        assert models.wait(PATIENCE).version == 1
    with Subscriber(tcp.endpoint, **camera) as models, pytest.raises(PermissionError):
        models.wait(PATIENCE)
    for keys in (camera, viewer):
        with pytest.raises(PermissionError, match="lacks the role admin"):
            Control(tcp.endpoint, timeout=PATIENCE, **keys).reset()


def test_an_unknown_key_is_told_why_and_gets_in_once_allowed(tcp):
    tcp.teach(samples(1))
    stranger = new_key(tcp, "stranger")
    with Producer(tcp.endpoint, **stranger) as producer:
        with pytest.raises(PermissionError, match="livemorph keys allow NAME"):
            producer.send_sample(sample(0))
            producer.flush()
        producer.close(flush=False)
    with Subscriber(tcp.endpoint, **stranger) as models:
        with pytest.raises(PermissionError, match="does not allow this key"):
            models.wait(PATIENCE)
        assert tcp.control().status()["refused"]["unknown_key"]["count"]
        new_key(tcp, "stranger", "subscribe")
        until(lambda: models.model)


def test_revoking_stops_a_live_connection(tcp):
    with Producer(tcp.endpoint, **new_key(tcp, "camera", "produce")) as producer:
        producer.send_sample(sample(0))
        producer.flush()
        run("keys", "revoke", "camera", "--state", tcp.state)
        producer.send_sample(sample(1))
    assert (producer.accepted, producer.refusals[0].detail) == (1, "this key was revoked")
    assert "camera" not in run("keys", "list", "--state", tcp.state).output
    assert "the names are: operator" in run("keys", "revoke", "camera", "--state", tcp.state).output


@pytest.mark.parametrize("damage", [lambda path: path.write_text("[{"), lambda path: path.unlink()])
def test_a_broken_list_allows_nobody(tcp, damage):
    damage(tcp.state / "keys" / "allowed.json")
    with pytest.raises(PermissionError):
        tcp.control().status()


def test_a_wrong_server_key_is_suspected(tcp):
    with pytest.raises(TimeoutError, match="server key"):
        Control(tcp.endpoint, timeout=2, key=tcp.keys["key"], server_key="12" * 32).status()


@contextmanager
def plain(kind, address):
    with zmq.Context.instance().socket(kind) as socket:
        socket.linger = 0
        socket.connect(address)
        yield socket


def test_a_client_without_curve_hears_nothing(tcp):
    endpoint = Endpoint.parse(tcp.endpoint)
    with plain(zmq.DEALER, endpoint.requests) as dealer, plain(zmq.SUB, endpoint.news) as listener:
        listener.subscribe(b"")
        dealer.send(encode(messages.Pause()))
        assert not tcp.teach(samples(1))["paused"]
        assert not listener.poll(1500)
        assert not dealer.poll(0)


def test_key_files_are_secret_and_never_replaced(tmp_path):
    file = tmp_path / "a.key"
    public = run("keys", "new", file).output
    assert mode(file) == 0o600
    assert run("keys", "new", file).exit_code == 1
    assert run("keys", "show", file).output == public
    mistake = run("keys", "allow", "a", file.read_text(), "--role=admin", "--state", tmp_path)
    assert "64 hex digits" in mistake.output
    assert file.read_text().split()[1] not in mistake.output
