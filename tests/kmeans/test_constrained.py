import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import sample, samples, three_blobs
from scipy import sparse
from scipy.optimize import linprog
from sklearn.metrics import adjusted_rand_score

import peakcore as pc


def least_cost(costs, lo, hi):
    n, k = costs.shape
    each_row, each_cluster = (
        sparse.kron(sparse.eye(n), np.ones(k)),
        sparse.kron(np.ones(n), sparse.eye(k)),
    )
    limits = sparse.vstack([each_cluster, -each_cluster])
    return linprog(costs.ravel(), limits, np.append(hi, -lo), each_row, np.ones(n)).fun


@given(samples(200, 5, least_rows=60), st.integers(1, 7), st.integers(0, 12), st.integers(1, 4))
def test_assignment_is_optimal(level, X, k, slack, max_iter):
    rng = np.random.default_rng(slack)
    sizes, weights = rng.multinomial(len(X), np.ones(k) / k), 1 + rng.random(len(X)) * (slack % 2)
    lo, hi = (
        (sizes - rng.integers(slack + 1, size=k)).clip(0),
        sizes + rng.integers(slack + 1, size=k),
    )
    result = pc.constrained_kmeans(
        X, k, min_size=lo, max_size=hi, max_iter=max_iter, sample_weight=weights
    )
    assert_array_equal(found := np.bincount(result.labels, minlength=k), found.clip(lo, hi))
    costs = pc.distances(X, result.centers, metric="sqeuclidean") * weights[:, None]
    assert_allclose(result.inertia, least_cost(costs, lo, hi), rtol=1e-7, atol=1e-9)


def test_optimal_on_many_rows():
    X = sample("heavy", 2400, 2).clip(-20, 20)
    result = pc.constrained_kmeans(X, 6, min_size=400, max_iter=2)
    costs = pc.distances(X, result.centers, metric="sqeuclidean")
    assert_allclose(result.inertia, least_cost(costs, np.full(6, 400), np.full(6, 400)), rtol=1e-9)


def pairs_from(labels, count, rng):
    pairs = rng.integers(len(labels), size=(count, 2))
    together = labels[pairs[:, 0]] == labels[pairs[:, 1]]
    return pairs[together], pairs[~together]


@given(
    samples(200, 4, least_rows=60),
    st.integers(2, 6),
    st.sampled_from([10, 100, 600]),
    st.booleans(),
    st.booleans(),
)
def test_every_constraint_holds_whatever_the_geometry(X, k, count, with_sizes, with_must):
    rng = np.random.default_rng(count)
    must, cannot = pairs_from(hidden := rng.permutation(len(X)) % k, count, rng)
    must, sizes = must[: len(must) * with_must], np.bincount(hidden)
    lo, hi = (sizes.min() - 2, sizes.max() + 2) if with_sizes else (0, len(X))
    labels = pc.constrained_kmeans(
        X, k, min_size=lo, max_size=hi, must_link=must, cannot_link=cannot
    ).labels
    assert (labels[must[:, 0]] == labels[must[:, 1]]).all()
    assert (labels[cannot[:, 0]] != labels[cannot[:, 1]]).all()
    assert_array_equal(found := np.bincount(labels, minlength=k), found.clip(lo, hi))


def test_pairs_raise_the_agreement():
    rng, truth = np.random.default_rng(0), np.arange(600) % 3
    X = rng.normal(size=(600, 2)) + 2 * np.eye(3)[truth, :2]
    must, cannot = pairs_from(truth, 1200, rng)
    guided = pc.constrained_kmeans(X, 3, must_link=must, cannot_link=cannot)
    assert adjusted_rand_score(truth, guided.labels) > 0.3 + adjusted_rand_score(
        truth, pc.kmeans(X, 3).labels
    )


def test_without_constraints_it_is_kmeans():
    X = sample("clustered", 500, 3)
    assert_array_equal(
        pc.constrained_kmeans(X, 9, init=X[:9]).labels, pc.kmeans(X, 9, init=X[:9]).labels
    )


CLIQUE = [(a, b) for a in range(4) for b in range(a)]


@pytest.mark.parametrize(
    ("k", "options", "message"),
    [
        (3, {"min_size": 51}, "min_size.*153 rows"),
        (3, {"max_size": [50, 50, 49]}, "max_size.*149 rows"),
        (3, {"min_size": [0, 9, 0], "max_size": [99, 8, 99]}, "above max_size for cluster 1"),
        (3, {"max_size": 0.5}, "whole number"),
        (3, {"must_link": [(0, 5), (5, 9)], "cannot_link": [(9, 0)]}, "rows 9 and 0.*chain"),
        (3, {"must_link": [(0, i) for i in range(60)], "max_size": 55}, "joins 60 rows"),
        (3, {"must_link": [(0, 150)]}, "must_link names row 150"),
        (3, {"cannot_link": [0, 1]}, "pairs of row numbers"),
        (2, {"cannot_link": CLIQUE[:3]}, "odd length"),
        (3, {"cannot_link": CLIQUE}, "no solution was found"),
    ],
)
def test_contradictions(k, options, message):
    with pytest.raises(ValueError, match=message):
        pc.constrained_kmeans(three_blobs()[0], k, **options)
