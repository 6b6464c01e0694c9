"""k-medoids."""

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.arguments import (
    Floats,
    Indices,
    Mask,
    Seed,
    enough_rows,
    generator,
    one_of,
    whole_number,
)
from peakcore._base.inputs import read_weights
from peakcore._base.progress import Progress
from peakcore._base.results import result
from peakcore._base.team import Team
from peakcore._partition.medoid_search import Search, clara, fasterpam, pam
from peakcore._space.encoding import (
    Layout,
    distances_fitted,
    encode,
    nearest_comparable,
    nearest_fitted_labels,
)
from peakcore._space.metrics import Metric

METHODS = {"fasterpam": fasterpam, "pam": pam, "clara": clara}


@result
class Medoids:
    """A partition of the rows around some of themselves.

    Attributes
    ----------
    indices : (k,) array of the medoids' rows, in the order that those rows sort.
    labels : (n,) array of each row's medoid.
    cost : the weighted sum of the dissimilarities from the rows to their medoids.
    n_iter : passes over the candidates, in the run that gave this result.
    converged : False if `max_iter` ended that run.
    metric : the metric used, with Gower's kinds filled in.
    """

    indices: Indices
    labels: Indices
    cost: float
    n_iter: int
    converged: bool
    metric: Metric
    _layout: Layout
    _points: Floats

    def __repr__(self) -> str:
        k, n = len(self.indices), len(self.labels)
        return f"Medoids({k} medoids, {n} rows, cost {self.cost:.6g}, metric={self.metric!r})"

    def predict(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Label each row with its nearest medoid. If the metric was "precomputed", X holds the
        distances to all training rows."""
        with Team(n_threads) as team:
            return nearest_fitted_labels(X, self.metric, self._layout, self._points, team)

    def distances(self, X: object, *, n_threads: int | None = None) -> Floats:
        """The (n, k) dissimilarities from each row to each medoid, on the fitted scales."""
        with Team(n_threads) as team:
            return distances_fitted(X, self.metric, self._layout, self._points, team)


def kmedoids(
    X: object,
    n_clusters: int,
    *,
    metric: Metric | None = None,
    method: str = "fasterpam",
    init: ArrayLike | None = None,
    n_init: int = 1,
    max_iter: int | None = None,
    random_state: Seed = 0,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Medoids:
    """Choose `n_clusters` rows so that the summed dissimilarity to the nearest is low.

    Parameters
    ----------
    X : array or table, (n, d), or a matrix of dissimilarities
    n_clusters : int
    metric : str, Minkowski or Gower
        As in `distances`.
    method : "fasterpam", "pam" or "clara"
        The first two end where no swap helps, in time that grows as n². "pam" draws no random
        numbers. "clara" solves samples, in linear time.
    init : (n_clusters,) array
        Rows to start from.
    n_init : int
        Each further start shakes the best medoids so far, or draws more samples for "clara".
    max_iter : int
        The most passes over the candidates; "pam" makes one swap in each.
    random_state : int, Generator, RandomState or None
    sample_weight, n_threads, progress
        As in `subtractive`.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.kmedoids([[0], [1], [2], [10], [11], [12]], 2).indices.tolist()
    [1, 4]
    """
    k, n_init = whole_number("n_clusters", n_clusters), whole_number("n_init", n_init)
    most_passes = 2**31 if max_iter is None else whole_number("max_iter", max_iter, 0)
    solve, rng = METHODS[one_of("method", method, METHODS)], generator(random_state)
    with Team(n_threads, progress, "kmedoids") as team:
        encoded = encode(X, metric, team, weights=sample_weight)
        weights = read_weights(sample_weight, encoded.space.n, team)
        rows, merged, places = encoded.distinct(weights, team)
        enough_rows(k, len(rows))
        encoded.require_comparable(rows, team)
        eligible = encoded.informative(weights)[rows]
        if eligible.sum() < k:
            raise ValueError(
                f"n_clusters is {k}, but only {eligible.sum()} distinct rows have enough values to"
                " be medoids"
            )
        start = None if init is None else _read_init(init, k, places, eligible)
        search = Search(encoded.space.take(rows, team), merged, eligible, k, most_passes, team)
        team.expect(1, 3 * n_init * len(rows) ** 2 * search.space.rough_cost)
        found = solve(search, start, n_init, rng)
        indices = rows[np.sort(found.rows)]
        medoids = encoded.space.take(indices, team)
        labels, apart = nearest_comparable(encoded.space.points, medoids, team)
    apart[indices] = 0
    cost = float((apart[rows] * merged).sum())
    if not np.isfinite(cost):
        raise ValueError("the distances overflow; rescale X, or use a smaller p")
    if not cost:
        enough_rows(k, len(np.unique(labels[rows])))
    return Medoids(
        indices, labels, cost, found.n_iter, found.converged, encoded.metric, encoded.layout,
        medoids.points,
    )  # fmt: skip


def _read_init(init: ArrayLike, k: int, places: Indices, eligible: Mask) -> Indices:
    rows = np.asarray(init)
    if rows.dtype.kind not in "iu" or rows.shape != (k,):
        raise ValueError(f"init must be {k} row numbers, not {init!r}")
    if rows.min() < 0 or rows.max() >= len(places):
        raise ValueError(f"init names a row outside 0 to {len(places) - 1}")
    start = places[rows]
    if (barred := (start < 0) | ~eligible[start]).any():
        raise ValueError(f"init names row {rows[barred][0]}, which has weight 0 or too few values")
    if len(np.unique(start)) < k:
        raise ValueError("init names the same row twice, or two equal rows")
    return start
