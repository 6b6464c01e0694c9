"""What each cluster is like, in the data's own names and units."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from peakcore._base import costs
from peakcore._base.docstrings import documented
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask
from peakcore._inputs.columns import Column, as_objects, require_single_values
from peakcore._inputs.labels import read_labels
from peakcore._inputs.names import column_label
from peakcore._inputs.tables import read_columns
from peakcore._inputs.text import spelling, spellings
from peakcore._summary.ranks import rank_groups
from peakcore._summary.summary import Summary

MOST_TRAITS = 3
LEAST_CONTRAST = 0.3


class Profile(NamedTuple):
    """One column: each cluster's typical value, and how strongly it stands out. Categories also
    say how."""

    typical: list[Any]
    contrasts: Floats
    remarks: list[str] | None

    def remark(self, group: int) -> str:
        if self.remarks is None:
            return "high" if self.contrasts[group] > 0 else "low"
        return self.remarks[group]


@documented()
def describe(X: object, labels: object, *, n_threads: int | None = None) -> Summary:
    """Summarise each cluster: its size, its typical values and the columns that set it apart.

    Parameters
    ----------
    X : array or table, (n, d)
        Of any column types, with or without missing values.
    labels : (n,) array
        Noise rows (label -1) come last, as a group.

    Returns
    -------
    Summary
        It prints as text, and shows as a table in a notebook.

    References
    ----------
    Cliff (1993). Dominance statistics: ordinal analyses to answer ordinal questions. Psychological
    Bulletin 114(3).

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.describe([[1, "a"], [3, "a"], [2, "a"], [9, "b"]], [0, 0, 0, 1]).typical
    ((2, 'a'), (9, 'b'))
    """
    columns, names = read_columns(X, "X")
    for j, column in enumerate(columns):
        require_single_values(column, f"column {column_label(names, j)}")
    distinct, codes = read_labels(labels, len(columns[0].present))
    groups = distinct.tolist() + ["noise"] * bool((codes < 0).any())
    codes = np.where(codes < 0, len(distinct), codes)
    with Team(n_threads) as team:
        cost = costs.column_profiles(len(codes), len(columns))
        profiles = team.map(lambda j: _profile(columns[j], codes, len(groups)), len(columns), cost)
    names = names or tuple(range(len(columns)))
    contrasts = np.array([profile.contrasts for profile in profiles]).T.copy()
    leading = np.argsort(-np.abs(contrasts), axis=1, kind="stable")[:, :MOST_TRAITS]
    traits = tuple(
        tuple(
            (names[j], profiles[j].remark(i)) for j in row if abs(contrasts[i, j]) >= LEAST_CONTRAST
        )
        for i, row in enumerate(leading)
    )
    typical = tuple(zip(*(profile.typical for profile in profiles), strict=True))
    return Summary(tuple(groups), np.bincount(codes), names, typical, contrasts, traits)


def _profile(column: Column, groups: Indices, k: int) -> Profile:
    if column.form == "text":
        column = _respelled(column)
    if len(column.values) < len(groups):
        groups = groups[column.present]
    if not len(groups):
        return Profile([None] * k, np.zeros(k), None)
    if column.order is None and (column.categorical or column.form in ("text", "flags")):
        return _categories(column, groups, k)
    keys = column.values if column.order is None else _levels(column)[1]
    order = keys.argsort()
    keys = keys[order]
    medians, contrasts = rank_groups(order, keys[1:] != keys[:-1], groups, k)
    return Profile(_plain(column.values[medians], medians >= 0), contrasts, None)


def _respelled(column: Column) -> Column:
    cells = column.values.tolist()
    levels = {cell: spelling(cell) for cell in set(cells)}
    order = column.order and tuple(spellings(column.order))
    if all(cell == level for cell, level in levels.items()):
        return replace(column, order=order)
    values, known = as_objects([levels[cell] for cell in cells]), column.present.copy()
    known[column.present] = [value is not None for value in values]
    return replace(column, values=values, order=order).only(known)


def _categories(column: Column, groups: Indices, k: int) -> Profile:
    """A group's contrast is the largest excess of a value's share in it over its share outside."""
    levels, codes = _levels(column)
    # Each (group, level) that occurs, in order, and how often.
    pairs, counts = np.unique(groups * len(levels) + codes, return_counts=True)
    group, level = np.divmod(pairs, len(levels))
    sizes, totals = np.bincount(groups, minlength=k), np.bincount(codes, minlength=len(levels))
    others, last = len(groups) - sizes, np.bincount(group, minlength=k).cumsum() - 1
    inside = counts / sizes[group]
    outside = (totals[level] - counts) / np.maximum(others[group], 1)
    telling = np.lexsort([-level, inside - outside, group])[last]
    commonest = np.lexsort([-level, counts, group])[last]
    return Profile(
        _plain(levels[level[commonest]], sizes > 0),
        (inside - outside)[telling] * (sizes * others > 0),
        [f"{levels[level[i]]} in {inside[i]:.0%}, elsewhere {outside[i]:.0%}" for i in telling],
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
    if values.dtype.kind in "Mm":
        values = values.astype(f"{values.dtype.kind}8[us]")
    pairs = zip(values.tolist(), known.tolist(), strict=True)
    return [(x.item() if isinstance(x, np.generic) else x) if ok else None for x, ok in pairs]
