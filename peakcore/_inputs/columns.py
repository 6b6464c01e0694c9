"""One column of any type, in the few forms that the methods tell apart."""

import datetime
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
lazy import narwhals.stable.v2 as nw

from peakcore._base.plain import plain
from peakcore._base.types import Floats, Mask

# "text" is any value that can only be told from others, and "objects" those that cannot even be.
type Form = Literal["numbers", "flags", "dates", "durations", "text", "vectors", "objects"]
FORMS: dict[str, Form] = {"b": "flags", "M": "dates", "m": "durations"}
FORMS |= dict.fromkeys("iuf", "numbers")
LARGEST_FLOAT = int(np.finfo(np.float64).max)


@dataclass(frozen=True)
class Column:
    """`values` holds the cells that are `present`, and has a row for each if they are vectors."""

    form: Form
    values: NDArray[Any]
    present: Mask
    categorical: bool = False
    order: tuple[Hashable, ...] | None = None  # the levels of an ordered categorical

    @property
    def is_numeric(self) -> bool:
        return self.form in ("numbers", "vectors") and not self.categorical

    def only(self, rows: Mask) -> Column:
        return replace(self, values=self.values[rows[self.present]], present=self.present & rows)

    def row(self, place: int) -> int:
        return int(np.flatnonzero(self.present)[place])

    def origin(self) -> int:
        """A whole number near the values, in seconds for times, where that saves precision."""
        if self.values.dtype.kind in "Mm":
            return int(_seconds(self.values[:1]).astype(np.int64)[0])
        return int(self.values.min()) if self.values.dtype.kind in "iuO" else 0

    def numbers(self, origin: int) -> Floats:
        if self.values.dtype.kind not in "Mm":
            return minus(self.values, origin)
        whole = _seconds(self.values)
        fractions = (self.values - whole) / np.timedelta64(1, "s")
        return minus(whole.astype(np.int64), origin) + fractions

    def split(self) -> list[Column]:
        """A column for each number of the vectors."""
        if self.form != "vectors":
            return [self]
        return [from_cells(cells, self.present) for cells in self.values.T]


def _seconds(times: NDArray[Any]) -> NDArray[Any]:
    return times.astype(f"{times.dtype.kind}8[s]")


def minus(column: NDArray[Any], shift: int) -> Floats:
    """column - shift in float64, rounded only after the subtraction."""
    if column.dtype.kind == "O" or abs(shift) >= 2**64:
        return (column.astype(object) - shift).astype(np.float64)
    high, low = divmod(shift, 2**32)
    if column.dtype.kind in "iu" and column.itemsize == 8:
        return ((column >> 32) - float(high)) * 2.0**32 + ((column & 0xFFFFFFFF) - float(low))
    return column.astype(np.float64) - high * 2.0**32 - low


def from_series(series: nw.Series[Any]) -> Column:
    dtype = series.dtype
    if dtype == nw.Unknown:
        series = _with_periods_as_dates(series)
    too_wide = dtype in (nw.Int128, nw.UInt128)
    if (dtype.is_integer() or dtype.is_float()) and not too_wide:
        values = series.to_numpy()
        # Integers with gaps come as floats, which may have rounded them.
        if values.dtype.kind in ("iu" if dtype.is_integer() else "f"):
            return from_cells(values, np.ones(len(values), bool))
    if dtype == nw.String and set(map(type, values := series.to_numpy())) == {str}:
        return Column("text", values.astype(object, copy=False), np.ones(len(values), bool))
    present, cells = ~series.is_null().to_numpy(), series.drop_nulls()
    if dtype not in (nw.Categorical, nw.Enum):
        return from_cells(as_objects(cells.to_list()) if too_wide else cells.to_numpy(), present)
    order = None
    if isinstance(dtype, nw.Enum):
        order = tuple(map(plain, dtype.categories))
    elif nw.is_ordered_categorical(series):
        order = tuple(map(plain, series.cat.get_categories().to_list()))
    column = from_cells(as_objects(_without_pandas_types(cells.to_list())), present)
    return replace(column, categorical=True, order=order)


def _with_periods_as_dates(series: nw.Series[Any]) -> nw.Series[Any]:
    native = series.to_native()
    if getattr(getattr(native, "type", None), "extension_name", "").startswith("pandas."):
        native = native.to_pandas()
    if str(getattr(native, "dtype", "")).startswith("period"):
        native = native.dt.start_time
    return nw.from_native(native, series_only=True)


def as_objects(cells: Sequence[object]) -> NDArray[Any]:
    return np.fromiter(cells, object, len(cells))


def _without_pandas_types(cells: list[Any]) -> list[Any]:
    if set(map(type, cells)) == {str}:
        return cells
    known = {cell: plain(cell) for cell in set(cells)}
    return [known[cell] for cell in cells]


def from_cells(cells: NDArray[Any], present: Mask) -> Column:
    """`cells` are those of the `present` rows, and may still hold marks for gaps."""
    if cells.ndim > 1:
        return _from_vectors(cells, present)
    if cells.dtype.kind in "UST" or (cells.dtype.kind == "O" and set(map(type, cells)) == {str}):
        return Column("text", cells.astype(object, copy=False), present)
    known = np.fromiter(map(_is_known, cells), bool) if cells.dtype == object else cells == cells
    if not known.all():
        cells, present = cells[known], present.copy()
        present[present] = known
    if cells.dtype == object:
        return _from_objects(cells, present)
    return Column(FORMS.get(cells.dtype.kind, "objects"), cells, present)


def _is_known(cell: Any) -> bool:
    if isinstance(cell, Decimal):
        return not cell.is_nan()
    if is_vector(type(cell)):
        return True
    # pandas' NA compares to neither True nor False.
    return cell is not None and ((equal := cell == cell) is True or equal is np.True_)


def is_vector(kind: type) -> bool:
    return issubclass(kind, list | tuple) or (
        hasattr(kind, "__array__") and hasattr(kind, "__len__") and not issubclass(kind, np.generic)
    )


def all_numbers(cells: Iterable[object]) -> bool:
    return all(issubclass(kind, Real | Decimal | np.bool_) for kind in set(map(type, cells)))


def _from_objects(cells: NDArray[Any], present: Mask) -> Column:
    """Python objects of one sort go into the dtype for that sort."""
    types = set(map(type, cells))

    def all_are(sort: Any) -> bool:
        return all(issubclass(kind, sort) for kind in types)

    if all_are(datetime.timedelta | np.timedelta64) and types:
        return Column("durations", cells.astype("m8[us]"), present)
    if all_numbers(cells):
        values = _as_numbers(cells, whole=all_are(Integral))
        return Column("flags" if values.dtype == bool else "numbers", values, present)
    if all(kind.__name__ == "Period" for kind in types):
        return _from_objects(as_objects([cell.start_time for cell in cells]), present)
    if all_are(datetime.date | np.datetime64):
        return Column("dates", np.array([_in_utc(cell) for cell in cells], "M8[us]"), present)
    if all_are(datetime.time):
        day = datetime.datetime.min
        since_midnight = [datetime.datetime.combine(day, cell, None) - day for cell in cells]
        return Column("durations", np.array(since_midnight, "m8[us]"), present)
    if all(map(is_vector, types)) and (column := _from_vectors(cells, present)).form == "vectors":
        return column
    try:
        return Column("text", as_objects(_without_pandas_types(cells.tolist())), present)
    except TypeError:  # They cannot be hashed.
        return Column("objects", cells, present)


def _as_numbers(cells: NDArray[Any], whole: bool) -> NDArray[Any]:
    """Integers that fit no dtype stay Python's, to be shifted later."""
    numbers = np.array(cells.tolist())
    if numbers.dtype.kind in "biu" or (numbers.dtype.kind == "f" and not (whole and len(cells))):
        return numbers
    cells = as_objects([max(-LARGEST_FLOAT, min(cell, LARGEST_FLOAT)) for cell in cells.tolist()])
    return cells if whole else cells.astype(np.float64)


def _from_vectors(cells: NDArray[Any], present: Mask) -> Column:
    try:
        values = cells if cells.ndim > 1 else np.array(cells.tolist())
        if values.dtype == object and all_numbers(x for x in values.flat if x is not None):
            values = values.astype(np.float64)
    except ValueError:  # Their lengths differ.
        return Column("objects", cells, present)
    if not len(values):
        return Column("numbers", np.empty(0), present)
    if values.dtype.kind not in "biuf" or not values.size:
        return Column("objects", cells, present)
    return Column("vectors", values.reshape(len(values), -1), present)


def _in_utc(moment: Any) -> Any:
    if getattr(moment, "tzinfo", None) is None:
        return moment
    return moment.astimezone(datetime.UTC).replace(tzinfo=None)


def require_single_values(column: Column, label: str) -> None:
    if column.form == "vectors":
        raise TypeError(
            f"{label} holds vectors, which only a table of numbers may; drop it, or cluster it"
            " apart"
        )
    if column.form == "objects":
        raise TypeError(
            f"{label} holds values such as {column.values[0]!r:.40}, which are neither real"
            " numbers,"
            " times, text nor vectors of one length"
        )
