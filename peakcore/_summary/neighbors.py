"""The public face of the graph of nearest neighbours."""

from __future__ import annotations

import numpy as np

from peakcore._base.docstrings import WITH_METRIC, documented
from peakcore._base.progress import Progress
from peakcore._base.resources import require_memory
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arguments import whole_number
from peakcore._inputs.scales import Scale
from peakcore._metrics.encoding import encode, sort_points
from peakcore._metrics.metrics import Metric
from peakcore._neighbors.predicting import nearest_several, several_fitted


@documented(WITH_METRIC)
def neighbors(
    X: object,
    k: int,
    *,
    at: object = None,
    metric: Metric | None = None,
    scale: Scale | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> tuple[Indices, Floats]:
    """Find each row's k nearest other rows exactly, nearest first and the lower index on a tie.

    Parameters
    ----------
    k : int
    at : array or table, (m, d)
        Find the neighbours of these points among the rows instead. With "precomputed", their
        (m, n) distances to the rows.

    Returns
    -------
    indices, distances : (n, k) or (m, k) arrays
        Where Gower can compare too few rows, the rest are -1 and NaN.

    References
    ----------
    Curtin, March, Ram, Anderson, Gray and Isbell (2013). Tree-independent dual-tree algorithms.
    ICML.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.neighbors([[0], [1], [5]], 2)[0].tolist()
    [[1, 2], [0, 2], [1, 0]]
    """
    k = whole_number("k", k)
    with Team(n_threads, progress, "neighbors") as team:
        encoded = encode(X, metric, team, scale=scale)
        space = encoded.space
        if k > (most := space.n - (at is None)):
            raise ValueError(f"k is {k}, but X has only {most} rows to be neighbours")
        # Later copies of a row can be no one's neighbours, and would make the search quadratic.
        order, is_first = sort_points(space.points, None, team)
        places = np.arange(space.n)
        rows = np.sort(order[places - np.maximum.accumulate(places * is_first) <= k])
        team.expect(1, space.n * space.n * space.bound_cost)
        if at is None:
            require_memory(32 * k * space.n, "the neighbours", "ask for fewer")
            return nearest_several(space, rows, k, team)
        found, apart = several_fitted(
            at, encoded.metric, encoded.layout, space.points[rows], k, team, "at"
        )
    return np.append(rows, -1)[found], apart
