"""k-means."""

from collections.abc import Callable
from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base import costs
from peakcore._base.docstrings import documented
from peakcore._base.progress import Progress
from peakcore._base.resources import require_memory
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix, Rows
from peakcore._inputs.arguments import (
    Seed,
    enough_rows,
    flag,
    generator,
    one_of,
    real_number,
    whole_limit,
    whole_number,
)
from peakcore._inputs.arrays import Data, read_rows, rows_like, unshifted
from peakcore._inputs.scales import Scale, fit_scaling, scaled, unscaled
from peakcore._inputs.sparse import by_content, unpacked
from peakcore._inputs.weights import read_summable_weights, read_weights
from peakcore._kmeans.centroids import Centroids
from peakcore._kmeans.driver import KMeansProblem, LloydRun
from peakcore._kmeans.in_memory import InMemoryKMeans
from peakcore._kmeans.polishing import polished
from peakcore._metrics.directions import unit_rows
from peakcore._metrics.spaces import zero_rows

type Start = Literal["k-means++", "peaks", "random", "divide"]


@documented()
def kmeans(
    X: object,
    n_clusters: int,
    *,
    init: Start | ArrayLike = "k-means++",
    n_init: int = 1,
    max_iter: int = 300,
    tol: float = 1e-4,
    polish: bool = False,
    spherical: bool = False,
    scale: Scale | None = None,
    random_state: Seed = 0,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Centroids:
    """Partition the rows around `n_clusters` means, by Lloyd's iteration.

    Parameters
    ----------
    X : array, sparse matrix or table of numbers, (n, d)
    init : "k-means++", "peaks", "random", "divide" or (n_clusters, d) array
        "peaks" starts from peaks of density, and draws no random numbers. "divide" splits the rows
        from the top down, which with a small `max_iter` is the fastest way to a large codebook.
    n_init : int
        Keep the best of this many random starts.
    max_iter : int
        The most times that the centres move.
    tol : float
        Stop once the centres' summed squared movement is at most this share of the columns' mean
        variance, and under 0.5 % of the weight changes cluster.
    polish : bool
        Escape local optima by moving the least useful centres to where the error is largest.
    spherical : bool
        Cluster directions: rows and centres are scaled to unit length. A row of zeros takes no
        part, and gets label 0.

    Returns
    -------
    Centroids
        With `centers`, `labels`, `inertia`, `n_iter`, `converged` and `predict`.

    References
    ----------
    Lloyd (1982). Least squares quantization in PCM. IEEE Transactions on Information Theory 28(2).

    Arthur and Vassilvitskii (2007). k-means++: the advantages of careful seeding. SODA.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.kmeans([2, 4, 10, 12, 3, 20, 30, 11, 25], 2, init=[2, 4]).centers.tolist()
    [[7.0], [25.0]]
    """
    k, polish = whole_number("n_clusters", n_clusters), flag("polish", polish)
    spherical = flag("spherical", spherical)
    max_iter, tol = whole_limit("max_iter", max_iter), real_number("tol", tol)
    with Team(n_threads, progress, "kmeans") as team:
        if spherical and scale is not None:
            X = unpacked(X, "X", "spherical k-means with a scale")
        data = read_rows(X, team, shift=not spherical or scale is not None)
        data = on_scale(data, sample_weight, scale, team)
        values = by_content(data.values)
        if isinstance(values, SparseRows):
            purpose = f"holding {k:,} centres of {values.shape[1]:,} columns"
            require_memory(8 * k * values.shape[1], purpose, "ask for fewer, or keep fewer columns")
        if spherical:
            weights = of_directions(values, read_weights(sample_weight, len(values), team))
            values = unit_rows(values, team)
        else:
            weights = read_summable_weights(sample_weight, values, team)
        used = None
        if isinstance(values, SparseRows) and isinstance(init, str):
            values, used = values.without_empty_columns()
        problem = InMemoryKMeans(spherical, max_iter, tol, team, values, weights)
        fit = best_fit(problem, data, k, init, n_init, random_state, polish)
        if used is not None:
            centers = np.zeros((k, data.values.shape[1]))
            centers[:, used] = fit.centers
            fit = fit._replace(centers=centers)
        if spherical:
            fit.labels[zero_rows(values)] = 0
        return centroids(fit, data, spherical)


def of_directions(values: Rows, weights: Floats | None) -> Floats | None:
    """A row of zeros is as far from one centre as from any other, and so takes no part."""
    if not (is_zero := zero_rows(values)).any():
        return weights
    return np.where(is_zero, 0.0, 1.0 if weights is None else weights)


@overload
def on_scale(data: Data[Matrix], weights: object, scale: object, team: Team) -> Data[Matrix]: ...
@overload
def on_scale(data: Data[Rows], weights: object, scale: object, team: Team) -> Data[Rows]: ...
def on_scale(data: Data[Rows], weights: object, scale: object, team: Team) -> Data[Rows]:
    if scale is None:
        return data
    scaling = fit_scaling(data.values, read_weights(weights, len(data.values), team), scale, team)
    return Data(scaled(data.values, scaling, team), data.names, data.shifts, scaling)


def best_fit(
    problem: KMeansProblem,
    data: Data[Rows],
    k: int,
    init: object,
    n_init: int,
    seed: Seed,
    polish: bool,
) -> LloydRun:
    """The best of the starts. `data` says how to read centres that `init` gives."""
    n_init = whole_number("n_init", n_init)
    enough_rows(k, problem.n_distinct(k))
    start = starter(problem, data, k, init, seed)
    if not isinstance(init, str) or init == "peaks":
        n_init = 1
    best, goal = None, 0.3 if polish else 1
    for attempt in range(n_init):
        problem.team.expect(goal * (attempt + 1) / n_init, costs.lloyd_run(problem.n_values, k))
        fit = problem.solve(start())
        if best is None or fit.beats(best):
            best = fit
    assert best is not None
    problem.team.expect(1, costs.polishing(problem.n_values, k))
    return polished(problem, best) if polish else best


def centroids(fit: LloydRun, data: Data[Rows], spherical: bool) -> Centroids:
    return Centroids(
        centers=unshifted(unscaled(fit.centers, data.scaling), data.shifts),
        labels=fit.labels,
        inertia=fit.inertia,
        n_iter=fit.n_iter,
        converged=fit.converged,
        _names=data.names,
        _shifts=data.shifts,
        _shifted_centers=fit.centers,
        _spherical=spherical,
        _scaling=data.scaling,
    )


def starter(
    problem: KMeansProblem, data: Data[Rows], k: int, init: object, seed: Seed
) -> Callable[[], Rows]:
    team, starters = problem.team, problem.starters(k, generator(seed))
    if isinstance(init, str):
        return starters[one_of("init", init, starters)]
    rows = rows_like(init, data.values.shape[1], data.names, data.shifts, team, "init")
    given = dense(scaled(rows, data.scaling, team))
    if len(given) != k:
        raise ValueError(f"init has {len(given)} centres, but n_clusters is {k}")
    if problem.spherical and (is_zero := zero_rows(given)).any():
        raise ValueError(f"init has only zeros in row {is_zero.argmax()}, so no direction")
    return lambda: unit_rows(given, team) if problem.spherical else given.astype(np.float64)
