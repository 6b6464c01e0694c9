"""Estimators for the methods that find clusters of any shape."""

from typing import Any, Self

from peakcore._base.arguments import Indices
from peakcore._density.cluster import cluster
from peakcore.estimators._common import MetricClusterer


class PeakClustering(MetricClusterer):
    """`peakcore.cluster` as an estimator, with its parameters.

    Attributes
    ----------
    labels_, n_clusters_, peak_indices_
        The fields of `result_`.
    result_ : Clusters
    """

    def __init__(
        self, *, min_cluster_size: int | None = None, metric: Any = None, verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:  # fmt: skip
        self.min_cluster_size, self.metric = min_cluster_size, metric
        self.verbose, self.n_threads = verbose, n_threads

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        options = self._options("metric") | {"sample_weight": sample_weight}
        self.result_ = fit = cluster(self._read(X, True), metric=self._metric(), **options)
        self.labels_, self.n_clusters_, self.peak_indices_ = fit.labels, fit.n_clusters, fit.indices
        return self

    def predict(self, X: Any) -> Indices:
        X = self._read(X, False)
        return self.result_.predict(X, n_threads=self.n_threads)
