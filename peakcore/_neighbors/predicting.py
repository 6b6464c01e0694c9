"""Labels new rows by the nearest of some fitted points."""

import numpy as np

from peakcore._base.resources import require_memory
from peakcore._base.slices import computed, inverse_permutation, take
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix, Rows
from peakcore._inputs.arrays import Shifts, require_finite, require_width, rows_like, unchecked_like
from peakcore._inputs.blocks import Block
from peakcore._inputs.graphs import read_distances
from peakcore._inputs.names import Names
from peakcore._inputs.sparse import is_sparse, may_be_sparse
from peakcore._inputs.tables import as_table
from peakcore._metrics.encoding import (
    Layout,
    encode_beside,
    encode_like,
    space_beside,
    two_dimensional,
)
from peakcore._metrics.gaps import equal_points
from peakcore._metrics.metrics import Metric
from peakcore._metrics.pairwise import pairwise
from peakcore._metrics.precomputed import require_nonnegative
from peakcore._metrics.space import Space
from peakcore._metrics.traits import GOWER_WITH_GAPS
from peakcore._neighbors.graph import nearest_named
from peakcore._neighbors.index import Index
from peakcore._neighbors.search import nearest_in, nearest_labels
from peakcore._neighbors.sparse_centers import SparseCenters, pairwise_by_columns, suits_columns

# Among more, an inverted index pays.
MANY_SPARSE_ROWS = 256


def nearest_centers(
    X: object, centers: Rows, scale: Floats | None, names: Names, shifts: Shifts, team: Team
) -> Indices:
    X = X if (table := as_table(X)) is None else table
    if isinstance(centers, SparseRows) or may_be_sparse(X):
        checked = rows_like(X, centers.shape[1], names, shifts, team)
        return nearest_labels(checked, centers, scale, team)
    rows, names = unchecked_like(X, centers.shape[1], names, shifts, team)
    return nearest_labels(
        rows, centers, scale, team, lambda: require_finite(rows, names, "X", team)
    )


def nearest_fitted(
    X: object, metric: Metric, layout: Layout, points: Rows, team: Team
) -> tuple[Indices, Floats]:
    """For each new row, the nearest of some fitted points and the distance to it."""
    if metric == "precomputed" and is_sparse(X):
        nearest, apart = _nearest_by_edges(X, layout, dense(points), 1, team)
        return nearest[:, 0], apart[:, 0]
    if metric == "precomputed":
        found = distances_fitted(X, metric, layout, points, team)
        return found.argmin(axis=1), found.min(axis=1)
    space, rows = encode_beside(X, metric, layout, points, team)
    return nearest_or_equal(rows, space, team)


def nearest_fitted_labels(
    X: object, metric: Metric, layout: Layout, points: Rows, team: Team
) -> Indices:
    """The same without the distances, which cost as much again as finding a Euclidean nearest."""
    if metric != "euclidean" or layout["scaling"] is not None:
        return nearest_fitted(X, metric, layout, points, team)[0]
    X = two_dimensional(X, "X")
    return nearest_centers(X, points, None, layout["names"], layout["shifts"], team)


def distances_fitted(X: object, metric: Metric, layout: Layout, points: Rows, team: Team) -> Floats:
    if metric == "precomputed":
        if is_sparse(X):
            raise TypeError("a sparse precomputed X is a graph, and this needs every distance")
        given = require_nonnegative(dense(encode_like(X, metric, layout, team)))
        return given[:, dense(points)[:, 0].astype(np.intp)].clip(0).astype(np.float64)
    rows = encode_like(X, metric, layout, team, sparse=isinstance(points, SparseRows))
    require_memory(8 * len(rows) * len(points), "the matrix", "predict needs none")
    if metric == "euclidean" and isinstance(rows, SparseRows):
        squares = SparseCenters(SparseRows.of(points)).all_squares(rows, None, team)
        return np.sqrt(squares, out=squares)
    space, others = space_beside(rows, metric, layout, points)
    return distances_to(others, space, team)


def distances_to(points: Matrix, space: Space, team: Team) -> Floats:
    """From new points."""
    if suits_columns(space, len(points)):
        return pairwise_by_columns(points, space, team)
    return pairwise(points.astype(float, copy=False), space, team)


def several_fitted(
    X: object, metric: Metric, layout: Layout, points: Rows, k: int, team: Team, name: str = "X"
) -> tuple[Indices, Floats]:
    """For each new row, the k nearest of some fitted points and the distances to them."""
    if metric == "precomputed" and is_sparse(X):
        return _nearest_by_edges(X, layout, dense(points), k, team)
    if metric == "precomputed":
        found = distances_fitted(X, metric, layout, points, team)
        nearest = found.argsort(axis=1, kind="stable")[:, :k]
        return nearest, np.take_along_axis(found, nearest, axis=1)
    space, rows = encode_beside(X, metric, layout, points, team, name)
    require_memory(32 * k * len(rows), "the neighbours", "ask for fewer")
    return nearest_several(space, None, k, team, rows)


def _nearest_by_edges(
    X: object, layout: Layout, points: Floats, k: int, team: Team
) -> tuple[Indices, Floats]:
    """Where a row has edges to fewer of the points, the rest are -1 and NaN."""
    edges = read_distances(X, team)
    require_width("X", edges.shape[1], layout["n_columns"])
    places = np.full(edges.shape[1], -1)
    places[points[:, 0].astype(np.intp)] = np.arange(len(points))
    rows, places = edges.spread(np.arange(len(edges))), places[edges.columns]
    order = np.lexsort((places, edges.values, places < 0, rows))
    ranks = np.arange(edges.size) - edges.starts[rows]
    is_kept = (ranks < k) & (places[order] >= 0)
    cells, kept = (rows[is_kept], ranks[is_kept]), order[is_kept]
    nearest, apart = np.full((len(edges), k), -1), np.full((len(edges), k), np.nan)
    nearest[cells], apart[cells] = places[kept], edges.values[kept]
    return nearest, apart


def nearest_several(
    space: Space, among: Indices | None, k: int, team: Team, points: Matrix | None = None
) -> tuple[Indices, Floats]:
    """The k nearest of the rows `among`, for each of the points or else for each other row."""
    if points is not None and space.scale is not None and np.isnan(points).any():
        space = Space(space.points, GOWER_WITH_GAPS, space.scale)
    among = np.arange(space.n) if among is None else among
    targets = Index(space if len(among) == space.n else space.take(among, team), team)
    if points is None:
        queries = targets if len(among) == space.n else Index(space, team)
        own = queries.order.astype(np.intc)
    else:
        queries, own = Index(space.on(points), team), np.full(len(points), -1, np.intc)
    names = among[targets.order].astype(np.intc)
    found, reduced = nearest_named(queries, own, targets, names, k, team)
    places = inverse_permutation(queries.order, team)
    nearest = computed(lambda part: found.take(places[part], 0), found.shape, np.intp, team, k)
    apart = take(space.to_distances(reduced, team), places, team)
    if space.scale is not None or space.source is not None:
        apart[lost := nearest >= space.n], nearest[lost] = np.nan, -1
    return nearest, apart


def nearest_comparable(rows: Matrix, space: Space, team: Team) -> tuple[Indices, Floats]:
    """`nearest_in`, but an empty row gets -1 and NaN, and no other may lack a nearest."""
    if space.source is not None and space.n > MANY_SPARSE_ROWS:
        nearest, distances = nearest_several(space, None, 1, team, rows)
        return nearest[:, 0], distances[:, 0]
    nearest, distances = nearest_in(rows, space, team)
    if space.scale is not None and distances.max() == np.inf:
        lost = np.flatnonzero(distances == np.inf)
        if len(apart := lost[~np.isnan(rows[lost]).all(axis=1)]):
            raise ValueError(
                f"row {apart[0]} of X has no value in a column where the other rows have one,"
                " so Gower cannot compare it"
            )
        nearest[lost], distances[lost] = -1, np.nan
    return nearest, distances


def nearest_or_equal(rows: Matrix, space: Space, team: Team) -> tuple[Indices, Floats]:
    """Gaps put unequal rows at distance 0 too. Among those, a row's equal is its nearest."""
    nearest, distances = nearest_comparable(rows, space, team)
    if space.traits is GOWER_WITH_GAPS and len(twins := np.flatnonzero(distances == 0)):
        equals = equal_points(rows[twins], space.points, team)
        nearest[twins] = np.where(equals < 0, nearest[twins], equals)
    return nearest, distances


def label_within_reach(
    nearest: Indices, distances: Floats, labels: Indices, reaches: Floats | float
) -> Indices:
    """The label of each row's nearest point, or -1 if that point does not reach so far."""
    reach = reaches[nearest] if isinstance(reaches, np.ndarray) else reaches
    return np.where(distances <= reach, labels[nearest], -1)


def nearest_in_block(block: Block, centers: Floats, scale: Floats | None = None) -> Indices:
    with block.team() as team:
        return nearest_labels(block.values, centers, scale, team)
