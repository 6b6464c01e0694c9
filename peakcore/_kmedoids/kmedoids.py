"""k-medoids."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.docstrings import WITH_METRIC, documented
from peakcore._base.progress import Progress
from peakcore._base.results import Result, result
from peakcore._base.slices import take, weighted_sum
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Rows
from peakcore._inputs.arguments import (
    Seed,
    enough_rows,
    generator,
    one_of,
    whole_limit,
    whole_number,
)
from peakcore._inputs.scales import Scale
from peakcore._kmedoids.gaps import with_few_gaps
from peakcore._kmedoids.search import Found, MedoidProblem, clara, fasterpam, pam
from peakcore._metrics.encoding import Encoded, Layout, encode
from peakcore._metrics.metrics import Metric
from peakcore._metrics.pairwise import pairwise
from peakcore._metrics.spaces import kept_points
from peakcore._neighbors.predicting import (
    distances_fitted,
    nearest_fitted_labels,
    nearest_or_equal,
)

METHODS = {"fasterpam": fasterpam, "pam": pam, "clara": clara}


@result
class Medoids(Result):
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
    _points: Rows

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


@documented(WITH_METRIC)
def kmedoids(
    X: object,
    n_clusters: int,
    *,
    metric: Metric | None = None,
    scale: Scale | None = None,
    method: Literal["fasterpam", "pam", "clara"] = "fasterpam",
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
    method : "fasterpam", "pam" or "clara"
        The first two end where no swap helps, in time that grows as n². "pam" draws no random
        numbers. "clara" solves samples, in linear time.
    init : (n_clusters,) array
        Rows to start from.
    n_init : int
        Each further start shakes the best medoids so far, or draws more samples for "clara".
    max_iter : int
        The most passes over the candidates; "pam" makes one swap in each.

    Returns
    -------
    Medoids
        With the medoids' `indices`, `labels`, `cost`, `predict` and `distances`.

    References
    ----------
    Kaufman and Rousseeuw (1990). Finding Groups in Data, chapters 2 and 3.

    Schubert and Rousseeuw (2021). Fast and eager k-medoids clustering. Information Systems 101.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.kmedoids([[0], [1], [2], [10], [11], [12]], 2).indices.tolist()
    [1, 4]
    """
    k, n_init = whole_number("n_clusters", n_clusters), whole_number("n_init", n_init)
    most_passes = 2**31 if max_iter is None else whole_limit("max_iter", max_iter, 0)
    solve, rng = METHODS[one_of("method", method, METHODS)], generator(random_state)
    with Team(n_threads, progress, "kmedoids") as team:
        encoded = encode(X, metric, team, sample_weight=sample_weight, scale=scale)
        return medoids_of(encoded, k, solve, init, n_init, most_passes, rng, team)


def medoids_of(
    encoded: Encoded,
    k: int,
    solve: Callable[..., Found],
    init: ArrayLike | None,
    n_init: int,
    most_passes: int,
    rng: np.random.Generator,
    team: Team,
) -> Medoids:
    encoded.require_comparable(team)
    rows, merged, places = encoded.distinct(team)
    enough_rows(k, len(rows))
    start = None if init is None else _read_init(init, k, places)
    space = encoded.space.take(rows, team)
    search = MedoidProblem(space, merged, np.ones(len(rows), bool), k, most_passes, team)
    team.expect(1, 3 * n_init * len(rows) ** 2 * space.bound_cost)
    if encoded.gaps is None:
        found = solve(search, start, n_init, rng)
    else:
        found = with_few_gaps(solve, search, encoded.gaps[rows], start, n_init, rng)
    indices = rows[np.sort(found.rows)]
    medoids = encoded.space.take(indices, team)
    labels, apart = nearest_or_equal(encoded.space.points, medoids, team)
    if len(np.unique(labels[indices])) < k and not apart[rows].any():
        # A precomputed matrix shows which rows are equal only now.
        enough_rows(k, len(np.unique(pairwise(medoids.points, space, team), axis=0)))
    labels[indices], apart[indices] = np.arange(k), 0
    return Medoids(
        indices=indices,
        labels=labels,
        cost=weighted_sum(take(apart, rows, team), merged, team),
        n_iter=found.n_iter,
        converged=found.converged,
        metric=encoded.metric,
        _layout=encoded.layout,
        _points=kept_points(medoids),
    )


def _read_init(init: ArrayLike, k: int, places: Indices) -> Indices:
    rows = np.asarray(init)
    if rows.dtype.kind not in "iu" or rows.shape != (k,):
        raise ValueError(f"init must be {k} row numbers, not {init!r}")
    if rows.min() < 0 or rows.max() >= len(places):
        raise ValueError(f"init names a row outside 0 to {len(places) - 1}")
    start = places[rows]
    if start.min() < 0:
        raise ValueError(f"init names row {rows[start.argmin()]}, which is empty or has weight 0")
    if len(np.unique(start)) < k:
        raise ValueError("init names the same row twice, or two equal rows")
    return start
