"""Clusters of any kind, their number and the noise, with no parameters."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from peakcore._auto.embedding import Embedding, embed
from peakcore._auto.following import follow, guides_among
from peakcore._auto.partition import Wanted, partition
from peakcore._auto.reading import read_points
from peakcore._auto.view import View
from peakcore._base.docstrings import WITH_METRIC, documented
from peakcore._base.numbering import by_first_row
from peakcore._base.progress import Progress
from peakcore._base.results import Result, result
from peakcore._base.rows import gather
from peakcore._base.slices import take
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix, Rows
from peakcore._inputs.arguments import enough_rows, one_of, whole_number
from peakcore._inputs.scales import Scale
from peakcore._inputs.sparse import unpacked
from peakcore._metrics.encoding import (
    Layout,
    encode_like,
    space_of,
    two_dimensional,
)
from peakcore._metrics.metrics import Metric
from peakcore._metrics.records import records_like
from peakcore._metrics.space import Space
from peakcore._metrics.spaces import kept_points, zero_rows
from peakcore._metrics.traits import EUCLIDEAN
from peakcore._neighbors.predicting import (
    label_within_reach,
    nearest_fitted,
    several_fitted,
)


@result
class Clusters(Result):
    """Clusters of any shape, with noise.

    Attributes
    ----------
    labels : (n,) array, -1 for noise.
    n_clusters : int
    levels : (m, n) array of up to six nested labellings from coarse to fine. One is `labels`.
    strengths : (n,) array, from 0 for noise to 1 for a dense row amid its own cluster.
    indices : (n_clusters,) array of each cluster's densest row.
    metric : the metric used, with Gower's kinds filled in; None for a table placed without one.
    """

    labels: Indices
    n_clusters: int
    levels: Indices
    strengths: Floats
    indices: Indices
    metric: Metric | None
    _layout: Layout
    _embedding: Embedding | None
    _view: View
    _points: Rows
    _point_labels: Indices
    _reaches: Floats
    _n_voters: int

    def __repr__(self) -> str:
        noise = np.count_nonzero(self.labels < 0)
        sizes = f"{self.n_clusters} clusters, {len(self.labels)} rows, {noise} noise"
        return f"Clusters({sizes}, metric={self.metric!r})"

    def predict(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Give each row the label of its nearest training rows, or -1 if they are too far."""
        metric, layout, points, k = self.metric, self._layout, self._points, self._n_voters
        with Team(n_threads) as team:
            if metric == "precomputed" or isinstance(points, SparseRows):
                assert metric is not None
                if k == 1:
                    found = nearest_fitted(X, metric, layout, points, team)
                    return label_within_reach(*found, self._point_labels, self._reaches)
                found = several_fitted(X, metric, layout, points, min(k, len(points)), team)
                guides = guides_among(*found, self._point_labels, self._reaches)
                return np.append(self._point_labels, -1)[guides]
            X, is_empty = unpacked(X, "X", "predict after a dense fit"), np.zeros(1, bool)
            if self._embedding is None:
                assert metric is not None
                rows: Matrix = dense(encode_like(X, metric, layout, team))
                space = space_of(points, metric, layout)
                is_empty = zero_rows(rows) if space.traits.takes_zeros else is_empty
            else:
                records = records_like(two_dimensional(X, "X"), layout, team)
                rows, is_empty = embed(records, self._embedding, team)
                space = Space(points, EUCLIDEAN)
            rows = rows.astype(np.float64, copy=False)
            guides = follow(rows, self._view, space, self._point_labels, self._reaches, k, team)
        return np.where(is_empty | (guides < 0), -1, self._point_labels[guides])


@documented(WITH_METRIC)
def cluster(
    X: object,
    *,
    n_clusters: int | None = None,
    min_cluster_size: int | None = None,
    metric: Metric | None = None,
    scale: Scale | Literal["auto"] | None = "auto",
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Clusters:
    """Find clusters, their number and the noise, in shapes, embeddings, images or mixed tables.

    In few dimensions, basins of density join unless a gap, a neck or a valley parts them. In many,
    clusters are communities of shared neighbours, at the resolution that parts them best.

    Parameters
    ----------
    X : array, sparse matrix or table, (n, d), or a matrix or graph of dissimilarities
        A table may have columns of any type, and gaps.
    n_clusters : int
        Split or join the clusters found until there are this many.
    min_cluster_size : int
        A smaller cluster joins a neighbour or, if it has none, becomes noise.
    metric : str, Minkowski, Haversine or Gower
        "euclidean", "sqeuclidean", "seuclidean", "mahalanobis", "manhattan", "chebyshev", "cosine",
        "correlation", "canberra", "braycurtis", "hamming", "jaccard", "dice", "haversine"
        (radians), "gower" or "precomputed" (square or condensed). None is Euclidean, with gaps
        filled and each category counted as far as other columns bear it out; or cosine, for rows
        that are nearly all zeros, as documents are.
    scale : "auto", "zscore", "meanabs", "range" or None
        "auto" standardises the columns unless they seem to share a unit, and leaves out one that
        only numbers the rows. With a `metric` it means None. None means Gower for a mixed table.

    Returns
    -------
    Clusters
        With `labels`, `n_clusters`, `levels`, `strengths`, `indices` and `predict`.

    References
    ----------
    Karypis, Han and Kumar (1999). Chameleon: hierarchical clustering using dynamic modeling. IEEE
    Computer 32(8).

    Traag, Waltman and van Eck (2019). From Louvain to Leiden: guaranteeing well-connected
    communities. Scientific Reports 9.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.cluster([[0], [1], [2], [10], [11], [12]]).labels.tolist()
    [0, 0, 0, 1, 1, 1]
    """
    least = 0 if min_cluster_size is None else whole_number("min_cluster_size", min_cluster_size)
    count = None if n_clusters is None else whole_number("n_clusters", n_clusters)
    if scale is not None:
        one_of("scale", scale, ("auto", "zscore", "meanabs", "range"))
    with Team(n_threads, progress, "cluster") as team:
        encoded, embedding, is_empty, rows, weights, places = read_points(
            X, metric, scale, sample_weight, team
        )
        enough_rows(count or 1, len(rows))
        is_scaled = (embedding or encoded.layout)["scaling"] is not None
        found = partition(encoded.space, rows, weights, Wanted(count, least), is_scaled, team)
        point_labels = found.levels[found.chosen]
        if len(others := np.flatnonzero((places < 0) & ~is_empty)):
            points = gather(encoded.space.points, others, team)
            places[others] = follow(
                points, found.view, found.space, point_labels, found.reaches, found.n_voters, team
            )
        levels = np.empty((len(found.levels), len(places)), np.intp)
        for i, level in enumerate(found.levels):
            numbers = by_first_row(labels := take(np.append(level, -1), places, team))
            take(numbers, labels, team, levels[i])
            point_labels = take(numbers, level, team) if i == found.chosen else point_labels
        strengths = take(np.append(found.strengths, 0), places, team)
    is_placed = embedding is not None and encoded.layout["codings"] is not None
    return Clusters(
        labels=levels[found.chosen].copy(),
        n_clusters=int(point_labels.max()) + 1,
        levels=levels,
        strengths=strengths,
        indices=rows[_densest(point_labels, found.radii)],
        metric=None if is_placed else encoded.metric,
        _layout=encoded.layout,
        _embedding=embedding,
        _view=found.view,
        _points=kept_points(found.space),
        _point_labels=point_labels,
        _reaches=found.reaches,
        _n_voters=found.n_voters,
    )


def _densest(labels: Indices, radii: Floats) -> Indices:
    """Each cluster's first point of least radius."""
    least = np.full(labels.max() + 2, np.inf)
    np.minimum.at(least, labels, radii)
    candidates, found = np.flatnonzero(radii == least[labels])[::-1], np.empty(len(least), np.intp)
    found[labels[candidates]] = candidates
    return found[:-1]
