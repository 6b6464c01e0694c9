"""Sums and medians by label."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from peakcore._base import costs
from peakcore._base.counting_sort import sorted_by
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask

LARGE = 5000  # rows


def sums_by(
    labels: NDArray[np.signedinteger[Any]], values: Floats | Mask, count: int = 0
) -> Floats:
    """`np.bincount` with weights, whose stub claims integers."""
    return cast(Floats, np.bincount(labels, values, count))


def members_of(labels: Indices, team: Team) -> list[Indices]:
    order, edges = sorted_by(labels, team)
    return [order[start:stop] for start, stop in pairwise(edges.tolist())]


def lower_median(values: Floats) -> float:
    return float(np.partition(values, middle := (len(values) - 1) // 2)[middle])


def for_each[T](
    function: Callable[[Indices], T],
    clusters: list[Indices],
    cost_of: Callable[[int], float],
    team: Team,
) -> list[T]:
    """The function of each cluster's rows. Small clusters spend their time holding the GIL, so only
    the rows of large ones count towards the cost."""
    cost = cost_of(sum(len(rows) for rows in clusters if len(rows) > LARGE))
    return team.map(lambda i: function(clusters[i]), len(clusters), cost)


def medians_by(labels: Indices, values: Floats, team: Team) -> Floats:
    """The lower one of each label. None may be missing."""

    def median(rows: Indices) -> float:
        return lower_median(values.take(rows))

    members = members_of(labels, team)
    return np.array(for_each(median, members, lambda n: costs.scattered_rows(n, 0), team))


def occurring_pairs(
    labels: Indices, others: Indices, weights: Floats | None
) -> tuple[Indices, Indices, Floats]:
    """Each two labels that occur together, in order, and their weight, which must be positive."""
    width = others.max(initial=0) + 1
    cells = labels * width + others
    if cells.max(initial=0) <= 2 * len(cells):
        counts = np.bincount(cells, weights)
        counts = counts[pairs := np.flatnonzero(counts)]
    else:
        pairs, places = np.unique(cells, return_inverse=True)
        counts = np.bincount(places, weights)
    return *np.divmod(pairs, width), counts.astype(float)


def packed(labels: Indices) -> Indices:
    """The same partition, numbered without gaps."""
    return ((np.bincount(labels) > 0).cumsum() - 1).take(labels)


def crossed(labels: Indices, others: Indices) -> Indices:
    """A number for each two labels that occur together, in their order. No label may be missing.
    It is fast where most rows of a label share one of the others."""
    usual = np.empty(labels.max() + 1, np.intp)
    usual[labels], width = others, others.max() + 1
    apart = np.flatnonzero(usual.take(labels) != others)
    cells, strays = np.arange(len(usual)) * width + usual, labels[apart] * width + others[apart]
    numbers = np.unique(np.append(cells, strays), return_inverse=True)[1]
    found = numbers.take(labels)
    found[apart] = numbers[len(cells) :]
    return found
