"""The accuracy that the docs claim, by the benchmarks' protocols."""

import numpy as np
import pytest

from benchmarks import protocol
from benchmarks.tracking import alone, taught, with_flow
from livemorph.fitting import Fitter
from livemorph.model import build


@pytest.mark.parametrize(("name", "limit"), [("imm", 6.3), ("london", 5.0), ("flywings", 0.7)])
def test_fits_from_a_box(data, name, limit):
    train, test = protocol.photos(data, name)
    fitter = Fitter(build(train))
    pairs = zip(test, protocol.rough_boxes(test), strict=True)
    fits = [fitter.fit(sample.image, box).points for sample, box in pairs]
    errors = protocol.box_errors(fits, test)
    assert errors.mean() < limit
    assert (errors > 10).mean() < 0.05


@pytest.mark.parametrize(("name", "limit"), [("mouth", 1.2), ("occlusion", 2.0)])
def test_tracking(data, name, limit):
    clip, base = protocol.clip(data, name), protocol.base_model(data)
    assert np.mean(alone(clip, base).errors) < limit
    assert np.mean(taught(clip, base).errors) < np.mean(with_flow(clip).errors)
