"""Linkage along a graph. The components that it leaves apart join last, as if it were not there."""

import numpy as np

from peakcore._base.grouping import packed, sums_by
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._hierarchy.connected import ConnectedCenters, ConnectedRows
from peakcore._hierarchy.forests import forest_edges, roots
from peakcore._hierarchy.merging import Method
from peakcore._hierarchy.unconstrained import NEED_MEANS, merges
from peakcore._inputs.graphs import distinct_edges
from peakcore._metrics.pairwise import paired
from peakcore._metrics.space import Space


def contracted(
    edges: Indices, twins: Indices, weights: Floats | None
) -> tuple[Indices, Floats, Indices, Indices]:
    """Equal rows that the graph connects act as one. Return the first row of each such group, the
    groups' weights, each row's group and the edges between groups."""
    firsts = roots(edges[twins[edges[:, 0]] == twins[edges[:, 1]]], len(twins))
    rows, groups = np.flatnonzero(firsts == np.arange(len(twins))), packed(firsts)
    if len(rows) < len(twins):
        ends = groups[edges]
        ends = ends[ends[:, 0] != ends[:, 1]]
        edges = distinct_edges(np.minimum(*ends.T), np.maximum(*ends.T), len(rows))
    return rows, sums_by(groups, np.ones(len(twins)) if weights is None else weights), groups, edges


def merges_along(
    edges: Indices, space: Space, weights: Floats, method: str, team: Team
) -> tuple[Indices, Floats]:
    if method == "single":
        return _single(edges, space, weights, team)
    count = np.count_nonzero(roots(edges, space.n) == np.arange(space.n))
    kind = ConnectedCenters if method in NEED_MEANS else ConnectedRows
    merging = kind(space, weights, Method[method.upper()], edges, int(count), team)
    pairs, heights = merging.run()
    if count == 1:
        return pairs, heights
    last, last_heights = merges(*merging.among_components(), method, team)
    return np.vstack([pairs, merging.components()[last]]), np.append(heights, last_heights)


def _single(edges: Indices, space: Space, weights: Floats, team: Team) -> tuple[Indices, Floats]:
    """By Kruskal's method: the graph's edges first, and then those of the tree on all pairs."""
    lengths = paired(space, edges, team)
    order = lengths.argsort(kind="stable")
    kept = order[forest_edges(edges[order], space.n)]
    pairs, heights = edges[kept], lengths[kept]
    if len(kept) < space.n - 1:
        more, more_heights = merges(space, weights, "single", team)
        pairs, heights = np.vstack([pairs, more]), np.append(heights, more_heights)
        kept = forest_edges(pairs, space.n)
        pairs, heights = pairs[kept], heights[kept]
    return pairs, heights
