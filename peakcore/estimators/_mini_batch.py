"""k-means on a stream, and k-means++ by itself."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.utils import check_array, check_random_state

from peakcore._base.docstrings import documented
from peakcore._base.grouping import sums_by
from peakcore._base.rows import gather
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix, Rows
from peakcore._inputs.arguments import generator, real_number, whole_number
from peakcore._inputs.arrays import read_rows, rows_like, unshifted
from peakcore._inputs.tables import as_table
from peakcore._inputs.weights import read_summable_weights, read_weights
from peakcore._kmeans.centroids import inertia_around
from peakcore._kmeans.in_memory import seed_rows
from peakcore._kmeans.stream import absorb, stream_from
from peakcore._neighbors.search import nearest_labels
from peakcore.estimators._common import enough_samples, float_dtype, n_rows, weights_for
from peakcore.estimators._kmeans import KMeans


@documented(KMeans)
class MiniBatchKMeans(KMeans):
    """k-means on batches, as a replacement for scikit-learn's MiniBatchKMeans.

    `fit` is a full fit. `partial_fit` keeps running means and a coreset, in bounded memory.

    Parameters
    ----------
    n_init : int or "auto"
        Keep the best of this many starts. "auto" is 10 for "random" or a callable, and else 1.
    compute_labels : bool
        Whether `partial_fit` gives `labels_` and `inertia_`, of its batch.
    reassignment_ratio : float
        Above 0, `partial_fit` moves centres to where the stream has gone, which may renumber them.
    batch_size, max_no_improvement, init_size : int
        They change nothing.

    Attributes
    ----------
    cluster_centers_ : (n_clusters, d) array
    labels_, inertia_ : of the rows last seen
    n_iter_ : how many times the centres moved in `fit`
    n_steps_ : those, and the batches since

    Examples
    --------
    >>> from peakcore.estimators import MiniBatchKMeans
    >>> model = MiniBatchKMeans(2, init=[[0], [9]]).partial_fit([[0], [10]])
    >>> model.partial_fit([[2], [12]]).cluster_centers_.tolist()
    [[1.0], [11.0]]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: Any = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: Any = "auto",
        reassignment_ratio: float = 0.01,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters, self.init, self.n_init, self.max_iter = n_clusters, init, n_init, max_iter
        self.batch_size, self.verbose, self.compute_labels = batch_size, verbose, compute_labels
        self.random_state, self.tol, self.init_size = random_state, tol, init_size
        self.max_no_improvement, self.reassignment_ratio = max_no_improvement, reassignment_ratio
        self.n_threads = n_threads

    def _fit_options(self) -> dict[str, Any]:
        whole_number("batch_size", self.batch_size)
        real_number("reassignment_ratio", self.reassignment_ratio)
        shared = {name: getattr(self, name) for name in ("n_clusters", "max_iter", "random_state")}
        return shared | self._running() | {"tol": real_number("tol", self.tol) or 1e-4}

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        super().fit(X, sample_weight=sample_weight)
        weights = read_weights(weights_for(sample_weight, X), len(self.labels_), Team(1))
        weights = np.ones(len(self.labels_)) if weights is None else weights
        counts, self.n_steps_ = sums_by(self.labels_, weights, self.n_clusters), self.n_iter_
        self._stream = stream_from(self._exact_centers()[0], counts, self.inertia_)
        self.__dict__.pop("_batch", None)
        return self

    def partial_fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        if not hasattr(self, "_stream"):
            self._begin(X, sample_weight)
        X = self._read(X, False)
        with Team(self.n_threads) as team:
            rows = rows_like(X, self._stream["centers"].shape[1], None, self._shifts, team)
            weights = np.ones(len(rows))
            if sample_weight is not None:
                given = read_summable_weights(weights_for(sample_weight, X), rows, team)
                weights = np.array(given)
            absorb(self._stream, rows, weights, self.reassignment_ratio > 0, team)
        self._centers, self.n_steps_ = self._stream["centers"], self.n_steps_ + 1
        self.cluster_centers_ = unshifted(self._centers, self._shifts).astype(float_dtype(X))
        for name in ("labels_", "inertia_", "_batch"):
            self.__dict__.pop(name, None)
        if self.compute_labels:  # Most batches' labels are never read, so they wait until then.
            self._batch: Rows = rows[:] if not isinstance(rows, np.ndarray) else rows.copy()
            self._batch_weights = weights
        return self

    def _begin(self, X: Any, sample_weight: Any) -> None:
        centers = self.fit(X, sample_weight=sample_weight)._stream["centers"]
        self._stream, self.n_steps_ = stream_from(centers, np.zeros(len(centers)), 0), 0

    @cached_property
    def labels_(self) -> Indices:  # type: ignore[override]
        with Team(self.n_threads) as team:
            return nearest_labels(self._batch, self._stream["centers"], None, team).astype(np.int32)

    @cached_property
    def inertia_(self) -> float:  # type: ignore[override]
        with Team(self.n_threads) as team:
            batch = self._batch
            return inertia_around(self._stream["centers"], batch, self._batch_weights, team)


@documented()
def kmeans_plusplus(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    x_squared_norms: Floats | None = None,
    random_state: Any = None,
    n_local_trials: int | None = None,
    n_threads: int | None = None,
) -> tuple[Matrix, Indices]:
    """Choose rows by greedy k-means++, as a replacement for scikit-learn's function.

    Parameters
    ----------
    X : array, sparse matrix or table of numbers, (n, d)
    n_local_trials : int
        Each centre is the best of this many, up to 16; by default 2 + ln k or more.
    x_squared_norms : (n,) array
        It changes nothing.

    Returns
    -------
    centers, indices : (n_clusters, d) and (n_clusters,) arrays

    References
    ----------
    Arthur and Vassilvitskii (2007). k-means++: the advantages of careful seeding. SODA.

    Examples
    --------
    >>> from peakcore.estimators import kmeans_plusplus
    >>> sorted(kmeans_plusplus([[0], [0], [9]], 2)[0].tolist())
    [[0.0], [9.0]]
    """
    if (table := as_table(X)) is None or table.is_mixed:
        X = check_array(X, accept_sparse=True, ensure_all_finite=False)
    else:
        X = table
    k = whole_number("n_clusters", n_clusters)
    enough_samples(n_rows(X), k)
    n_trials = 0 if n_local_trials is None else whole_number("n_local_trials", n_local_trials)
    rng = generator(check_random_state(None) if random_state is None else random_state)
    with Team(n_threads) as team:
        data = read_rows(X, team)
        weights = read_summable_weights(weights_for(sample_weight, X), data.values, team)
        rows = seed_rows(data.values, weights, k, rng, team, n_trials)
        centers = unshifted(gather(data.values, rows, team), data.shifts)
    return centers.astype(float_dtype(X), copy=False), rows
