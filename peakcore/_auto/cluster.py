"""Clusters of any shape, their number and the noise, with no parameters."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from peakcore._auto.axes import (
    informative_axes,
    on_axes,
)
from peakcore._auto.terrain import survey
from peakcore._base.docstrings import WITH_METRIC, documented
from peakcore._base.numbering import by_first_row
from peakcore._base.progress import Progress
from peakcore._base.results import Result, result
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arguments import whole_number
from peakcore._metrics.encoding import Layout, encode, encode_like, space_of
from peakcore._metrics.metrics import Metric
from peakcore._neighbors.predicting import label_within_reach, nearest_comparable, nearest_fitted


@result
class Clusters(Result):
    """Clusters of any shape, with noise.

    Attributes
    ----------
    labels : (n,) array, -1 for noise.
    n_clusters : int
    indices : (n_clusters,) array of each cluster's densest row.
    metric : the metric used, with Gower's kinds filled in.
    """

    labels: Indices
    n_clusters: int
    indices: Indices
    metric: Metric
    _layout: Layout
    _axes: tuple[Floats, Floats] | None
    _points: Floats
    _point_labels: Indices
    _reaches: Floats

    def __repr__(self) -> str:
        noise = np.count_nonzero(self.labels < 0)
        sizes = f"{self.n_clusters} clusters, {len(self.labels)} rows, {noise} noise"
        return f"Clusters({sizes}, metric={self.metric!r})"

    def predict(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Give each row the label of its nearest training row, or -1 if it is too far from it."""
        with Team(n_threads) as team:
            if self._axes is None:
                found = nearest_fitted(X, self.metric, self._layout, self._points, team)
            else:
                rows = encode_like(X, self.metric, self._layout, team).astype(float, copy=False)
                space = space_of(self._points, self.metric, self._layout)
                found = nearest_comparable(on_axes(rows, self._axes, team), space, team)
        return label_within_reach(*found, self._point_labels, self._reaches)


@documented(WITH_METRIC)
def cluster(
    X: object,
    *,
    min_cluster_size: int | None = None,
    metric: Metric | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Clusters:
    """Find clusters of any shape and density, their number and the noise.

    Rows climb to peaks of density, and two peaks merge unless the valley between is significant.

    Parameters
    ----------
    X : array or table, (n, d), or a matrix of dissimilarities
    min_cluster_size : int
        A smaller cluster joins a neighbour or, if it has none, becomes noise.

    Returns
    -------
    Clusters

    References
    ----------
    Chazal, Guibas, Oudot and Skraba (2013). Persistence-based clustering in Riemannian manifolds.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.cluster([[0], [1], [2], [10], [11], [12]]).labels.tolist()
    [0, 0, 0, 1, 1, 1]
    """
    least = 0 if min_cluster_size is None else whole_number("min_cluster_size", min_cluster_size)
    with Team(n_threads, progress, "cluster") as team:
        encoded = encode(X, metric, team, sample_weight=sample_weight)
        encoded.require_comparable(team)
        rows, merged, places = encoded.distinct(team, among=encoded.informative())
        space = encoded.space.take(rows, team)
        axes = informative_axes(space.points, team) if space.traits.screens else None
        space = space.on(on_axes(space.points, axes, team))
        found = survey(space, merged, least, team)
        labels = found.labels[places]
        if len(others := np.flatnonzero(places < 0)):
            points = on_axes(encoded.space.points[others], axes, team)
            nearest = nearest_comparable(points, space, team)
            labels[others] = label_within_reach(*nearest, found.labels, found.reaches)
    numbers = by_first_row(labels)
    point_labels, count = numbers[found.labels], int(numbers.max()) + 1
    least_radii = np.full(count + 1, np.inf)
    np.minimum.at(least_radii, point_labels, found.radii)
    densest = np.flatnonzero(found.radii == least_radii[point_labels])[::-1]
    indices = np.empty(count + 1, np.intp)
    indices[point_labels[densest]] = rows[densest]
    return Clusters(
        numbers[labels],
        count,
        indices[:count],
        encoded.metric,
        encoded.layout,
        axes,
        space.points,
        point_labels,
        found.reaches,
    )
