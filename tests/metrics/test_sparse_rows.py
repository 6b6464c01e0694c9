"""The ways to measure sparse rows against a naive one, and rows of zeros under cosine."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import canonical, documents
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import cosine_distances

import peakcore as pc
from peakcore._base import costs

BY_OVERLAPS = ["euclidean", "cityblock", "jaccard", "cosine"]


def scattered(n, d, filled, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) * (rng.random((n, d)) < filled)
    X[rng.integers(n, size=n // 5)] = X[0]
    return X


matrices = st.builds(
    scattered,
    st.integers(12, 300),
    st.integers(1, 200),
    st.sampled_from([0.01, 0.1, 0.9]),
    st.integers(0, 99),
)


@given(matrices, st.sampled_from(BY_OVERLAPS), st.floats(0.01, 0.6))
def test_the_inverted_index_finds_what_the_matrix_holds(X, metric, share):
    X = sparse.csr_array(X)
    with costs.forced(sparse_rows=True):
        D = pc.distances(X, metric=metric)
        eps = np.quantile(D, share, method="lower")
        nearest, apart = pc.neighbors(X, 4, metric=metric)
        fit, walk = pc.dbscan(X, eps, 4, metric=metric), pc.optics(X, 3, metric=metric)
        heights = pc.linkage(X, metric=metric)[:, 2]
        with costs.forced(postings=False):
            plain = pc.optics(X, 3, metric=metric)
    others = D + np.diag(np.full(len(D), np.inf))
    np.testing.assert_array_equal(nearest, others.argsort(kind="stable")[:, :4])
    np.testing.assert_array_equal(apart, np.sort(others)[:, :4])
    wanted = pc.dbscan(D, eps, 4, metric="precomputed")
    assert canonical(fit.labels[fit.core]) == canonical(wanted.labels[wanted.core])
    assert (fit.labels < 0).tolist() == (wanted.labels < 0).tolist()
    np.testing.assert_array_equal(heights, pc.linkage(D, metric="precomputed")[:, 2])
    np.testing.assert_array_equal(walk.ordering, plain.ordering)


@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_long_rows_and_far_ones_keep_their_digits(offset, level):
    X = scattered(40, 6000, np.linspace(0.01, 0.9, 40)[:, None], 0)
    X[:, 0] += offset
    with costs.forced(sparse_rows=True):
        found = pc.distances(sparse.csr_array(X), metric="euclidean")
        labels = pc.kmeans(sparse.csr_array(X), 4, init=X[[1, 9, 20, 39]]).labels
    np.testing.assert_allclose(found, cdist(X, X), 1e-12)
    assert labels.tolist() == pc.kmeans(X, 4, init=X[[1, 9, 20, 39]]).labels.tolist()


@pytest.mark.parametrize("d", [2, 30])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_row_of_zeros_is_at_1_from_all_others(form, d):
    X = np.random.default_rng(0).normal(size=(400, d))
    X[::4], is_zero = 0, np.arange(400) % 4 == 0
    with costs.forced(sparse_rows=True):
        D = pc.distances(form(X), metric="cosine")
        np.testing.assert_allclose(D, cosine_distances(X), 0, 1e-14)
        between = pc.distances(form(X), form(X[:9]), metric="cosine")
        np.testing.assert_allclose(between, cosine_distances(X, X[:9].copy()), 0, 1e-14)
        assert (pc.neighbors(form(X), 3, metric="cosine")[1][is_zero] == 1).all()
        assert (pc.nearest(form(X), form(X), metric="cosine")[1][is_zero] == 1).all()
        labels = np.arange(400) % 3
        np.testing.assert_allclose(
            pc.silhouette(form(X), labels, metric="cosine"),
            pc.silhouette(D, labels, metric="precomputed"),
            0,
            1e-12,
        )
        for fit in (pc.dbscan(form(X), 0.9, metric="cosine"), pc.cluster(form(X), metric="cosine")):
            assert (fit.labels[is_zero] == -1).all()
            assert (fit.predict(form(X))[is_zero] == -1).all()
            assert (fit.labels[~is_zero] >= 0).mean() > 0.8


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_row_of_zeros_takes_no_part_in_spherical_kmeans(form):
    X = np.random.default_rng(0).normal(size=(60, 3))
    wanted, padded = pc.kmeans(X, 3, spherical=True, init=X[:3]), np.vstack([X, np.zeros((5, 3))])
    with costs.forced(sparse_rows=True):
        fit = pc.kmeans(form(padded), 3, spherical=True, init=X[:3])
        assert (
            fit.predict(form(padded)).tolist() == fit.labels.tolist() == [*wanted.labels, *[0] * 5]
        )
    np.testing.assert_allclose(fit.centers, wanted.centers)


def test_cluster_finds_the_topics_of_documents():
    X, topics = documents(1500)
    stranger = sparse.csr_array(([1.0], ([0], [1000])), (2, 1001))
    X = sparse.vstack([sparse.hstack([X, sparse.csr_array((1500, 1))]), stranger]).tocsr()
    fit = pc.cluster(X)
    assert fit.metric == "cosine"
    assert adjusted_rand_score(topics, fit.labels[:-2]) > 0.95
    assert fit.labels[-2:].tolist() == [-1, -1]
    assert fit.predict(X).tolist() == fit.labels.tolist()


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
def test_distances_by_columns_have_the_bits_of_those_by_pairs(metric):
    X = documents(300)[0].tolil()
    X[5], X[6], X[7] = 0, X[8], X[9] * (1 + 1e-9)
    X = X.tocsr()
    found = []
    for by_columns in (False, True):
        with costs.forced(postings=by_columns):
            square, across = (pc.distances(X, Y, metric=metric) for Y in (None, X[:40]))
            found.append((square, across, *pc.nearest(X, X[:40], metric=metric)))
    np.testing.assert_equal(*found)


@pytest.mark.parametrize("metric", ["sqeuclidean", "cityblock"])
@pytest.mark.parametrize("n_others", [3, 40])
def test_rows_that_overflow_the_table_of_columns(metric, n_others, level):
    X = scattered(40, 3000, np.linspace(0.01, 0.9, 40)[:, None], 1)
    rows = sparse.csr_array(X)
    with costs.forced(sparse_rows=True, postings=False):
        found = pc.distances(rows, rows[-n_others:], metric=metric)
        np.testing.assert_array_equal(found.T, pc.distances(rows[-n_others:], rows, metric=metric))
    np.testing.assert_allclose(found, cdist(X, X[-n_others:], metric), 1e-12)


@given(matrices, st.booleans())
def test_sparse_centres_are_the_means_of_their_rows(X, weighted):
    """Sums take only the rows that move, and must leave no trace of those that left."""
    X[:, 0] = np.arange(len(X)) / len(X)
    weights = np.arange(len(X)) % 4 / 3 if weighted else np.ones(len(X))
    with costs.forced(sparse_rows=True):
        fit = pc.kmeans(sparse.csr_array(X), 4, tol=0, sample_weight=weights)
    shares = (fit.labels == np.arange(4)[:, None]) * weights
    means = shares @ X / shares.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(fit.centers, means, 0, 1e-13)
    np.testing.assert_array_equal(fit.centers == 0, means == 0)


@pytest.mark.parametrize("k", [5, 120])
def test_the_inverted_index_draws_the_same_seeds(k):
    X = documents(900)[0]
    X.data *= np.random.default_rng(0).uniform(1, 2, X.nnz)  # So that no two trials tie.
    with costs.forced(postings=False):
        plain = pc.kmeans(X, k, max_iter=1)
    np.testing.assert_array_equal(pc.kmeans(X, k, max_iter=1).centers, plain.centers)
