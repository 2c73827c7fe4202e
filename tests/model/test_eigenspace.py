import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from livemorph.model import Eigenspace

VALUES = 6

leaves = st.tuples(st.integers(0, 10_000), st.integers(1, 9))
trees = st.recursive(
    leaves,
    lambda parts: st.lists(st.tuples(parts, st.floats(0.05, 20)), min_size=1, max_size=4),
    max_leaves=12,
)


def covariance(space):
    scaled = space.scaled_components()
    return scaled.T @ scaled


def grow(tree):
    """A tree's fused eigenspace, with all its observations and the weights that they end with."""
    if isinstance(tree, tuple):
        rng = np.random.default_rng(tree[0])
        observations = rng.normal(rng.normal(0, 3, VALUES), 1, (tree[1], VALUES))
        weights = rng.uniform(0.2, 3, tree[1])
        return Eigenspace.of(observations, weights, VALUES), observations, weights
    factors = [factor for _, factor in tree]
    spaces, observations, weights = zip(*(grow(part) for part, _ in tree), strict=True)
    scaled = [factor * own for factor, own in zip(factors, weights, strict=True)]
    fused = Eigenspace.fuse(spaces, factors, VALUES)
    return fused, np.concatenate(observations), np.concatenate(scaled)


@given(trees)
def test_fusion_at_any_depth_is_weighted_pca_of_everything(tree):
    space, observations, weights = grow(tree)
    assert space.mean == pytest.approx(np.average(observations, 0, weights))
    assert space.components @ space.components.T == pytest.approx(
        np.eye(len(space.scatter)), abs=1e-6
    )
    expected = np.cov(observations.T, aweights=weights) if len(weights) > 1 else np.zeros((6, 6))
    assert covariance(space) == pytest.approx(expected, abs=1e-7)


def test_two_hundred_fusions_stay_exact():
    tree = (0, 5)
    for seed in range(1, 200):
        tree = [(tree, 0.97), ((seed, 5), 1.0)]
    space, observations, weights = grow(tree)
    assert covariance(space) == pytest.approx(np.cov(observations.T, aweights=weights), abs=1e-10)


def test_truncation_keeps_the_total_variance():
    observations = np.random.default_rng(0).normal(size=(40, VALUES))
    halves = [Eigenspace.of(half, np.ones(20), 2) for half in np.split(observations, 2)]
    fused = Eigenspace.fuse(halves, [1, 1], 2)
    assert len(fused.variances) == 2
    assert fused.total_variance == pytest.approx(np.cov(observations.T).trace())


def test_identical_observations_have_no_modes():
    space = Eigenspace.of(np.full((7, VALUES), 0.1, np.float32), np.ones(7), VALUES)
    for _ in range(20):
        space = Eigenspace.fuse([space, space], [0.3, 0.9], VALUES)
    assert (len(space.variances), space.total_variance) == (0, 0)
