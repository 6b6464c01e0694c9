import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import assert_identical, canonical, patches, sample
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import peakcore as pc
from peakcore._neighbors import approximate

DIGITS = load_digits()


@pytest.fixture(autouse=True)
def on_few_rows(monkeypatch):
    monkeypatch.setattr(approximate, "LEAST_ROWS", 100)


def rows():
    return patches()[::5] + np.random.default_rng(0).normal(0, 0.1, patches()[::5].shape)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("at", [None, DIGITS.data[:300] + 0.5], ids=["own", "others"])
def test_true_distances_of_nearly_all_neighbours(level, metric, at):
    X = DIGITS.data
    nearest, apart = pc.neighbors(X, 10, at=at, metric=metric, exact=False)
    D = pc.distances(X if at is None else at, X, metric=metric)
    assert_array_equal(apart, np.take_along_axis(D, nearest, axis=1))
    assert (np.diff(apart) >= 0).all() and (np.diff(np.sort(nearest)) > 0).all()
    assert at is not None or (nearest != np.arange(len(X))[:, None]).all()
    assert (apart <= pc.neighbors(X, 10, at=at, metric=metric)[1][:, -1:]).mean() > 0.98


def test_it_is_approximate():
    X = sample("uniform", 3000, 60)
    exact = pc.neighbors(X, 10)[1]
    assert 0.5 < (pc.neighbors(X, 10, exact=False)[1] <= exact[:, -1:]).mean() < 0.99


@pytest.mark.parametrize("X", [rows(), sample("uniform", 3000, 60)], ids=["patches", "uniform"])
def test_row_order_and_threads_change_nothing(X):
    shuffle = np.random.default_rng(0).permutation(len(X))
    found = pc.neighbors(X, 8, exact=False, n_threads=1)
    assert_identical(pc.neighbors(X, 8, exact=False, n_threads=3), found)
    nearest, apart = pc.neighbors(X[shuffle], 8, exact=False)
    assert_array_equal(shuffle[nearest], found[0][shuffle])
    assert_array_equal(apart, found[1][shuffle])


def test_groups_too_tight_for_integers_are_searched_exactly():
    X = sample("uniform", 4000, 30)
    X[::3, 2] = 999_999
    assert_identical(pc.neighbors(X, 8, exact=False), pc.neighbors(X, 8))


def test_copies_and_wild_rows():
    X = DIGITS.data.copy()
    X[:900], X[1000], X[1001, 5] = X[0], 1e100, 1e20
    nearest, apart = pc.neighbors(X, 12, exact=False)
    assert not apart[:900].any() and (np.diff(np.sort(nearest)) > 0).all()
    assert_allclose(apart, np.linalg.norm(X[:, None] - X[nearest], axis=2))


@pytest.mark.parametrize("metric", [None, "cosine"])
def test_cluster(metric):
    X, shuffle = DIGITS.data, np.random.default_rng(0).permutation(len(DIGITS.data))
    found = pc.cluster(X, metric=metric)
    assert found._points.dtype == np.float32
    assert adjusted_rand_score(DIGITS.target, found.labels) > 0.8
    assert_array_equal(pickle.loads(pickle.dumps(found)).predict(X), found.labels)
    shuffled = pc.cluster(X[shuffle].astype("f4"), metric=metric, n_threads=1)
    assert canonical(shuffled.labels) == canonical(found.labels[shuffle])
