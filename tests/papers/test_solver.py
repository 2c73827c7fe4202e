"""On linear evidence, each search must end where the paper's equations say."""

import numpy as np
import pytest

from livemorph.fitting import Pin
from livemorph.fitting.classic.solver import Quadratic, Solver, State
from livemorph.fitting.descent import POSE
from livemorph.fitting.pins import NO_PINS, stack_pins
from livemorph.model.alignment import as_points

HOME = State(40 * np.exp(2j), 120 + 100j, np.zeros(3))
WANTED = np.array([1.5, -1.0, 0.5])
GRIP = 1e8  # the evidence fixes the pose


def solver_of(model, prior):
    whole = Solver.of(model, model.shape.scaled_components(3), prior=prior)
    return Solver(whole.reference, whole.mean, whole.modes[:3], whole.priors[:3])


def descend(solver, hessian, pins=NO_PINS):
    """The parameters found when the image says (c - WANTED)ᵀ hessian (c - WANTED)."""

    def evidence(state, _):
        offsets = state.parameters - WANTED
        whole = np.diag(np.full(POSE + 3, GRIP))
        whole[POSE:, POSE:] = hessian
        gradient = np.concatenate([np.zeros(POSE), hessian @ offsets])
        return Quadratic(offsets @ hessian @ offsets, gradient, whole)

    return solver.descend(evidence, HOME, pins, HOME, 50)[1].parameters


@pytest.fixture
def hessian():
    rows = np.random.default_rng(0).normal(size=(12, 3))
    return rows.T @ rows


def test_the_basic_search_believes_the_image(model, hessian):
    solver = solver_of(model, False)
    left = (descend(solver, hessian) - WANTED) @ solver.modes
    assert np.abs(left).mean() < 0.002  # radii: the step at which a search stops


def test_the_prior_gives_the_most_probable_parameters(model, hessian):
    expected = np.linalg.solve(hessian + np.eye(3), hessian @ WANTED)
    assert descend(solver_of(model, True), hessian) == pytest.approx(expected, abs=1e-6)
    assert np.abs(expected - WANTED).max() > 0.1


def test_pins_add_their_mahalanobis_distance_in_the_image(model, hessian):
    solver, covariance = solver_of(model, True), np.array([[2.0, 1.2], [1.2, 1.0]])
    miss = np.array([2.0, -1.0])
    pins = stack_pins([Pin(20, as_points(solver.shape(HOME))[20] + miss, None, covariance)], model)
    moves = as_points(HOME.turn * solver.modes[:, 20])
    # What the pin is taken to be worth: a little less than it states.
    precision = pins.precisions(abs(HOME.turn))[0] / abs(HOME.turn) ** 2
    expected = np.linalg.solve(
        hessian + np.eye(3) + moves @ precision @ moves.T,
        hessian @ WANTED + moves @ precision @ miss,
    )
    found = descend(solver, hessian, pins)
    assert found == pytest.approx(expected, abs=1e-4)
    assert np.abs(found - descend(solver, hessian)).max() > 0.1
