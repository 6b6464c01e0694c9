"""With this many rows, the steps that are serial on few have forms for many threads."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import assert_identical, canonical, sample
from scipy import ndimage
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

import peakcore as pc
from peakcore._base import costs
from peakcore._base.order import sort_rows
from peakcore._base.team import Team
from peakcore._neighbors.tree import search_tree

N = 150_000
RNG = np.random.default_rng(0)
LONG = {
    "uniform": RNG.random((N, 3)),
    "heavy tails": RNG.standard_cauchy((N, 3)),
    "few values": RNG.integers(3, size=(N, 3)).astype(np.float32),
    "sorted": np.sort(RNG.random((N, 3)), axis=0),
    "a period that misleads samples": np.arange(3.0 * N).reshape(N, 3) % (3 * 32),
}
every_kind = pytest.mark.parametrize("X", LONG.values(), ids=LONG)


@every_kind
def test_the_order_of_rows(X):
    with Team(7) as team:
        order, is_first = sort_rows(X, None, team)
    assert_array_equal(order, np.lexsort(X.T[::-1]))
    assert_array_equal(is_first[1:], np.diff(X[order], axis=0).any(axis=1))


@every_kind
def test_a_tree_halves_at_the_median_with_ties_in_order(X):
    with Team(7) as team:
        tree = search_tree(X, np.ones(3), 64, team)
    order = np.asarray(tree.order)
    for node in range(7):
        rows = np.sort(order[tree.start[node] : tree.stop[node]])
        left = np.sort(order[tree.start[node] : tree.stop[2 * node + 1]])
        keys = X[rows, tree.split_dims[node]]
        assert_array_equal(left, np.sort(rows[keys.argsort(kind="stable")[: len(left)]]))
        assert tree.split_values[node] == np.sort(keys)[len(left) - 1]


@every_kind
def test_kmeans_centres_are_the_means(X):
    fit = pc.kmeans(X, 5, tol=0, n_threads=7)
    means = [X[fit.labels == label].mean(axis=0, dtype=float) for label in range(5)]
    assert fit.converged
    assert_allclose(fit.centers, means, rtol=1e-10)


@pytest.mark.parametrize("kind", ["uniform", "sorted"])
def test_dense_cells_are_an_images_components(kind):
    X = LONG[kind][:, :2]
    cells = tuple(((X - X.min(axis=0)) // 0.01).astype(int).T)
    counts = np.zeros((100, 100))
    np.add.at(counts, cells, 1)
    expected = ndimage.label(counts >= 18, np.ones((3, 3)))[0][cells] - 1
    found = pc.grid_clusters(X, 0.01, 18, n_threads=7)
    assert_array_equal(canonical(found.labels), canonical(expected))
    assert_array_equal(found.predict(X), found.labels)


@pytest.mark.parametrize("d", [1, 2, 30])
@pytest.mark.parametrize("in_rounds", [False, True])
def test_wards_rounds_give_scipys_tree(d, in_rounds):
    X = sample("clustered", 3000, d) if d > 1 else (1.001 ** np.arange(3000.0))[:, None]
    with costs.forced(merging_rounds=in_rounds):
        found = pc.linkage(X, "ward", n_threads=7)
    expected = hierarchy.linkage(X, "ward")
    assert_array_equal(found[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    assert_allclose(found[:, 2], expected[:, 2], rtol=1e-9)


def test_prices_from_a_sample_leave_no_cycle_of_moves_that_gains():
    X, k = sample("clustered", 40_000, 4), 6
    fit = pc.constrained_kmeans(X, k, init=X[:k], max_size=len(X) // k + 1, max_iter=2)
    squares = pc.distances(X, fit.centers, metric="sqeuclidean")
    squares -= squares[np.arange(len(X)), fit.labels, None]
    cheapest = np.array([squares[fit.labels == label].min(axis=0) for label in range(k)])
    for via in range(k):
        cheapest = np.minimum(cheapest, cheapest[:, via, None] + cheapest[via])
    assert np.bincount(fit.labels).max() == len(X) // k + 1
    assert cheapest.diagonal().min() > -1e-9


def test_cluster_parts_blobs_that_touch():
    truth = np.arange(N) % 3
    X = np.random.default_rng(0).normal(size=(N, 2)) + 6 * np.eye(3, 2)[truth]
    found = pc.cluster(X, n_threads=7)
    assert found.n_clusters == 3
    assert adjusted_rand_score(truth, found.labels) > 0.98
    assert_array_equal(found.predict(X[::50]), found.labels[::50])


CALLS = {
    "subtractive": lambda X, **o: pc.subtractive(X, 0.1, **o),
    "quick_mountain": lambda X, **o: pc.quick_mountain(X, 0.3, refine=False, **o),
    "kmeans": lambda X, **o: pc.kmeans(X, 20, **o),
    "constrained_kmeans": lambda X, **o: pc.constrained_kmeans(
        X, 8, max_size=N // 8, max_iter=3, **o
    ),
    "kmedoids": lambda X, **o: pc.kmedoids(X[:8000], 5, **o),
    "mixture": lambda X, **o: pc.mixture(X, 4, covariance="full", max_iter=5, **o),
    "ward": lambda X, **o: pc.linkage(X, "ward", **o),
    "cluster": pc.cluster,
    "hdbscan": lambda X, **o: pc.hdbscan(X, 15, **o),
    "dbscan": lambda X, **o: pc.dbscan(X, 0.02, **o),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_same_bits_from_any_threads(call):
    X = sample("clustered", N, 2)
    alone = call(X, n_threads=1)
    for n_threads in (2, 7, 64):
        assert_identical(call(X, n_threads=n_threads), alone)
