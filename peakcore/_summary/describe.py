"""What each cluster is like, in the data's own names and units."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from peakcore._base.arguments import Floats, Indices
from peakcore._base.labels import read_labels
from peakcore._base.team import Team
from peakcore._space.columns import Column, read_columns
from peakcore._summary.summary import Summary

MOST_TRAITS = 3
LEAST_CONTRAST = 0.3


class Profile(NamedTuple):
    """One column: each cluster's typical value, and how and how strongly it stands out."""

    typical: list[Any]
    contrasts: Floats
    remarks: list[str]


def describe(X: object, labels: object, *, n_threads: int | None = None) -> Summary:
    """Summarise each cluster: its size, its typical values and the columns that set it apart.

    X may hold any column types and missing values. Noise rows (label -1) come last, as a group.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.describe([[1, "a"], [3, "a"], [2, "a"], [9, "b"]], [0, 0, 0, 1]).typical
    ((2, 'a'), (9, 'b'))
    """
    columns, names = read_columns(X, "X")
    distinct, codes = read_labels(labels, len(columns[0].present))
    groups = distinct.tolist() + ["noise"] * bool((codes < 0).any())
    codes = np.where(codes < 0, len(distinct), codes)
    with Team(n_threads) as team:
        profiles = team.map(
            lambda j: _profile(columns[j], codes[columns[j].present], len(groups)),
            len(columns),
            50 * len(codes) * len(columns),
        )
    names = names or tuple(range(len(columns)))
    contrasts = np.column_stack([profile.contrasts for profile in profiles])
    leading = np.argsort(-np.abs(contrasts), axis=1, kind="stable")[:, :MOST_TRAITS]
    traits = tuple(
        tuple(
            (names[j], profiles[j].remarks[i])
            for j in row
            if abs(contrasts[i, j]) >= LEAST_CONTRAST
        )
        for i, row in enumerate(leading)
    )
    typical = tuple(zip(*(profile.typical for profile in profiles), strict=True))
    return Summary(tuple(groups), np.bincount(codes), names, typical, contrasts, traits)


def _profile(column: Column, groups: Indices, k: int) -> Profile:
    if not len(groups):
        return Profile([None] * k, np.zeros(k), [""] * k)
    levels, codes = _levels(column)
    # Each (group, level) that occurs, in order, and how often.
    pairs, counts = np.unique(groups * len(levels) + codes, return_counts=True)
    group, level = np.divmod(pairs, len(levels))
    sizes, totals = np.bincount(groups, minlength=k), np.bincount(codes, minlength=len(levels))
    others, last = len(groups) - sizes, np.bincount(group, minlength=k).cumsum() - 1
    if column.order is not None or not (column.categorical or column.form in ("text", "flags")):
        # How much more often a member is above an outsider than below one.
        ranks = totals.cumsum() - totals / 2 - len(groups) / 2
        contrasts = 2 * np.bincount(group, counts * ranks[level], k) / np.maximum(sizes * others, 1)
        typical = counts.cumsum().searchsorted(sizes.cumsum() - sizes / 2).clip(max=len(pairs) - 1)
        remarks = ["high" if contrast > 0 else "low" for contrast in contrasts]
    else:
        # The largest excess of a value's share in the group over its share outside.
        inside = counts / sizes[group]
        outside = (totals[level] - counts) / np.maximum(others[group], 1)
        telling = np.lexsort([-level, inside - outside, group])[last]
        contrasts = (inside - outside)[telling] * (sizes * others > 0)
        typical = np.lexsort([-level, counts, group])[last]
        remarks = [
            f"{levels[level[i]]} in {inside[i]:.0%}, elsewhere {outside[i]:.0%}" for i in telling
        ]
    values = [
        _plain(levels[level[i]]) if size else None for i, size in zip(typical, sizes, strict=True)
    ]
    return Profile(values, contrasts, remarks)


def _levels(column: Column) -> tuple[NDArray[Any] | list[Any], Indices]:
    """The distinct values in order, and each cell's place among them."""
    if column.form != "text" and column.order is None:
        return np.unique(column.values, return_inverse=True)
    cells = column.values.tolist()
    levels = list(column.order or sorted(set(cells), key=str))
    places = {level: place for place, level in enumerate(levels)}
    return levels, np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))


def _plain(value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    return value.item() if isinstance(value, np.generic) else value
