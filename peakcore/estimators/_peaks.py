"""Estimators for the peak methods."""

from collections.abc import Callable
from typing import Any, Self

from peakcore._base.types import Floats
from peakcore._peaks.mountain import mountain
from peakcore._peaks.quick import quick_mountain
from peakcore._peaks.result import Peaks
from peakcore._peaks.subtractive import subtractive
from peakcore.estimators._common import ResultPredictor


class SubtractiveClustering(ResultPredictor):
    """`peakcore.subtractive` as an estimator, with its parameters.

    Attributes
    ----------
    cluster_centers_, cluster_centers_indices_, heights_, labels_, radius_, sigma_
        The fields of `result_`.
    result_ : Peaks
    """

    result_: Peaks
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
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.radius, self.sigma, self.n_clusters, self.bounds = radius, sigma, n_clusters, bounds
        self.squash, self.accept, self.reject, self.polish = squash, accept, reject, polish
        self.verbose, self.n_threads = verbose, n_threads

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        peaks = self._function(self._read(X, True), sample_weight=sample_weight, **self._options())
        self.result_, self.n_clusters_ = peaks, len(peaks.centers)
        self.labels_, self.heights_ = peaks.labels.copy(), peaks.heights.copy()
        self.cluster_centers_ = peaks.centers.copy()
        self.cluster_centers_indices_ = None if peaks.indices is None else peaks.indices.copy()
        self.radius_, self.sigma_ = peaks.radius.copy(), peaks.sigma.copy()
        return self

    def memberships(self, X: Any) -> Floats:
        X = self._read(X, False)
        return self.result_.memberships(X, n_threads=self.n_threads)


class QuickMountainClustering(SubtractiveClustering):
    """`peakcore.quick_mountain` as an estimator, with the attributes of SubtractiveClustering."""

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
            verbose=verbose,
            n_threads=n_threads,
        )
        self.depth, self.refine = depth, refine


class MountainClustering(SubtractiveClustering):
    """`peakcore.mountain` as an estimator, with the attributes of SubtractiveClustering."""

    _function = staticmethod(mountain)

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
        super().__init__(
            radius,
            sigma=sigma,
            n_clusters=n_clusters,
            squash=squash,
            accept=accept,
            reject=reject,
            bounds=bounds,
            polish=polish,
            verbose=verbose,
            n_threads=n_threads,
        )
        self.grid = grid
