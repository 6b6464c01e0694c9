"""The estimator for k-medoids."""

from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state

from peakcore._base.docstrings import documented
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arguments import TooFewRows, one_of
from peakcore._kmedoids.kmedoids import METHODS, Medoids, kmedoids
from peakcore._summary.dissimilarities import nearest
from peakcore.estimators._common import (
    MetricClusterer,
    ResultPredictor,
    enough_samples,
    n_rows,
    warn_of_few_rows,
)


@documented(kmedoids)
class KMedoids(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ResultPredictor, MetricClusterer):
    """k-medoids, as a replacement for scikit-learn-extra's KMedoids.

    Parameters
    ----------
    method : "alternate", "fasterpam", "pam" or "clara"
        "alternate" runs FasterPAM, whose result alternation could not improve either. "clara"
        solves samples, in linear time.
    init : "heuristic", "k-medoids++", "build", "random" or (n_clusters, d) array
        "heuristic" and "random" start as k-medoids++ does.

    Attributes
    ----------
    cluster_centers_ : the medoids, or None if the metric is "precomputed"
    medoid_indices_ : (n_clusters,) array of their rows
    labels_ : (n,) array
    inertia_ : the weighted sum of the dissimilarities from the rows to their medoids
    n_iter_ : passes over the candidates
    result_ : Medoids

    Examples
    --------
    >>> from peakcore.estimators import KMedoids
    >>> KMedoids(2).fit([[0], [1], [2], [10], [11], [12]]).medoid_indices_.tolist()
    [1, 4]
    """

    result_: Medoids

    def __init__(
        self,
        n_clusters: int = 8,
        metric: Any = "euclidean",
        method: Literal["alternate", "fasterpam", "pam", "clara"] = "alternate",
        init: Any = "heuristic",
        max_iter: int = 300,
        random_state: Any = None,
        *,
        n_init: int = 1,
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters, self.metric, self.method, self.init = n_clusters, metric, method, init
        self.max_iter, self.random_state, self.n_init = max_iter, random_state, n_init
        self.verbose, self.n_threads = verbose, n_threads

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        rows = self._read(X, True)
        X = self._measured(rows, True)
        enough_samples(n_rows(X), self.n_clusters)
        method = one_of("method", self.method, ("alternate", *METHODS))
        options = self._options("init")
        options.update(metric=self._metric(), sample_weight=sample_weight)
        options["method"] = "fasterpam" if method == "alternate" else method
        fixed = (
            isinstance(self.init, str) and self.init == "heuristic" and self.random_state is None
        )
        options["random_state"] = 0 if fixed else check_random_state(self.random_state)
        try:
            fit = kmedoids(X, init=self._start(X, options), **options)
        except TooFewRows as error:
            options["n_clusters"] = warn_of_few_rows(error, self.n_clusters)
            fit = kmedoids(X, **options)
        if not isinstance(self.init, str):
            fit = self._in_order_of_init(fit, X)
        self.result_, self.labels_, self.inertia_ = fit, fit.labels.copy(), fit.cost
        self.n_iter_, self._n_features_out = fit.n_iter, self.n_clusters
        self.medoid_indices_ = indices = np.resize(fit.indices, self.n_clusters)
        self.cluster_centers_ = (
            None if self.metric == "precomputed" else self._take_rows(rows, indices)
        )
        return self

    def _in_order_of_init(self, fit: Medoids, X: Any) -> Medoids:
        """Swaps follow no one medoid, so each start is paired with the one that ended near it."""
        order = linear_sum_assignment(
            fit.distances(self._measured(self.init, False), n_threads=self.n_threads)
        )[1]
        fit = replace(fit, indices=fit.indices[order], _points=fit._points[order])
        return replace(fit, labels=fit.predict(X, n_threads=self.n_threads))

    def _start(self, X: Any, options: dict[str, Any]) -> Indices | None:
        if not isinstance(self.init, str) and self._is_foreign():
            return np.asarray(self._measured(self.init, False).argmin(axis=1))
        if not isinstance(self.init, str):
            return nearest(self.init, X, metric=options["metric"], **self._running())[0]
        init = one_of("init", self.init, ("heuristic", "k-medoids++", "build", "random"))
        if init == "heuristic" or (init, options["method"]) == ("build", "pam"):
            return None
        if init != "build" and options["method"] != "pam":
            return None
        unswapped = options.copy()
        unswapped.update(method="pam" if init == "build" else "fasterpam", max_iter=0)
        return kmedoids(X, **unswapped).indices

    def transform(self, X: Any) -> Floats:
        """The dissimilarity from each row to each medoid."""
        X = self._measured(self._read(X, False), False)
        found = self.result_.distances(X, n_threads=self.n_threads)
        k = len(self.medoid_indices_)
        return found if found.shape[1] == k else found[:, np.arange(k) % found.shape[1]]
