from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from peakcore._base.team import Team
from peakcore._inputs.arrays import read, read_like
from peakcore._inputs.weights import read_weights

TABLES = [pd.DataFrame, pl.DataFrame, pa.table]


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ([[1, 2], [3, np.nan]], ValueError, r"NaN\) in row 1, column 1"),
        (np.float32([[1, 2], [-np.inf, 0]]), ValueError, "infinity in row 1, column 0"),
        ([1, 1e200], ValueError, "too large to square"),
        ([[1, None]], ValueError, "missing value in row 0, column 1"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 3), ValueError, "masked value in row 1, column 0"),
        ([[1, 2], [3, "4"]], TypeError, r"text \('4'\) in row 1, column 1"),
        ([1, 2j], TypeError, "complex"),
        (np.array([1], "M8[s]"), TypeError, "dates"),
        (sparse.csr_array(np.eye(2)), TypeError, "sparse"),
        (np.empty((0, 2)), ValueError, "no rows"),
        (np.empty((2, 0)), ValueError, "no columns"),
        (np.ones((2, 2, 2)), ValueError, "3 dimensions"),
        ([[1, 2], [3]], ValueError, "equal length"),
        ("data.csv", ValueError, "a single str"),
        (pl.LazyFrame({"a": [1]}), TypeError, "collect"),
        (pd.DataFrame({"a": [1, None]}, dtype="Int64"), ValueError, "row 1, column 'a'"),
        (pd.DataFrame({"a": [True, None]}, dtype="boolean"), ValueError, "row 1, column 'a'"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), ValueError, "unique"),
    ],
)
def test_bad_data_is_named(X, error, message):
    with pytest.raises(error, match=message):
        read(X, Team())


@pytest.mark.parametrize("table", TABLES)
def test_bad_cells_in_tables_are_named(table):
    with pytest.raises(ValueError, match=r"missing.*row 1, column 'b'"):
        read(table({"a": [1.0, 2.0], "b": [1, None]}), Team())
    with pytest.raises(TypeError, match=r"text \('\?'\) in row 2, column 'b'"):
        read(table({"a": [1, 2, 3], "b": ["1", "2", "?"]}), Team())


@pytest.mark.parametrize("table", TABLES)
def test_tables_of_mixed_numbers(table):
    big = 1_700_000_000_000_000_000
    columns = {"t": [big, big + 1], "x": [0.5, 1.5], "b": [True, False]}
    data = read(table(columns | {"d": [Decimal("1.5"), Decimal("2.5")]}), Team())
    assert data.names == ("t", "x", "b", "d")
    assert data.values.tolist() == [[-1, 0.5, 1, 1.5], [0, 1.5, 0, 2.5]]


def test_pandas_columns_of_objects_and_numbered_columns():
    assert read(pd.DataFrame([[1, 2.5]], dtype=object), Team()).values.tolist() == [[1, 2.5]]
    assert read_like(pd.DataFrame([[1, 2]], columns=[1, 0]), 2, (0, 1), None, Team())[0, 0] == 2


@pytest.mark.parametrize(
    ("big", "dtype"),
    [(2**63 - 9, np.int64), (2**64 - 9, ">u8"), (-(2**63), "i8"), (10**30, object)],
)
def test_large_integers_are_shifted(big, dtype):
    data = read(np.array([big, big + 1, big + 3], dtype), Team())
    assert_array_equal(data.values[:, 0], [-1, 0, 2])
    assert read_like(np.array([big + 5], dtype), 1, None, data.shifts, Team())[0, 0] == 4


def test_integers_never_wrap():
    values = read(np.array([-(2**63), 2**63 - 2, 2**63 - 1]), Team()).values[:, 0]
    assert_array_equal(values, [-(2.0**64), 0, 1])


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, -1], "negative in row 1"), ([0, 0], "zero"), ([1], "2 rows"), ([1, np.nan], "row 1")],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=f"sample_weight.*{message}"):
        read_weights(weights, 2, Team())


@pytest.mark.parametrize("first", [0, 2**53, -(2**62)])
def test_integers_beside_floats_in_a_table_are_not_rounded(first):
    table = pd.DataFrame({"a": first + np.arange(3), "b": np.float32([0.5, 1.5, 2.5])})
    assert np.diff(read(table, Team()).values, axis=0).tolist() == [[1, 1], [1, 1]]
