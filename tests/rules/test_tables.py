"""Tables as they arrive, against every method."""

import unicodedata
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from methods import (
    ESTIMATORS,
    ESTIMATORS_OF_GAPS,
    METHODS,
    every,
    every_estimator,
    every_function,
    is_tree,
    predicts,
    reads_gaps,
    takes_gaps,
    with_metric,
)
from numpy.testing import assert_allclose, assert_array_equal
from samples import POLARS, assert_identical, canonical, pl, three_blobs

import peakcore as pc
from peakcore import estimators

X, TRUTH = three_blobs()
WHOLE = X.round()
CLEAN = pd.DataFrame(WHOLE, columns=["a", "b"])
KINDS = np.array(["Male", "Female", "Né"])[TRUTH]
TABLES = [pd.DataFrame, *POLARS, pa.table]


def outcome(result):
    return getattr(result, "labels", getattr(result, "leaves", result))


def by_gower(function, table, metric=None):
    options = {"unit": 0.02} if function in METHODS.values() else {}
    return function(table, metric=metric, **options)


NUMERIC = {
    "sparse": CLEAN.astype(pd.SparseDtype(float, 0)),
    "sparse with gaps as fill": CLEAN.astype({"a": pd.SparseDtype(float)}),
    "big-endian": CLEAN.astype({"a": ">f8", "b": ">i4"}),
    "all big-endian": CLEAN.astype(">f8"),
    "longdouble": CLEAN.astype({"a": np.longdouble}),
    "float16": CLEAN.astype(np.float16),
    "lists in pandas": pd.DataFrame({"v": WHOLE.tolist()}),
    "arrays in pandas": pd.DataFrame({"v": list(WHOLE[:, :1]), "b": WHOLE[:, 1]}),
    "lists in Arrow": pa.table({"v": WHOLE.tolist()}),
    "tensors in Arrow": pa.table({"v": pa.FixedShapeTensorArray.from_numpy_ndarray(WHOLE)}),
}
if pl:
    NUMERIC |= {
        "Int128": pl.from_pandas(CLEAN).cast(pl.Int128),
        "lists in Polars": pl.DataFrame({"v": WHOLE.tolist()}),
        "arrays in Polars": pl.DataFrame({"v": WHOLE}),
    }
every_numeric_table = pytest.mark.parametrize("table", NUMERIC.values(), ids=NUMERIC)


@every_function
@every_numeric_table
def test_other_dtypes_and_vectors_in_cells(function, table):
    found, expected = function(table), function(CLEAN)
    assert_identical(outcome(found), outcome(expected))
    assert type(getattr(found, "metric", None)) is type(getattr(expected, "metric", None))
    if hasattr(found, "predict"):
        assert_array_equal(found.predict(table), found.labels)


@every_estimator
@every_numeric_table
def test_the_same_through_estimators(estimator, table):
    assert_array_equal(estimator(table, 3, 1).labels, estimator(WHOLE, 3, 1).labels)


@every_function
def test_a_series_of_vectors(function):
    for series in (
        pd.Series(list(WHOLE)),
        *(table({"v": WHOLE.tolist()})["v"] for table in POLARS),
    ):
        assert_identical(outcome(function(series)), outcome(function(WHOLE)))


@every_function
@pytest.mark.parametrize("table", TABLES)
def test_vectors_that_cannot_be_columns_are_named(function, table):
    ragged = [[1.0], *WHOLE.tolist()[1:]]
    for columns in ({"v": ragged}, {"v": [[kind] for kind in KINDS.tolist()]}):
        with pytest.raises(TypeError, match="column 'v'"):
            function(table(columns))


@with_metric
@pytest.mark.parametrize("table", TABLES)
def test_vectors_in_a_mixed_table_are_named(function, table):
    mixed = table({"v": WHOLE.tolist(), "kind": KINDS.tolist()})
    with pytest.raises(TypeError, match="column 'v' holds vectors"):
        by_gower(function, mixed)


@with_metric
@pytest.mark.parametrize("convert", [lambda t: t, pa.table, lambda t: t.astype(object)])
def test_a_period_is_a_date(function, convert):
    months = pd.PeriodIndex.from_ordinals(600 + WHOLE[:, 0].astype(int), freq="M")
    expected = by_gower(function, CLEAN.assign(a=months.to_timestamp()))
    assert_identical(
        outcome(by_gower(function, convert(CLEAN.assign(a=months)))), outcome(expected)
    )


@every_function
@pytest.mark.parametrize(
    ("index", "read"),
    [(None, pq.read_table), ("id", pq.read_table), *[(None, pl.read_parquet) for _ in POLARS]],
)
def test_the_saved_index(function, tmp_path, index, read):
    frame = CLEAN.sample(frac=1, random_state=0).rename_axis(index)
    frame.to_parquet(tmp_path / "frame")
    assert_identical(outcome(function(read(tmp_path / "frame"))), outcome(function(frame)))


BY_NAME = {
    **{
        f"{find.__name__} {name}": lambda value, f=find, n=name: f(CLEAN, **{n: value})
        for find in (pc.subtractive, pc.quick_mountain, pc.mountain, pc.potentials)
        for name in ("radius", "sigma")
    },
    "grid": lambda value: pc.grid_clusters(CLEAN, value, 1),
    "Gower": lambda value: pc.distances(CLEAN, metric=pc.Gower(weights=value)),
    "estimator": lambda value: estimators.SubtractiveClustering(sigma=value).fit_predict(CLEAN),
    "GridClustering": lambda value: estimators.GridClustering(value).fit_predict(CLEAN),
    "Sugeno": lambda value: (
        estimators.SugenoRegressor(sigma=value).fit(CLEAN[["a"]], CLEAN.b).coef_
    ),
}


@pytest.mark.parametrize("call", BY_NAME.values(), ids=BY_NAME)
@pytest.mark.parametrize("named", [dict, pd.Series])
def test_values_by_column_name(call, named):
    assert_identical(outcome(call(named({"b": 3, "a": 0.2}))), outcome(call([0.2, 3])))
    assert_identical(outcome(call(pd.Series([0.2, 3]))), outcome(call([0.2, 3])))
    with pytest.raises(ValueError, match=r"column '[ac]'"):
        call(named({"b": 3, "c": 0.2}))


COUNTS = range(1, len(X) + 1)
DISGUISED = {
    "separators": ([f"{i * 37:,}" for i in COUNTS], "separators"),
    "currency": ([f"${i}" for i in COUNTS], "currency"),
    "euros": ([f"{i},50 €" for i in COUNTS], "currency"),
    "unit": ([f"{i / 2} kg" for i in COUNTS[:-1]] + ["?"], "unit"),
    "per cent": ([f"{i}%" for i in COUNTS], "unit"),
    "dates": (pd.date_range("2020-01-31", periods=150).strftime("%Y-%m-%d").tolist(), "dates"),
    "moments": (pd.date_range("2020", periods=150).strftime("%d/%m/%Y %H:%M").tolist(), "dates"),
    "case": (["male", *KINDS[1:]], "'Male' and 'male'"),
}


@with_metric
@pytest.mark.parametrize(("cells", "cause"), DISGUISED.values(), ids=DISGUISED)
def test_text_that_is_something_else(function, cells, cause):
    table = CLEAN.assign(c=cells)
    with pytest.raises(ValueError, match=f"column 'c' .*{cause}"):
        by_gower(function, table)
    named = by_gower(function, table, pc.Gower({"c": "nominal"}))
    categorical = by_gower(function, table.astype({"c": "category"}), pc.Gower())
    assert_identical(outcome(categorical), outcome(named))
    assert pc.describe(table, TRUTH).columns == ("a", "b", "c")


@pytest.mark.parametrize(
    "cells",
    [
        [f"C{i}" for i in COUNTS],
        [f"{i}-{i + 7}" for i in COUNTS],
        [f"{i}{'ABCD'[i % 4]}" for i in COUNTS],
        [f"555-{i + 100}-{i + 4000}" for i in COUNTS],
        [f"{i} {['Main', 'High', 'Elm'][i % 3]} St" for i in COUNTS],
        [f"${i % 20}" for i in COUNTS],
        [f"Smith, J. {i}" for i in COUNTS],
    ],
    ids=lambda cells: cells[0],
)
def test_codes_and_bands_are_categories(cells):
    assert pc.kmedoids(pd.DataFrame({"c": cells}), 2).metric.kinds == {"c": "nominal"}


@every_function
@pytest.mark.parametrize("separator", [";", "\t", "|"])
def test_the_wrong_separator(function, separator, tmp_path):
    CLEAN.assign(kind=KINDS).to_csv(tmp_path / "t.csv", sep=separator, index=False)
    with pytest.raises(ValueError, match=r"column 'a.+b.+kind'.*wrong separator"):
        function(pd.read_csv(tmp_path / "t.csv"))


def respelled():
    odd = [unicodedata.normalize("NFD", f"{kind} ") for kind in KINDS]
    return CLEAN.assign(kind=np.where(np.arange(len(X)) % 2, odd, KINDS))


@with_metric
@pytest.mark.parametrize("dtype", [object, "category"])
def test_one_category_two_spellings(function, dtype):
    table, clean = respelled().astype({"kind": dtype}), CLEAN.assign(kind=KINDS)
    found = by_gower(function, table)
    assert_identical(outcome(found), outcome(by_gower(function, clean)))
    if hasattr(found, "predict"):
        assert_array_equal(by_gower(function, clean).predict(table), found.labels)


def test_spellings_in_summaries_and_new_rows():
    assert str(pc.describe(respelled(), TRUTH)) == str(pc.describe(CLEAN.assign(kind=KINDS), TRUTH))
    with pytest.raises(ValueError, match="'Male' and 'MALE'"):
        pc.kmedoids(respelled(), 3).predict(CLEAN.assign(kind="MALE"))


def with_empty_rows(blank=None):
    table = CLEAN.assign(kind=KINDS)
    empty = pd.DataFrame({"a": [np.nan], "b": np.nan, "kind": pd.Series([blank], dtype=object)})
    return table, pd.concat([empty, table, empty], ignore_index=True)


@every(takes_gaps)
@pytest.mark.parametrize("blank", [None, " "])
def test_empty_rows(method, blank):
    table, padded = with_empty_rows(blank)
    if is_tree(method):
        with pytest.raises(ValueError, match="row 0 of X is empty"):
            by_gower(method, padded)
        return
    found = by_gower(method, padded)
    assert found.labels.tolist() == [-1, *by_gower(method, table).labels, -1]
    if predicts(method):
        assert_array_equal(found.predict(padded), found.labels)
    with pytest.raises(ValueError, match="only empty rows"):
        by_gower(method, padded[:1], "gower")


def test_empty_rows_in_measures():
    table, padded = with_empty_rows()
    assert_allclose(
        pc.silhouette(padded, [7, *TRUTH, 0]), [np.nan, *pc.silhouette(table, TRUTH), np.nan]
    )
    assert pc.nearest(padded, padded)[0][[0, 1, -1]].tolist() == [-1, 1, -1]
    assert canonical(estimators.DBSCAN(0.2, metric="gower").fit_predict(padded)) == [-1, *TRUTH, -1]


GAPPY = CLEAN.assign(b=np.where(np.arange(len(X)) == 7, np.nan, CLEAN.b))


@every_function
def test_numbers_with_gaps_point_to_gower(function):
    if reads_gaps(function):
        assert function(GAPPY).labels[7] >= 0
        return
    with pytest.raises(ValueError, match=r"row 7, column 'b'.*metric=\"gower\""):
        function(GAPPY)
    with pytest.raises(TypeError, match=r"row 0, column 0.*metric=\"gower\""):
        function(KINDS[:, None])


@every_estimator
def test_estimators_name_the_gap(estimator):
    if estimator in (ESTIMATORS[name] for name in ESTIMATORS_OF_GAPS):
        assert estimator(GAPPY, 3, 1).labels[7] >= 0
        return
    if estimator is ESTIMATORS["HDBSCAN"]:  # It has scikit-learn's label for a row with a gap.
        assert np.flatnonzero(estimator(GAPPY, 3, 1).labels == -3).tolist() == [7]
        return
    with pytest.raises(ValueError, match="row 7, column 'b'"):
        estimator(GAPPY, 3, 1)


@every(lambda method: method.takes_count or is_tree(method))
@pytest.mark.parametrize("k", [2**63, 2**31 - 1, 10**400, Decimal("NaN")], ids=lambda k: str(k)[:9])
def test_absurd_counts(method, k):
    with pytest.raises(ValueError, match=r"n_c(lusters|omponents) (is|must)"):
        method(X, k)


@every_function
def test_absurd_data(function):
    with pytest.raises(ValueError, match="2,147,483,648 rows"):
        function(np.broadcast_to(1.0, (2**31, 2)))
    for cell in (Decimal("NaN"), Decimal("sNaN"), Decimal("Infinity"), 10**400):
        rows = X.astype(object)
        rows[7, 1] = cell
        if reads_gaps(function) and "NaN" in str(cell):
            assert function(rows).labels[7] >= 0
            continue
        with pytest.raises(ValueError, match="row 7, column 1"):
            function(rows)


@pytest.mark.parametrize("value", [Decimal("NaN"), 10**400], ids=["NaN", "huge"])
def test_absurd_arguments(value):
    for call in [
        lambda: pc.dbscan(X, value),
        lambda: pc.optics(X, value),
        lambda: pc.kmeans(X, 3, n_init=value),
        lambda: pc.cluster(X, min_cluster_size=value),
        lambda: pc.ptree(X, value),
        lambda: pc.Minkowski(value),
        lambda: pc.subtractive(X, value),
        lambda: pc.grid_clusters(X, value, 1),
    ]:
        with pytest.raises(ValueError, match="must be"):
            call()
    assert pc.kmedoids(X, 3, max_iter=10**30, random_state=10**30).converged
