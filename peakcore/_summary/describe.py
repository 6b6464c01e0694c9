"""What each cluster is like, in the data's own names and units."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from peakcore._base import costs
from peakcore._base.docstrings import documented
from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask, Rows
from peakcore._inputs.arrays import Data, MissingValue, read_rows
from peakcore._inputs.cells import plain_cells
from peakcore._inputs.columns import Column, as_objects, require_single_values
from peakcore._inputs.labels import read_labels
from peakcore._inputs.names import Names, column_label
from peakcore._inputs.sparse import is_like_documents, may_be_sparse, unpacked
from peakcore._inputs.tables import read_columns
from peakcore._inputs.text import spelling, spellings
from peakcore._summary.ranks import rank_groups
from peakcore._summary.sparse_profiles import sparse_profiles
from peakcore._summary.summary import Summary

MOST_TRAITS = 3
# A word marks a topic even if few of its documents have it.
LEAST_CONTRAST, LEAST_FOR_WORDS = 0.3, 0.03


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
    X : array, sparse matrix or table, (n, d)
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
    with Team(n_threads) as team:
        if (data := _sparse_rows(X, team)) is not None:
            return _of_sparse_rows(SparseRows.of(data.values), data.names, labels)
        columns, names = read_columns(unpacked(X, "X", "describe"), "X")
        for j, column in enumerate(columns):
            require_single_values(column, f"column {column_label(names, j)}")
        groups, codes = _groups(labels, len(columns[0].present))
        cost = costs.column_profiles(len(codes), len(columns))
        profiles = team.map(lambda j: _profile(columns[j], codes, len(groups)), len(columns), cost)
    names = names or tuple(range(len(columns)))
    contrasts = np.array([profile.contrasts for profile in profiles]).T.copy()
    traits = _traits(contrasts, LEAST_CONTRAST, names, lambda i, j: profiles[j].remark(i))
    typical = tuple(zip(*(profile.typical for profile in profiles), strict=True))
    return Summary(groups, np.bincount(codes), names, typical, contrasts, traits)


def _sparse_rows(X: object, team: Team) -> Data[Rows] | None:
    """If X is a large sparse matrix, or documents in any form."""
    is_array = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "iuf"
    if not may_be_sparse(X) and not (is_array and is_like_documents(cast(Rows, X))):
        return None
    with suppress(MissingValue):
        data = read_rows(X, team, shift=False)
        if isinstance(data.values, SparseRows) or is_like_documents(data.values):
            return data
    return None


def _of_sparse_rows(X: SparseRows, names: Names, labels: object) -> Summary:
    groups, codes = _groups(labels, len(X))
    sizes, names = np.bincount(codes), names or tuple(range(X.shape[1]))
    medians, contrasts = sparse_profiles(X, codes, sizes.astype(float), np.ones(len(X)))
    typical = tuple(tuple(each or 0.0 for each in row.tolist()) for row in medians)
    least = LEAST_FOR_WORDS if is_like_documents(X) else LEAST_CONTRAST
    traits = _traits(contrasts, least, names, lambda i, j: "high" if contrasts[i, j] > 0 else "low")
    return Summary(groups, sizes, names, typical, contrasts, traits)


def _groups(labels: object, n_rows: int) -> tuple[tuple[Hashable, ...], Indices]:
    distinct, codes = read_labels(labels, n_rows)
    groups = distinct.tolist() + ["noise"] * bool((codes < 0).any())
    return tuple(groups), np.where(codes < 0, len(distinct), codes)


def _traits(
    contrasts: Floats, least: float, names: tuple[Hashable, ...], remark: Callable[[int, int], str]
) -> tuple[tuple[tuple[Hashable, str], ...], ...]:
    def of_group(i: int) -> tuple[tuple[Hashable, str], ...]:
        strong = np.flatnonzero(np.abs(contrasts[i]) >= least)
        leading = strong[np.argsort(-np.abs(contrasts[i, strong]), kind="stable")[:MOST_TRAITS]]
        return tuple((names[j], remark(i, j)) for j in leading)

    return tuple(map(of_group, range(len(contrasts))))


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
    pairs = zip(plain_cells(values), known.tolist(), strict=True)
    return [cell if is_known else None for cell, is_known in pairs]
