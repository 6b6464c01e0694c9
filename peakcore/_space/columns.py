"""Columns of any type, from tables and arrays, in the few forms that Gower tells apart."""

import datetime
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from peakcore._base.arguments import Floats, Mask
from peakcore._base.inputs import as_matrix, minus, require_cells
from peakcore._base.tables import Names, all_numbers, as_table, in_fitted_order

if TYPE_CHECKING:
    import narwhals.stable.v2 as nw


FORMS = {"b": "flags", "M": "dates", "m": "durations", "O": "text"}


@dataclass(frozen=True)
class Column:
    """`values` holds the cells that are `present`: numbers, flags, times or Python objects."""

    values: NDArray[Any]
    present: Mask
    categorical: bool = False
    order: tuple[Hashable, ...] | None = None  # the levels of an ordered categorical

    @property
    def form(self) -> str:
        return FORMS.get(self.values.dtype.kind, "numbers")

    def only(self, rows: Mask) -> "Column":
        return replace(self, values=self.values[rows[self.present]], present=self.present & rows)

    def row(self, place: int) -> int:
        return int(np.flatnonzero(self.present)[place])

    def origin(self) -> int:
        """A whole number near the values, in seconds for times, where that saves precision."""
        if self.values.dtype.kind in "Mm":
            return int(self._seconds(self.values[:1]).astype(np.int64)[0])
        return int(self.values.min()) if self.values.dtype.kind in "iu" else 0

    def numbers(self, origin: int) -> Floats:
        if self.values.dtype.kind not in "Mm":
            return minus(self.values, origin)
        whole = self._seconds(self.values)
        return minus(whole.astype(np.int64), origin) + (self.values - whole) / np.timedelta64(
            1, "s"
        )

    @staticmethod
    def _seconds(times: NDArray[Any]) -> NDArray[Any]:
        return times.astype(f"{times.dtype.kind}8[s]")


def read_columns(X: object, name: str, fitted: Names = None) -> tuple[list[Column], Names]:
    if (table := as_table(X)) is not None:
        table = in_fitted_order(table, fitted, name)
        require_cells(name, *table.shape)
        return [_from_series(series) for series in map(table.get_column, table.columns)], tuple(
            table.columns
        )
    array = as_matrix(X, name)
    require_cells(name, *array.shape)
    if array.dtype.kind in "cV":
        raise TypeError(f"{name} must hold real numbers, times or text, not {array.dtype}")
    if array.dtype.kind in "biuf" and not np.ma.is_masked(X):
        columns = np.ascontiguousarray(array.T)
        present = columns == columns
        triples = zip(columns, present, present.all(axis=1).tolist(), strict=True)
        return [Column(x if whole else x[known], known) for x, known, whole in triples], None
    masks = (
        np.ma.getmaskarray(X) if isinstance(X, np.ma.MaskedArray) else np.zeros(array.shape, bool)
    )
    return [
        _from_cells(cells[~mask], ~mask) for cells, mask in zip(array.T, masks.T, strict=True)
    ], None


def _from_series(series: "nw.Series[Any]") -> Column:
    import narwhals.stable.v2 as nw

    present, cells = ~series.is_null().to_numpy(), series.drop_nulls()
    if series.dtype not in (nw.Categorical, nw.Enum):
        return _from_cells(cells.to_numpy(), present)
    order = None
    if isinstance(series.dtype, nw.Enum):
        order = tuple(series.dtype.categories)
    elif nw.is_ordered_categorical(series):
        order = tuple(series.cat.get_categories().to_list())
    return replace(_from_cells(_objects(cells.to_list()), present), categorical=True, order=order)


def _objects(cells: Sequence[object]) -> NDArray[Any]:
    return np.fromiter(cells, object, len(cells))


def _from_cells(cells: NDArray[Any], present: Mask) -> Column:
    if cells.dtype.kind in "UST":
        return Column(cells.astype(object), present)
    if cells.dtype.kind != "O":
        known = cells == cells
    elif set(map(type, cells)) == {str}:
        return Column(cells, present)
    else:
        # pandas' NA compares to neither True nor False.
        known = np.array(
            [x is not None and ((x == x) is True or (x == x) is np.True_) for x in cells], bool
        )
    present = present.copy()
    present[present] = known
    return Column(_typed(cells[known]) if cells.dtype.kind == "O" else cells[known], present)


def _typed(cells: NDArray[Any]) -> NDArray[Any]:
    """Python objects of one sort in the dtype for that sort."""
    types = set(map(type, cells))
    if all_numbers(cells):
        numbers = np.array(cells.tolist())
        return numbers.astype(np.float64) if numbers.dtype.kind == "O" else numbers
    if all(issubclass(kind, datetime.date | np.datetime64) for kind in types):
        return np.array([_in_utc(cell) for cell in cells], "M8[us]")
    if all(issubclass(kind, datetime.timedelta | np.timedelta64) for kind in types):
        return cells.astype("m8[us]")
    if types == {datetime.time}:
        day = datetime.datetime.min
        return np.array([datetime.datetime.combine(day, x, None) - day for x in cells], "m8[us]")
    return cells


def _in_utc(moment: Any) -> Any:
    if getattr(moment, "tzinfo", None) is None:
        return moment
    return moment.astimezone(datetime.UTC).replace(tzinfo=None)
