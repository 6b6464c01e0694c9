"""Checks of numeric data, from arrays and tables."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakcore._base.errors import at_row
from peakcore._base.rows import all_within
from peakcore._base.slices import in_slices
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix, Rows
from peakcore._inputs.columns import Column, all_numbers, minus, require_single_values
from peakcore._inputs.names import Names, column_label
from peakcore._inputs.scales import Scaling
from peakcore._inputs.sparse import sparse_input
from peakcore._inputs.tables import (
    EXACT_INTEGERS,
    MOST_ROWS,
    as_matrix,
    as_table,
    columns_of,
    require_cells,
)
from peakcore._inputs.text import reads_as_number, require_split_rows

# The squares of larger values come too close to overflow.
LARGEST = 1e150
KIND_NAMES = {"c": "complex numbers", "M": "dates", "m": "durations", "V": "records"}
USE_GOWER = '; a method that takes metric="gower" can use such rows'

# What was subtracted from each column before conversion, or None if nothing was.
type Shifts = tuple[int, ...] | None


class MissingValue(ValueError):
    """The methods that take gaps read such data by columns instead."""


@dataclass(frozen=True)
class Data[R_co: Rows]:
    """A checked matrix, and what it takes to read other rows in the same way."""

    values: R_co
    names: Names
    shifts: Shifts
    scaling: Scaling = None  # which `values` are on


def read(X: object, team: Team, name: str = "X", shift: bool = True) -> Data[Matrix]:
    """`shift` is for methods that depend on differences alone."""
    way_out = USE_GOWER if name == "X" else ""
    parts, names = _parts(X, name, way_out=way_out)
    shifts = _all_shifts(parts) if shift else None
    return Data(
        require_finite(_convert(parts, shifts, team), names, name, team, way_out), names, shifts
    )


def read_rows(X: object, team: Team, name: str = "X", shift: bool = True) -> Data[Rows]:
    """`read`, for the methods that take sparse rows too."""
    X, names = sparse_input(X, team, name)
    if isinstance(X, SparseRows):
        return Data(require_finite(X, names, name, team), names, None)
    return read(X, team, name, shift)


def rows_like(
    X: object, n_columns: int, names: Names, shifts: Shifts, team: Team, name: str = "X"
) -> Rows:
    """`read_like`, for the methods that take sparse rows too."""
    X, found = sparse_input(X, team, name, names)
    if isinstance(X, SparseRows) and shifts is None:
        require_width(name, X.shape[1], n_columns)
        return require_finite(X, found, name, team)
    X = dense(X) if isinstance(X, SparseRows) else X
    return read_like(X, n_columns, names, shifts, team, name)


def stored_values(X: Rows) -> Matrix:
    return X.values[:, None] if isinstance(X, SparseRows) else X


def shifts_of(X: object) -> Shifts:
    return _all_shifts(_parts(X, "X")[0])


def read_like(
    X: object, n_columns: int, names: Names, shifts: Shifts, team: Team, name: str = "X"
) -> Matrix:
    """Read more rows of data that `read` has seen."""
    return require_finite(*unchecked_like(X, n_columns, names, shifts, team, name), name, team)


def unchecked_like(
    X: object, n_columns: int, names: Names, shifts: Shifts, team: Team, name: str = "X"
) -> tuple[Matrix, Names]:
    parts, found = _parts(X, name, names)
    require_width(name, sum(part.shape[1] for part in parts), n_columns)
    if None not in (names, found) and names != found:
        raise ValueError(f"{name} has vectors of other lengths than the fitted ones")
    return _convert(parts, shifts, team), found


def unchecked(X: object) -> tuple[Matrix, Names]:
    """Of any length, as a condensed matrix may be."""
    parts, names = _parts(X, "X", most_rows=math.inf)
    return _convert(parts, None, Team(1)), names


def require_width(name: str, found: int, expected: int) -> None:
    if found != expected:
        hint = "; write a single row as [row]" if found == 1 else ""
        raise ValueError(f"{name} has {found} columns, but {expected} are expected{hint}")


def unshifted(values: Floats, shifts: Shifts) -> Floats:
    return values if shifts is None else values + np.array(shifts, dtype=np.float64)


def bad_cell(name: str, what: str, row: int, column: int, names: Names, way_out: str = "") -> str:
    return at_row(f"{name} has {what}", row, f", column {column_label(names, column)}{way_out}")


def _parts(
    X: object, name: str, fitted: Names = None, way_out: str = "", most_rows: float = MOST_ROWS
) -> tuple[list[NDArray[Any]], Names]:
    """X as real-valued blocks of columns, each in its own dtype."""
    if (table := as_table(X)) is not None:
        table = table.matching(fitted, name)
        require_cells(name, *table.shape)
        if (whole := table.whole()) is not None:
            return [whole], table.names
        parts = _numbers(table.columns, table.names, name, way_out)
        pairs = zip(table.names, parts, strict=True)
        return parts, tuple(key for key, part in pairs for _ in range(part.shape[1]))
    array = as_matrix(X, name)
    require_cells(name, len(array), array.shape[1], most_rows)
    if type(array) is not np.ndarray:
        row, column = np.argwhere(np.ma.getmaskarray(array))[0].tolist()
        raise MissingValue(bad_cell(name, "a masked value", row, column, None, way_out))
    if array.dtype.kind in KIND_NAMES:
        raise TypeError(f"{name} must hold real numbers, not {KIND_NAMES[array.dtype.kind]}")
    if array.dtype.kind in "biuf":
        return [array], None
    return _numbers(columns_of(array, name), None, name, way_out), None


def _numbers(columns: list[Column], names: Names, name: str, way_out: str) -> list[NDArray[Any]]:
    """Each column as a block. The first cell that is no number is refused."""
    faults = [(*fault, j) for j, each in enumerate(columns) if (fault := _first_fault(each))]
    if not faults:
        return [column.values.reshape(len(column.values), -1) for column in columns]
    row, what, j = min(faults, key=lambda fault: fault[0])
    label = f"column {column_label(names, j)}"
    if columns[j].form == "objects":
        require_single_values(columns[j], f"{label} of {name}")
    if names is not None and len(columns) == 1 and columns[0].form == "text":
        levels: list[Hashable] = sorted(set(columns[0].values), key=str)
        require_split_rows(names[0], levels, label)
    if columns[j].present[row]:
        raise TypeError(bad_cell(name, what, row, j, names, way_out))
    raise MissingValue(
        bad_cell(name, what if names is None else f"{what} (NaN)", row, j, names, way_out)
    )


def _first_fault(column: Column) -> tuple[int, str] | None:
    if len(column.values) and (
        column.categorical or not (column.is_numeric or column.form == "flags")
    ):
        cells = column.values.tolist() if column.values.dtype == object else column.values[:1]
        # A stray mark explains more than the first number that it turned into text.
        strays = (i for i, cell in enumerate(cells) if not reads_as_number(cell))
        others = (i for i, cell in enumerate(cells) if not all_numbers([cell]))
        place = next(strays, next(others, 0))
        cell, what = cells[place], "a category" if column.categorical else column.form
        return column.row(place), f"{what} ({cell if column.form == 'text' else str(cell)!r})"
    return None if column.present.all() else (int(column.present.argmin()), "a missing value")


def _all_shifts(parts: list[NDArray[Any]]) -> Shifts:
    if not any(part.dtype.kind in "iuO" and part.itemsize == 8 for part in parts):
        return None
    shifts = tuple(each for part in parts for each in _shifts(part))
    return shifts if any(shifts) else None


def _shifts(part: NDArray[Any]) -> list[int]:
    """For each column of integers that float64 cannot hold, its middle value; else 0."""
    shifts = [0] * part.shape[1]
    if part.dtype.kind not in "iuO":
        return shifts
    if EXACT_INTEGERS <= max(-int(part.min()), int(part.max())) <= LARGEST:
        for j, column in enumerate(part.T):
            middle = int(np.partition(column, len(column) // 2)[len(column) // 2])
            shifts[j] = middle if abs(middle) >= EXACT_INTEGERS // 2 else 0
    return shifts


def _convert(parts: list[NDArray[Any]], shifts: Shifts, team: Team) -> Matrix:
    single = shifts is None and all(np.can_cast(part.dtype, np.float32) for part in parts)
    dtype = np.float32 if single else np.float64
    if shifts is not None:
        columns = [column for part in parts for column in part.T]
        parts = [minus(*pair)[:, None] for pair in zip(columns, shifts, strict=True)]
    first = parts[0]
    if (
        len(parts) == 1
        and first.dtype == dtype
        and first.flags.c_contiguous
        and first.flags.aligned
    ):
        return first
    values: Matrix = np.empty((len(first), sum(part.shape[1] for part in parts)), dtype)

    def fill(rows: slice) -> None:
        if len(parts) == 1:
            values[rows] = first[rows]
        else:
            values[rows] = np.concatenate(
                [part[rows].T for part in parts], dtype=dtype, casting="unsafe"
            ).T

    # With many parts, NumPy would be called for a few values at a time.
    in_slices(fill, len(values), team, max(values.shape[1] // len(parts), min(len(parts), 16)))
    return values


def require_finite[R: Rows](rows: R, names: Names, name: str, team: Team, way_out: str = "") -> R:
    if all_within(values := stored_values(rows), LARGEST, team):
        return rows
    limit = min(LARGEST, float(np.finfo(values.dtype).max))
    row, column = np.argwhere(~(np.abs(values) <= limit))[0].tolist()
    cell = values[row, column]
    if isinstance(rows, SparseRows):
        row, column = int(rows.starts.searchsorted(row, "right")) - 1, rows.columns[row]
    if np.isnan(cell):
        raise MissingValue(bad_cell(name, "a missing value (NaN)", row, column, names, way_out))
    what = f"a value too large to square ({cell:g}; the limit is {LARGEST:g})"
    raise ValueError(bad_cell(name, "infinity" if np.isinf(cell) else what, row, column, names))
