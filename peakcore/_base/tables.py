"""pandas, Polars and Arrow tables, read through narwhals."""

from collections.abc import Hashable, Iterable
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import narwhals.stable.v2 as nw

Table: TypeAlias = "nw.DataFrame[Any]"
# A table's column names, or None for an array.
Names: TypeAlias = tuple[Hashable, ...] | None


def as_table(X: object) -> "Table | None":
    """X as a narwhals frame, or None if it is no table. A series counts as an array."""
    if isinstance(X, np.ndarray | list | tuple | None):
        return None
    import narwhals.stable.v2 as nw

    table = nw.from_native(X, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        raise TypeError("a lazy table has no rows yet; collect or compute it first")
    return table if isinstance(table, nw.DataFrame) else None


def is_mixed(X: object) -> bool:
    """Whether X is a table with a column that is not numbers."""
    if (table := as_table(X)) is None:
        return False
    others = (column for column, dtype in table.schema.items() if not dtype.is_numeric())
    cells = (table.get_column(column).drop_nulls() for column in others)
    return any(len(series) and not _is_plain_numbers(series) for series in cells)


def _is_plain_numbers(series: "nw.Series[Any]") -> bool:
    return holds_numbers(series) and not isinstance(series[0], bool | np.bool_)


def column_label(names: Names, column: int) -> str:
    return str(column) if names is None else repr(names[column])


def in_fitted_order(table: Table, fitted: Names, name: str) -> Table:
    """The fitted columns of a table, matched by name."""
    if fitted is None or tuple(table.columns) == fitted:
        return table
    positions: dict[Hashable, int] = {column: j for j, column in enumerate(table.columns)}
    if missing := [column for column in fitted if column not in positions]:
        raise ValueError(f"{name} lacks the fitted column {', '.join(map(repr, missing))}")
    return table[:, [positions[column] for column in fitted]]


def numeric_parts(table: Table, name: str) -> list[NDArray[Any]]:
    """The columns as 2-D arrays, missing values as NaN."""
    import narwhals.stable.v2 as nw

    schema = table.schema
    dtypes = set(schema.values())
    for column, dtype in schema.items():
        if not (
            dtype.is_numeric() or dtype == nw.Boolean or holds_numbers(table.get_column(column))
        ):
            _refuse(table.get_column(column), name)
    # Converting a mix of types together would round large integers.
    if len(dtypes) == 1 and (whole := np.asarray(table.to_native())).dtype.kind in "biuf":
        return [whole]
    return [numbers(series)[:, None] for series in map(table.get_column, table.columns)]


def numbers(series: "nw.Series[Any]") -> NDArray[Any]:
    import narwhals.stable.v2 as nw

    values = series.to_numpy()
    if values.dtype.kind in "biuf" or series.dtype == nw.Object:
        return values
    return series.cast(nw.Float64).to_numpy()


def holds_numbers(series: "nw.Series[Any]") -> bool:
    """Whether this is a column of Python objects that are all numbers, as pandas allows."""
    import narwhals.stable.v2 as nw

    return series.dtype == nw.Object and all_numbers(series.to_list())


def all_numbers(cells: Iterable[object]) -> bool:
    return all(issubclass(kind, Real | Decimal | np.bool_) for kind in set(map(type, cells)))


def _refuse(series: "nw.Series[Any]", name: str) -> None:
    """Name the first cell that keeps a column from being numbers."""
    cells = series.to_list()
    row = next((row for row, cell in enumerate(cells) if not reads_as_number(cell)), 0)
    cell = cells[row]
    what = "text" if isinstance(cell, str) else "a missing value" if cell is None else series.dtype
    raise TypeError(
        f"{name} has {what} ({cell!r}) in row {row}, column {series.name!r}; convert the column"
        " to numbers or drop it, or use a method that takes metric='gower'"
    )


def reads_as_number(cell: Any) -> bool:
    try:
        float(cell)
    except (TypeError, ValueError):
        return False
    return True
