"""Estimators for k-means."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state

from peakcore._base.docstrings import documented
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._inputs.arguments import TooFewRows, one_of, whole_number
from peakcore._inputs.arrays import Shifts, read_like, rows_like, unchecked, unshifted
from peakcore._inputs.tables import Table
from peakcore._inputs.weights import read_weights
from peakcore._kmeans.centroids import Centroids, inertia_around
from peakcore._kmeans.constrained import constrained_kmeans
from peakcore._kmeans.kmeans import kmeans
from peakcore._metrics.encoding import layout_of
from peakcore._neighbors.predicting import distances_fitted, nearest_centers
from peakcore._summary.dissimilarities import distances
from peakcore.estimators._common import (
    Clusterer,
    enough_samples,
    float_dtype,
    n_rows,
    unrounded,
    warn_of_few_rows,
    weights_for,
)


class CentroidClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Clusterer):
    """What follows from a set of centres."""

    # What `cluster_centers_` has rounded, unless users have set that attribute themselves.
    _centers: Floats | None = None
    _shifts: Shifts = None

    def _keep(self, fit: Centroids, X: Any) -> Self:
        self._centers, self._shifts = fit._shifted_centers, fit._shifts
        self.cluster_centers_ = fit.centers.astype(float_dtype(X))
        self.labels_, self.inertia_ = fit.labels.astype(np.int32), fit.inertia
        self.n_iter_, self._n_features_out = fit.n_iter, len(fit.centers)
        return self

    def _exact_centers(self) -> tuple[Floats, Shifts]:
        return unrounded(self.cluster_centers_, self._centers, self._shifts)

    def predict(self, X: Any) -> Indices:
        X, (centers, shifts) = self._read(X, False), self._exact_centers()
        with Team(self.n_threads) as team:
            return nearest_centers(X, centers, None, None, shifts, team).astype(np.int32)

    def transform(self, X: Any) -> Matrix:
        """The distance from each row to each centre."""
        X, (centers, shifts) = self._read(X, False), self._exact_centers()
        layout = layout_of(centers.shape[1], shifts=shifts)
        with Team(self.n_threads) as team:
            found = distances_fitted(X, "euclidean", layout, centers, team)
        return found.astype(float_dtype(X), copy=False)

    def score(self, X: Any, y: object = None, sample_weight: Any = None) -> float:
        """Minus the inertia of X."""
        X, (centers, shifts) = self._read(X, False), self._exact_centers()
        with Team(self.n_threads) as team:
            rows = rows_like(X, centers.shape[1], None, shifts, team)
            weights = read_weights(weights_for(sample_weight, X), n_rows(X), team)
            return -inertia_around(centers, rows, weights, team)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@documented(kmeans)
class KMeans(CentroidClusterer):
    """k-means, as a replacement for scikit-learn's KMeans.

    Parameters
    ----------
    init : "k-means++", "peaks", "random", "divide", (n_clusters, d) array or callable
        "peaks" starts from peaks of density. A callable gets ``(X, n_clusters, random_state)``.
    n_init : int or "auto"
        Keep the best of this many starts. "auto" is 10 for "random" or a callable, and else 1.
    random_state : int, RandomState or None
        None follows ``np.random.seed``.
    copy_x, algorithm : bool, str
        They change nothing.

    Attributes
    ----------
    cluster_centers_ : (n_clusters, d) array
    labels_ : (n,) array
    inertia_ : the weighted sum of squared distances from the rows to their centres
    n_iter_ : how many times the centres moved

    Examples
    --------
    >>> from peakcore.estimators import KMeans
    >>> KMeans(2, init=[[0], [9]]).fit([[0], [2], [10], [12]]).cluster_centers_.tolist()
    [[1.0], [11.0]]
    """

    _takes_sparse = True

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: Any = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        polish: bool = False,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters, self.init, self.n_init, self.max_iter = n_clusters, init, n_init, max_iter
        self.tol, self.verbose, self.random_state, self.copy_x = tol, verbose, random_state, copy_x
        self.algorithm, self.polish, self.n_threads = algorithm, polish, n_threads

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        X = self._read(X, True)
        enough_samples(n_rows(X), self.n_clusters)
        options = self._fit_options()
        options["sample_weight"] = weights_for(sample_weight, X)
        if self.random_state is None:  # scikit-learn then follows np.random.seed.
            options["random_state"] = check_random_state(None)
        starts = self._starts(X)
        try:
            fits = (kmeans(X, init=init, n_init=n_init, **options) for init, n_init in starts)
            fit = min(fits, key=lambda fit: fit.inertia)
        except TooFewRows as error:
            options["n_clusters"] = warn_of_few_rows(error, self.n_clusters)
            fit = self._with_spare_centers(kmeans(X, **options), starts[0][0], X)
        return self._keep(fit, X)

    def _fit_options(self) -> dict[str, Any]:
        one_of("algorithm", self.algorithm, ("lloyd", "elkan"))
        return self._options("copy_x", "algorithm", "init", "n_init")

    def _with_spare_centers(self, fit: Centroids, init: Any, X: Any) -> Centroids:
        """Each distinct row is a centre. It takes the place of a given one, and the rest stay."""
        found = fit._shifted_centers
        if isinstance(init, str):
            centers = np.resize(found, (self.n_clusters, found.shape[1]))
        else:
            with Team(1) as team:
                given = read_like(init, found.shape[1], fit._names, fit._shifts, team, "init")
            centers = given.astype(np.float64)
            places = linear_sum_assignment(distances(found, centers, metric="sqeuclidean"))[1]
            centers[places] = found
        fit = replace(fit, centers=unshifted(centers, fit._shifts), _shifted_centers=centers)
        return replace(fit, labels=fit.predict(X, n_threads=self.n_threads))

    def _starts(self, X: Any) -> list[tuple[Any, int]]:
        drawn = callable(self.init) or (isinstance(self.init, str) and self.init == "random")
        auto = isinstance(self.n_init, str) and self.n_init == "auto"
        n_init = self._n_init = (
            (10 if drawn else 1) if auto else whole_number("n_init", self.n_init)
        )
        if isinstance(self.init, str):
            return [(self.init, n_init)]
        if callable(self.init):
            state = check_random_state(self.random_state)
            rows = (unchecked(X)[0] if isinstance(X, Table) else X).astype(
                float_dtype(X), copy=False
            )
            given = [self.init(rows, self.n_clusters, random_state=state) for _ in range(n_init)]
            return [(self._checked_centers(centers, X), 1) for centers in given]
        if n_init > 1:
            message = "Explicit initial center position passed: performing only one init"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        self._n_init = 1
        return [(self._checked_centers(self.init, X), 1)]

    def _checked_centers(self, centers: Any, X: Any) -> Any:
        if isinstance(X, Table):  # Its columns may be matched by name, or hold vectors.
            return centers
        dtype = np.float32 if X.dtype == np.float32 else "numeric"
        centers = check_array(centers, dtype=dtype, input_name="init")
        wanted = {"clusters": self.n_clusters, "features of the data": X.shape[1]}
        for found, (what, count) in zip(centers.shape, wanted.items(), strict=True):
            if found != count:
                raise ValueError(
                    f"The shape of the initial centers {centers.shape} does not match the number of"
                    f" {what} {count}."
                )
        return centers


@documented(KMeans, constrained_kmeans)
class ConstrainedKMeans(CentroidClusterer):
    """k-means whose result satisfies every constraint. `predict` ignores them.

    The pairs name rows of the X that is fitted, so `fit` takes them too, instead of these.

    Examples
    --------
    >>> from peakcore.estimators import ConstrainedKMeans
    >>> ConstrainedKMeans(2, max_size=2, init=[[0], [10]]).fit_predict([[0], [1], [2], [10]])
    array([0, 0, 1, 1], dtype=int32)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        min_size: Any = None,
        max_size: Any = None,
        min_weight: Any = None,
        max_weight: Any = None,
        must_link: Any = None,
        cannot_link: Any = None,
        init: Any = "k-means++",
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = 0,
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters, self.min_size, self.max_size = n_clusters, min_size, max_size
        self.min_weight, self.max_weight = min_weight, max_weight
        self.must_link, self.cannot_link, self.init = must_link, cannot_link, init
        self.n_init, self.max_iter, self.tol = n_init, max_iter, tol
        self.random_state, self.verbose, self.n_threads = random_state, verbose, n_threads

    def fit(
        self,
        X: Any,
        y: object = None,
        sample_weight: Any = None,
        must_link: Any = None,
        cannot_link: Any = None,
    ) -> Self:
        X, options = self._read(X, True), self._options()
        enough_samples(n_rows(X), self.n_clusters)
        pairs = {"must_link": must_link, "cannot_link": cannot_link}
        options.update((name, given) for name, given in pairs.items() if given is not None)
        return self._keep(constrained_kmeans(X, sample_weight=sample_weight, **options), X)
