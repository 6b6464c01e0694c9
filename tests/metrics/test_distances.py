import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import METRICS, sample, samples, suited
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import silhouette_samples
from sklearn.metrics.pairwise import haversine_distances

import peakcore as pc

NUMERIC = [metric for metric in METRICS if metric not in ("gower", "seuclidean", "mahalanobis")]


def peer(X, Y, metric):
    if isinstance(metric, pc.Minkowski):
        return cdist(X, Y, "minkowski", p=metric.p)
    if metric in ("jaccard", "dice", "braycurtis"):  # SciPy gives NaN between rows of zeros.
        return np.nan_to_num(
            cdist(*((X, Y) if metric == "braycurtis" else (X != 0, Y != 0)), metric)
        )
    return (
        haversine_distances(X, Y)
        if metric == "haversine"
        else cdist(X, Y, metric.replace("manhattan", "cityblock"))
    )


@pytest.mark.parametrize("metric", [*NUMERIC, pc.Minkowski(np.inf), pc.Minkowski(1)], ids=str)
@given(X=samples(300, 30, least_rows=2))
def test_peers_agree(level, metric, X):
    X = suited(X, metric)
    Y = X[::-2][:40]
    found = pc.distances(X, Y, metric=metric)
    assert_allclose(found, peer(X, Y, metric), rtol=1e-12, atol=2e-15)
    rows, least = pc.nearest(X, Y, metric=metric)
    assert_array_equal(least, found.min(axis=1))
    assert_array_equal(found[np.arange(len(X)), rows], least)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
@pytest.mark.parametrize("d", [1, 3, 20])
def test_metrics_that_scale_themselves(level, metric, d):
    X, Y = sample("clustered", 200, d) * np.logspace(0, 6, d), sample("clustered", 30, d, 1)
    assert_allclose(pc.distances(X, metric=metric, condensed=True), pdist(X, metric), rtol=1e-9)
    spread = {"V": X.var(axis=0, ddof=1)}
    spread = spread if metric == "seuclidean" else {"VI": np.linalg.inv(np.atleast_2d(np.cov(X.T)))}
    assert_allclose(pc.distances(X, Y, metric=metric), cdist(X, Y, metric, **spread), rtol=1e-9)
    counts = np.arange(200) % 3 + 1
    trees = (
        pc.linkage(X, metric=metric, sample_weight=counts),
        pc.linkage(X.repeat(counts, 0), metric=metric),
    )
    assert_array_equal(trees[0][:, 2], trees[1][-199:, 2])
    idle = np.column_stack([X, np.full(200, 7), *([X.sum(axis=1)] * (metric == "mahalanobis"))])
    assert_allclose(pc.distances(idle, metric=metric), pc.distances(X, metric=metric), rtol=1e-6)


@pytest.mark.parametrize("metric", METRICS, ids=str)
def test_forms_of_the_matrix_and_equal_rows(level, metric):
    X = suited(sample("heavy", 300, 5), metric)
    X[200:] = X[7]
    square = pc.distances(X, metric=metric)
    assert not square[200:, 200:].any()
    condensed = pc.distances(X, metric=metric, condensed=True)
    assert_array_equal(condensed, squareform(square))
    assert_array_equal(pc.distances(condensed, metric="precomputed"), square)
    assert_array_equal(pc.distances(square, metric="precomputed", condensed=True), condensed)


def test_more_columns_than_one_block():
    X = sample("uniform", 4200, 2)
    assert_array_equal(pc.distances(X, condensed=True), pdist(X))


def test_integers_and_far_values_are_exact():
    assert pc.distances(np.uint8([[0]]), np.uint8([[255]])) == 255
    assert pc.distances([[17 * 10**17], [17 * 10**17 + 3]], condensed=True) == 3
    assert pc.distances([[1.7e9], [1.7e9 + 1], [-1e18]], condensed=True)[0] == 1
    assert pc.distances([[0, 0]], [[0, np.pi]], metric="haversine") == np.pi


@pytest.mark.parametrize("metric", METRICS, ids=str)
@given(X=samples(200, 20, least_rows=12), k=st.integers(2, 9))
def test_silhouette(level, metric, X, k):
    X, labels = suited(X, metric), np.arange(len(X)) % k
    D = pc.distances(X, metric=metric)
    expected = silhouette_samples(D, labels, metric="precomputed")
    assert_allclose(pc.silhouette(X, labels, metric=metric), expected, atol=1e-12)
    assert_allclose(pc.silhouette(D, labels, metric="precomputed"), expected, atol=1e-12)


@pytest.mark.parametrize(("n", "k"), [(65, 64), (1100, 2), (2501, 1200), (4300, 37)])
def test_silhouette_where_clusters_straddle_blocks(level, n, k):
    X, labels = sample("uniform", n, 6), (np.random.default_rng(0).random(n) ** 2 * k).astype(int)
    expected = silhouette_samples(cdist(X, X), labels, metric="precomputed")
    assert_allclose(pc.silhouette(X, labels), expected, atol=1e-12)


def test_silhouette_of_tight_clusters_far_apart():
    X, labels = sample("uniform", 1200, 9), np.arange(1200) % 6
    X += labels[:, None] % 2 * 1e9
    expected = silhouette_samples(cdist(X, X), labels, metric="precomputed")
    assert_allclose(pc.silhouette(X, labels), expected, atol=1e-12)


def test_silhouette_labels():
    X = [[0], [1], [5], [99]]
    assert_array_equal(pc.silhouette(X, [7, 7, 3, -1]), [0.8, 0.75, 0, np.nan])
    assert_array_equal(pc.silhouette(X[:3], ["b", "b", "a"]), [0.8, 0.75, 0])
    for labels, message in [
        ([0, 0, 0, -1], "two clusters"),
        ([0, 1], "4 rows"),
        ([0, 1, np.nan, 1], "row 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            pc.silhouette(X, labels)


def test_standardize():
    X = np.column_stack([1.7e9 + np.array([0, 1, 5.0]), np.full(3, 0.1)])
    steps = np.array([[-2, 0], [-1, 0], [3, 0]])
    assert_allclose(pc.standardize(X), steps / np.sqrt(14 / 3))
    assert_allclose(pc.standardize(X, "meanabs"), steps / 2)
    assert_allclose(pc.standardize(X, "range"), [[0, 0], [0.2, 0], [1, 0]])
    with pytest.raises(ValueError, match="method"):
        pc.standardize(X, "robust")


D = squareform(np.arange(1.0, 46))


def changed(row, column, value):
    copy = D.copy()
    copy[row, column] = value
    return copy


@pytest.mark.parametrize(
    ("X", "metric", "message"),
    [
        (D, None, "looks like a matrix of distances"),
        (changed(1, 0, 1 + 1e-12), None, "looks like a matrix of distances"),
        ([1, 2, 3], None, "reshape.*precomputed"),
        (changed(9, 2, 0.5), "precomputed", "symmetric.*row 2, column 9"),
        (-D, "precomputed", "negative.*row 0, column 1"),
        ([1, -1, 1], "precomputed", "negative"),
        (changed(3, 3, 1), "precomputed", "diagonal.*row 3"),
        (changed(9, 1, np.nan), "precomputed", "row 9, column 1"),
        (changed(9, 1, np.inf), "precomputed", "row 9, column 1"),
        (D[:3], "precomputed", "square or condensed"),
        ([1, 2], "precomputed", "condensed matrix has"),
        ([[0, 0, 0]], "haversine", "2 columns"),
        ([[0, 0], [48.9, 2.3]], "haversine", "latitude of 48.9 in row 1.*radians"),
        (D, "taxi", "metric must be one of"),
    ],
)
def test_mistakes_are_refused(level, X, metric, message):
    with pytest.raises(ValueError, match=message):
        pc.distances(X, metric=metric)


def test_square_data_and_rounding_errors_are_accepted():
    assert pc.distances(D, metric="euclidean").shape == pc.distances(D + 1).shape
    assert pc.distances(changed(4, 4, -1e-12), metric="precomputed").min() == 0


def test_a_matrix_too_large_is_refused_at_once():
    with pytest.raises(MemoryError, match=r"72,000,000,000,000 bytes.*nearest"):
        pc.distances(np.zeros((3_000_000, 1)))


@pytest.mark.parametrize("metric", METRICS, ids=str)
@given(n=st.integers(1, 150))
def test_a_mirrored_matrix_is_the_measured_one(metric, n):
    X = suited(sample("lattice", n, 30, n), metric)
    np.testing.assert_array_equal(pc.distances(X, metric=metric), pc.distances(X, X, metric=metric))


@given(samples(300, 70), st.sampled_from([1e-200, 1, 1e140]))
def test_standardize_is_numpys(X, unit):
    X = np.clip(X, -1e6, 1e6)
    deviations = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
    assert_allclose(pc.standardize(X * unit), (X - X.mean(axis=0)) / deviations, atol=1e-12)
