import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import peakcore as pc

TABLES = [pd.DataFrame, pl.DataFrame, pa.table]


def gower(X, kinds=None, weights=None):
    return pc.distances(X, metric=pc.Gower(kinds, weights), condensed=True)


def test_r_daisy(level, flower):
    table, metric, expected = flower
    assert_allclose(pc.distances(table, metric=metric, condensed=True), expected, atol=1e-12)


def test_definition_with_gaps_and_weights(level):
    rng, kinds = (
        np.random.default_rng(0),
        ["interval", "ratio", "ordinal", "nominal", "symmetric", "asymmetric"],
    )
    X = np.column_stack(
        [rng.normal(size=70), *rng.integers(1, 9, (3, 70)) ** 2, *rng.integers(0, 2, (2, 70))]
    )
    X[:, 1:][rng.random((70, 5)) < 0.3] = np.nan
    weights, total, counted = rng.random(6), 0, 0
    for x, kind, weight in zip(X.T, kinds, weights, strict=True):
        x = np.log(x) if kind == "ratio" else x
        x = np.unique(x).searchsorted(x) + 0 * x if kind == "ordinal" else x
        apart = abs(x[:, None] - x) / (np.nanmax(x) - np.nanmin(x))
        used = (apart == apart) & ~((x[:, None] + x == 0) & (kind == "asymmetric"))
        total += weight * np.where(used, apart > 0 if kind == "nominal" else apart, 0)
        counted += weight * used
    assert_allclose(pc.distances(X, metric=pc.Gower(kinds, weights)), total / counted, atol=1e-15)


@pytest.mark.parametrize("unit", [1, 0.01, 1e200])
def test_ratios_with_zeros(unit):
    money = np.array([0, 5, 20, 0, 1000, 80])
    logs = np.log(money + 5)
    found = pc.distances(money[:, None] * unit, metric=pc.Gower(["ratio"]))
    assert_allclose(found, abs(logs[:, None] - logs) / np.ptp(logs), atol=1e-12)


def test_ratios_learn_from_both_tables_and_may_be_all_zero():
    metric = pc.Gower(["ratio"])
    assert_allclose(pc.distances([[1], [3]], [[0]], metric=metric), [[0.5], [1]])
    assert_array_equal(gower([[0]] * 3, ["ratio"]), [0, 0, 0])


@pytest.mark.parametrize("least", [0, 1])
def test_new_rows_may_have_zero_ratios(least):
    money = np.c_[[900, 1000, 1100, 30, 40, 50, least, 2, 3]]
    fit = pc.kmedoids(money, 3, metric=pc.Gower(["ratio"]))
    assert_array_equal(fit.predict([[0], [45], [5000]]), fit.labels[[6, 3, 0]])
    assert_array_equal(fit.predict(money), fit.labels)


def test_negative_ratios_are_refused():
    metric, message = pc.Gower({"a": "ratio"}), "-2 in row 1, column 'a'.*zero or positive"
    with pytest.raises(ValueError, match=message):
        pc.distances(pd.DataFrame({"a": [0, -2, 2]}), metric=metric)
    fit = pc.kmedoids(pd.DataFrame({"a": [0, 5, 9]}), 2, metric=metric)
    with pytest.raises(ValueError, match=message):
        fit.predict(pd.DataFrame({"a": [0, -2]}))


DAY = dt.datetime(2020, 1, 1)
COLUMNS = {
    "signs": ([-4, -2, None, 0], [0.5, 1, 0.5]),
    "huge": ([17 * 10**17 + step for step in (0, 1, 9, 4)], [1 / 9, 4 / 9, 3 / 9]),
    "text": (["b", "a", None, "b"], [1, 0, 1]),
    "flags": ([True, False, None, False], [1, 1, 0]),
    "dates": ([dt.date(2020, 1, day) if day else None for day in (1, 2, 0, 5)], [0.25, 1, 0.75]),
    "moments": ([DAY + dt.timedelta(microseconds=step) for step in (0, 1, 2, 4)], [0.25, 1, 0.75]),
    "zoned": ([DAY.replace(hour=h, tzinfo=dt.UTC) for h in (0, 1, 2, 4)], [0.25, 1, 0.75]),
    "durations": ([dt.timedelta(days) if days else None for days in (1, 2, 0, 5)], [0.25, 1, 0.75]),
    "clock": ([dt.time(hour) for hour in (0, 1, 2, 4)], [0.25, 1, 0.75]),
    "constant": ([3.0, 3.0, None, 3.0], [0, 0, 0]),
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("name", COLUMNS)
def test_each_type_in_each_library(table, name):
    cells, expected = COLUMNS[name]
    assert_allclose(gower(table({"x": cells, "empty": [None] * 4}))[[0, 2, 4]], expected)


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "string", "category", "boolean", object])
def test_pandas_dtypes(dtype):
    cells = ["a", "b", None, "b"] if dtype in ("string", "category") else [0, 1, None, 1]
    assert_array_equal(
        gower(pd.DataFrame({"x": cells}, dtype=dtype)), [1, np.nan, 1, np.nan, 0, np.nan]
    )


def test_ordered_categories():
    cells, levels = ["low", "high", "mid"], ["low", "unused", "mid", "high"]
    table = pd.DataFrame({"x": pd.Categorical(cells, levels, ordered=True)})
    for X in (table, pa.table(table), pl.DataFrame({"x": pl.Series(cells, dtype=pl.Enum(levels))})):
        assert_allclose(pc.distances(X, condensed=True), [1, 2 / 3, 1 / 3])


def test_pairs_with_nothing_to_compare():
    X = [[0, 0], [0, 0], [None, 0], [1, None], [None, 1]]
    kinds = ["asymmetric"] * 2
    D = pc.distances(X, metric=pc.Gower(kinds))
    assert_array_equal([D[0, 1], D[0, 2], D[0, 3], D[3, 4], D[2, 2]], [0, np.nan, 1, np.nan, 0])
    with pytest.raises(ValueError, match="rows 0 and 2 have no column"):
        pc.kmedoids(X, 2, metric=pc.Gower(kinds))
    with pytest.raises(ValueError, match="rows 1 and 2 have no column"):
        pc.silhouette([[1, "a"], [None, "b"], [2, None]], [0, 0, 1], metric="gower")


def test_ranges_come_from_x_and_y_and_names_are_matched():
    X, Y = pd.DataFrame({"a": [0, 1], "b": ["u", "v"]}), pl.DataFrame({"b": ["v"], "a": [4]})
    assert_allclose(pc.distances(X, Y), [[1], [0.375]])
    assert_allclose(pc.nearest(Y, X), [[1], [0.375]])


def test_new_rows():
    X = pd.DataFrame({"a": [0, 1, 9, 10], "b": list("uuvv"), "c": [True, True, False, False]})
    result = pc.kmedoids(X, 2)
    assert result.metric.kinds == {"a": "interval", "b": "nominal", "c": "symmetric"}
    new = pd.DataFrame({"a": [1e9, 2, np.nan], "b": ["u", "unseen", "v"], "c": [None] * 3})
    assert result.predict(new).tolist() == [0, 0, 1]
    assert [result.predict(new[i : i + 1])[0] for i in range(3)] == [0, 0, 1]
    assert result.predict(pl.DataFrame({"a": [8], "b": [np.nan], "c": [None]})) == 1
    with pytest.raises(TypeError, match="text in column 'a'"):
        result.predict(X.assign(a="1"))
    assert result.predict(pl.DataFrame({"a": [None], "b": [None], "c": [None]})) == -1
    only_a = pc.kmedoids(X.assign(b=None, c=None), 2, metric="gower")
    assert only_a.predict(X.assign(a=np.nan)).tolist() == [-1] * 4
    with pytest.raises(ValueError, match=r"row 0 .*cannot compare"):
        pc.nearest([[1, None]], [[None, 2], [None, 3]], metric="gower")


def test_a_nearly_empty_row_is_never_a_medoid():
    X = np.column_stack([np.zeros(30), np.random.default_rng(0).random((30, 4))])
    X[0, 1:] = np.nan
    for method in ("pam", "fasterpam"):
        assert 0 not in pc.kmedoids(X, 2, metric="gower", method=method).indices


@pytest.mark.parametrize(
    ("name", "marks", "header"),
    [("penguins", "NA", True), ("titanic", "", True), ("adult", "?", False)],
)
def test_pandas_and_polars_agree_on_real_tables(data_file, name, marks, header):
    path = data_file(f"mixed/{name}.csv")
    first = pd.read_csv(path, na_values=marks, skipinitialspace=True, header=0 if header else None)
    text = path.read_bytes() if header else path.read_bytes().strip().replace(b", ", b",")
    second = pl.read_csv(text, null_values=marks, has_header=header)
    assert_array_equal(gower(first[:900]), gower(second[:900]))
    if name != "titanic":
        with pytest.raises(ValueError, match=r"column '(bill_length_mm|column_\d)' is text"):
            gower(pl.read_csv(path, has_header=header)[:900])


@pytest.mark.parametrize(
    ("kinds", "weights", "error", "message"),
    [
        ({"c": "nominal"}, None, ValueError, "'c', which X lacks"),
        (None, {"c": 1}, ValueError, "'c', which X lacks"),
        (["nominal"], None, ValueError, "list of 2"),
        ({"a": "fuzzy"}, None, ValueError, "kind of column 'a'"),
        ({"a": "symmetric"}, None, ValueError, "two values, not 3"),
        ({"a": "asymmetric"}, None, ValueError, "row 2, column 'a'.*0 or 1"),
        ({"b": "ordinal"}, None, TypeError, "ordered categorical"),
        (None, [0, 0], ValueError, "all zero"),
        (None, [1, -1], ValueError, "weight of column 'b'"),
    ],
)
def test_bad_settings(kinds, weights, error, message):
    with pytest.raises(error, match=message):
        gower(pd.DataFrame({"a": [0, 1, 2], "b": list("xyz")}), kinds, weights)


def test_numbers_as_text_are_taken_once_named_or_dropped():
    X = pd.DataFrame({"zip": ["1001", "1002"], "x": [1, 1]})
    assert gower(X, {"zip": "nominal"}) == 0.5
    assert gower(X, None, {"zip": 0}) == 0
