"""Columns' names, and arguments that hold a value for each column."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from peakcore._base.plain import plain
from peakcore._base.types import Floats
from peakcore._inputs.arguments import real_number
from peakcore._inputs.columns import all_numbers

# A table's column names, or None for an array. A column of vectors repeats its name for each
# number.
type Names = tuple[Hashable, ...] | None


def column_label(names: Names, column: int) -> str:
    if names is None:
        return str(column)
    name = names[column]
    return f"{name!r}[{column - names.index(name)}]" if names.count(name) > 1 else repr(name)


def by_name(value: Any, names: Names) -> dict[Hashable, Any] | None:
    """A dict, or a pandas series whose index names columns, as a dict. Else None."""
    if not hasattr(value, "items"):
        return None
    found = {plain(key): each for key, each in value.items()}
    if not hasattr(value, "index"):
        return found
    only_counts = list(found) == list(range(len(found))) and set(found) != set(names or ())
    return None if names is None or only_counts else found


def per_column(name: str, value: object, n_columns: int, names: Names) -> Floats:
    """One positive number for all columns, or one for each in order or by name."""
    if (named := by_name(value, names)) is not None:
        keys = range(n_columns) if names is None else names
        if missing := [key for key in keys if key not in named]:
            raise ValueError(f"{name} has no value for the column {missing[0]!r}")
        value = [named[key] for key in keys]
    values = np.asarray(value)
    if values.dtype == object and all_numbers(values.flat):
        values = np.reshape([real_number(name, each) for each in values.flat], values.shape)
    if values.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be a number or one number per column, not {value!r}")
    if values.shape not in ((), (n_columns,)):
        raise ValueError(
            f"{name} must be one number or {n_columns}, one per column, not shape {values.shape}"
        )
    if not 0 < values.min() <= values.max() < math.inf:
        raise ValueError(f"{name} must be positive and finite, not {value!r}")
    return np.full(n_columns, values, dtype=np.float64)
