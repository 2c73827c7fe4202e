import pytest

from livemorph.wire import Endpoint


def test_both_sockets_derive_from_one_address(tmp_path, monkeypatch):
    assert Endpoint.parse("tcp://host:7000").news == "tcp://host:7001"
    assert Endpoint.parse("tcp://[::1]:7000").news == "tcp://[::1]:7001"
    monkeypatch.chdir("/")
    assert Endpoint.parse("ipc://a/b") == Endpoint("ipc:///a/b", "ipc:///a/b.pub")


def test_the_default_follows_the_environment(monkeypatch):
    monkeypatch.delenv("LIVEMORPH_ENDPOINT", raising=False)
    monkeypatch.delenv("XDG_RUNTIME_DIR", raising=False)
    monkeypatch.setenv("HOME", "/home/someone")
    assert str(Endpoint.parse()) == "ipc:///home/someone/.livemorph/socket"
    monkeypatch.setenv("XDG_RUNTIME_DIR", "/run/user/7")
    assert str(Endpoint.parse()) == "ipc:///run/user/7/livemorph/socket"
    monkeypatch.setenv("LIVEMORPH_ENDPOINT", "ipc:///elsewhere")
    assert str(Endpoint.parse()) == "ipc:///elsewhere"


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("localhost:7000", "ipc://PATH"),
        ("tcp://host", "HOST:PORT"),
        ("tcp://host:65535", "1 to 65534"),
        ("ipc://@abstract", "must name a file"),
        ("ipc://", "must name a file"),
        ("ipc:///" + "x" * 110, "at most 103 bytes"),
    ],
)
def test_bad_addresses_name_their_cause(address, cause):
    with pytest.raises(ValueError, match=cause):
        Endpoint.parse(address)
