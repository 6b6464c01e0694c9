"""DBSCAN (Ester, Kriegel, Sander and Xu, 1996)."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.docstrings import WITH_METRIC, documented
from peakcore._base.numbering import by_first_row
from peakcore._base.progress import Progress
from peakcore._base.results import Result, result
from peakcore._base.rows import gather
from peakcore._base.samples import present_rows
from peakcore._base.slices import full, places_of, put, take
from peakcore._base.team import Team
from peakcore._base.types import Indices, Mask, Rows
from peakcore._density.cores import connect, find_cores
from peakcore._inputs.arguments import real_number
from peakcore._inputs.scales import Scale
from peakcore._metrics.encoding import Layout, encode, sorted_points
from peakcore._metrics.metrics import Haversine, Metric
from peakcore._metrics.spaces import kept_points
from peakcore._neighbors.index import Index
from peakcore._neighbors.predicting import label_within_reach, nearest_fitted
from peakcore._neighbors.search import nearest_in


@result
class DensityClusters(Result):
    """Clusters of rows that dense neighbourhoods connect.

    Attributes
    ----------
    labels : (n,) array, -1 for noise.
    core : (n,) mask of the core rows.
    metric : the metric used, with Gower's kinds filled in.
    """

    labels: Indices
    core: Mask
    metric: Metric
    _layout: Layout
    _eps: float
    _core_points: Rows

    def __repr__(self) -> str:
        k, n, noise = self.labels.max() + 1, len(self.labels), np.count_nonzero(self.labels < 0)
        return f"DensityClusters({k} clusters, {n} rows, {noise} noise, metric={self.metric!r})"

    def predict(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Give each row the cluster of its nearest core row, or -1 if that is beyond `eps`."""
        points, labels = self._sorted_cores
        with Team(n_threads) as team:
            nearest, apart = nearest_fitted(X, self.metric, self._layout, points, team)
        return label_within_reach(nearest, apart, labels, self._eps)

    @cached_property
    def _sorted_cores(self) -> tuple[Rows, Indices]:
        """In the order that breaks ties. With no core row, any point will do for noise."""
        if not len(self._core_points):
            return np.zeros((1, self._core_points.shape[1])), np.array([-1])
        return sorted_points(self._core_points, self.labels[self.core])


@documented(WITH_METRIC)
def dbscan(
    X: object,
    eps: float,
    min_samples: float = 5,
    *,
    metric: Metric | None = None,
    scale: Scale | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> DensityClusters:
    """Connect the core rows: those that have at least `min_samples` rows within `eps`.

    Every other row takes the cluster of its nearest core row within `eps`, or is noise. Memory is
    linear in n, whatever `eps` is.

    Parameters
    ----------
    eps : float
        Rows at most this far apart are neighbours.
    min_samples : float
        The weight of a core row's neighbours, itself included.

    Returns
    -------
    DensityClusters
        With `labels` (-1 for noise), the mask `core` and `predict`.

    References
    ----------
    Ester, Kriegel, Sander and Xu (1996). A density-based algorithm for discovering clusters in
    large spatial databases with noise. KDD.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.dbscan([[0], [1], [2], [9]], eps=1, min_samples=2).labels.tolist()
    [0, 0, 0, -1]
    """
    eps = checked_radius("eps", real_number("eps", eps), metric)
    min_samples = real_number("min_samples", min_samples, strict=True)
    with Team(n_threads, progress, "dbscan") as team:
        encoded = encode(
            X, metric, team, sample_weight=sample_weight, scale=scale, takes_graph=True
        )
        encoded.require_comparable(team)
        space, weights = encoded.space, encoded.weights
        present = present_rows(weights)
        index = Index(space if present is None else space.take(present, team), team)
        rows = index.order if present is None else present[index.order]
        reach = space.to_reduced(eps)
        team.expect(1, 4 * index.search_cost(1))
        is_core = find_cores(
            index, None if weights is None else weights[rows], reach, min_samples, team
        )
        if (informative := encoded.informative()) is not None:
            is_core &= informative[rows]
        roots = connect(index, is_core, reach, team)
        del index
        labels = put(full(space.n, -1, np.intp, team), rows, roots, team)
        core = put(np.zeros(space.n, bool), rows, is_core, team)
        core_points = gather(space.points, places_of(core, team), team)
        if weights is not None and present is not None and len(core_points):
            points, core_labels = sorted_points(core_points, labels[core])
            nearest, apart = nearest_in(space.points[weights == 0], space.on(points), team)
            labels[weights == 0] = label_within_reach(nearest, apart, core_labels, eps)
        labels = take(by_first_row(labels), labels, team)
    kept = kept_points(space.on(core_points))
    return DensityClusters(labels, core, encoded.metric, encoded.layout, eps, kept)


def checked_radius(name: str, eps: float, metric: Metric | None) -> float:
    if metric == "haversine" and math.pi < eps < math.inf:
        raise ValueError(
            f"{name} is {eps:g}, but haversine distances are in radians, at most π; divide"
            " kilometres by 6371"
        )
    if isinstance(metric, Haversine) and (most := math.pi * metric.radius) < eps < math.inf:
        raise ValueError(
            f"{name} is {eps:g}, but no two places are over {most:g} apart in {metric}"
        )
    return eps
