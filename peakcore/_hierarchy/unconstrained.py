"""Chooses how to merge when any two clusters may."""

import numpy as np

from peakcore._base import costs
from peakcore._base.resources import require_memory
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._hierarchy.forests import forest_edges
from peakcore._hierarchy.lance_williams import LanceWilliams
from peakcore._hierarchy.merging import Method
from peakcore._hierarchy.prim import prim
from peakcore._hierarchy.representatives import Centers, Ward
from peakcore._hierarchy.square import Square
from peakcore._metrics.space import Space
from peakcore._neighbors.spanning import spanning_tree

NEED_MEANS = ("centroid", "median", "ward")
MOST_SQUARE_ROWS, MOST_WIDE_ROWS, WIDE = 256, 2800, 100  # up to 63 MB
PRIM_SHAPES = ((2200, 4), (1300, 32))  # the most rows and columns


def merges(space: Space, weights: Floats, method: str, team: Team) -> tuple[Indices, Floats]:
    """The pairs of rows whose clusters merge, in order, and the heights."""
    if space.source is not None and space.source.is_graph:
        return single_on_graph(space, np.zeros(space.n))
    if method == "single" and _prim_pays(space):
        return prim(space, team)
    if method != "medoid" and _square_pays(space, method):
        return Square(space, weights, Method[method.upper()], team).run()
    if method == "single":
        return spanning_tree(space, team)
    if method == "medoid" or (method in NEED_MEANS and space.traits.coordinates):
        kind = Ward if method == "ward" else Centers
        return kind(space, weights, Method[method.upper()], team).run()
    way_out = "single and medoid linkage hold no matrix, nor ward, centroid or median of dense rows"
    require_memory(4 * space.n**2, f"{method} linkage of {space.n:,} rows", way_out)
    return LanceWilliams(space, weights, Method[method.upper()], team).run()


def single_on_graph(space: Space, cores: Floats) -> tuple[Indices, Floats]:
    """By Kruskal's method, with no edge shorter than its ends' `cores`. The graph's components are
    infinitely far apart."""
    assert space.source is not None
    graph, n = space.source.rows, space.n
    places = np.full(len(graph), -1)
    places[space.points[:, 0].astype(np.intp)] = np.arange(n)
    edges = np.column_stack([graph.spread(places), places[graph.columns]])
    is_kept = (edges[:, 0] >= 0) & (edges[:, 0] < edges[:, 1])
    edges = np.vstack([edges[is_kept], np.column_stack([np.zeros(n, np.intp), np.arange(n)])])
    lengths = np.append(graph.values[is_kept], np.full(n, np.inf))
    larger_cores = np.maximum(*cores[edges.T])
    lengths = np.maximum(lengths, larger_cores)
    order = lengths.argsort(kind="stable")
    kept = order[forest_edges(edges[order], n)]
    return edges[kept], lengths[kept]


def _prim_pays(space: Space) -> bool:
    """It measures one row at a time, which is slow for long or sparse ones."""
    is_small = any(space.n <= n and space.d <= d for n, d in PRIM_SHAPES)
    return costs.prefers("prim", is_small and space.source is None)


def _square_pays(space: Space, method: str) -> bool:
    """The other ways measure most pairs more than once, unless a tree or float32 spares them."""
    wide = space.points.shape[1] >= WIDE and method != "single"
    return costs.prefers(
        "square_linkage", space.n <= (MOST_WIDE_ROWS if wide else MOST_SQUARE_ROWS)
    )
