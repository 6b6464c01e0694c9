"""The public functions on distances."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.docstrings import WITH_METRIC, documented
from peakcore._base.grouping import sums_by
from peakcore._base.progress import Progress
from peakcore._base.resources import require_memory
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arguments import flag, one_of
from peakcore._inputs.arrays import read
from peakcore._inputs.labels import read_labels
from peakcore._inputs.moments import moments, rescaled
from peakcore._inputs.scales import Scale
from peakcore._inputs.tables import as_array, as_table
from peakcore._metrics.encoding import encode
from peakcore._metrics.metrics import Metric
from peakcore._metrics.pairwise import condensed_matrix, square_matrix
from peakcore._metrics.space import Space
from peakcore._neighbors.extent import extent
from peakcore._neighbors.predicting import MANY_SPARSE_ROWS, distances_to, nearest_comparable
from peakcore._neighbors.sparse_centers import nearest_by_columns, suits_columns
from peakcore._summary.silhouettes import cluster_distances


@documented(WITH_METRIC)
def distances(
    X: object,
    Y: object = None,
    *,
    metric: Metric | None = None,
    scale: Scale | None = None,
    condensed: bool = False,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Floats:
    """Measure from each row of X to each row of Y, or of X.

    Parameters
    ----------
    Y : array or table, (m, d)
    condensed : bool
        Return only the pairs i < j of X, in the order of SciPy's ``pdist``.

    Returns
    -------
    (n, m), (n, n) or (n (n - 1) / 2,) array

    References
    ----------
    Kaufman and Rousseeuw (1990). Finding Groups in Data, chapter 1.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.distances([[0, 0], [3, 4]]).tolist()
    [[0.0, 5.0], [5.0, 0.0]]
    """
    if flag("condensed", condensed) and Y is not None:
        raise ValueError("condensed=True is for the pairs within X, and takes no Y")
    with Team(n_threads, progress, "distances") as team:
        encoded = encode(X, metric, team, Y, scale=scale)
        points = encoded.space.points
        space = encoded.space if encoded.others is None else encoded.space.on(encoded.others)
        size = space.n * (space.n - 1) // 2 if condensed else len(points) * space.n
        require_memory(8 * size, "the matrix", "nearest, kmedoids and silhouette need none")
        team.expect(1, size * (1 + space.exact_cost))
        if Y is not None:
            return distances_to(points, space, team)
        if condensed:
            return condensed_matrix(space, team)
        if suits_columns(space, space.n):
            found = distances_to(points, space, team)
        else:
            found = square_matrix(space, space.n, team)
    np.fill_diagonal(found, 0)
    return found


@documented(distances)
def nearest(
    X: object,
    Y: object,
    *,
    metric: Metric | None = None,
    scale: Scale | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> tuple[Indices, Floats]:
    """Find each row's nearest row of Y, the first on a tie, in linear memory.

    Returns
    -------
    indices, distances : (n,) arrays

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.nearest([[0], [9]], [[10], [2]])
    (array([1, 0]), array([2., 1.]))
    """
    if Y is None:
        raise TypeError("Y must be an array or a table, not None")
    with Team(n_threads, progress, "nearest") as team:
        encoded = encode(X, metric, team, Y, scale=scale, widen=False)
        assert encoded.others is not None
        team.expect(1, encoded.space.n * len(encoded.others) * encoded.space.bound_cost)
        points, space = encoded.space.points, encoded.space.on(encoded.others)
        if space.n <= MANY_SPARSE_ROWS and suits_columns(space, len(points)):
            return nearest_by_columns(points, space, team)
        return nearest_comparable(points, space, team)


@documented(WITH_METRIC)
def silhouette(
    X: object,
    labels: object,
    *,
    metric: Metric | None = None,
    scale: Scale | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Floats:
    """Score each row from -1 to 1 by how much nearer it is to its own cluster than to the next.

    Parameters
    ----------
    labels : (n,) array or a result
        Noise rows (label -1) are left out, as are rows of weight 0.

    Returns
    -------
    (n,) array
        NaN for those left out, and 0 for a row alone in its cluster.

    References
    ----------
    Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and validation of cluster
    analysis. Journal of Computational and Applied Mathematics 20.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.silhouette([[0], [1], [5], [99]], [0, 0, 1, -1]).tolist()
    [0.8, 0.75, 0.0, nan]
    """
    with Team(n_threads, progress, "silhouette") as team:
        encoded = encode(X, metric, team, sample_weight=sample_weight, scale=scale)
        codes, weights = read_labels(labels, encoded.space.n)[1], encoded.weights
        if weights is not None:
            codes = read_labels(np.where(weights > 0, codes, -1), len(codes))[1]
        if (k := codes.max() + 1) < 2:
            raise ValueError(f"silhouette needs at least two clusters, but labels has {k}")
        encoded.require_comparable(team, np.flatnonzero(codes >= 0))
        return silhouettes(encoded.space, codes, weights, team)


def silhouettes(space: Space, codes: Indices, weights: Floats | None, team: Team) -> Floats:
    """For two clusters or more, numbered without gaps."""
    rows = codes.argsort(kind="stable")[np.count_nonzero(codes < 0) :]
    members, shares = codes[rows], np.ones(len(rows)) if weights is None else weights[rows]
    one = 1 / shares.max()  # Scaled, the weights cannot overflow the sums.
    shares = shares * one
    ends, sizes = np.bincount(members).cumsum(), sums_by(members, shares)
    own, other = cluster_distances(space.take(rows, team), shares, ends, sizes, team)
    fellows = sizes[members] - shares.clip(max=one)
    np.divide(own, fellows, out=own, where=fellows > 0)
    scores, larger = np.full(len(codes), np.nan), np.maximum(own, other)
    scored = (fellows > 0) & (larger > 0)
    scores[rows] = np.divide(other - own, larger, out=np.zeros(len(rows)), where=scored)
    return scores


@documented()
def standardize(
    X: object,
    method: Literal["zscore", "meanabs", "range"] = "zscore",
    *,
    n_threads: int | None = None,
) -> Floats:
    """Put the columns on one scale. A constant column becomes 0.

    Parameters
    ----------
    method : "zscore", "meanabs" or "range"
        Subtract the mean and divide by the standard deviation (divisor n) or by the mean absolute
        deviation, or map each column to [0, 1].

    Returns
    -------
    (n, d) array

    References
    ----------
    Kaufman and Rousseeuw (1990). Finding Groups in Data, chapter 1.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.standardize([[1, 5], [3, 5]]).tolist()
    [[-1.0, 0.0], [1.0, 0.0]]
    """
    one_of("method", method, ("zscore", "meanabs", "range"))
    with Team(n_threads) as team:
        values = read(X, team).values
        if method == "range":
            lo, hi = extent(values, None, team)
            Z = rescaled(values, lo, 0, 1, team)
            Z /= np.where(hi > lo, hi - lo, 1)  # A reciprocal could miss 1.
        else:
            mean, spread = moments(values, None, values[0], team, absolute=method == "meanabs")
            Z = rescaled(values, values[0], mean, 1 / spread.clip(1e-300), team)
    return Z[:, 0] if Z.shape[1] == 1 and as_table(X) is None and as_array(X, "X").ndim == 1 else Z
