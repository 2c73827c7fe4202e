import pytest

from tests import scenes
from tests.commands.files import run, write_set


@pytest.fixture(scope="session")
def seen(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("seen"), scenes.samples(40))


@pytest.fixture(scope="session")
def unseen(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("unseen"), scenes.samples(20, seed=1))


@pytest.fixture(scope="session")
def trained(seen, tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "model.lmm"
    run("train", seen, "-o", path)
    return path
