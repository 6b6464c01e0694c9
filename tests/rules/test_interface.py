"""The rules that every function follows."""

import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import pytest
from methods import MEASURES, METHODS, every, every_function, predicts, reads_gaps, with_metric
from numpy.testing import assert_allclose, assert_array_equal
from samples import METRICS, assert_identical, canonical, sample, suited, three_blobs
from scipy.sparse import csr_array

import peakcore as pc
from peakcore._simd import dispatch

X, TRUTH = three_blobs()


def spoiled(value, dtype=float):
    rows = X.astype(dtype)
    rows[7, 1] = rows[90, 1] = value
    return rows


@every_function
@pytest.mark.parametrize("dtype", [list, np.float16, np.int8, np.uint64, np.longdouble, object])
def test_any_real_input(function, dtype):
    rows = X.round() + 9
    given = rows.tolist() if dtype is list else rows.astype(dtype)
    found, expected = function(given), function(rows)
    assert_identical(*(getattr(each, "labels", each) for each in (found, expected)))


@every_function
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (spoiled(np.inf), "row 7, column 1"),
        (pd.DataFrame(spoiled(-np.inf), columns=["a", "b"]), "row 7, column 'b'"),
        (X + 1j, "complex"),
        (csr_array(X + 1j), "sparse|real numbers"),
        (X[:0], "no rows"),
        (X[:, :0], "no columns"),
        (X[None], "3 dimensions"),
    ],
    ids=["infinity", "table", "complex", "sparse", "no rows", "no columns", "3-D"],
)
def test_bad_data(function, bad, message):
    with pytest.raises((ValueError, TypeError), match=f"X .*{message}"):
        function(bad)


@every_function
@pytest.mark.parametrize(
    "bad",
    [spoiled(np.nan), spoiled(None, object), np.ma.masked_equal(spoiled(99), 99)],
    ids=["NaN", "None", "masked"],
)
def test_gaps_are_taken_or_named(function, bad):
    if reads_gaps(function):
        assert len(function(bad[:80]).labels) == 80
        return
    with pytest.raises(ValueError, match=r"X has a (missing|masked) value.* row 7, column 1"):
        function(bad)


@every_function
def test_text_and_threads_are_refused_by_name(function):
    with pytest.raises((ValueError, TypeError), match=r"column 1"):
        function(spoiled("?", object))
    with pytest.raises(ValueError, match="n_threads"):
        function(X, n_threads=0)


@every()
def test_bad_weights(method):
    for weights in (-np.ones(len(X)), np.zeros(len(X)), np.ones(4), spoiled(np.nan)[:, 1]):
        with pytest.raises(ValueError, match="sample_weight"):
            method(X, sample_weight=weights)
    if method.needs_cut:
        with pytest.raises(ValueError, match="sample_weight is 0 in row 0"):
            method(X, sample_weight=np.arange(len(X)))


@every()
def test_one_dimension(method):
    if method.metrics == "none":
        assert_identical(method(X[:, 0]), method(X[:, :1]))
        return
    with pytest.raises(ValueError, match=r"reshape.*precomputed"):
        method(X[:, 0])


@with_metric
@pytest.mark.parametrize("metric", METRICS, ids=str)
def test_every_metric_acts_as_its_matrix(function, metric):
    rows = suited(sample("clustered", 90, 24), metric)
    rows = np.unique(rows, axis=0)
    D = pc.distances(rows, metric=metric)
    if function is MEASURES["nearest"]:
        assert_array_equal(function(rows, metric=metric)[1], D.min(axis=1))
        return
    if function not in METHODS.values():
        assert_allclose(
            function(rows, metric=metric), function(D, metric="precomputed"), atol=1e-12
        )
        return
    unit = np.median(D) / 9
    found, expected = (
        function(*pair[:1], 3, unit, metric=pair[1])
        for pair in [(rows, metric), (D, "precomputed")]
    )
    assert len(found.labels) == len(rows)
    # Ties, draws and coordinates may lead elsewhere.
    if (
        metric not in ("hamming", "jaccard", "dice")
        and not function.draws
        and function is not METHODS["cluster"]
    ):
        assert canonical(found.labels) == canonical(expected.labels)
    if predicts(function):
        assert_array_equal(expected.predict(D), expected.labels)
        assert found.metric == metric or isinstance(found.metric, pc.Gower)


D = pc.distances(X[:9])


@with_metric
@pytest.mark.parametrize(
    ("data", "metric", "message"),
    [
        (D, None, "looks like a matrix of distances"),
        (np.triu(D), "precomputed", "symmetric|no Y"),
        (-D, "precomputed", "negative|no Y"),
        (D + 1, "precomputed", "diagonal|no Y"),
        (X, "haversine", "radians"),
        (
            pd.DataFrame({"a": [*map(str, range(20)), "NA"]}),
            None,
            "nearly all its values are numbers",
        ),
        (X, pc.Gower({"age": "ratio"}), "'age', which X lacks"),
        (X, "minkowski", "metric must be one of"),
    ],
    ids=[
        "matrix",
        "asymmetric",
        "negative",
        "diagonal",
        "degrees",
        "NA",
        "name",
        "unknown",
    ],
)
def test_mistakes_with_metrics(function, data, metric, message):
    with pytest.raises(ValueError, match=message):
        function(data, metric=metric)


@every(lambda method: method.metrics == "euclidean")
def test_means_need_euclid(method):
    assert_allclose(method(pc.distances(X), metric="precomputed").Z, method(X).Z)
    with pytest.raises(ValueError, match="needs Euclidean"):
        method(X, metric="manhattan")


@every_function
def test_instruction_sets_agree(function, level):
    rows = sample("clustered", 700, 3 if function is METHODS["mountain"] else 11)
    found = function(rows)
    dispatch.use("baseline")
    expected = function(rows)
    if isinstance(found, np.ndarray):
        assert_allclose(found, expected, rtol=1e-12, atol=1e-13)
    else:
        assert_identical(*(getattr(each, "labels", each) for each in (found, expected)))


@every(lambda method: method.draws)
def test_random_states(method):
    rows = sample("uniform", 3000, 2)
    assert_identical(method(rows, 9), method(rows, 9, random_state=0))
    assert_identical(
        method(rows, 9, random_state=np.random.default_rng(5)), method(rows, 9, random_state=5)
    )
    assert_identical(*(method(rows, 9, random_state=np.random.RandomState(5)) for _ in range(2)))
    assert len({method(rows, 9, random_state=None).labels.tobytes() for _ in range(8)}) > 1


@every()
def test_numbers_and_types_of_a_result(method):
    result = method(X[::-1].astype(np.float32))
    arrays = [each for each in vars(result).values() if isinstance(each, np.ndarray)]
    assert all(each.dtype == np.float64 for each in arrays if each.dtype.kind == "f")
    places = getattr(result, "centers", getattr(result, "means", None))
    if places is not None:
        assert_array_equal(pc.nearest(X[::-1], places)[0], result.labels)
    elif hasattr(result, "indices"):
        assert result.labels[result.indices].tolist() == [0, 1, 2]
    if places is None and not method.takes_count:
        assert result.labels.tolist() == canonical(result.labels)


@every(predicts)
def test_predict(method):
    result = method(X)
    assert_array_equal(result.predict(X), result.labels)
    assert result.predict(X[4:5]) == result.labels[4]
    with pytest.raises(ValueError, match="3 columns, but 2"):
        result.predict(np.ones((2, 3)))
    with pytest.raises(ValueError, match="row 1, column 0"):
        result.predict([[0, 0], [np.inf, 0]])


@every(predicts)
def test_results_are_frozen_and_pickle_by_public_name(method):
    result = method(X)
    stored = pickle.dumps(result)
    assert b"peakcore._" not in stored
    assert_identical(pickle.loads(stored), result)
    assert "\n" not in repr(result)
    with pytest.raises(FrozenInstanceError):
        result.labels = None
    for each in (result, pickle.loads(stored)):
        arrays = [value for value in vars(each).values() if isinstance(value, np.ndarray)]
        assert not any(array.flags.writeable for array in arrays)


@every()
def test_progress_rises_to_its_total(method):
    """Reports come every 50 ms, so the rows grow until a call makes several."""
    reports, n = [], 2000
    while len(reports) < 5:
        reports, n = [], 3 * n // 2
        rows = sample("uniform", n, 3 if method is METHODS["mountain"] else 12)
        method(rows, 20, 0.1, progress=lambda *report, into=reports: into.append(report))
    assert reports == sorted(reports)
    assert any(0 < done < total for done, total in reports)
    assert reports[-1][0] == reports[-1][1]
