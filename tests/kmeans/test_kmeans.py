import math

import naive_peaks
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, canonical, patches, sample, samples, three_blobs
from sklearn.cluster import KMeans

import peakcore as pc


def squares(X, centers):
    return naive_peaks.squares(X, centers, np.ones(X.shape[1]))


def naive_lloyd(X, centers, tol=1e-4, max_iter=300, spherical=False):
    variances = X.var(axis=0)[np.ptp(X, axis=0) > 0]
    labels, moved = squares(X, centers).argmin(axis=1), len(X)
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        members, own = labels.copy(), squares(X, centers)[np.arange(len(X)), labels]
        farthest = iter(np.lexsort([*X.T[::-1], -own]))
        for empty in np.setdiff1d(range(len(centers)), labels):
            members[next(row for row in farthest if (members == members[row]).sum() > 1)] = empty
        groups = [X[members == j] for j in range(len(centers))]
        new = np.array([[math.fsum(column) / len(rows) for column in rows.T] for rows in groups])
        new /= np.linalg.norm(new, axis=1, keepdims=True) if spherical else 1
        movement, centers = ((new - centers) ** 2).sum(), new
        done = not movement or (movement <= tol * variances.mean() and moved < 0.005 * len(X))
        previous, labels = labels, squares(X, centers).argmin(axis=1)
        moved = (previous != labels).sum()
        if done:
            break
    return centers, labels, n_iter


def assert_naive(X, init, **options):
    centers, labels, _ = naive_lloyd(X.astype(float), init.astype(float), **options)
    result = pc.kmeans(X, len(init), init=init, **options)
    assert_array_equal(result.labels, labels)
    assert_allclose(result.centers, centers, rtol=1e-12, atol=1e-13)
    assert_allclose(result.inertia, ((X - centers[labels]) ** 2).sum(), rtol=1e-10, atol=1e-20)


def test_the_lecture_example():
    X = [2, 4, 10, 12, 3, 20, 30, 11, 25]
    first = pc.kmeans(X, 2, init=[2, 4], max_iter=1)
    assert (first.centers.ravel().tolist(), first.converged) == ([2.5, 16], False)
    last = pc.kmeans(X, 2, init=[2, 4])
    assert (last.centers.ravel().tolist(), last.inertia, last.converged) == ([7, 25], 150, True)


@given(samples(600, 40, least_rows=120), st.integers(1, 100), st.sampled_from(["f4", "f8"]))
def test_naive_lloyd(level, X, k, dtype):
    distinct = np.unique(X.astype(dtype), axis=0)
    assert_naive(X.astype(dtype), np.random.default_rng(0).permutation(distinct)[:k])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("d", "k"), [(4, 150), (9, 70)])
def test_naive_lloyd_over_many_blocks(kind, d, k):
    X = sample(kind, 4000, d)
    assert_naive(X, np.unique(X[:500], axis=0)[:: 400 // k][:k], max_iter=25)


def test_naive_lloyd_on_real_patches(level):
    assert_naive(patches()[::15], patches()[::700], max_iter=20)


@given(samples(least_rows=50, kinds=KINDS[:3]))
def test_empty_clusters_take_the_farthest_rows(X):
    assert_naive(X, np.vstack([X[:2], X[:2], X[:1] + 1e7]))


@pytest.mark.parametrize("wild", [1e9, 1e30])
def test_one_wild_row(level, wild):
    X = np.vstack([sample("clustered", 1500, 9), np.full(9, wild)])
    assert_naive(X, X[:20])
    assert pc.kmeans(X, 7).inertia < 1.2 * 1500 * 9


def test_tight_clusters_far_apart(level):
    X = sample("uniform", 900, 9) + np.arange(900)[:, None] % 2 * 1e8
    assert_naive(X, X[:40])


def test_weights_are_copies_from_the_same_start():
    X, counts = sample("heavy", 300, 3), np.arange(300) % 5
    init = np.vstack([X[1:8], X[1:4]])
    weighted = pc.kmeans(X, 10, init=init, sample_weight=counts)
    repeated = pc.kmeans(X.repeat(counts, axis=0), 10, init=init)
    assert_allclose(weighted.centers, repeated.centers, rtol=1e-12)
    assert_allclose(weighted.inertia, repeated.inertia)


def test_far_from_zero_and_equal_rows():
    assert pc.kmeans(1.7e9 + np.array([0, 1, 2, 10, 11, 12]), 2).inertia == 4
    assert pc.kmeans(np.arange(100) % 3 * 0.1, 3).inertia == 0


@pytest.mark.large
def test_long_float32_sums():
    assert pc.kmeans(np.full(20_000_000, 0.1, np.float32), 1).centers[0, 0] == np.float32(0.1)


def test_spherical(level):
    X = sample("clustered", 500, 12)
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    centers, labels, _ = naive_lloyd(unit, unit[:9], spherical=True)
    result = pc.kmeans(X * np.geomspace(1e-200, 1e9, 500)[:, None], 9, init=X[:9], spherical=True)
    assert_array_equal(result.labels, labels)
    assert_allclose(result.centers, centers, atol=1e-13)
    assert_array_equal(result.predict(3 * X), labels)
    with pytest.raises(ValueError, match="zeros in row 1"):
        pc.kmeans([[1, 0], [0, 1]], 2, init=[[1, 0], [0, 0]], spherical=True)


def naive_plus_plus(X, weights, k, seed):
    shares = np.random.default_rng(seed).random((k, 2 + int(math.log(k))))
    rows = [weights.cumsum().searchsorted(shares[0, 0] * weights.sum())]
    for draws in shares[1:]:
        closest = squares(X, X[rows]).min(axis=1)
        trials = (closest * weights).cumsum().searchsorted(draws * (closest @ weights))
        rows.append(trials[(np.minimum(squares(X, X[trials]).T, closest) @ weights).argmin()])
    return X[rows]


@pytest.mark.parametrize(("n", "d", "k"), [(200, 1, 5), (2500, 3, 30), (1100, 19, 12)])
def test_greedy_seeding(level, n, d, k):
    X, weights = sample("clustered", n, d), np.arange(n) % 3 * 0.7
    expected = pc.kmeans(X, k, init=naive_plus_plus(X, weights, k, 4), sample_weight=weights)
    assert_array_equal(
        pc.kmeans(X, k, random_state=4, sample_weight=weights).labels, expected.labels
    )


def test_random_states_and_restarts():
    X = sample("uniform", 500, 2)
    once = pc.kmeans(X, 30, init="random")
    assert (
        once.inertia
        == pc.kmeans(X, 30, init="random", random_state=np.random.default_rng(0)).inertia
    )
    assert pc.kmeans(X, 30, init="random", n_init=20).inertia < once.inertia
    legacy = [pc.kmeans(X, 30, random_state=np.random.RandomState(1)).inertia for _ in range(2)]
    assert legacy[0] == legacy[1]
    assert len({pc.kmeans(X, 30, random_state=None).inertia for _ in range(3)}) > 1


def test_polish_repairs_the_worst_start():
    centers = np.indices((6, 6)).reshape(2, -1).T * 12
    X = centers.repeat(40, axis=0) + np.random.default_rng(0).normal(size=(1440, 2))
    best = KMeans(36, init=centers).fit(X).inertia_
    assert pc.kmeans(X, 36, init=X[:36]).inertia > 2 * best
    assert_allclose(pc.kmeans(X, 36, init=X[:36], polish=True).inertia, best)


def test_peaks_start_ignores_row_order_and_seed():
    X = patches()[::4]
    shuffle = np.random.default_rng(0).permutation(len(X))
    result = pc.kmeans(X, 12, init="peaks")
    assert_array_equal(
        pc.kmeans(X[shuffle], 12, init="peaks", random_state=5).centers, result.centers
    )


def test_peaks_start_finds_blobs_in_many_columns():
    X, truth = three_blobs(300, 200)
    assert canonical(pc.kmeans(X, 3, init="peaks", max_iter=1).labels) == canonical(truth)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"init": "best"}, "init must be one of"),
        ({"init": [[0, 0]]}, "1 centres, but n_clusters is 3"),
        ({"init": np.ones((3, 3))}, "init has 3 columns"),
        ({"init": np.full((3, 2), np.nan)}, "init has a missing"),
        ({"n_init": 0}, "n_init"),
        ({"max_iter": 0}, "max_iter"),
        ({"tol": -1}, "tol"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        pc.kmeans(three_blobs()[0], 3, **options)
