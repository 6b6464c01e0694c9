"""`plot.clusters` and `plot.silhouette` show the rows as the method saw them."""

import re
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import three_blobs
from scipy import sparse

import peakcore as pc
from peakcore import plot

X, TRUTH = three_blobs()
# The last column says nothing, in units that swamp the others.
LOUD = np.column_stack([X, X.sum(axis=1), X[:, 0] - X[:, 1], 1e5 * np.sin(np.arange(len(X)))])
TABLE = pd.DataFrame(LOUD, columns=list("abcde"))
MIXED = TABLE.assign(word=np.array(list("xyz"))[TRUTH])
PLACES = X + np.array([40, -100])


def drawn(ax):
    return [np.asarray(each.get_offsets()) for each in ax.collections]


def share(title):
    return float(re.search(r"\(([\d.]+)% of variance\)", title)[1])


@pytest.mark.parametrize(
    "fit",
    [
        lambda X: pc.kmeans(X, 3, scale="zscore"),
        lambda X: pc.fuzzy_cmeans(X, 3, scale="zscore"),
        lambda X: pc.kmedoids(X, 3, scale="zscore"),
        lambda X: pc.subtractive(X, scale="zscore"),
        lambda X: pc.subtractive(X, 0.4, polish=True),
        lambda X: pc.quick_mountain(X, 0.4),
        lambda X: pc.mean_shift(X, 0.5),
        lambda X: pc.hdbscan(X, scale="zscore"),
        lambda X: pc.dbscan(X, 1, 4, metric="seuclidean"),
        lambda X: pc.mixture(X, 3),
        lambda X: pc.grid_clusters(X, np.ptp(LOUD, axis=0) / 3, 2),
        lambda X: pc.choose_k(X, [2, 3], scale="zscore"),
        pc.cluster,
    ],
)
@pytest.mark.parametrize(
    "rows", [LOUD, TABLE, pl.from_pandas(TABLE)], ids=lambda X: type(X).__module__
)
def test_units_that_the_method_undid_do_not_muddle_the_picture(fit, rows):
    assert pc.silhouette(drawn(plot.clusters(rows, TRUTH))[0], TRUTH).mean() < 0.1
    assert pc.silhouette(drawn(plot.clusters(rows, fit(rows)))[0], TRUTH).mean() > 0.6


@pytest.mark.parametrize(
    ("rows", "fit"),
    [
        (TABLE, lambda X: pc.kmeans(X, 3, scale="range")),
        (MIXED, lambda X: pc.mixture(X, 3)),
        (sparse.csr_array(LOUD), lambda X: pc.kmeans(X, 3, scale="zscore")),
    ],
)
def test_means_lie_amid_their_rows(rows, fit):
    result = fit(rows)
    dots, centers = drawn(plot.clusters(rows, result))
    assert_allclose(centers, [dots[result.labels == j].mean(axis=0) for j in range(3)], atol=1e-3)


@pytest.mark.parametrize(
    ("rows", "metric"),
    [
        (MIXED, None),
        (pc.distances(X), "precomputed"),
        (pc.distances(X, condensed=True), "precomputed"),
        (sparse.csr_array(LOUD), "cosine"),
        (sparse.csr_array(LOUD), "correlation"),
        (np.abs(LOUD), "canberra"),
        (X, "cosine"),
    ],
)
def test_peaks_in_a_metric_are_marked_on_their_rows(rows, metric):
    peaks = pc.subtractive(rows, n_clusters=3, metric=metric)
    dots, centers = drawn(plot.clusters(rows, peaks))
    assert_allclose(centers, dots[peaks.indices], atol=1e-9)


def test_axes_give_their_share_of_variance_and_their_columns():
    ax = plot.clusters(TABLE[list("abe")], TRUTH)
    assert ax.get_xlabel() == "first principal axis (100% of variance)\nmore e"
    ax = plot.clusters(LOUD, pc.kmeans(LOUD, 3, scale="zscore"))
    shares = np.linalg.eigvalsh(np.corrcoef(LOUD.T))[:-3:-1] * 20
    assert_allclose([share(ax.get_xlabel()), share(ax.get_ylabel())], shares, atol=0.5)


def test_two_columns_keep_their_units():
    ax = plot.clusters(TABLE[["b", "a"]], fit := pc.kmeans(TABLE[["a", "b"]], 3, scale="zscore"))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", "b")
    assert_allclose(np.vstack(drawn(ax)), np.vstack([X, fit.centers]))


def test_other_columns_than_the_fit_had_are_drawn_as_they_are():
    for fit in (pc.hdbscan(LOUD), pc.dbscan(pc.distances(X), 1, 4, metric="precomputed")):
        assert_allclose(drawn(plot.clusters(X, fit))[0], X)


def test_an_empty_row_bends_no_axis():
    table = MIXED.reindex(range(len(X) + 1))
    dots = drawn(plot.clusters(table, pc.kmedoids(table, 3)))[0]
    assert_allclose(dots, [*drawn(plot.clusters(MIXED, TRUTH))[0], (0, 0)], atol=1e-9)


def test_sparse_rows_give_the_dense_picture_and_stay_sparse():
    rows = pc.standardize(LOUD)
    wide = sparse.hstack([sparse.csr_array(rows), sparse.csr_array((len(X), 200_000))]).tocsr()
    expected = plot.clusters(rows, TRUTH)
    tracemalloc.start()
    ax = plot.clusters(wide, TRUTH)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * np.prod(wide.shape) / 3
    assert_allclose(np.abs(drawn(ax)[0]), np.abs(drawn(expected)[0]), atol=1e-9)
    assert ax.get_xlabel() == expected.get_xlabel()


def test_a_graph_is_drawn_along_its_paths():
    graph = sparse.diags_array(np.ones(39), offsets=1).tocsr()
    dots = drawn(plot.clusters(graph, pc.dbscan(graph, 1, 2, metric="precomputed")))[0]
    assert abs(np.corrcoef(dots[:, 0], np.arange(40))[0, 1]) > 0.999


@pytest.mark.parametrize(
    ("rows", "result", "metric"),
    [
        (PLACES, pc.subtractive(PLACES, metric=pc.Haversine()), None),
        (PLACES, pc.kmeans(PLACES, 3), pc.Haversine()),
        (np.radians(PLACES), pc.subtractive(np.radians(PLACES), metric="haversine"), None),
    ],
)
def test_longitude_goes_across(rows, result, metric):
    ax = plot.clusters(rows, result, metric=metric)
    assert_allclose(np.vstack(drawn(ax)), np.vstack([rows, result.centers])[:, ::-1])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("longitude", "latitude")
    assert 1.2 < ax.get_aspect() < 1.6


@pytest.mark.parametrize("rows", [LOUD, sparse.csr_array(LOUD)])
@pytest.mark.parametrize("metric", [None, "manhattan"])
def test_silhouettes_are_in_the_scale_of_the_fit(rows, metric):
    scale = {"scale": "zscore"}
    fit = pc.kmedoids(rows, 3, metric=metric, **scale) if metric else pc.kmeans(rows, 3, **scale)
    mean = pc.silhouette(LOUD, fit.labels, metric=metric, **scale).mean()
    assert plot.silhouette(rows, fit).get_xlabel() == f"silhouette (mean {mean:.2f})"
