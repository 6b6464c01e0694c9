"""Checks of `sample_weight`, alone and with the rows that it weighs."""

import math

import numpy as np

from peakcore._base.errors import at_row
from peakcore._base.rows import all_within
from peakcore._base.team import Team
from peakcore._base.types import Floats, Rows
from peakcore._inputs.arrays import LARGEST, read, stored_values

# Weighted sums of squares must stay between these, which leaves float64 room for all their digits.
LEAST_SQUARE, MOST_SUM = 1e-280, 4e307


def read_weights(sample_weight: object, n_rows: int, team: Team) -> Floats | None:
    if sample_weight is None:
        return None
    weights = nonnegative_weights(sample_weight, n_rows, team)
    require_some_weight(weights.max())
    return weights


def nonnegative_weights(sample_weight: object, n_rows: int, team: Team) -> Floats:
    matrix = read(sample_weight, team, "sample_weight", shift=False).values
    require_weight_for_each(n_rows, *matrix.shape)
    weights = matrix[:, 0].astype(np.float64, copy=False)
    if weights.min() < 0:
        row = int(np.argmax(weights < 0))
        raise ValueError(at_row("sample_weight is negative", row, f": {weights[row]}"))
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
    if weight < 1 / LARGEST:
        raise ValueError(f"sample_weight is under {1 / LARGEST:g} for all rows; scale it up")


def require_positive(weights: Floats | None) -> None:
    """For the methods whose result has a place for every row."""
    if weights is not None and not weights.all():
        raise ValueError(f"sample_weight is 0 in row {weights.argmin()}, but must be positive here")


def require_summable(rows: Rows, total_weight: float, n_rows: int, team: Team) -> None:
    """For the methods that sum weighted squares of differences in the data's own units."""
    values = stored_values(rows)
    if values.dtype == np.float32 or not values.size:  # Its range is too narrow to matter.
        return
    weighted = " is" if total_weight == n_rows else " and sample_weight together are"
    most = math.sqrt(MOST_SUM / 4 / (max(total_weight, 1) * rows.shape[1]))
    if most < LARGEST and not all_within(values, most, team):
        raise ValueError(f"X{weighted} too large: the sum of squares would overflow; rescale")
    least = math.sqrt(LEAST_SQUARE / min(total_weight / n_rows, 1))
    # One value nearly always settles this.
    if abs(values.item(-1)) < least and all_within(values, least, team) and values.any():
        raise ValueError(f"X{weighted} too small: its squares would underflow; rescale")


def read_summable_weights(sample_weight: object, values: Rows, team: Team) -> Floats | None:
    weights = read_weights(sample_weight, len(values), team)
    total = len(values) if weights is None else float(weights.sum())
    require_summable(values, total, len(values), team)
    return weights
