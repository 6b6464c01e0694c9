"""The profiles of sparse columns, whose zeros are counted and never listed."""

import numpy as np

from peakcore._base.grouping import sums_by
from peakcore._base.resources import require_memory
from peakcore._base.sparse import SparseRows
from peakcore._base.types import Floats, Indices, Mask
from peakcore._summary.profiles import HALF, on_one_scale

ENTRIES_AT_ONCE = 200_000


def sparse_profiles(
    X: SparseRows, groups: Indices, sizes: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Each group's lower median and contrast in each column, as for dense ones."""
    k, d = len(sizes), X.shape[1]
    require_memory(48 * k * d, f"describing {k:,} clusters by {d:,} columns", "keep fewer columns")
    medians, contrasts, by_column = np.zeros((k, d)), np.zeros((k, d)), X.transposed()
    work = by_column.starts + k * np.arange(d + 1)
    edges = np.union1d(work.searchsorted(np.arange(0, work[-1], ENTRIES_AT_ONCE)), d)
    for some in map(slice, edges[:-1], edges[1:], strict=True):
        medians[:, some], contrasts[:, some] = _profiles(by_column[some], groups, sizes, weights)
    return medians, contrasts.clip(-1, 1, out=contrasts)


def shares_of(
    X: SparseRows, counted: Mask, groups: Indices, sizes: Floats, weights: Floats
) -> Floats:
    """The share of each group that has one of the `counted` entries in each column."""
    k, d = len(sizes), X.shape[1]
    cells = X.spread(groups * d) + X.columns
    return sums_by(cells, X.spread(weights) * counted, k * d).reshape(k, d) / sizes[:, None]


def two_valued(X: SparseRows) -> Mask:
    (lo, hi), d = X.extent(), X.shape[1]
    is_between = (lo[X.columns] < X.values) & (X.values < hi[X.columns])
    zeros_between = (np.bincount(X.columns, minlength=d) < len(X)) & (lo < 0) & (hi > 0)
    return (lo < hi) & ~zeros_between & (np.bincount(X.columns[is_between], minlength=d) == 0)


def _profiles(
    by_column: SparseRows, groups: Indices, sizes: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    (d, _), k, total = by_column.shape, len(sizes), sizes.sum()
    columns = by_column.spread(np.arange(d))
    order = np.lexsort((by_column.values, columns))
    values, rows = by_column.values[order], by_column.columns[order]
    cells, weights = groups[rows] * d + columns, weights[rows]

    # A value's dominance is the weight below it less the weight above.
    is_first = np.diff(values, prepend=np.nan) != 0
    is_first[1:] |= columns[1:] != columns[:-1]
    runs = is_first.cumsum() - 1
    tied, filled = sums_by(runs, weights), sums_by(columns, weights, d)
    middles = (tied.cumsum() - tied / 2)[runs] - (filled.cumsum() - filled)[columns]
    dominances = 2 * (middles + (values > 0) * (total - filled)[columns]) - total
    of_zero = 2 * sums_by(columns, weights * (values < 0), d) - filled
    zeros = sizes[:, None] - sums_by(cells, weights, k * d).reshape(k, d)
    contrasts = sums_by(cells, weights * dominances, k * d).reshape(k, d) + zeros * of_zero
    contrasts /= np.where(sizes * (total - sizes) > 0, sizes * (total - sizes), np.inf)[:, None]

    order = cells.argsort(kind="stable")
    cells, values = cells[order], values[order]
    factors = on_one_scale(sizes)
    weights, zeros = weights[order] * factors[cells // d], zeros * factors[:, None]
    reached = weights.cumsum()
    reached -= (reached - weights)[cells.searchsorted(cells)]
    reached += (values > 0) * zeros.ravel()[cells]
    halves, medians = (HALF * sizes * factors)[cells // d], np.zeros(k * d)
    is_median = (reached >= halves) & (reached - weights < halves)
    medians[cells[is_median]] = values[is_median]
    return medians.reshape(k, d), contrasts
