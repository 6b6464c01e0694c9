"""Fuzzy c-means (Bezdek, 1981)."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base import costs
from peakcore._base.docstrings import documented
from peakcore._base.progress import Progress
from peakcore._base.resources import require_memory
from peakcore._base.results import Result, result
from peakcore._base.rows import gather
from peakcore._base.samples import distinct_rows, even_sample
from peakcore._base.sparse import dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._inputs.arguments import Seed, enough_rows, real_number, whole_limit, whole_number
from peakcore._inputs.arrays import Data, Shifts, read, read_like, unshifted
from peakcore._inputs.names import Names
from peakcore._inputs.scales import Scale, Scaling, scaled, unscaled
from peakcore._inputs.weights import read_summable_weights
from peakcore._kmeans.fuzzy_steps import fuzzy_memberships, fuzzy_step
from peakcore._kmeans.in_memory import InMemoryKMeans
from peakcore._kmeans.kmeans import Start, on_scale, starter
from peakcore._metrics.space import Space
from peakcore._metrics.traits import EUCLIDEAN
from peakcore._neighbors.predicting import nearest_several
from peakcore._neighbors.search import nearest_labels
from peakcore._peaks.subtractive import subtractive

# Centres have fallen together if they are within this share of the rows' usual distance from them.
TOGETHER = 0.05
TRIAL_ROWS, TRIAL_ROWS_A_CLUSTER, TRIAL_MS = 1000, 20, (1.5, 1.3, 1.2, 1.1, 1.05, 1.02, 1.01)


@result
class FuzzyCentroids(Result):
    """Centres to which each row belongs in part.

    Attributes
    ----------
    centers : (k, d) array.
    labels : (n,) array of each row's nearest centre, to which it belongs most.
    objective : the weighted sum of membership^m times squared distance, over rows and centres.
    n_iter : how many times the centres were moved.
    converged : False if `max_iter` ended the run.
    m : the exponent.
    """

    centers: Floats
    labels: Indices
    objective: float
    n_iter: int
    converged: bool
    m: float
    _names: Names
    _shifts: Shifts
    _shifted_centers: Floats
    _scaling: Scaling

    def __repr__(self) -> str:
        k, n = len(self.centers), len(self.labels)
        return f"FuzzyCentroids({k} centres, {n} rows, objective {self.objective:.6g})"

    def predict(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Label each row with its nearest centre, the first of them on a tie."""
        with Team(n_threads) as team:
            return nearest_labels(self._rows(X, team), self._shifted_centers, None, team)

    def memberships(self, X: object, *, n_threads: int | None = None) -> Floats:
        """The (n, k) shares of each row, which sum to 1. A row on a centre belongs to it wholly."""
        with Team(n_threads) as team:
            rows = self._rows(X, team)
            require_memory(8 * len(rows) * len(self.centers), "memberships", "predict would fit")
            return fuzzy_memberships(rows, self._shifted_centers, self.m, team)

    def _rows(self, X: object, team: Team) -> Matrix:
        rows = read_like(X, self.centers.shape[1], self._names, self._shifts, team)
        return scaled(rows, self._scaling, team)


class FuzzyRun(NamedTuple):
    centers: Floats
    objective: float
    reach: float  # the usual distance from a row to the centres that it belongs to
    n_iter: int
    converged: bool


@documented()
def fuzzy_cmeans(
    X: object,
    n_clusters: int | None = None,
    *,
    m: float = 2,
    init: Start | ArrayLike = "peaks",
    max_iter: int = 300,
    tol: float = 1e-5,
    scale: Scale | None = None,
    random_state: Seed = 0,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> FuzzyCentroids:
    """Share each row among some centres, by its distances to them.

    Parameters
    ----------
    n_clusters : int
        By default as many as `init` has, or else as `subtractive` finds.
    m : float
        The exponent, above 1. Near 1 the shares are those of k-means. If it is so large that
        centres fall together, a warning names a smaller one.
    init : "peaks", "k-means++", "random", "divide" or (n_clusters, d) array
        The starts of k-means. Without a count, "peaks" are the centres of `subtractive`.
    max_iter : int
        The most times that the centres move.
    tol : float
        Stop once no centre moves more than this share of the rows' usual distance from theirs.

    Returns
    -------
    FuzzyCentroids
        With `centers`, `labels`, `objective`, `n_iter`, `converged`, `predict` and `memberships`.

    References
    ----------
    Bezdek (1981). Pattern Recognition with Fuzzy Objective Function Algorithms.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.fuzzy_cmeans([0, 1, 2, 10, 11, 12]).memberships([1, 6]).round(2).tolist()
    [[1.0, 0.0], [0.5, 0.5]]
    """
    k = None if n_clusters is None else whole_number("n_clusters", n_clusters)
    m, tol = real_number("m", m, 1, 100, strict=True), real_number("tol", tol)
    max_iter = whole_limit("max_iter", max_iter)
    with Team(n_threads, progress, "fuzzy_cmeans") as team:
        data = on_scale(read(X, team), sample_weight, scale, team)
        rows, weights = data.values, read_summable_weights(sample_weight, data.values, team)
        problem, start = InMemoryKMeans(False, max_iter, 1e-4, team, rows, weights), None
        if k is None and isinstance(init, str):
            peaks = subtractive(rows, sample_weight=weights, n_threads=n_threads, progress=False)
            k, start = len(peaks.centers), peaks.centers if init == "peaks" else None
        k = len(init) if k is None else k  # type: ignore[arg-type]
        enough_rows(k, problem.n_distinct(k))
        start = dense(starter(problem, data, k, init, random_state)()) if start is None else start
        team.expect(1, 50 * costs.memberships(len(rows), k, rows.shape[1]))
        return fuzzy_centroids(data, weights, start, m, max_iter, tol, team)


def fuzzy_centroids(
    data: Data[Any],
    weights: Floats | None,
    start: Floats,
    m: float,
    max_iter: int,
    tol: float,
    team: Team,
) -> FuzzyCentroids:
    rows, k = data.values, len(start)
    fit = fuzzy_run(rows, weights, start, m, max_iter, tol, team)
    if count := _n_fallen(fit, team):
        warnings.warn(
            f"{count} of the {k} centres have fallen together, as they do in many columns with"
            f" m={m:g}; use m={_smaller_m(rows, weights, start, m, team):g}",
            stacklevel=3,
        )
    labels = nearest_labels(rows, fit.centers, None, team)
    return FuzzyCentroids(
        centers=unshifted(unscaled(fit.centers, data.scaling), data.shifts),
        labels=labels,
        objective=fit.objective,
        n_iter=fit.n_iter,
        converged=fit.converged,
        m=m,
        _names=data.names,
        _shifts=data.shifts,
        _shifted_centers=fit.centers,
        _scaling=data.scaling,
    )


def fuzzy_run(
    X: Matrix, weights: Floats | None, centers: Floats, m: float, most: int, tol: float, team: Team
) -> FuzzyRun:
    n_iter, converged = 0, False
    while True:
        shifts, masses, objective = fuzzy_step(X, weights, centers, m, team)
        reach = float(np.sqrt(objective / masses.sum()))
        if converged or n_iter == most:
            return FuzzyRun(centers, objective, reach, n_iter, converged)
        moved, n_iter = centers + shifts, n_iter + 1
        converged = bool(np.linalg.norm(moved - centers, axis=1).max() <= tol * reach)
        centers = moved


def _n_fallen(fit: FuzzyRun, team: Team) -> int:
    if len(fit.centers) == 1:
        return 0
    apart = nearest_several(Space(fit.centers, EUCLIDEAN), None, 1, team)[1]
    return int(np.count_nonzero(apart <= TOGETHER * fit.reach))


def _smaller_m(X: Matrix, weights: Floats | None, start: Floats, m: float, team: Team) -> float:
    """The largest that keeps the centres apart on a sample."""
    rows, shares = distinct_rows(X, weights, team)
    if len(rows) > (size := TRIAL_ROWS + TRIAL_ROWS_A_CLUSTER * len(start)):
        places, shares = even_sample(shares, size)
        rows = rows[places]
    sample, trials = gather(X, rows, team), [each for each in TRIAL_MS if each < m]
    fits = ((each, fuzzy_run(sample, shares, start, each, 100, 1e-4, team)) for each in trials)
    return next((each for each, fit in fits if not _n_fallen(fit, team)), (1 + min(m, 1.01)) / 2)
