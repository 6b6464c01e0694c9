"""What each cluster is like, in the data's own names and units."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from peakcore._base import costs
from peakcore._base.docstrings import documented
from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Mask, Rows
from peakcore._inputs.arrays import Data, MissingValue, read_rows
from peakcore._inputs.columns import Column, require_single_values
from peakcore._inputs.labels import read_labels
from peakcore._inputs.names import Names, column_label
from peakcore._inputs.sparse import is_like_documents, may_be_sparse, unpacked
from peakcore._inputs.tables import read_columns
from peakcore._inputs.weights import read_weights
from peakcore._summary.aspects import LEAST_SHARE, Kind, excess
from peakcore._summary.cautions import dense_cautions, sparse_cautions
from peakcore._summary.profiles import Groups, counted_value, on_one_scale, profile
from peakcore._summary.sparse_profiles import shares_of, sparse_profiles, two_valued
from peakcore._summary.summary import Summary

MOST_TRAITS = 3
# A word marks a topic even if few of its documents have it.
LEAST_CONTRAST, LEAST_FOR_WORDS = 0.3, 0.03


class Members(NamedTuple):
    """The clusters, among the rows that have weight."""

    clusters: tuple[Hashable, ...]
    sizes: NDArray[Any]
    groups: Groups
    kept: Mask | None  # None for all rows


@documented()
def describe(
    X: object, labels: object, *, sample_weight: object = None, n_threads: int | None = None
) -> Summary:
    """Summarise each cluster: its size, its typical values and the columns that set it apart.

    Parameters
    ----------
    X : array, sparse matrix or table, (n, d)
        Of any column types, with or without missing values.
    labels : (n,) array or a result
        Noise rows (label -1) come last, as a group.

    Returns
    -------
    Summary
        It prints as text, shows as a table in a notebook, and converts to pandas or Polars.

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
            members = _members(labels, sample_weight, len(data.values), team)
            return _of_sparse_rows(SparseRows.of(data.values), data.names, members)
        columns, names = read_columns(unpacked(X, "X", "describe"), "X")
        for j, column in enumerate(columns):
            require_single_values(column, f"column {column_label(names, j)}")
        members = _members(labels, sample_weight, len(columns[0].present), team)
        return _of_columns(columns, names, members, team)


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


def _members(labels: object, sample_weight: object, n_rows: int, team: Team) -> Members:
    distinct, codes = read_labels(labels, n_rows)
    weights, kept = read_weights(sample_weight, n_rows, team), None
    codes = np.where(codes < 0, len(distinct), codes)
    sizes = np.bincount(codes, weights, len(distinct) + 1)
    clusters = tuple(compress([*distinct.tolist(), "noise"], sizes))
    if weights is not None:
        if not weights.all():
            kept = weights > 0
            codes, weights = (sizes > 0).cumsum()[codes[kept]] - 1, weights[kept]
        # Products of weights must not overflow.
        weights = weights * on_one_scale(weights.max(keepdims=True))
    return Members(clusters, sizes[sizes > 0], Groups.of(codes, weights, len(clusters)), kept)


def _of_columns(columns: list[Column], names: Names, members: Members, team: Team) -> Summary:
    groups, d = members.groups, len(columns)
    if (kept := members.kept) is not None:
        columns = [replace(each.only(kept), present=each.present[kept]) for each in columns]
    cost = costs.column_profiles(len(groups.codes), d)
    profiles = team.map(lambda j: profile(columns[j], groups), d, cost)
    names = names or tuple(range(d))
    contrasts = np.array([each.contrasts for each in profiles]).T.copy()
    gaps = np.array([each.gaps for each in profiles]).T.copy()
    strengths = np.abs(contrasts) * (gaps <= 1 - LEAST_SHARE)
    for j, each in enumerate(profiles):
        if each.is_rare is not None:
            strengths[each.is_rare, j] = 0
    more_gaps = excess(gaps, groups.sizes[:, None])

    def remark(i: int, j: int) -> str:
        if abs(more_gaps[i, j]) > strengths[i, j]:
            inside, outside = gaps[i, j], abs(gaps[i, j] - more_gaps[i, j])
            return f"missing in {inside:.0%}, elsewhere {outside:.0%}"
        return remarks[i] if (remarks := profiles[j].remarks) else _side(contrasts[i, j])

    rates = [shares for each in profiles for _, shares in each.rates]
    cautions = sorted(dense_cautions(columns, profiles, groups.codes))
    return Summary(
        clusters=members.clusters,
        sizes=members.sizes,
        columns=names,
        typical=tuple(zip(*(each.typical for each in profiles), strict=True)),
        contrasts=contrasts,
        traits=_traits(np.maximum(strengths, np.abs(more_gaps)), LEAST_CONTRAST, names, remark),
        kinds=tuple(each.kind for each in profiles),
        gaps=gaps,
        levels=tuple((j, value) for j, each in enumerate(profiles) for value, _ in each.rates),
        rates=np.reshape(rates, (len(rates), len(gaps))).T.copy(),
        cautions=tuple((names[j], caution) for j, caution in cautions),
    )


def _of_sparse_rows(X: SparseRows, names: Names, members: Members) -> Summary:
    are_words, d = is_like_documents(X), X.shape[1]
    X, names = X if members.kept is None else X[members.kept], names or tuple(range(d))
    codes, weights, sizes = members.groups
    weights = np.ones(len(X)) if weights is None else weights
    medians, contrasts = sparse_profiles(X, codes, sizes, weights)
    strengths = np.abs(contrasts)
    kinds: tuple[Kind, ...]
    if are_words:
        kinds = tuple("word" for _ in range(d))
        levels = tuple((j, True) for j in range(d))
        rates = shares_of(X, X.values != 0, codes, sizes, weights)
        # A topic is known by its own words, and not by lacking those of the others.
        strengths *= rates > np.average(rates, axis=0, weights=sizes)
    else:
        (lo, hi), has_two = X.extent(), two_valued(X)
        kinds = tuple("two-valued" if each else "ordered" for each in has_two)
        places = np.flatnonzero(has_two).tolist()
        levels = tuple((j, counted_value(lo.item(j), hi.item(j))) for j in places)
        # Zeros are not stored, so where they are the later value the other one is counted.
        shares = shares_of(X, X.values == np.where(hi, hi, lo)[X.columns], codes, sizes, weights)
        rates = np.where(hi, shares, 1 - shares)[:, places]
    least = LEAST_FOR_WORDS if are_words else LEAST_CONTRAST
    cautions = () if are_words else sorted(sparse_cautions(X, codes))
    return Summary(
        clusters=members.clusters,
        sizes=members.sizes,
        columns=names,
        typical=tuple(tuple(each or 0.0 for each in row.tolist()) for row in medians),
        contrasts=contrasts,
        traits=_traits(strengths, least, names, lambda i, j: _side(contrasts[i, j])),
        kinds=kinds,
        gaps=np.zeros(contrasts.shape),
        levels=levels,
        rates=rates,
        cautions=tuple((names[j], caution) for j, caution in cautions),
    )


def _side(contrast: float) -> str:
    return "high" if contrast > 0 else "low"


def _traits(
    strengths: Floats, least: float, names: tuple[Hashable, ...], remark: Callable[[int, int], str]
) -> tuple[tuple[tuple[Hashable, str], ...], ...]:
    def of_group(i: int) -> tuple[tuple[Hashable, str], ...]:
        strong = np.flatnonzero(strengths[i] >= least)
        leading = strong[np.argsort(-strengths[i, strong], kind="stable")[:MOST_TRAITS]]
        return tuple((names[j], remark(i, j)) for j in leading)

    return tuple(map(of_group, range(len(strengths))))
