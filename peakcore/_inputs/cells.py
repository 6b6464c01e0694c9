"""Some rows of the data, in its own units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakcore._base.rows import gather
from peakcore._base.team import Team
from peakcore._base.types import Indices
from peakcore._inputs.arrays import read_rows
from peakcore._inputs.sparse import unpacked
from peakcore._inputs.tables import read_columns


def rows_as_given(X: object, rows: Indices, of_any_type: bool, team: Team) -> NDArray[Any]:
    """Numbers with NaN for a gap or, if any column holds something else, objects with None."""
    if not of_any_type:
        return gather(read_rows(X, team, shift=False).values, rows, team)
    columns = read_columns(unpacked(X, "X", "Gower"), "X")[0]
    cells = np.full((len(rows), len(columns)), None)
    for column, found in zip(columns, cells.T, strict=True):
        present = column.present[rows]
        found[present] = plain_cells(column.values[column.present.cumsum()[rows[present]] - 1])
    return cells.astype(np.float64) if all(each.is_numeric for each in columns) else cells


def plain_cells(values: NDArray[Any]) -> list[Any]:
    """As Python objects."""
    if values.dtype.kind in "Mm":
        values = values.astype(f"{values.dtype.kind}8[us]")
    cells: list[Any] = values.tolist()
    if values.dtype.char not in "Og":
        return cells
    return [each.item() if isinstance(each, np.generic) else each for each in cells]
