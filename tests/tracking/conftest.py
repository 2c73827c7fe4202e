import pytest

from livemorph.formats import VideoWriter
from livemorph.model import build
from tests import scenes
from tests.daemon.harness import daemon, new_daemon  # noqa: F401


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "blob.lmm"
    build(scenes.samples(40)).save(path)
    return path


@pytest.fixture(scope="session")
def clip():
    return list(scenes.clip(30))


@pytest.fixture
def film(tmp_path):
    def write(images, name="clip.avi"):
        with VideoWriter(tmp_path / name) as writer:
            for image in images:
                writer.write(image)
        return tmp_path / name

    return write


@pytest.fixture
def video(film, clip):
    return film(sample.image for sample in clip)
