"""The estimator for HDBSCAN."""

import math
from typing import Any, Literal, Self

import numpy as np
from scipy.sparse import coo_array
from sklearn.utils import Tags

from peakcore._base.docstrings import documented
from peakcore._base.grouping import members_of
from peakcore._base.numbering import by_first_row
from peakcore._base.rows import gather, means_by
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._hierarchy.cutting import cut
from peakcore._hierarchy.hdbscan import DensityTree, Selection, density_tree, hdbscan
from peakcore._inputs.arguments import flag, one_of, real_number, whole_number
from peakcore._inputs.arrays import read_rows
from peakcore._inputs.tables import Table, as_table
from peakcore._metrics.encoding import Encoded, encode
from peakcore._metrics.pairwise import pairwise
from peakcore.estimators._common import ResultPredictor, n_rows, weights_for
from peakcore.estimators._density import GraphClusterer

# scikit-learn's labels for rows that cannot be measured.
INFINITE, MISSING = -2, -3
PAIRS_AT_ONCE = 1_000_000


@documented(hdbscan)
class HDBSCAN(ResultPredictor, GraphClusterer):
    """HDBSCAN, as a replacement for scikit-learn's, with weights and `predict`.

    Parameters
    ----------
    cluster_selection_method : "eom" or "leaf"
        Take the clusters of most excess of mass, or the smallest.
    cluster_selection_epsilon : float
        Clusters that part below this distance stay together.
    max_cluster_size : int
        With "eom", a heavier cluster gives way to those within it.
    allow_single_cluster : bool
        Whether all rows but the noise may be one cluster.
    alpha : float
        Distances between rows, but not core distances, are divided by this.
    metric_params : dict
        Such as the power `p` of the metric "minkowski".
    store_centers : "centroid", "medoid" or "both"
        Give `centroids_` and `medoids_`, which weigh the rows by their probabilities.
    algorithm, leaf_size, n_jobs, copy : any
        They change nothing.

    Attributes
    ----------
    labels_ : (n,) array: -1 for noise, -2 for a row with an infinity and -3 for one with a NaN
    probabilities_ : (n,) array of the strengths
    result_ : DensityTree, of the rows that can be measured

    Examples
    --------
    >>> from peakcore.estimators import HDBSCAN
    >>> HDBSCAN(2).fit_predict([[0], [1], [2], [10], [11], [12], [40]]).tolist()
    [0, 0, 0, 1, 1, 1, -1]
    """

    result_: DensityTree

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        cluster_selection_epsilon: float = 0.0,
        max_cluster_size: int | None = None,
        metric: Any = "euclidean",
        metric_params: Any = None,
        alpha: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 40,
        n_jobs: int | None = None,
        cluster_selection_method: Literal["eom", "leaf"] = "eom",
        allow_single_cluster: bool = False,
        store_centers: Literal["centroid", "medoid", "both"] | None = None,
        copy: Any = True,
        *,
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.min_cluster_size, self.min_samples = min_cluster_size, min_samples
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.cluster_selection_method = cluster_selection_method
        self.max_cluster_size, self.allow_single_cluster = max_cluster_size, allow_single_cluster
        self.metric, self.metric_params, self.alpha = metric, metric_params, alpha
        self.algorithm, self.leaf_size, self.n_jobs, self.copy = algorithm, leaf_size, n_jobs, copy
        self.store_centers, self.verbose, self.n_threads = store_centers, verbose, n_threads

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        X, wanted = self._read(X, True, least_rows=2), self._selection()
        X, labels = self._measurable(X)
        is_kept, weights = labels == 0, weights_for(sample_weight, labels)
        weights = weights if weights is None or is_kept.all() else np.asarray(weights)[is_kept]
        needed = wanted.least_weight if self.min_samples is None else self.min_samples
        if whole_number("min_samples", needed) > n_rows(X) and weights is None:
            raise ValueError(
                f"min_samples ({needed}) must be at most the number of samples in X ({n_rows(X)})"
            )
        alpha, measured = real_number("alpha", self.alpha, strict=True), self._measured(X, True)
        with Team(self.n_threads, bool(self.verbose), "hdbscan") as team:
            encoded = encode(measured, self._metric(), team, None, weights, takes_graph=True)
            self.result_ = fit = density_tree(encoded, needed, wanted, team, alpha)
            if self.store_centers is not None:
                self._store_centers(X, encoded, team)
        self.labels_, self.probabilities_ = labels, np.where(labels == MISSING, np.nan, 0.0)
        self.labels_[is_kept], self.probabilities_[is_kept] = fit.labels, fit.strengths
        return self

    def _selection(self) -> Selection:
        if self.store_centers is not None:
            one_of("store_centers", self.store_centers, ("centroid", "medoid", "both"))
            if self.metric == "precomputed":
                raise ValueError("Cannot store centers when using a precomputed distance matrix.")
        most = self.max_cluster_size
        return Selection(
            whole_number("min_cluster_size", self.min_cluster_size, 2),
            one_of("cluster_selection_method", self.cluster_selection_method, ("eom", "leaf")),
            math.inf if most is None else whole_number("max_cluster_size", most),
            real_number("cluster_selection_epsilon", self.cluster_selection_epsilon),
            flag("allow_single_cluster", self.allow_single_cluster),
        )

    def _measurable(self, X: Any) -> tuple[Any, Indices]:
        """Those rows, and for each row 0 if it is one of them, or else its label."""
        labels = np.zeros(n_rows(X), np.intp)
        if self._takes_any_column(as_table(X)):
            return X, labels
        if self.metric == "precomputed":
            has_gaps = isinstance(X, np.ndarray) and np.isinf(X).any()
            return _as_graph(X) if has_gaps else X, labels
        if isinstance(X, Table):
            sums = np.where(np.all([each.present for each in X.columns], axis=0), 0.0, np.nan)
            for column in (each for each in X.columns if each.values.dtype.kind == "f"):
                is_infinite = np.isinf(column.values).reshape(len(column.values), -1).any(axis=1)
                sums[np.flatnonzero(column.present)[is_infinite]] += np.inf
        else:
            sums = np.asarray(abs(X).sum(axis=1, dtype=np.float64)).ravel()
        labels[np.isinf(sums)], labels[np.isnan(sums)] = INFINITE, MISSING
        return self._take_rows(X, np.flatnonzero(labels == 0)) if labels.any() else X, labels

    def _store_centers(self, X: Any, encoded: Encoded, team: Team) -> None:
        rows, fit = read_rows(X, team, shift=False).values, self.result_
        weights = fit.strengths if encoded.weights is None else fit.strengths * encoded.weights
        clusters, members = members_of(fit.labels + 1, team)[1:], np.flatnonzero(fit.labels >= 0)
        if self.store_centers != "medoid":
            self.centroids_ = means_by(fit.labels[members], rows, weights[members], members)
        if self.store_centers != "centroid":
            medoids = [each[_medoid(encoded, each, weights[each], team)] for each in clusters]
            self.medoids_ = gather(rows, np.array(medoids, np.intp), team)

    def predict(self, X: Any) -> Indices:
        X, labels = self._measurable(self._read(X, False))
        if not labels.all():
            rows = self._measured(X, False)
            labels[labels == 0] = self.result_.predict(rows, n_threads=self.n_threads)
        return labels

    def dbscan_clustering(self, cut_distance: float, min_cluster_size: int = 5) -> Indices:
        """DBSCAN's clusters of core rows, for an `eps` just under this distance."""
        height = np.nextafter(real_number("cut_distance", cut_distance), -1)
        Z, labels = self.result_.linkage, self.labels_.copy()
        found = cut(Z, height=height) if height >= 0 else np.arange(len(Z) + 1)
        found[np.bincount(found)[found] < min_cluster_size] = -1
        labels[labels > INFINITE] = by_first_row(found)[found]
        return labels

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.metric != "precomputed"
        return tags


def _as_graph(distances: Floats) -> Any:
    edges = np.nonzero(distances != np.inf)
    return coo_array((distances[edges], edges), distances.shape)


def _medoid(encoded: Encoded, members: Indices, weights: Floats, team: Team) -> int:
    space = encoded.space.take(members, team)
    parts = np.array_split(space.points, -(-(space.n**2) // max(PAIRS_AT_ONCE, space.n)))
    sums = [np.einsum("ij,j->i", pairwise(part, space, team), weights) for part in parts]
    return int(np.concatenate(sums).argmin())
