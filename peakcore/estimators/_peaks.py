"""Estimators for the peak methods."""

from collections.abc import Callable
from copy import copy
from typing import Any, Self

from peakcore._base.docstrings import documented
from peakcore._base.types import Floats
from peakcore._peaks.mountain import mountain
from peakcore._peaks.quick import quick_mountain
from peakcore._peaks.result import Peaks
from peakcore._peaks.subtractive import subtractive
from peakcore.estimators._common import MetricClusterer, ResultPredictor


class PeakClusterer(ResultPredictor):
    """What follows from a `Peaks`."""

    result_: Peaks

    def _keep(self, peaks: Peaks) -> Self:
        self.result_, self.n_clusters_ = peaks, len(peaks.heights)
        self.labels_, self.heights_ = peaks.labels.copy(), peaks.heights.copy()
        self.cluster_centers_, self.cluster_centers_indices_ = (
            copy(peaks.centers),
            copy(peaks.indices),
        )
        self.radius_, self.sigma_ = peaks.radius.copy(), peaks.sigma.copy()
        return self

    def memberships(self, X: Any) -> Floats:
        X = self._measured(self._read(X, False), False)
        return self.result_.memberships(X, n_threads=self.n_threads)


@documented(subtractive)
class SubtractiveClustering(PeakClusterer, MetricClusterer):
    """Finds the rows that are peaks of density, exactly as MATLAB's ``subclust`` defines them.

    Attributes
    ----------
    cluster_centers_ : (n_clusters_, d) array, in the order found
    cluster_centers_indices_ : (n_clusters_,) array of their rows, or None for nodes of a grid
    heights_ : (n_clusters_,) array of each centre's potential when it was picked
    labels_ : (n,) array of each row's nearest centre
    radius_, sigma_ : (d,) arrays of the kernel's width, as a share of each range and in its units
    result_ : Peaks

    Examples
    --------
    >>> from peakcore.estimators import SubtractiveClustering
    >>> SubtractiveClustering(0.5).fit_predict([[0], [1], [2], [10], [11], [12]]).tolist()
    [0, 0, 0, 1, 1, 1]
    """

    _function: Callable[..., Peaks] = staticmethod(subtractive)

    def __init__(
        self,
        radius: Any = "auto",
        *,
        sigma: Any = None,
        n_clusters: int | None = None,
        squash: float = 1.25,
        accept: float = 0.5,
        reject: float = 0.15,
        bounds: Any = None,
        polish: bool = False,
        metric: Any = None,
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.radius, self.sigma, self.n_clusters, self.bounds = radius, sigma, n_clusters, bounds
        self.squash, self.accept, self.reject, self.polish = squash, accept, reject, polish
        self.metric, self.verbose, self.n_threads = metric, verbose, n_threads

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        X, options = self._measured(self._read(X, True), True), self._options("metric")
        options |= {"metric": self._metric(), "sample_weight": sample_weight}
        return self._keep(self._function(X, **options))


@documented(SubtractiveClustering, quick_mountain)
class QuickMountainClustering(SubtractiveClustering):
    """Finds nearly the centres of subtractive clustering, in time close to linear in the rows.

    Examples
    --------
    >>> from peakcore.estimators import QuickMountainClustering
    >>> QuickMountainClustering(0.5).fit([[0], [1], [2], [10], [11], [12]]).cluster_centers_
    array([[ 1.],
           [11.]])
    """

    _function = staticmethod(quick_mountain)

    def __init__(
        self,
        radius: Any = "auto",
        *,
        depth: int | None = None,
        refine: bool = True,
        sigma: Any = None,
        n_clusters: int | None = None,
        squash: float = 1.25,
        accept: float = 0.5,
        reject: float = 0.15,
        bounds: Any = None,
        polish: bool = False,
        metric: Any = None,
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        super().__init__(
            radius,
            sigma=sigma,
            n_clusters=n_clusters,
            squash=squash,
            accept=accept,
            reject=reject,
            bounds=bounds,
            polish=polish,
            metric=metric,
            verbose=verbose,
            n_threads=n_threads,
        )
        self.depth, self.refine = depth, refine


@documented(SubtractiveClustering, mountain)
class MountainClustering(PeakClusterer):
    """Finds the peaks of density among the nodes of a grid.

    Examples
    --------
    >>> from peakcore.estimators import MountainClustering
    >>> MountainClustering(0.5, grid=13).fit([[0], [1], [2], [10], [11], [12]]).cluster_centers_
    array([[ 1.],
           [11.]])
    """

    def __init__(
        self,
        radius: Any = "auto",
        *,
        grid: Any = None,
        sigma: Any = None,
        n_clusters: int | None = None,
        squash: float = 1.25,
        accept: float = 0.5,
        reject: float = 0.15,
        bounds: Any = None,
        polish: bool = False,
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.radius, self.sigma, self.n_clusters, self.bounds = radius, sigma, n_clusters, bounds
        self.squash, self.accept, self.reject, self.polish = squash, accept, reject, polish
        self.grid, self.verbose, self.n_threads = grid, verbose, n_threads

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        X = self._read(X, True)
        return self._keep(mountain(X, sample_weight=sample_weight, **self._options()))
