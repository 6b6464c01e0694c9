"""Estimators for hierarchies."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from peakcore._base.docstrings import documented
from peakcore._base.types import Floats
from peakcore._hierarchy.cutting import cut
from peakcore._hierarchy.trees import Linkage, diana, linkage
from peakcore._hierarchy.unconstrained import NEED_MEANS
from peakcore._inputs.arguments import real_number
from peakcore._inputs.tables import Table
from peakcore.estimators._common import MetricClusterer


@documented(diana)
class DivisiveClustering(MetricClusterer):
    """Splits clusters by growing a splinter group, as R's ``diana`` does.

    Parameters
    ----------
    n_clusters : int or None
        None if `distance_threshold` is given.
    distance_threshold : float
        Keep the merges below this height.

    Attributes
    ----------
    labels_ : (n,) array
    n_clusters_, n_leaves_, n_connected_components_ : int
    children_, distances_ : (n - 1, 2) and (n - 1,) arrays of each merge's clusters and height
    linkage_matrix_ : the tree in SciPy's format

    Examples
    --------
    >>> from peakcore.estimators import DivisiveClustering
    >>> DivisiveClustering(2).fit_predict([[0], [1], [5]]).tolist()
    [0, 0, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: Any = "euclidean",
        distance_threshold: float | None = None,
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters, self.metric, self.distance_threshold = (
            n_clusters,
            metric,
            distance_threshold,
        )
        self.verbose, self.n_threads = verbose, n_threads

    def _tree(self, X: Any, **options: Any) -> Floats:
        return diana(self._measured(X, True), **options)

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError(
                "Exactly one of n_clusters and distance_threshold has to be set, and the other"
                " needs to be None."
            )
        X, self.n_connected_components_ = self._read(X, True, least_rows=2), 1
        Z = self._tree(X, metric=self._metric(), sample_weight=sample_weight, **self._running())
        self.linkage_matrix_, self.children_, self.distances_ = Z, Z[:, :2].astype(np.intp), Z[:, 2]
        self.n_leaves_ = len(Z) + 1
        if self.n_clusters is not None:
            self.labels_ = cut(Z, self.n_clusters)
        elif threshold := real_number("distance_threshold", self.distance_threshold):
            self.labels_ = cut(Z, height=np.nextafter(threshold, 0))  # The threshold is strict.
        else:
            self.labels_ = np.arange(self.n_leaves_)
        self.n_clusters_ = int(self.labels_.max()) + 1
        return self


@documented(DivisiveClustering, linkage)
class AgglomerativeClustering(DivisiveClustering):
    """Merges the closest clusters, as a replacement for scikit-learn's AgglomerativeClustering.

    Parameters
    ----------
    linkage : "ward", "complete", "average", "single", "weighted", "centroid", "median" or "medoid"
    n_clusters : int or None
        None if `distance_threshold` is given.
    connectivity : (n, n) matrix, dense or sparse, or a function of X that gives one
        Only clusters with a non-zero entry between them merge, and what that leaves apart joins
        last.
    memory, compute_full_tree, compute_distances : any
        They change nothing: the whole tree and `distances_` are always computed.

    Examples
    --------
    >>> from peakcore.estimators import AgglomerativeClustering
    >>> AgglomerativeClustering(2).fit_predict([[0], [1], [5]]).tolist()
    [0, 0, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: Any = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: Any = "auto",
        linkage: Linkage = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        super().__init__(
            n_clusters,
            metric=metric,
            distance_threshold=distance_threshold,
            verbose=verbose,
            n_threads=n_threads,
        )
        self.memory, self.connectivity, self.linkage = memory, connectivity, linkage
        self.compute_full_tree, self.compute_distances = compute_full_tree, compute_distances

    def _takes_graph(self) -> bool:
        return self.linkage == "single" and self.connectivity is None

    def _tree(self, X: Any, **options: Any) -> Floats:
        if self.linkage in NEED_MEANS and self._is_foreign():
            raise ValueError(
                f"{self.linkage} linkage needs Euclidean distances, not {self.metric!r}"
            )
        graph = self.connectivity
        if callable(graph):
            graph = graph(X.frame.to_native() if isinstance(X, Table) else X)
        Z = linkage(self._measured(X, True), self.linkage, connectivity=graph, **options)
        if graph is not None:
            self.n_connected_components_ = connected_components(csr_array(graph) != 0, False)[0]
        return Z
