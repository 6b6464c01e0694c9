import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import three_blobs
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.metrics import silhouette_samples, silhouette_score

import peakcore as pc

X, TRUTH = three_blobs()
every_method = pytest.mark.parametrize("method", ["kmeans", "kmedoids", "fuzzy_cmeans"])


def blobs(centers, sizes):
    centers = np.repeat(np.array(centers, float), sizes, axis=0)
    return centers + np.random.default_rng(0).normal(size=centers.shape)


@every_method
def test_wine_has_three_and_the_evidence_is_the_fit_s(method):
    wine = load_wine().data
    found = pc.choose_k(wine, range(1, 8), method=method, scale="zscore")
    assert (found.k, found.ks.tolist()) == (3, [*range(1, 8)])
    assert_array_equal(found.fit.predict(wine), found.labels)
    expected = silhouette_score(pc.standardize(wine), found.labels)
    assert_allclose(found.silhouette[[0, 2]], [np.nan, expected], atol=1e-3)
    assert (np.diff(found.cost) < 0).all() and found.stability[0] == 1 > found.stability[-1]
    if method == "kmeans":
        assert_allclose(found.cost[[0, 2]], [wine.size, found.fit.inertia])


@pytest.mark.parametrize("draw", ["standard_normal", "random"])
@pytest.mark.parametrize("shape", [(40, 2), (200, 1), (200, 3), (3000, 2), (500, 10)])
def test_rows_without_clusters_have_one(draw, shape):
    rows = getattr(np.random.default_rng(0), draw)(shape) * np.linspace(1, 3, shape[1])
    assert pc.choose_k(rows).k == 1
    assert pc.choose_k(rows, [3, 2]).k in (2, 3)


def test_many_clusters_are_found_in_a_sample():
    rows = blobs(8 * np.mgrid[:6, :5].reshape(2, -1).T, 200)
    found = pc.choose_k(rows, range(1, 41))
    assert found.k == 30 and np.ptp(np.bincount(found.labels)) < 5


def test_clusters_within_far_groups_are_counted():
    centers = [[0, 0], [15, 0], [0, 15], [110, 0], [125, 0]]
    found = pc.choose_k(blobs(centers, 100), range(1, 10))
    assert (found.k, found.ks[np.nanargmax(found.silhouette)]) == (5, 2)


@every_method
def test_weights_are_copies_in_any_order_on_any_threads(method):
    counts = np.arange(len(X)) % 4
    copies = np.random.default_rng(0).permutation(X.repeat(counts, axis=0))
    weighted = pc.choose_k(X, range(1, 6), method=method, sample_weight=counts, n_threads=1)
    copied = pc.choose_k(copies, range(1, 6), method=method, n_threads=3)
    assert weighted.k == copied.k == 3
    for name in ("cost", "silhouette", "stability"):
        assert_allclose(getattr(weighted, name), getattr(copied, name))


def test_tables_matrices_and_sparse_rows():
    table = pd.DataFrame({"x": X[:, 0], "kind": np.array(["a", "b", "c"])[TRUTH]})
    table.loc[3, "x"] = np.nan
    assert pc.choose_k(table, method="kmedoids").k == 3
    assert pc.choose_k(pc.distances(X), method="kmedoids", metric="precomputed").k == 3
    words = TRUTH[:, None] * 9 + np.random.default_rng(0).integers(9, size=(len(X), 8))
    documents = sparse.csr_array(np.eye(900)[words].sum(axis=1))
    assert pc.choose_k(documents, range(1, 7)).k == 3
    assert pc.choose_k(documents, range(1, 7), method="kmedoids", metric="cosine").k == 3


@every_method
@pytest.mark.parametrize("rows", [[[5]], [[5], [5], [5]], [[1], [2]]])
def test_next_to_no_rows_have_one_cluster(rows, method):
    assert pc.choose_k(rows, method=method).k == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ks": 5}, "ks must be a sequence"),
        ({"ks": []}, "ks is empty"),
        ({"ks": [0, 1]}, "each of ks"),
        ({"ks": range(1, 10**9)}, "each of ks"),
        ({"ks": [2, 151]}, "the largest of ks"),
        ({"metric": "cosine"}, "use method='kmedoids'"),
        ({"method": "ward"}, "method must be one of"),
    ],
)
def test_mistakes_with_counts(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pc.choose_k(X, **options)


def test_stability_tells_blobs_from_slices():
    assert pc.stability(X, lambda rows: pc.kmeans(rows, 3)).min() > 0.9
    blob = np.random.default_rng(0).normal(size=(1000, 10))
    assert pc.stability(blob, lambda rows: pc.kmeans(rows, 5)).mean() < 0.75


def test_stability_is_the_mean_best_jaccard_index():
    calls = []

    def fit(rows):
        labels = np.random.default_rng(len(calls)).integers(-1, 3, len(rows)) * 5
        calls.append((rows, labels := labels.clip(-1)))
        return labels

    found = pc.stability(np.arange(60), fit, n_resamples=4)
    (_, first), *others = calls

    def best(label, rows, labels):
        own = set(rows[first[rows] == label])
        rivals = [set(rows[labels == other]) for other in (0, 5, 10)]
        return max(len(own & rival) / len(own | rival) for rival in rivals)

    assert_allclose(found, [np.mean([best(j, *call) for call in others]) for j in (0, 5, 10)])


@pytest.mark.parametrize("form", [np.ndarray.tolist, pd.DataFrame, pl.DataFrame, sparse.coo_array])
def test_stability_takes_rows_in_any_form(form):
    def fit(rows):
        return pc.dbscan(rows, 0.6)

    assert_array_equal(pc.stability(form(X), fit), pc.stability(X, fit))


def test_stability_needs_a_function_that_labels_its_rows():
    with pytest.raises(TypeError, match="fit must be a function"):
        pc.stability(X, pc.kmeans(X, 3))
    with pytest.raises(ValueError, match="one value for each"):
        pc.stability(X, lambda rows: TRUTH)


@pytest.mark.parametrize("method", ["kmeans", "fuzzy_cmeans"])
@pytest.mark.parametrize("wild", [1, 1e9])
def test_wide_rows_are_fitted_as_well_on_their_leading_axes(method, wild):
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=400)
    rows = rng.normal(size=(400, 150)) + 2 * rng.normal(size=(5, 150))[truth]
    rows[0] *= wild
    truth[0] = truth[0] if wild == 1 else 5
    choice = pc.choose_k(rows, [k := truth.max() + 1], method=method)
    assert len(set(zip(choice.labels, truth, strict=True))) == k == len(set(choice.labels))


def test_costs_of_wide_rows_are_those_of_their_own_columns():
    rows = np.random.default_rng(0).normal(size=(300, 200))
    costs = pc.choose_k(rows, [1, 2, 5]).cost
    assert_allclose(costs[0], rows.var(axis=0).sum() * len(rows))
    ratios = costs[1:] / [pc.kmeans(rows, k, n_init=10).inertia for k in (2, 5)]
    assert 0.99 < ratios.min() <= ratios.max() <= 1


def test_silhouette_weights_are_copies(level):
    counts, fit = np.arange(len(X)) % 4, pc.kmeans(X, 5)
    found = pc.silhouette(X, fit, sample_weight=counts)
    expected = silhouette_samples(X.repeat(counts, axis=0), fit.labels.repeat(counts))
    assert_allclose(found.repeat(counts), expected, atol=1e-7)
    assert np.isnan(found[counts == 0]).all()
    shares = np.full(len(X), 1 / len(X))
    assert_allclose(pc.silhouette(X, fit, sample_weight=shares), pc.silhouette(X, fit.labels))
