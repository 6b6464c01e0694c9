"""k-means under hard constraints: Lloyd's driver with another assignment step."""

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.docstrings import documented
from peakcore._base.order import sort_rows
from peakcore._base.progress import Progress
from peakcore._base.slices import put, take
from peakcore._base.team import Team
from peakcore._inputs.arguments import Seed, real_number, whole_limit, whole_number
from peakcore._inputs.arrays import read
from peakcore._inputs.scales import Scale
from peakcore._inputs.weights import read_summable_weights
from peakcore._kmeans.centroids import Centroids
from peakcore._kmeans.constraints import read_constraints, read_weight_limits
from peakcore._kmeans.in_memory import InMemoryKMeans
from peakcore._kmeans.kmeans import Start, best_fit, centroids, kmeans, on_scale
from peakcore._kmeans.size_limits import Constrained, UnevenlyConstrained
from peakcore._kmeans.weight_limits import WeightLimited


@documented(kmeans)
def constrained_kmeans(
    X: object,
    n_clusters: int,
    *,
    min_size: ArrayLike | None = None,
    max_size: ArrayLike | None = None,
    min_weight: ArrayLike | None = None,
    max_weight: ArrayLike | None = None,
    must_link: ArrayLike | None = None,
    cannot_link: ArrayLike | None = None,
    init: Start | ArrayLike = "k-means++",
    n_init: int = 1,
    max_iter: int = 300,
    tol: float = 1e-4,
    scale: Scale | None = None,
    random_state: Seed = 0,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Centroids:
    """k-means whose result satisfies every constraint, or a ValueError that says why not.

    The result's `predict` ignores the constraints.

    Parameters
    ----------
    min_size, max_size : int or (n_clusters,) array
        Bounds on each cluster's number of rows, whatever their weights.
    min_weight, max_weight : float or (n_clusters,) array
        Bounds on each cluster's sum of `sample_weight`. No row is split between clusters.
    must_link, cannot_link : (m, 2) arrays
        Pairs of rows that share a cluster, and pairs that do not.

    References
    ----------
    Bradley, Bennett and Demiriz (2000). Constrained k-means clustering. MSR-TR-2000-65.

    Wagstaff, Cardie, Rogers and Schrödl (2001). Constrained k-means clustering with background
    knowledge. ICML.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.constrained_kmeans([0, 1, 2, 10], 2, max_size=2, init=[0, 10]).labels.tolist()
    [0, 0, 1, 1]
    """
    k = whole_number("n_clusters", n_clusters)
    max_iter, tol = whole_limit("max_iter", max_iter), real_number("tol", tol)
    with Team(n_threads, progress, "constrained_kmeans") as team:
        data = on_scale(read(X, team), sample_weight, scale, team)
        weights = read_summable_weights(sample_weight, data.values, team)
        order = sort_rows(data.values, None, team)[0]
        weights = None if weights is None else weights[order]
        rules = read_constraints(
            order, weights, k, min_size, max_size, must_link, cannot_link, team
        )
        limits = read_weight_limits(order, weights, rules, min_weight, max_weight)
        binding = rules if limits is None else limits
        matches = isinstance(init, str) and bool(np.ptp(binding.lo) or np.ptp(binding.hi))
        common = (False, max_iter, tol, team, take(data.values, order, team), weights, rules)
        if limits is None:
            problem: InMemoryKMeans = (UnevenlyConstrained if matches else Constrained)(*common)
        else:
            problem = WeightLimited(*common, limits, matches)
        fit = best_fit(problem, data, k, init, n_init, random_state, polish=False)
        labels = put(np.empty_like(fit.labels), order, fit.labels, team)
    return centroids(fit._replace(labels=labels), data, False)
