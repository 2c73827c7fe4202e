import pytest

from livemorph.fitting import Fitter
from livemorph.model import build
from tests import scenes


@pytest.fixture(scope="session")
def model():
    return build(scenes.samples(48))


@pytest.fixture(scope="session")
def fitter(model):
    return Fitter(model)
