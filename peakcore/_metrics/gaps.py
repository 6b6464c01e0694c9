"""Rows with gaps, which Gower's metric brings closer to all others than they should be."""

from typing import cast

import numpy as np

from peakcore._base.lookup import locate
from peakcore._base.order import sort_rows
from peakcore._base.rows import all_within
from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask, Matrix, Rows
from peakcore._metrics.pairwise import pairwise
from peakcore._metrics.space import Space

AFTER_ALL_VALUES = 1e149
PATTERNS_AT_ONCE = 256


def filled[M: Rows](points: M, team: Team) -> M:
    """With gaps as a number that sorts last."""
    if isinstance(points, SparseRows) or points.dtype == np.float32:  # They hold no gaps.
        return points
    if all_within(points, np.inf, team):
        return points
    return cast(M, np.nan_to_num(points, nan=AFTER_ALL_VALUES))


def informative(n_values: Indices, weights: Floats | None) -> Mask:
    """A row with under half the values of the median row is close to everything."""
    below = np.bincount(n_values, weights).cumsum()
    twice_median = below.searchsorted(below[-1] / 2) + below.searchsorted(below[-1] / 2, "right")
    return 4 * n_values >= twice_median


def equal_points(rows: Matrix, points: Floats, team: Team) -> Indices:
    """For each row, the first of the points that has the same values and the same gaps, or -1."""
    table = filled(points, team)
    order, is_first = sort_rows(table, None, team)
    places = locate(filled(rows, team), table[order[is_first]])
    return np.where(places % 2, np.append(order[is_first], -1)[places // 2], -1)


def require_comparable(space: Space, rows: Indices | None, team: Team) -> None:
    """Refuse two of these rows (None for all) that have no column to compare."""
    rows = np.arange(space.n) if rows is None else rows
    if not len(rows):
        raise ValueError("X has only empty rows")
    points, asymmetric = space.points[rows], np.asarray(space.scale) < 0
    gaps = np.isnan(points)
    if not (gaps.any(axis=0) | asymmetric).all() or not gaps.any():
        return
    # Only the pattern of gaps and absences matters, and there are usually few patterns.
    order, is_first = sort_rows(np.where(gaps, 2, points * asymmetric), None, team)
    firsts, again = order[is_first], np.append(order[1:], -1)[is_first]
    repeated = np.append(~is_first[1:], False)[is_first]
    patterns = space.on(points[firsts])
    for start in range(0, patterns.n, PATTERNS_AT_ONCE):
        some = patterns.points[start : start + PATTERNS_AT_ONCE]
        for i, j in np.argwhere(np.isnan(pairwise(some, patterns, team))) + np.array([start, 0]):
            if i != j or repeated[i]:
                places = [firsts[i], firsts[j] if i != j else again[i]]
                row, other = sorted(rows[places])
                raise ValueError(
                    f"rows {row} and {other} have no column in which both have a value, so Gower"
                    " cannot compare them; fill in or drop one of them"
                )
