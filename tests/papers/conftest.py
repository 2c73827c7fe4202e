from functools import cache

import pytest

from livemorph.fitting import Fitter
from livemorph.model import build
from tests import scenes


@pytest.fixture(scope="package")
def model():
    return build(scenes.samples(60))


@pytest.fixture(scope="package")
def fitter_for(model):
    return cache(lambda method: Fitter(model, method))
