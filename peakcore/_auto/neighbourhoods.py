"""Each row's nearest neighbours, and the rows that are copies of others but for rounding."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from peakcore._base.grouping import sums_by
from peakcore._base.samples import thinned, thinned_places
from peakcore._base.slices import in_slices, inverse_permutation, mapped, take
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask
from peakcore._metrics.pairwise import pairwise
from peakcore._metrics.space import Space
from peakcore._neighbors.approximate import inverted_file
from peakcore._neighbors.geodesics import nearest_along
from peakcore._neighbors.graph import nearest_neighbors
from peakcore._neighbors.index import Index

# A copy is closer than this share of the usual distance to the last neighbour, or between any rows.
LOCAL_COPY, GLOBAL_COPY = 1e-3, 1e-7
# Copies matter once this share of the rows has one.
MANY_COPIES = 0.25
# Just under the squared distance of two directions that share no column.
UNRELATED = 2 - 1e-12


@dataclass(frozen=True)
class Neighbourhoods:
    """Of places: the rows in an order that keeps neighbours close, with near copies as one."""

    graph: NDArray[np.intc]
    lengths: Floats  # of the edges; they grow as a radius does, and the usual last one is 1
    weights: Floats
    reaches: Floats  # in the metric: how far a new row may be from a place and still follow it
    rows: Indices  # of each place
    places: Indices  # of each row

    @property
    def is_alone(self) -> Mask:
        """Of each place. It shares no column or edge with any other, and so lists itself."""
        return np.asarray(self.graph[:, 0] == np.arange(self.n))

    @property
    def n(self) -> int:
        return len(self.rows)


def neighbourhoods(
    space: Space, weights: Floats, k: int, team: Team, *, exact: bool = True
) -> Neighbourhoods:
    search = _exact_graph if exact else _approximate_graph
    search = search if space.source is None else _sparse_graph
    order, graph, reduced = search(space, max(min(k, space.n // 3), 1), team)
    reaches = mapped(lambda last: 2 * space.to_distances(last.copy()), team, reduced[:, -1])
    lengths, k_found = reduced, graph.shape[1]
    in_slices(lambda part: _as_lengths(space, lengths[part]), space.n, team, k_found)
    if space.source is not None and space.traits.takes_zeros:
        reaches = reaches.clip(max=UNRELATED / 2)
    places = inverse_permutation(order, team)
    usual = float(np.median(thinned(lengths[:, -1], 4096))) or float(lengths.max()) or 1
    if (originals := _originals(space, graph, lengths, usual, team)) is not None:
        kept, owners = np.unique(originals, return_inverse=True)
        merged = sums_by(owners, weights[order])
        found = neighbourhoods(space.take(order[kept], team), merged, k, team, exact=exact)
        rows, places = order[kept[found.rows]], found.places[owners[places]]
        return Neighbourhoods(
            found.graph, found.lengths, merged[found.rows], found.reaches, rows, places
        )

    def rescale(part: slice) -> None:
        np.divide(lengths[part], usual, out=lengths[part]).clip(1e-15, 1e15, out=lengths[part])

    in_slices(rescale, space.n, team, k_found)
    return Neighbourhoods(graph, lengths, take(weights, order, team), reaches, order, places)


def _exact_graph(space: Space, k: int, team: Team) -> tuple[Indices, NDArray[np.intc], Floats]:
    """The row of each place, and the neighbours of the places with their reduced distances."""
    index = Index(space, team)
    team.expect(0.8, index.search_cost(3 * k))
    return index.order, *nearest_neighbors(index, k, team)


def _approximate_graph(
    space: Space, k: int, team: Team
) -> tuple[Indices, NDArray[np.intc], Floats]:
    if (cells := inverted_file(space, rows := np.arange(space.n), k, team)) is None:
        return _exact_graph(space, k, team)
    order = cells.order(space, rows)
    return order, *cells.search(space, order, order.argsort().astype(np.intc))


def _sparse_graph(space: Space, k: int, team: Team) -> tuple[Indices, NDArray[np.intc], Floats]:
    """A row that has too few neighbours lists itself for the rest."""
    assert space.source is not None
    if space.source.is_graph:
        order = np.arange(space.n)
        graph, reduced = nearest_along(space, order, k, team)
    else:
        order = (index := Index(space, team)).order
        team.expect(0.8, index.search_cost(3 * k))
        within = UNRELATED if space.traits.takes_zeros else np.inf
        graph, reduced = nearest_neighbors(index, k, team, within)
    is_missing = graph >= space.n
    reduced[is_missing] = 0
    farthest = reduced.max(axis=1, keepdims=True)
    farthest[is_missing[:, 0]] = farthest.max() or 1
    np.copyto(reduced, farthest, where=is_missing)
    np.copyto(graph, np.arange(space.n, dtype=np.intc)[:, None], where=is_missing)
    return order, graph, reduced


def _as_lengths(space: Space, reduced: Floats) -> Floats:
    """In place. Cosine and squared distances do not grow as a radius does."""
    return np.sqrt(reduced, out=reduced) if space.traits.screens else space.to_distances(reduced)


def _originals(
    space: Space, graph: NDArray[np.intc], lengths: Floats, usual: float, team: Team
) -> Indices | None:
    """For each place, the first of its near copies; None if few have any, or too few would stay."""
    few = space.take(thinned_places(space.n, 16), team)
    apart = _as_lengths(space, pairwise(few.points, few.reduced(), team))
    across = float(np.median(apart[np.isfinite(apart)]))
    close = max(LOCAL_COPY * usual, GLOBAL_COPY * across)
    if (thinned(lengths[:, 0], 4096) < close).mean() < MANY_COPIES:
        return None
    firsts = np.arange(space.n)
    candidates = np.where(lengths < close, graph, firsts[:, None])
    while (lower := np.minimum(firsts, firsts[candidates].min(axis=1)) < firsts).any():
        firsts[lower] = firsts[candidates[lower]].min(axis=1)
        firsts = firsts[firsts]
    return firsts if 2 * graph.shape[1] < len(np.unique(firsts)) < space.n else None
