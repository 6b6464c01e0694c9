"""Sums and medians by label."""

from itertools import pairwise
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from peakcore._base import costs
from peakcore._base.counting_sort import sorted_by
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask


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


def medians_by(labels: Indices, values: Floats, team: Team) -> Floats:
    """The lower one of each label. None may be missing."""
    members = members_of(labels, team)
    # Short ones spend their time holding the GIL.
    cost = costs.scattered_rows(sum(len(rows) for rows in members if len(rows) > 5000), 0)
    return np.array(team.map(lambda i: lower_median(values.take(members[i])), len(members), cost))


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
