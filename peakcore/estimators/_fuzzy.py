"""The estimator for fuzzy c-means."""

from typing import Any, Self

from peakcore._base.docstrings import documented
from peakcore._base.types import Floats
from peakcore._kmeans.fuzzy import FuzzyCentroids, fuzzy_cmeans
from peakcore.estimators._common import (
    ResultPredictor,
    enough_samples,
    n_rows,
)


@documented(fuzzy_cmeans)
class FuzzyCMeans(ResultPredictor):
    """Shares each row among some centres, by its distances to them.

    Attributes
    ----------
    cluster_centers_ : (n_clusters_, d) array
    labels_ : (n,) array of each row's nearest centre
    objective_, n_iter_, n_clusters_ : float, int, int
    result_ : FuzzyCentroids

    Examples
    --------
    >>> from peakcore.estimators import FuzzyCMeans
    >>> FuzzyCMeans(2).fit([[0], [2], [10], [12]]).predict_proba([[6]]).round(2).tolist()
    [[0.5, 0.5]]
    """

    result_: FuzzyCentroids

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        m: float = 2,
        init: Any = "peaks",
        max_iter: int = 300,
        tol: float = 1e-5,
        random_state: Any = 0,
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters, self.m, self.init, self.max_iter = n_clusters, m, init, max_iter
        self.tol, self.random_state = tol, random_state
        self.verbose, self.n_threads = verbose, n_threads

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        enough_samples(n_rows(X := self._read(X, True)), self.n_clusters)
        self.result_ = fit = fuzzy_cmeans(X, sample_weight=sample_weight, **self._options())
        self.cluster_centers_, self.labels_ = fit.centers.copy(), fit.labels.copy()
        self.objective_, self.n_iter_, self.n_clusters_ = (
            fit.objective,
            fit.n_iter,
            len(fit.centers),
        )
        return self

    def memberships(self, X: Any) -> Floats:
        X = self._read(X, False)
        return self.result_.memberships(X, n_threads=self.n_threads)

    predict_proba = memberships
