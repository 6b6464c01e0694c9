"""pandas and Dask objects, and sparse rows, as arrays and built-in types, and back.

Their own pickles hold private names, which change between releases, and a Dask array's holds the
whole input. Where the library is absent, a table opens as a dict of columns, and labels as an
array.
"""

import datetime
from importlib.util import find_spec
from typing import Any

import numpy as np
lazy import dask.array as da
lazy import pandas as pd

from peakcore._base.sparse import SparseRows

# The key that marks a dict as a packed object.
FORM = "__peakcore_form__"


def _library(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def plain(value: Any) -> Any:
    """A cell or a column's name, as a built-in type if it is one of pandas' own."""
    if _library(value) != "pandas":
        return value
    if (value == value) is not True:
        return None
    if isinstance(value, datetime.datetime):
        return datetime.datetime.combine(value.date(), value.timetz())
    if isinstance(value, datetime.timedelta):
        return datetime.timedelta(value.days, value.seconds, value.microseconds)
    return str(value)


def packed(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(packed, value))
    if type(value) is dict:
        return {packed(key): packed(each) for key, each in value.items()}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.fromiter(map(packed, value.flat), object, value.size).reshape(value.shape)
    if isinstance(value, SparseRows):
        return {
            FORM: "sparse",
            "parts": (value.starts, value.columns, value.values, value.shape[1]),
        }
    if hasattr(value, "__dask_graph__"):
        return _packed_labels(value)
    if _library(value) != "pandas" or not hasattr(value, "ndim"):
        return plain(value)
    index = _packed_cells(value.index) if hasattr(value, "index") else None
    if value.ndim == 1:
        return {FORM: "series", "index": index, "cells": _packed_cells(value)}
    columns = {packed(name): _packed_cells(column) for name, column in value.items()}
    return {FORM: "table", "index": index, "columns": columns}


def unpacked(value: Any) -> Any:
    if type(value) is not dict or FORM not in value:
        return value
    if value[FORM] == "labels":
        return _unpacked_labels(value)
    if value[FORM] == "sparse":
        return SparseRows(*value["parts"])
    if not find_spec("pandas"):
        if value[FORM] == "table":
            return {name: cells["values"] for name, cells in value["columns"].items()}
        return value["cells"]["values"]
    index = value["index"] and pd.Index(_unpacked_cells(value["index"]))
    if value[FORM] == "series":
        return _unpacked_cells(value["cells"]).set_axis(
            range(len(value["cells"]["values"])) if index is None else index
        )
    table = pd.DataFrame({name: _unpacked_cells(each) for name, each in value["columns"].items()})
    return table.set_axis(index)


def _packed_cells(cells: Any) -> dict[str, Any]:
    """Of a series, an index or one of pandas' arrays."""
    own_dtype = not isinstance(cells.dtype, np.dtype)
    found = {
        "name": packed(getattr(cells, "name", None)),
        "values": packed(np.asarray(cells.astype(object) if own_dtype else cells)),
        "dtype": str(cells.dtype),
    }
    if found["dtype"] == "category":
        found |= {"levels": packed(list(cells.dtype.categories)), "ordered": cells.dtype.ordered}
    return found


def _unpacked_cells(cells: dict[str, Any]) -> Any:
    dtype = cells["dtype"]
    if dtype == "category":
        dtype = pd.CategoricalDtype(cells["levels"], cells["ordered"])
    series = pd.Series(cells["values"], dtype=cells["values"].dtype, name=cells["name"])
    try:
        return series.astype(dtype)
    except TypeError, ValueError, NotImplementedError:  # pandas cannot read every dtype's name.
        return series


def _packed_labels(labels: Any) -> dict[str, Any] | None:
    """In as few bytes as they need. Labels of rows in no fixed order mean nothing alone."""
    if not getattr(labels, "has_fixed_order", True):
        return None
    values = labels.astype(np.int32).compute()
    values = values.astype(np.min_scalar_type(values.max()))
    return {FORM: "labels", "values": values, "chunks": labels.chunks}


def _unpacked_labels(stored: dict[str, Any]) -> Any:
    if not find_spec("dask"):
        return stored["values"].astype(np.intp)
    return da.from_array(stored["values"], stored["chunks"]).astype(np.intp)
