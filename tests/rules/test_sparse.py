"""Sparse input gives the result of its dense copy."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from methods import ESTIMATORS, MEASURES, METHODS, every, predicts, table_of
from samples import METRICS, canonical, documents, suited
from scipy import sparse

import peakcore as pc
from peakcore._base import costs
from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._inputs.arrays import read_rows

every_sparse = every(lambda method: method.takes_sparse)


@pytest.fixture
def kept_sparse():
    """A small matrix would be unpacked."""
    with costs.forced(sparse_rows=True):
        yield


def blocks(n=120):
    """Three groups, each with columns of its own, and a few strays in the others."""
    rng, labels = np.random.default_rng(0), np.arange(n) % 3
    X = np.eye(3)[labels].repeat(4, axis=1) * rng.normal(9, 0.5, (n, 12))
    return X + rng.normal(0, 0.5, X.shape) * (rng.random(X.shape) < 0.1)


@every_sparse
@pytest.mark.parametrize("weighted", [False, True])
def test_sparse_rows_give_the_dense_result(method, weighted, kept_sparse):
    X = blocks()
    weights = np.arange(len(X)) % 4 + method.needs_cut if weighted else None
    wanted, found = (method(rows, sample_weight=weights) for rows in (X, sparse.csr_array(X)))
    assert found.labels.tolist() == wanted.labels.tolist()
    for name in ("centers", "heights", "inertia", "cost", "Z"):
        if hasattr(wanted, name):
            np.testing.assert_allclose(getattr(found, name), getattr(wanted, name), 1e-7, 1e-7)


@every(lambda method: method.takes_sparse and predicts(method))
def test_either_fit_predicts_either_form_after_a_pickle(method, kept_sparse):
    forms = blocks(), sparse.csr_array(blocks())
    for X in forms:
        fit = pickle.loads(pickle.dumps(method(X)))
        for rows in forms:
            assert fit.predict(rows).tolist() == fit.labels.tolist()


@every(lambda method: not method.takes_sparse)
def test_a_method_that_needs_dense_rows_says_so(method):
    with pytest.raises(TypeError, match="needs dense rows"):
        method(sparse.csr_array(blocks()))


@table_of(
    "function", MEASURES | {"neighbors": lambda X, **options: pc.neighbors(X, 4, **options)[1]}
)
@pytest.mark.parametrize("metric", METRICS, ids=str)
def test_every_metric_measures_sparse_rows_as_dense(function, metric, kept_sparse):
    X = suited(blocks(), metric) if metric == "haversine" else blocks()
    X[7] = X[3]
    found, wanted = function(sparse.csr_array(X), metric=metric), function(X, metric=metric)
    np.testing.assert_allclose(found, wanted, 1e-11, 1e-12)


@pytest.mark.parametrize("scale", ["zscore", "meanabs", "range"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_scale_serves_sparse_rows(scale, metric, kept_sparse):
    X = np.column_stack([blocks(), np.zeros(120), np.full(120, 0.1)])
    options = {"scale": scale, "metric": metric}
    wanted = pc.distances(X, X[:9], **options)
    for rows in (X[:9], sparse.csr_array(X[:9])):
        np.testing.assert_allclose(
            pc.distances(sparse.csr_array(X), rows, **options), wanted, 0, 1e-12
        )
    fits = [pc.kmeans(rows, 3, scale=scale) for rows in (X, sparse.csr_array(X))]
    np.testing.assert_allclose(fits[0].centers, fits[1].centers, 0, 1e-12)


def untidy(X):
    """Each entry in two halves and in falling order, after a stored zero."""
    rows = [np.flatnonzero(row)[::-1].repeat(2) for row in X]
    columns = np.concatenate([np.append(0, each) for each in rows])
    values = np.concatenate([np.append(0, x[each] / 2) for x, each in zip(X, rows, strict=True)])
    starts = np.cumsum([0] + [len(each) + 1 for each in rows])
    matrix = sparse.csr_array((values, columns, starts), X.shape)
    matrix.indices, matrix.indptr = columns.astype(np.int64), starts.astype(np.int64)
    return matrix


def shuffled(X):
    """Each row's entries in any order, as a vectoriser leaves them."""
    matrix, rng = sparse.csr_array(X), np.random.default_rng(0)
    order = np.lexsort((rng.random(matrix.nnz), matrix.tocoo().row))
    return sparse.csr_array((matrix.data[order], matrix.indices[order], matrix.indptr), X.shape)


FORMS = {
    name: getattr(sparse, name)
    for name in ("csr_matrix", "csc_array", "coo_array", "lil_array", "dok_array", "bsr_array")
}


@table_of("form", FORMS | {"untidy": untidy, "shuffled": shuffled})
def test_every_format_is_read_and_left_as_it_was(form, kept_sparse):
    X = form(blocks())
    before = pickle.dumps(X)
    for metric in ("euclidean", "jaccard"):
        wanted = pc.distances(blocks(), metric=metric)
        np.testing.assert_allclose(pc.distances(X, metric=metric), wanted, 1e-12)
    assert pickle.dumps(X) == before


@pytest.mark.parametrize("d", [200, 70_000])
@pytest.mark.parametrize("twice", [None, 20, 150, 195])
def test_rows_of_every_length_are_sorted(d, twice, kept_sparse, level):
    """Row i has i entries, and row `twice` holds one cell twice."""
    rng, starts = np.random.default_rng(0), np.arange(200).cumsum()
    columns = np.concatenate([rng.choice(d, i, replace=False) for i in range(200)])
    if twice:
        columns[starts[twice] - 1] = columns[starts[twice - 1]]
    X = sparse.csr_array((rng.normal(size=len(columns)), columns, np.append(0, starts)), (200, d))
    tidy = X.tocoo().tocsr()
    assert read_rows(X, Team(2)).values == SparseRows(tidy.indptr, tidy.indices, tidy.data, d)


@pytest.mark.parametrize(("place", "start"), [(0, 1), (3, -5), (3, 10**6), (-1, 10**6)])
def test_unsound_row_starts_are_refused(place, start, kept_sparse):
    X = sparse.csr_array(blocks())
    X.indptr[place] = start
    with pytest.raises(ValueError, match="indices outside its shape"):
        pc.kmeans(X, 3)


def test_duplicates_of_small_integers_do_not_wrap():
    X = sparse.coo_array((np.uint8([200, 200, 1]), ([0, 0, 1], [0, 0, 0])), (2, 1))
    assert pc.distances(X)[0, 1] == 399


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
@pytest.mark.parametrize("index", [-1, 500])
def test_an_index_out_of_range_is_refused(form, index):
    X = sparse.csr_array(blocks()).asformat(form)
    (X.coords[1] if form == "coo" else X.indices)[5] = index
    for call in (lambda: pc.kmeans(X, 3), lambda: pc.dbscan(X, 1), lambda: pc.cluster(X)):
        with pytest.raises(ValueError, match="indices outside its shape"):
            call()


@every(lambda method: method.takes_sparse and not method.models_gaps)
def test_a_bad_cell_is_named(method, kept_sparse):
    X = blocks()
    X[5, 7] = np.inf
    with pytest.raises(ValueError, match="row 5, column 7"):
        method(sparse.csr_array(X))


def test_a_table_of_sparse_columns_is_matched_by_name():
    X, _ = documents(900)
    table = pd.DataFrame(X.toarray()).astype(pd.SparseDtype(float, 0)).add_prefix("w")
    fit = pc.kmeans(table, 6)
    assert fit.labels.tolist() == pc.kmeans(X, 6).labels.tolist()
    assert fit.predict(table[table.columns[::-1]]).tolist() == fit.labels.tolist()
    assert pc.describe(table, fit.labels).traits[0][0][0].startswith("w")


@table_of("estimator", ESTIMATORS)
def test_estimators_take_what_their_tags_say(estimator, kept_sparse):
    wanted = estimator(blocks()[:, ::4], 3, 1)
    X = sparse.csr_matrix(blocks()[:, ::4])
    if wanted.model.__sklearn_tags__().input_tags.sparse:
        assert canonical(estimator(X, 3, 1).labels) == canonical(wanted.labels)
    else:
        with pytest.raises(TypeError, match="parse"):
            estimator(X, 3, 1)


WIDE = {
    "kmeans": lambda X: pc.kmeans(X, 3, polish=False),
    "spherical": lambda X: pc.kmeans(X, 3, spherical=True),
    "subtractive": lambda X: pc.subtractive(X, n_clusters=3, metric="cosine"),
    "cluster": pc.cluster,
    "dbscan": lambda X: pc.dbscan(X, 0.6, metric="cosine"),
    "optics": lambda X: pc.optics(X, metric="cosine"),
    "single": pc.linkage,
    "kmedoids": lambda X: pc.kmedoids(X, 3, metric="manhattan"),
    "neighbors": lambda X: pc.neighbors(X, 5, metric="cosine"),
}


@table_of("function", WIDE)
def test_a_million_columns_are_never_filled_in(function):
    X = documents(600, 10**6)[0]
    tracemalloc.start()
    function(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * X.data.nbytes + 3 * 8 * X.shape[1] + 50e6


def test_centres_that_cannot_fit_are_refused_with_their_size():
    X = sparse.eye_array(10**5, 10**9, format="csr")
    with pytest.raises(MemoryError, match="50,000 centres of 1,000,000,000 columns needs 400,000,"):
        pc.kmeans(X, 50_000)


DOCUMENTS = {
    "kmeans": lambda X: pc.kmeans(X, 40),
    "spherical": lambda X: pc.kmeans(X, 6, spherical=True),
    "divided": lambda X: pc.kmeans(X, 100, init="divide"),
    "from peaks": lambda X: pc.kmeans(X, 6, init="peaks"),
    "cluster": pc.cluster,
    "subtractive": pc.subtractive,
    "average": lambda X: METHODS["average"](X, 6, metric="cosine"),
    "optics": lambda X: METHODS["optics"](X, 6, 0.15, metric="cosine"),
}


@table_of("function", DOCUMENTS)
def test_documents_tie_alike_in_either_form(function):
    X = documents(600)[0]
    assert function(X).labels.tolist() == function(X.toarray()).labels.tolist()


def test_describe_counts_the_zeros(kept_sparse):
    rng = np.random.default_rng(0)
    X = rng.integers(-2, 4, (200, 30)) * (rng.random((200, 30)) < np.linspace(0, 1, 30))
    labels = np.where(X[:, 20] > 0, 5, rng.integers(-1, 3, 200))
    found, wanted = pc.describe(sparse.csr_array(X), labels), pc.describe(X, labels)
    np.testing.assert_allclose(found.contrasts, wanted.contrasts, 0, 1e-14)
    assert (found.typical, found.traits, str(found)) == (wanted.typical, wanted.traits, str(wanted))
