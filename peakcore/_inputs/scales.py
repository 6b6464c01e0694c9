"""Columns' units: the `scale` argument, and tests of whether columns can be compared at all."""

from typing import Any, Literal, get_args, overload

import numpy as np
from numpy.typing import NDArray

from peakcore._base.grouping import sums_by
from peakcore._base.rows import gather
from peakcore._base.samples import distinct_rows, thinned
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix, Rows
from peakcore._inputs.arguments import one_of
from peakcore._inputs.moments import moments, rescaled

type Scale = Literal["zscore", "meanabs", "range"]
# Each column's origin and unit, or None for the data's own.
type Scaling = tuple[Floats, Floats] | None

# Columns differ in unit if the bulk of one is this many times the whole range of several.
UNLIKE = 8
# Of principal components, at least this share of the pairs of columns fall in spread.
FALLING = 0.9
ROWS_FOR_UNITS = 1024
# Fewer rows say too little about what a column holds.
LEAST_TO_JUDGE = 20


def fit_scaling(X: Rows, weights: Floats | None, scale: object, team: Team) -> Scaling:
    """A constant column keeps its unit. The order of the rows changes no bit. Sparse rows keep
    their origin, which no difference depends on."""
    if scale is None:
        return None
    one_of("scale", scale, get_args(Scale.__value__))
    rows, weights = distinct_rows(X, weights, team)
    if isinstance(X, SparseRows):
        units = _sparse_units(X.take(rows), weights / weights.sum(), scale)
        return np.zeros(len(units)), np.where(units > 1e-300, units, 1)
    values = gather(X, rows, team)
    if scale == "range":
        origin, units = values.min(axis=0), np.ptp(values, axis=0)
    else:
        mean, units = moments(values, weights, values[0], team, absolute=scale == "meanabs")
        origin = values[0] + mean
    return origin, np.where(units > 1e-300, units, 1)


def _sparse_units(X: SparseRows, shares: Floats, scale: object) -> Floats:
    (lo, hi), d, shares = X.extent(), X.shape[1], X.spread(shares)
    if scale == "range":
        return hi - lo
    power, mean = 1 if scale == "meanabs" else 2, sums_by(X.columns, shares * X.values, d)
    units = sums_by(X.columns, shares * np.abs(X.values - mean[X.columns]) ** power, d)
    has_zeros = np.bincount(X.columns, minlength=d) < len(X)
    units += has_zeros * (1 - sums_by(X.columns, shares, d)).clip(0) * np.abs(mean) ** power
    return np.where(hi > lo, units ** (1 / power), 0)


@overload
def scaled(X: Floats, scaling: Scaling, team: Team) -> Floats: ...
@overload
def scaled(X: Matrix, scaling: Scaling, team: Team) -> Matrix: ...
@overload
def scaled(X: Rows, scaling: Scaling, team: Team) -> Rows: ...
def scaled(X: Rows, scaling: Scaling, team: Team) -> Rows:
    if scaling is None:
        return X
    if isinstance(X, SparseRows) and not scaling[0].any():
        return X.scaled(1 / scaling[1])
    return rescaled(dense(X), scaling[0], 0, 1 / scaling[1], team)


def unscaled(points: Floats, scaling: Scaling) -> Floats:
    return points if scaling is None else scaling[0] + points * scaling[1]


def numbers_the_rows(column: NDArray[Any], rows: Indices) -> bool:
    """Whether these rows hold whole numbers that all differ and leave few out."""
    if len(rows) < LEAST_TO_JUDGE or not float(column[rows[0]]).is_integer():
        return False
    few = np.sort(column[thinned(rows, 64)].astype(float))
    if not few[-1] < few[0] + 2 * len(rows) or (few[1:] == few[:-1]).any() or (few % 1).any():
        return False
    with np.errstate(all="ignore"):  # Rows beyond the few may be infinite.
        steps = np.diff(np.sort(column[rows].astype(float)))
    return bool(steps.min() >= 1 and (steps == 1).mean() > 0.75)


def share_a_unit(rows: Matrix) -> bool:
    """Whether the columns look like pixels, coordinates or an embedding, not grams beside metres.

    A rarely lit pixel still has the full range, and a wild cell does not widen a column's bulk."""
    ordered = np.sort(thinned(rows, ROWS_FOR_UNITS), axis=0)
    tenth, ranges = len(ordered) // 10, np.ptp(thinned(rows, 16 * ROWS_FOR_UNITS), axis=0)
    bulks, varies = ordered[~tenth] - ordered[tenth], ranges > 0
    bulks, ranges = bulks[varies], np.sort(ranges[varies])
    if not len(ranges) or bulks.max() <= UNLIKE * ranges[len(ranges) // 4]:
        return True
    some = thinned(bulks, 256)
    falls = (some[:, None] > some)[np.triu_indices(len(some), 1)]
    return len(some) >= 8 and float(falls.mean()) > FALLING
