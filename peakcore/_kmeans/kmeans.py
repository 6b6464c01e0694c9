"""k-means."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base import costs
from peakcore._base.docstrings import documented
from peakcore._base.progress import Progress
from peakcore._base.team import Team
from peakcore._base.types import Floats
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
from peakcore._inputs.arrays import Data, read, read_like, unshifted
from peakcore._inputs.scales import Scale, fit_scaling, scaled, unscaled
from peakcore._inputs.weights import read_summable_weights, read_weights
from peakcore._kmeans.centroids import Centroids
from peakcore._kmeans.driver import KMeansProblem, LloydRun
from peakcore._kmeans.in_memory import InMemoryKMeans
from peakcore._kmeans.polishing import polished
from peakcore._metrics.directions import unit_rows

Start = Literal["k-means++", "peaks", "random", "divide"]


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
        Cluster directions: rows and centres are scaled to unit length.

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
        data = read(X, team, shift=not spherical or scale is not None)
        data = on_scale(data, sample_weight, scale, team)
        if spherical:
            weights = read_weights(sample_weight, len(data.values), team)
        else:
            weights = read_summable_weights(sample_weight, data.values, team)
        values = unit_rows(data.values, team, "X", weights) if spherical else data.values
        problem = InMemoryKMeans(spherical, max_iter, tol, team, values, weights)
        fit = best_fit(problem, data, k, init, n_init, random_state, polish)
        return centroids(fit, data, spherical)


def on_scale(data: Data, sample_weight: object, scale: object, team: Team) -> Data:
    if scale is None:
        return data
    weights = read_weights(sample_weight, len(data.values), team)
    scaling = fit_scaling(data.values, weights, scale, team)
    return Data(scaled(data.values, scaling, team), data.names, data.shifts, scaling)


def best_fit(
    problem: KMeansProblem, data: Data, k: int, init: object, n_init: int, seed: Seed, polish: bool
) -> LloydRun:
    """The best of the starts. `data` says how to read centres that `init` gives."""
    n_init = whole_number("n_init", n_init)
    enough_rows(k, problem.n_distinct(k))
    start = _starter(problem, data, k, init, seed)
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


def centroids(fit: LloydRun, data: Data, spherical: bool) -> Centroids:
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


def _starter(
    problem: KMeansProblem, data: Data, k: int, init: object, seed: Seed
) -> Callable[[], Floats]:
    team, starters = problem.team, problem.starters(k, generator(seed))
    if isinstance(init, str):
        return starters[one_of("init", init, starters)]
    given = read_like(init, data.values.shape[1], data.names, data.shifts, team, "init")
    given = scaled(given, data.scaling, team)
    if len(given) != k:
        raise ValueError(f"init has {len(given)} centres, but n_clusters is {k}")
    return lambda: unit_rows(given, team, "init") if problem.spherical else given.astype(np.float64)
