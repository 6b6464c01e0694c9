"""Estimators for the methods that find clusters of any shape."""

import math
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from sklearn.utils import Tags

from peakcore._auto.cluster import cluster
from peakcore._base.docstrings import documented
from peakcore._base.numbering import by_first_row
from peakcore._base.team import Team
from peakcore._base.types import Indices
from peakcore._density.dbscan import dbscan
from peakcore._density.grids import grid_clusters
from peakcore._density.optics import below_level, innermost, optics, reachability_of, steep_valleys
from peakcore._inputs.arguments import one_of, real_number, whole_number
from peakcore.estimators._common import (
    MetricClusterer,
    ResultPredictor,
    enough_samples,
    n_rows,
    weights_for,
)

SEARCH_OPTIONS = """
Parameters
----------
p, metric_params : float, dict
    The power of the metric "minkowski", which either may give.
algorithm, leaf_size, n_jobs : str, int, int
    They change nothing.
"""


class GraphClusterer(MetricClusterer):
    """Takes a sparse precomputed X too."""

    def _takes_graph(self) -> bool:
        return True


@documented(cluster)
class PeakClustering(ResultPredictor, GraphClusterer):
    """Finds clusters of any shape and density, their number and the noise.

    Attributes
    ----------
    labels_ : (n,) array, -1 for noise
    n_clusters_ : int
    levels_ : (m, n) array of nested labellings, from coarse to fine
    strengths_ : (n,) array, from 0 for noise to 1
    peak_indices_ : (n_clusters_,) array of each cluster's densest row
    result_ : Clusters

    Examples
    --------
    >>> from peakcore.estimators import PeakClustering
    >>> PeakClustering().fit_predict([[0], [1], [2], [10], [11], [12]]).tolist()
    [0, 0, 0, 1, 1, 1]
    """

    def __init__(
        self,
        *,
        n_clusters: int | None = None,
        min_cluster_size: int | None = None,
        metric: Any = None,
        scale: Any = "auto",
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters, self.min_cluster_size = n_clusters, min_cluster_size
        self.metric, self.scale = metric, scale
        self.verbose, self.n_threads = verbose, n_threads

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        X, options = self._read(X, True), self._options("metric") | {"sample_weight": sample_weight}
        enough_samples(n_rows(X), self.n_clusters)
        self.result_ = fit = cluster(self._measured(X, True), metric=self._metric(), **options)
        self.levels_, self.strengths_ = fit.levels.copy(), fit.strengths.copy()
        self.labels_, self.peak_indices_ = fit.labels.copy(), fit.indices.copy()
        self.n_clusters_ = fit.n_clusters
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan |= self.metric is None
        return tags


@documented(dbscan, SEARCH_OPTIONS)
class DBSCAN(ResultPredictor, GraphClusterer):
    """DBSCAN, as a replacement for scikit-learn's, with `predict`.

    A border row joins its nearest core row.

    Attributes
    ----------
    labels_ : (n,) array, -1 for noise
    core_sample_indices_, components_ : the numbers of the core rows, and those rows
    result_ : DensityClusters

    Examples
    --------
    >>> from peakcore.estimators import DBSCAN
    >>> DBSCAN(1, min_samples=2).fit_predict([[0], [1], [2], [9]]).tolist()
    [0, 0, 0, -1]
    """

    def __init__(
        self,
        eps: float = 0.5,
        *,
        min_samples: int = 5,
        metric: Any = "euclidean",
        metric_params: Any = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.eps, self.min_samples, self.metric, self.p = eps, min_samples, metric, p
        self.metric_params, self.algorithm, self.leaf_size = metric_params, algorithm, leaf_size
        self.n_jobs, self.verbose, self.n_threads = n_jobs, verbose, n_threads

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        X, metric = self._read(X, True), self._metric()
        self.result_ = fit = dbscan(
            self._measured(X, True),
            self.eps,
            self.min_samples,
            metric=metric,
            sample_weight=weights_for(sample_weight, X),
            **self._running(),
        )
        self.core_sample_indices_ = np.flatnonzero(fit.core)
        self.components_ = self._take_rows(X, self.core_sample_indices_)
        # scikit-learn numbers the clusters by their first core row.
        self._numbers = by_first_row(fit.labels[fit.core])
        self.labels_ = self._numbers[fit.labels]
        return self

    def predict(self, X: Any) -> Indices:
        labels = super().predict(X)
        return self._numbers[labels]


@documented(optics, SEARCH_OPTIONS)
class OPTICS(GraphClusterer):
    """OPTICS, as a replacement for scikit-learn's. The walk takes the rows in the order given.

    Parameters
    ----------
    min_samples : int or float
        A core row's number of neighbours, itself included, or their share of the rows.
    cluster_method : "xi" or "dbscan"
        Label by steep valleys, or by one level.
    eps : float
        That level; by default `max_eps`.
    xi : float
        The least relative fall and rise at a valley's sides.
    predecessor_correction : bool
        Trim from a valley the last rows, if they were reached from outside it.
    min_cluster_size : int or float
        A valley's least number of rows, or their share; by default `min_samples`.
    memory : any
        It changes nothing.

    Attributes
    ----------
    labels_ : (n,) array, -1 for noise
    ordering_ : (n,) array of rows
    reachability_, core_distances_, predecessor_ : (n,) arrays, by row
    cluster_hierarchy_ : (m, 2) array of each valley's first and last step, for "xi"
    result_ : Reachability

    Examples
    --------
    >>> from peakcore.estimators import OPTICS
    >>> OPTICS(min_samples=2).fit_predict([[0], [1], [2], [10], [11], [12]]).tolist()
    [0, 0, 0, 1, 1, 1]
    """

    def __init__(
        self,
        *,
        min_samples: float = 5,
        max_eps: float = math.inf,
        metric: Any = "minkowski",
        p: float = 2,
        metric_params: Any = None,
        cluster_method: Literal["xi", "dbscan"] = "xi",
        eps: float | None = None,
        xi: float = 0.05,
        predecessor_correction: bool = True,
        min_cluster_size: float | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        memory: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.min_samples, self.max_eps, self.metric, self.p = min_samples, max_eps, metric, p
        self.metric_params, self.cluster_method, self.eps = metric_params, cluster_method, eps
        self.xi, self.predecessor_correction = xi, predecessor_correction
        self.min_cluster_size, self.algorithm, self.leaf_size = (
            min_cluster_size,
            algorithm,
            leaf_size,
        )
        self.memory, self.n_jobs, self.verbose, self.n_threads = memory, n_jobs, verbose, n_threads

    def fit(self, X: Any, y: object = None) -> Self:
        X, metric = self._read(X, True), self._metric()
        by_xi = one_of("cluster_method", self.cluster_method, ("xi", "dbscan")) == "xi"
        eps = (
            self.max_eps
            if self.eps is None or by_xi
            else real_number("eps", self.eps, 0, self.max_eps)
        )
        min_samples = _count("min_samples", self.min_samples, n_rows(X))
        X = self._measured(X, True)
        with Team(self.n_threads, bool(self.verbose), "optics") as team:
            fit = reachability_of(X, min_samples, self.max_eps, metric, None, team, as_given=True)
        self.result_, self.ordering_ = fit, fit.ordering.copy()
        self.reachability_, self.predecessor_ = fit.reachability.copy(), fit.predecessor.copy()
        self.core_distances_ = fit.core_distances.copy()
        if by_xi:
            least = self.min_cluster_size
            least = None if least is None else _count("min_cluster_size", least, n_rows(X))
            self.cluster_hierarchy_ = steep_valleys(
                fit, self.xi, least, self.predecessor_correction
            )
        self.labels_ = innermost(fit, self.cluster_hierarchy_) if by_xi else below_level(fit, eps)
        return self


def _count(name: str, size: float, n_samples: int) -> float:
    """A whole number of rows from 2 up, or a share of them."""
    if isinstance(size, Integral) or real_number(name, size) > 1:
        whole_number(name, size, 2)
    if real_number(name, size) > n_samples or n_samples < 2:
        raise ValueError(
            f"{name} must be no greater than the number of samples, n_samples={n_samples}"
        )
    return max(2, int(size * n_samples)) if size <= 1 else size


@documented(grid_clusters)
class GridClustering(ResultPredictor):
    """Joins the dense cells of a grid that touch, even at a corner.

    Attributes
    ----------
    labels_ : (n,) array, -1 outside the dense cells
    cells_, cell_labels_ : the dense cells' integer coordinates, and their clusters
    result_ : GridClusters

    Examples
    --------
    >>> from peakcore.estimators import GridClustering
    >>> GridClustering(1, min_count=2).fit_predict([[0], [0.5], [5], [9], [9.5]]).tolist()
    [0, 0, -1, 1, 1]
    """

    def __init__(
        self,
        cell_size: Any = 0.5,
        min_count: float = 3,
        *,
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.cell_size, self.min_count = cell_size, min_count
        self.verbose, self.n_threads = verbose, n_threads

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        fit = grid_clusters(self._read(X, True), sample_weight=sample_weight, **self._options())
        self.result_, self.labels_ = fit, fit.labels.copy()
        self.cells_, self.cell_labels_ = fit.cells.copy(), fit.cell_labels.copy()
        return self
