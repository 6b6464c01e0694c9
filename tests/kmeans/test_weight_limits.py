import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

import peakcore as pc
from peakcore.estimators import ConstrainedKMeans


def towns(n, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2)) + 4 * rng.integers(2, size=(n, 1))
    return X, np.ceil(100 * rng.lognormal(size=n))


def within(weights, k, share):
    mean = weights.sum() / k
    return {"min_weight": mean * (1 - share), "max_weight": mean * (1 + share)}


@given(st.integers(0, 999), st.integers(2, 6), st.sampled_from([0.02, 0.2]), st.integers(1, 4))
def test_all_constraints_hold_together(seed, k, share, max_iter):
    """The limits and links are drawn around a hidden partition, so that a solution exists."""
    (X, weights), rng = towns(150, seed), np.random.default_rng(seed)
    weights = weights * rng.random(150) * (rng.random(150) > 0.05)
    hidden, pairs = rng.integers(k, size=150), rng.integers(150, size=(60, 2))
    loads, sizes = np.bincount(hidden, weights), np.bincount(hidden)
    same = hidden[pairs[:, 0]] == hidden[pairs[:, 1]]
    labels = pc.constrained_kmeans(
        X,
        k,
        min_weight=loads * (1 - share),
        max_weight=loads * (1 + share),
        min_size=(sizes - 3).clip(0),
        max_size=sizes + 3,
        must_link=pairs[same],
        cannot_link=pairs[~same],
        max_iter=max_iter,
        sample_weight=weights,
    ).labels
    assert_allclose(np.bincount(labels, weights), loads, rtol=share)
    assert_allclose(np.bincount(labels), sizes, rtol=0, atol=3)
    assert_array_equal(labels[pairs[:, 0]] == labels[pairs[:, 1]], same)


@pytest.mark.parametrize(("k", "share"), [(3, 0.02), (4, 0.05), (5, 0.1)])
def test_near_the_integer_programme(k, share):
    X, weights = towns(200, k)
    limits = within(weights, k, share)
    fit = pc.constrained_kmeans(X, k, sample_weight=weights, **limits)
    costs = pc.distances(X, fit.centers, metric="sqeuclidean") * weights[:, None]
    rules = [
        LinearConstraint(sparse.kron(sparse.eye(200), np.ones((1, k))), 1, 1),
        LinearConstraint(sparse.kron(weights[None], sparse.eye(k)), *limits.values()),
    ]
    best = milp(costs.ravel(), constraints=rules, integrality=1, bounds=Bounds(0, 1))
    assert_allclose(fit.inertia, costs[np.arange(200), fit.labels].sum())
    assert best.mip_dual_bound * (1 - 1e-9) <= fit.inertia <= 1.01 * best.fun


def test_territories_with_a_giant_city_in_any_order():
    X, weights = towns(6000)
    weights[0] = 0.7 * weights.sum() / 12
    limits, order = within(weights, 12, 0.005), np.random.default_rng(0).permutation(6000)
    labels = pc.constrained_kmeans(X, 12, sample_weight=weights, **limits).labels
    assert_allclose(np.bincount(labels, weights), weights.sum() / 12, rtol=0.005)
    model = ConstrainedKMeans(12, **limits).fit(X[order], sample_weight=weights[order])
    assert_array_equal(model.labels_, labels[order])


def test_routes_that_are_nearly_full():
    X, loads = towns(120)[0], np.random.default_rng(1).integers(1, 30, 120)
    most = np.ceil(1.01 * loads.sum() / 15)
    labels = pc.constrained_kmeans(X, 15, max_weight=most, sample_weight=loads).labels
    assert np.bincount(labels, loads).max() <= most


def test_rows_weigh_one_by_default_and_decimals_fit():
    X = [0, 1, 2, 3, 4, 50]
    assert np.bincount(pc.constrained_kmeans(X, 2, max_weight=3).labels).tolist() == [3, 3]
    fit = pc.constrained_kmeans(X, 2, max_weight=0.3, sample_weight=[0.1] * 6)
    assert np.bincount(fit.labels).tolist() == [3, 3]


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"max_size": 600}, "max_size counts rows.*min_weight and max_weight"),
        ({"min_size": 400}, "min_size counts rows.*min_weight and max_weight"),
        ({"min_size": 5000}, "min_size contradicts the data: it needs 10000 rows"),
        ({"max_weight": 400}, "max_weight contradicts the data: it allows 800"),
        ({"min_weight": 501}, "min_weight contradicts the data: it needs 1,002"),
        ({"min_weight": 9, "max_weight": 8}, "min_weight is above max_weight"),
        ({"max_weight": 650, "must_link": [(2, 3)]}, "row 2 with the rows that must_link joins"),
        ({"max_weight": np.nan}, "max_weight must be one number from 0 up"),
        ({"min_weight": [1, 2, 3]}, "min_weight must be one number from 0 up, or 2 of them"),
        ({"max_weight": [450, 550]}, "no solution was found"),
    ],
)
def test_refusals_name_the_cause(limits, message):
    with pytest.raises(ValueError, match=message):
        pc.constrained_kmeans([0, 1, 2, 3], 2, sample_weight=[100, 200, 300, 400], **limits)


@pytest.mark.parametrize("max_size", [4, 100, 10**6])
def test_a_size_that_cannot_mean_weight_is_no_limit(max_size):
    fit = pc.constrained_kmeans([0, 1, 2, 30], 2, max_size=max_size, sample_weight=[250] * 4)
    assert sorted(np.bincount(fit.labels)) == [1, 3]
