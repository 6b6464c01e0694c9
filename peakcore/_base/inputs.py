"""Checks of numeric data: arrays, tables and weights."""

from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakcore._base.arguments import Floats, Indices, Matrix
from peakcore._base.rows import all_within
from peakcore._base.tables import (
    Names,
    all_numbers,
    as_table,
    column_label,
    in_fitted_order,
    numeric_parts,
)
from peakcore._base.team import Team

# The squares of larger values come too close to overflow.
LARGEST = 1e150
EXACT_INTEGERS = 2**53
KIND_NAMES = {"c": "complex numbers", "M": "dates", "m": "durations", "V": "records"}

# What was subtracted from each column before conversion, or None if nothing was.
Shifts = tuple[int, ...] | None


@dataclass(frozen=True)
class Data:
    """A checked matrix, and what it takes to read other rows in the same way."""

    values: Matrix
    names: Names
    shifts: Shifts


def read(X: object, team: Team, name: str = "X", shift: bool = True) -> Data:
    """`shift` is for methods that depend on differences alone."""
    parts, names = _parts(X, name)
    shifts = _all_shifts(parts) if shift else None
    return Data(require_finite(_convert(parts, shifts), names, name, team), names, shifts)


def shifts_of(X: object) -> Shifts:
    return _all_shifts(_parts(X, "X")[0])


def read_like(
    X: object, n_columns: int, names: Names, shifts: Shifts, team: Team, name: str = "X"
) -> Matrix:
    """Read more rows of data that `read` has seen."""
    return require_finite(*unchecked_like(X, n_columns, names, shifts, name), name, team)


def unchecked_like(
    X: object, n_columns: int, names: Names, shifts: Shifts, name: str = "X"
) -> tuple[Matrix, Names]:
    parts, names = _parts(X, name, names)
    require_width(name, sum(part.shape[1] for part in parts), n_columns)
    return _convert(parts, shifts), names


def unchecked(X: object) -> tuple[Matrix, Names]:
    parts, names = _parts(X, "X")
    return _convert(parts, None), names


def require_width(name: str, found: int, expected: int) -> None:
    if found != expected:
        hint = "; write a single row as [row]" if found == 1 else ""
        raise ValueError(f"{name} has {found} columns, but {expected} are expected{hint}")


def unshifted(values: Floats, shifts: Shifts) -> Floats:
    return values if shifts is None else values + np.array(shifts, dtype=np.float64)


def read_weights(sample_weight: object, n_rows: int, team: Team) -> Floats | None:
    if sample_weight is None:
        return None
    weights = nonnegative_weights(sample_weight, n_rows, team)
    require_some_weight(weights.max())
    return weights


def nonnegative_weights(sample_weight: object, n_rows: int, team: Team) -> Floats:
    parts, names = _parts(sample_weight, "sample_weight")
    matrix = require_finite(_convert(parts, None), names, "sample_weight", team)
    require_weight_for_each(n_rows, *matrix.shape)
    weights = matrix[:, 0].astype(np.float64, copy=False)
    if weights.min() < 0:
        row = np.argmax(weights < 0)
        raise ValueError(f"sample_weight is negative in row {row}: {weights[row]}")
    return weights


def require_weight_for_each(n_rows: int, length: int, width: int = 1) -> None:
    if (length, width) != (n_rows, 1):
        raise ValueError(
            f"sample_weight must hold one value for each of the {n_rows} rows,"
            f" not {length} x {width}"
        )


def require_some_weight(weight: float) -> None:
    if not weight:
        raise ValueError("sample_weight is zero for all rows")


def positive_weights(sample_weight: object, n_rows: int, team: Team) -> Floats | None:
    """For the methods whose result has a place for every row."""
    weights = read_weights(sample_weight, n_rows, team)
    if weights is not None and not weights.all():
        raise ValueError(f"sample_weight is 0 in row {weights.argmin()}, but must be positive here")
    return weights


def present_rows(weights: Floats | None) -> Indices | None:
    """The rows of positive weight, or None if that is all of them."""
    return None if weights is None or weights.all() else np.flatnonzero(weights)


def as_matrix(X: object, name: str) -> NDArray[Any]:
    """X as an array of rows and columns, of whatever dtype."""
    if hasattr(X, "nnz"):
        raise TypeError(f"{name} is a sparse matrix; pass a dense one, such as {name}.toarray()")
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of equal length: {error}") from None
    if array.ndim not in (1, 2):
        found = f"{array.ndim} dimensions" if array.ndim else f"a single {type(X).__name__}"
        raise ValueError(f"{name} must be a 1-D or 2-D array or a table, not {found}")
    if array.dtype.kind in "US" and not isinstance(X, np.ndarray):
        array = np.array(X, dtype=object)  # One string has turned the numbers into text too.
    return array[:, None] if array.ndim == 1 else array


def require_cells(name: str, n_rows: int, n_columns: int) -> None:
    if not n_rows or not n_columns:
        raise ValueError(f"{name} has no {'columns' if n_rows else 'rows'}")


def bad_cell(name: str, what: str, row: object, column: int, names: Names) -> str:
    return f"{name} has {what} in row {row}, column {column_label(names, column)}"


def _parts(X: object, name: str, fitted: Names = None) -> tuple[list[NDArray[Any]], Names]:
    """X as real-valued blocks of columns, each in its own dtype."""
    names: tuple[Hashable, ...] | None = None
    if (table := as_table(X)) is not None:
        table = in_fitted_order(table, fitted, name)
        require_cells(name, *table.shape)
        return numeric_parts(table, name), tuple(table.columns)
    array = as_matrix(X, name)
    require_cells(name, *array.shape)
    if type(X) is not np.ndarray and isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        row, column = np.argwhere(np.ma.getmaskarray(X).reshape(array.shape))[0]
        raise ValueError(bad_cell(name, "a masked value", row, column, None))
    if array.dtype.kind in KIND_NAMES:
        raise TypeError(f"{name} must hold real numbers, not {KIND_NAMES[array.dtype.kind]}")
    if array.dtype.kind not in "biuf":
        array = array.astype(object, copy=False)
        _require_numbers(array, name)
    return [array], names


def _require_numbers(cells: NDArray[Any], name: str) -> None:
    if all_numbers(cells.flat):
        return
    (row, column), cell = next(x for x in np.ndenumerate(cells) if not all_numbers(x[1:]))
    if cell is None:
        raise ValueError(bad_cell(name, "a missing value", row, column, None))
    what = "text" if isinstance(cell, str | bytes) else "a value that is no real number"
    raise TypeError(bad_cell(name, f"{what} ({cell!r})", row, column, None))


def _all_shifts(parts: list[NDArray[Any]]) -> Shifts:
    if not any(part.dtype.kind in "iuO" and part.itemsize == 8 for part in parts):
        return None
    shifts = tuple(each for part in parts for each in _shifts(part))
    return shifts if any(shifts) else None


def _shifts(part: NDArray[Any]) -> list[int]:
    """For each column of integers that float64 cannot hold, its middle value; else 0."""
    shifts = [0] * part.shape[1]
    if part.dtype.kind in "iuO" and max(-float(part.min()), float(part.max())) >= EXACT_INTEGERS:
        for j, column in enumerate(part.T):
            if part.dtype.kind != "O" or all(isinstance(cell, Integral) for cell in column):
                middle = int(np.partition(column, len(column) // 2)[len(column) // 2])
                shifts[j] = middle if abs(middle) >= EXACT_INTEGERS // 2 else 0
    return shifts


def minus(column: NDArray[Any], shift: int) -> Floats:
    """column - shift in float64, rounded only after the subtraction."""
    if column.dtype.kind == "O":
        return (column - shift).astype(np.float64)
    high, low = divmod(shift, 2**32)
    if column.dtype.kind in "iu" and column.itemsize == 8:
        return ((column >> 32) - float(high)) * 2.0**32 + ((column & 0xFFFFFFFF) - float(low))
    return column.astype(np.float64) - high * 2.0**32 - low


def _convert(parts: list[NDArray[Any]], shifts: Shifts) -> Matrix:
    single = shifts is None and all(np.can_cast(part.dtype, np.float32) for part in parts)
    dtype = np.float32 if single else np.float64
    if shifts is not None:
        columns = [column for part in parts for column in part.T]
        parts = [minus(*pair)[:, None] for pair in zip(columns, shifts, strict=True)]
    if len(parts) > 1:
        parts = [part.astype(dtype, copy=False) for part in parts]
    whole = parts[0] if len(parts) == 1 else np.vstack([part.T for part in parts]).T
    values: Matrix = np.ascontiguousarray(whole, dtype)
    return values if values.flags.aligned else values.copy()


def require_finite(values: Matrix, names: Names, name: str, team: Team) -> Matrix:
    if not all_within(values, LARGEST, team):
        limit = min(LARGEST, float(np.finfo(values.dtype).max))
        row, column = np.argwhere(~(np.abs(values) <= limit))[0]
        cell = values[row, column]
        what = "a missing value (NaN)" if np.isnan(cell) else "infinity"
        if np.isfinite(cell):
            what = f"a value too large to square ({cell:g}; the limit is {LARGEST:g})"
        raise ValueError(bad_cell(name, what, row, column, names))
    return values
