"""The public face of the graph of nearest neighbours."""

import numpy as np

from peakcore._base.docstrings import WITH_METRIC, documented
from peakcore._base.progress import Progress
from peakcore._base.resources import require_memory
from peakcore._base.sparse import dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arguments import flag, whole_number
from peakcore._inputs.scales import Scale
from peakcore._metrics.encoding import Encoded, encode, encode_like, sort_points
from peakcore._metrics.metrics import Metric
from peakcore._metrics.spaces import kept_points
from peakcore._neighbors.approximate import InvertedFile, inverted_file
from peakcore._neighbors.predicting import nearest_several, several_fitted


@documented(WITH_METRIC)
def neighbors(
    X: object,
    k: int,
    *,
    at: object = None,
    metric: Metric | None = None,
    scale: Scale | None = None,
    exact: bool = True,
    n_threads: int | None = None,
    progress: Progress = None,
) -> tuple[Indices, Floats]:
    """Find each row's k nearest other rows, nearest first and the lower index on a tie.

    Parameters
    ----------
    k : int
    at : array or table, (m, d)
        Find the neighbours of these points among the rows instead. With "precomputed", their
        (m, n) distances to the rows.
    exact : bool
        False may miss some neighbours of many rows in many columns, by searching only the cells
        near each. Every distance is still true, and the result repeatable.

    Returns
    -------
    indices, distances : (n, k) or (m, k) arrays
        Where Gower can compare too few rows, or a graph has too few edges, the rest are -1 and NaN.

    References
    ----------
    Curtin, March, Ram, Anderson, Gray and Isbell (2013). Tree-independent dual-tree algorithms.
    ICML.

    Jégou, Douze and Schmid (2011). Product quantization for nearest neighbor search. IEEE TPAMI
    33(1). For its inverted file.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.neighbors([[0], [1], [5]], 2)[0].tolist()
    [[1, 2], [0, 2], [1, 0]]
    """
    k, exact = whole_number("k", k), flag("exact", exact)
    with Team(n_threads, progress, "neighbors") as team:
        encoded = encode(X, metric, team, scale=scale, widen=False, takes_graph=True)
        space = encoded.space
        if k > (most := space.n - (at is None)):
            raise ValueError(f"k is {k}, but X has only {most} rows to be neighbours")
        # Later copies of a row can be no one's neighbours, and would make the search quadratic.
        order, is_first = sort_points(space.points, None, team)
        places = np.arange(space.n)
        rows = order[places - np.maximum.accumulate(places * is_first) <= k]
        if at is None:
            require_memory(80 * k * space.n, "the neighbours", "ask for fewer")
        if not exact and (cells := inverted_file(space, rows, k, team)):
            return _approximately(encoded, cells, order, at)
        rows.sort()
        team.expect(1, space.n * space.n * space.bound_cost)
        if at is None:
            return nearest_several(space, rows, k, team)
        found, apart = several_fitted(
            at, encoded.metric, encoded.layout, kept_points(space, rows), k, team, "at"
        )
    return np.append(rows, -1)[found], apart


def _approximately(
    encoded: Encoded, cells: InvertedFile, sorted_rows: Indices, at: object
) -> tuple[Indices, Floats]:
    queries = space = encoded.space
    if at is not None:
        queries = space.on(dense(encode_like(at, encoded.metric, encoded.layout, cells.team, "at")))
        require_memory(32 * cells.k * queries.n, "the neighbours", "ask for fewer")
    order = cells.order(queries, sorted_rows if at is None else np.arange(queries.n))
    found, reduced = cells.search(queries, order, np.arange(space.n, dtype=np.intc))
    found, reduced = found.take(back := order.argsort(), axis=0), reduced.take(back, axis=0)
    return found.astype(np.intp), space.to_distances(reduced)
