import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real annotated images and video."""
    if not os.environ.get("LIVEMORPH_DATA"):
        pytest.skip("set LIVEMORPH_DATA to the folder of real data")
    return Path(os.environ["LIVEMORPH_DATA"]).resolve()
