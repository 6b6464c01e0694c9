"""pandas, Polars and Arrow tables, read through narwhals, and arrays of any dtype."""

import re
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import narwhals.stable.v2 as nw

from peakcore._base.plain import plain
from peakcore._base.sparse import SparseRows
from peakcore._inputs.columns import Column, from_cells, from_series, is_vector
from peakcore._inputs.names import Names

# Trees and graphs number their rows in 32 bits.
MOST_ROWS = 2**31 - 1
EXACT_INTEGERS = 2**53
UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


class Table:
    """A frame whose columns are read once, when they are first needed."""

    def __init__(self, frame: nw.DataFrame[Any], keeps_sparse: bool = True) -> None:
        self.frame, self.shape, self.keeps_sparse = frame, frame.shape, keeps_sparse
        self.labels = frame.columns
        self.names: tuple[Hashable, ...] = tuple(map(plain, self.labels))

    def __len__(self) -> int:
        return self.shape[0]

    @cached_property
    def plain_dtypes(self) -> set[np.dtype[Any]]:
        """Empty unless all are pandas' plain numbers, which take long to translate."""
        is_plain = all(
            isinstance(each, np.dtype) and each.kind in "iuf" for each in self._of_pandas
        )
        return self._of_pandas if is_plain else set()

    @cached_property
    def dtypes(self) -> set[nw.dtypes.DType]:
        if len(self._of_pandas) == 1 and next(iter(self._of_pandas)).kind in "iuf":
            return {self.frame.get_column(self.labels[0]).dtype}
        return set(self.frame.schema.values())

    @cached_property
    def _of_pandas(self) -> set[Any]:
        is_pandas = self.frame.implementation.is_pandas()
        return set(self.frame.to_native().dtypes.tolist()) if is_pandas else set()

    @cached_property
    def columns(self) -> list[Column]:
        return [from_series(self.frame.get_column(name)) for name in self.labels]

    @cached_property
    def is_mixed(self) -> bool:
        """Whether a column holds anything but numbers."""
        if self.plain_dtypes or all(dtype.is_numeric() for dtype in self.dtypes):
            return False
        return any(len(column.values) and not column.is_numeric for column in self.columns)

    def whole(self) -> NDArray[Any] | None:
        """All columns in one array, if that rounds none."""
        if self.plain_dtypes:
            values: NDArray[Any] = self.frame.to_native().to_numpy()
            ends = (
                (values.min(initial=0), values.max(initial=0)) if len(self.plain_dtypes) > 1 else ()
            )
            return values if all(abs(float(each)) < EXACT_INTEGERS for each in ends) else None
        dtype, *others = self.dtypes
        if others or not dtype.is_numeric() or dtype in (nw.Int128, nw.UInt128, nw.Decimal):
            return None
        values = np.asarray(self.frame.to_native())
        return values if values.dtype.kind in "iuf" else None

    def matching(self, fitted: Names, name: str) -> Table:
        """The fitted columns, by name."""
        if fitted is None or self.names == (wanted := tuple(dict.fromkeys(fitted))):
            return self
        positions = {column: j for j, column in enumerate(self.names)}
        if missing := [column for column in wanted if column not in positions]:
            raise ValueError(f"{name} lacks the fitted column {', '.join(map(repr, missing))}")
        return Table(self.frame[:, [positions[column] for column in wanted]])


def as_table(X: object) -> Table | None:
    """None if X is no table. A series counts as an array."""
    if X is None or isinstance(X, (np.ndarray, list, tuple)):
        return None
    if isinstance(X, Table):
        return X
    if isinstance(X, SparseRows) or hasattr(X, "tocsr"):
        return None
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("a lazy table has no rows yet; collect or compute it first")
    return _without_saved_index(Table(frame)) if isinstance(frame, nw.DataFrame) else None


def _without_saved_index(table: Table) -> Table:
    """pandas saves its index as a column, which other readers of the file then show."""
    frame, index = (
        table.frame,
        [each for each in table.labels if UNNAMED_INDEX.fullmatch(str(each))],
    )
    if frame.implementation.is_pyarrow() and (saved := frame.to_native().schema.pandas_metadata):
        index += [name for name in saved["index_columns"] if name in table.labels]
    return Table(frame.drop(list(dict.fromkeys(index)))) if index else table


def is_mixed(X: object) -> bool:
    return (table := as_table(X)) is not None and table.is_mixed


def as_array(X: Any, name: str) -> NDArray[Any]:
    """X in one or two dimensions, of whatever dtype. A masked array stays one."""
    if hasattr(X, "nnz"):
        raise TypeError(f"{name} is sparse, and this needs dense rows; pass {name}.toarray()")
    if isinstance(X, range):
        require_cells(name, len(X), 1)
    if not isinstance(X, np.ndarray) and "Int128" in str(getattr(X, "dtype", "")):
        X = X.to_list()
    try:
        array = X if type(X) is np.ndarray or _is_masked(X) else np.asarray(X)
        if array.dtype == object and array.ndim == 1 and any(map(is_vector, set(map(type, array)))):
            array = np.array(array.tolist())
    except ValueError as error:
        raise ValueError(f"{name} must have rows of equal length: {error}") from None
    if array.ndim not in (1, 2):
        found = f"{array.ndim} dimensions" if array.ndim else f"a single {type(X).__name__}"
        raise ValueError(f"{name} must be a 1-D or 2-D array or a table, not {found}")
    if array.dtype.kind in "US" and not isinstance(X, np.ndarray):
        array = np.array(X, dtype=object)  # One string has turned the numbers into text too.
    return array


def _is_masked(X: object) -> bool:
    return hasattr(X, "filled") and np.ma.is_masked(X)


def as_matrix(X: object, name: str) -> NDArray[Any]:
    array = as_array(X, name)
    return array[:, None] if array.ndim == 1 else array


def require_cells(name: str, n_rows: int, n_columns: int, most_rows: float = MOST_ROWS) -> None:
    if not n_rows or not n_columns:
        raise ValueError(f"{name} has no {'columns' if n_rows else 'rows'}")
    if n_rows > most_rows:
        raise ValueError(
            f"{name} has {n_rows:,} rows, and the limit in memory is {most_rows:,};"
            " peakcore.distributed takes more"
        )


def read_columns(X: object, name: str, fitted: Names = None) -> tuple[list[Column], Names]:
    """Columns of any type. Among numbers, each number of a vector is a column."""
    if (table := as_table(X)) is None:
        return columns_of(as_matrix(X, name), name), None
    table = table.matching(fitted, name)
    require_cells(name, *table.shape)
    if table.is_mixed:
        return table.columns, table.names
    if len(table.plain_dtypes) == 1:
        return columns_of(table.frame.to_native().to_numpy(), name), table.names
    pairs = zip(table.columns, table.names, strict=True)
    columns, names = zip(
        *((part, key) for each, key in pairs for part in each.split()), strict=True
    )
    return list(columns), names


def columns_of(array: NDArray[Any], name: str) -> list[Column]:
    require_cells(name, *array.shape)
    if array.dtype.kind in "cV":
        raise TypeError(f"{name} must hold real numbers, times or text, not {array.dtype}")
    if type(array) is np.ndarray:
        everywhere = np.ones(len(array), bool)
        return [from_cells(cells, everywhere) for cells in np.ascontiguousarray(array.T)]
    pairs = zip(np.asarray(array).T, ~np.ma.getmaskarray(array).T, strict=True)
    return [from_cells(cells[present], present) for cells, present in pairs]
