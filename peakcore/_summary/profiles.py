"""How one dense column differs among the groups."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from peakcore._base.counting_sort import sorted_by
from peakcore._base.grouping import occurring_pairs, sums_by
from peakcore._base.order import sort_rows
from peakcore._base.rows import all_within
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask
from peakcore._inputs.cells import plain_cells
from peakcore._inputs.columns import Column, as_objects
from peakcore._inputs.tables import EXACT_INTEGERS
from peakcore._inputs.text import spelling, spellings
from peakcore._summary.aspects import LEAST_SHARE, Kind
from peakcore._summary.ranks import rank_groups

MOST_LEVELS, FEW_CELLS = 32, 500
# A little less, so that rounding in a sum of weights cannot move a median.
HALF = 0.5 - 1e-11


class Groups(NamedTuple):
    """Each row's group and weight, and each group's total."""

    codes: Indices
    weights: Floats | None
    sizes: Floats

    @staticmethod
    def of(codes: Indices, weights: Floats | None, k: int) -> Groups:
        return Groups(codes, weights, np.bincount(codes, weights, k).astype(float))

    def only(self, rows: Mask | Indices) -> Groups:
        weights = None if self.weights is None else self.weights[rows]
        return Groups.of(self.codes[rows], weights, len(self.sizes))

    def shares(self, amounts: Floats) -> Floats:
        """Of each group's size, along the last axis. NaN for an empty group."""
        return amounts / np.where(self.sizes > 0, self.sizes, np.nan)


class Profile(NamedTuple):
    """One column's part of a `Summary`."""

    kind: Kind
    typical: list[Any]
    contrasts: Floats
    gaps: Floats
    rates: Sequence[tuple[Any, Floats]] = ()  # some values, each with its share in every group
    remarks: list[str] | None = None  # how a category stands out
    is_rare: Mask | None = None  # where too few rows have that value to remark on it
    all_differ: bool = False


def profile(column: Column, everyone: Groups) -> Profile:
    if column.form == "text":
        column = _respelled(column)
    k = len(everyone.sizes)
    if not len(column.values):
        return Profile("ordered", [None] * k, np.zeros(k), np.ones(k))
    groups, gaps = everyone, np.zeros(k)
    if len(column.values) < len(column.present):
        groups = everyone.only(column.present)
        gaps = 1 - groups.sizes / everyone.sizes
    if column.order is None and (column.categorical or column.form in ("text", "flags")):
        return _of_categories(column, groups, gaps)
    return _of_ordered(column, groups, gaps)


def counted_value(first: Any, second: Any) -> Any:
    """Of two values, the one whose rate is given. Zeros and ones are flags."""
    return True if (first, second) == (0, 1) else second


def on_one_scale(sizes: Floats) -> Floats:
    """Exact factors that bring each size near 1, so that a running sum loses no light group."""
    return np.ldexp(1.0, -np.frexp(sizes)[1].clip(-1000))


def sorted_cells(keys: NDArray[Any]) -> tuple[Indices, Mask]:
    """Their order, and which then differ from the next. NumPy is slow among many ties."""
    if len(keys) > FEW_CELLS and keys.dtype.kind in "iuf" and keys.itemsize <= 8:
        values, team = np.ascontiguousarray(keys[:, None], np.float64), Team(1)
        if all_within(values, EXACT_INTEGERS - 1, team):
            order, is_first = sort_rows(values, None, team)
            return order, is_first[1:]
    ordered = keys[order := keys.argsort(kind="stable")]
    return order, ordered[1:] != ordered[:-1]


def _respelled(column: Column) -> Column:
    cells = column.values.tolist()
    levels = {cell: spelling(cell) for cell in set(cells)}
    order = column.order and tuple(spellings(column.order))
    if all(cell == level for cell, level in levels.items()):
        return replace(column, order=order)
    values, known = as_objects([levels[cell] for cell in cells]), column.present.copy()
    known[column.present] = [value is not None for value in values]
    return replace(column, values=values, order=order).only(known)


def _of_ordered(column: Column, groups: Groups, gaps: Floats) -> Profile:
    keys = column.values if column.order is None else _levels(column)[1]
    order, differs = sorted_cells(keys)
    if groups.weights is None:
        medians, contrasts = rank_groups(order, differs, groups.codes, len(gaps))
    else:
        medians, contrasts = _weighted_ranks(order, differs, groups, groups.weights[order])
    typical = _plain(column.values[medians], medians >= 0)
    if (n_steps := np.count_nonzero(differs)) != 1:
        return Profile(
            "ordered", typical, contrasts, gaps, all_differ=bool(n_steps == len(differs))
        )
    value = counted_value(*plain_cells(column.values[order[[0, -1]]]))
    later = order[differs.argmax() + 1 :]
    if groups.weights is None:
        # The contrast is the rate inside less that outside, so the counts need no second pass.
        others = len(order) - groups.sizes
        amounts = np.rint(groups.sizes * (len(later) + contrasts * others) / len(order)).clip(0)
    else:
        amounts = groups.only(later).sizes
    rates = groups.shares(amounts)
    return Profile("two-valued", typical, contrasts, gaps, [(value, rates)])


def _weighted_ranks(
    order: Indices, differs: Mask, groups: Groups, weights: Floats
) -> tuple[Indices, Floats]:
    """As `rank_groups`, with the weights of the sorted cells."""
    codes, sizes, total = groups.codes[order], groups.sizes, groups.sizes.sum()
    runs = np.append(0, differs.cumsum())
    tied = sums_by(runs, weights)
    below_less_above = 2 * tied.cumsum() - tied - total
    pairs = sizes * (total - sizes)
    contrasts = sums_by(codes, weights * below_less_above[runs], len(sizes))
    contrasts /= np.where(pairs > 0, pairs, np.inf)

    by_group, edges = sorted_by(codes, Team(1))
    reached = np.append(0, (weights * on_one_scale(sizes)[codes])[by_group].cumsum())
    ends = reached[edges.take(range(len(sizes) + 1), mode="clip")]  # The last groups may be empty.
    middles = reached.searchsorted(ends[:-1] + HALF * np.diff(ends)) - 1
    medians = order[by_group[middles]]
    return np.where(sizes > 0, medians, -1), contrasts.clip(-1, 1)


def _of_categories(column: Column, groups: Groups, gaps: Floats) -> Profile:
    """A group's contrast is the largest excess of a value's share in it over its share outside."""
    (levels, codes), sizes = _levels(column), groups.sizes
    group, level, counts = occurring_pairs(groups.codes, codes, groups.weights)
    others, last = sizes.sum() - sizes, np.bincount(group, minlength=len(sizes)).cumsum() - 1
    inside = counts / sizes[group]
    outside = (sums_by(level, counts)[level] - counts) / np.where(others > 0, others, 1)[group]
    telling = np.lexsort([-level, inside - outside, group])[last]
    contrasts = (inside - outside)[telling] * ((sizes > 0) & (others > 0))

    is_common = inside * (1 - gaps[group]) >= LEAST_SHARE - 1e-12
    commonest = np.lexsort([counts, group])[last]
    n_rivals = sums_by(group, counts >= 2 * HALF * counts[commonest][group], len(sizes))
    all_differ = len(levels) == len(codes) > 2

    if len(levels) == 2:
        listed, values = np.array([1]), [counted_value(*plain_cells(levels))]
    else:
        # Each level counts by the most that it has of any one group.
        peaks = np.zeros(len(levels))
        np.maximum.at(peaks, level, inside * is_common * (not all_differ))
        listed = np.sort(np.argsort(-peaks, kind="stable")[: min(MOST_LEVELS, (peaks > 0).sum())])
        values = plain_cells(levels[listed])
    amounts, is_listed = np.zeros((len(listed), len(sizes))), np.isin(level, listed)
    amounts[listed.searchsorted(level[is_listed]), group[is_listed]] = counts[is_listed]
    modes, is_clear = levels[level[commonest]], (n_rivals == 1) & is_common[commonest]
    return Profile(
        "two-valued" if len(levels) == 2 else "category",
        _plain(modes, is_clear),
        contrasts,
        gaps,
        list(zip(values, groups.shares(amounts), strict=True)),
        [f"{levels[level[i]]} in {inside[i]:.0%}, elsewhere {outside[i]:.0%}" for i in telling],
        ~is_common[telling] | all_differ,
        all_differ,
    )


def _levels(column: Column) -> tuple[NDArray[Any], Indices]:
    """The distinct values in order, and each cell's place among them."""
    if column.form != "text" and column.order is None:
        return np.unique(column.values, return_inverse=True)
    cells = column.values.tolist()
    levels = list(column.order or sorted(set(cells), key=str))
    places = {level: place for place, level in enumerate(levels)}
    codes = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
    return np.fromiter(levels, object, len(levels)), codes


def _plain(values: NDArray[Any], known: Mask) -> list[Any]:
    """As Python objects, or None."""
    if known.all():
        return plain_cells(values)
    pairs = zip(plain_cells(values), known.tolist(), strict=True)
    return [cell if is_known else None for cell, is_known in pairs]
