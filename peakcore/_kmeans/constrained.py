"""k-means under hard constraints: Lloyd's driver with another assignment step."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base import costs
from peakcore._base.docstrings import documented
from peakcore._base.order import sort_rows
from peakcore._base.progress import Progress
from peakcore._base.resources import require_memory
from peakcore._base.sparse import dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Rows
from peakcore._inputs.arguments import Seed, real_number, whole_limit, whole_number
from peakcore._inputs.arrays import read
from peakcore._inputs.scales import Scale
from peakcore._inputs.weights import read_summable_weights
from peakcore._kmeans.centroids import Centroids
from peakcore._kmeans.colouring import Colouring
from peakcore._kmeans.constraints import Constraints, match_limits, read_constraints
from peakcore._kmeans.dense_transport import DenseTransport
from peakcore._kmeans.driver import LloydRun
from peakcore._kmeans.in_memory import InMemoryKMeans
from peakcore._kmeans.kmeans import Start, best_fit, centroids, kmeans, on_scale
from peakcore._kmeans.means import Means
from peakcore._kmeans.sparse_transport import SparseTransport
from peakcore._metrics.pairwise import pairwise
from peakcore._metrics.space import Space
from peakcore._metrics.traits import SQUARED
from peakcore._neighbors.search import nearest_labels

# Sweeps and starting temperature of each attempt to find a first valid placement.
# Cool ones keep close to the nearest centres; hot ones can move a group with many rivals.
ANNEALING = ((30, 0.15), (100, 0.3), (100, 5), (300, 0.6), (300, 10), (10_000, 0.6), (3000, 0.2))
MOST_ANNEALING_STEPS = 1e9
# Lists for each row beat bounds for each pair of clusters once the clusters outnumber their members
# so many times: 15 times as fast for 1,000 clusters of 4, and a tenth as fast for 100 of 200.
CLUSTERS_A_MEMBER = 16


@documented(kmeans)
def constrained_kmeans(
    X: object,
    n_clusters: int,
    *,
    min_size: ArrayLike | None = None,
    max_size: ArrayLike | None = None,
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
        rules = read_constraints(order, k, min_size, max_size, must_link, cannot_link)
        weights = None if weights is None else weights[order]
        matches = isinstance(init, str) and bool(np.ptp(rules.lo) or np.ptp(rules.hi))
        kind = UnevenlyConstrained if matches else Constrained
        problem = kind(False, max_iter, tol, team, data.values[order], weights, rules)
        fit = best_fit(problem, data, k, init, n_init, random_state, polish=False)
    labels = np.empty_like(fit.labels)
    labels[order] = fit.labels
    return centroids(fit._replace(labels=labels), data, False)


@dataclass
class Constrained(InMemoryKMeans):
    rules: Constraints

    def steps(self, centers: Rows) -> ConstrainedSteps:
        return ConstrainedSteps(self, dense(centers))


class UnevenlyConstrained(Constrained):
    """Each cluster has its own limits, and a drawn start does not say which centre is whose."""

    def solve(self, centers: Rows, haste: float = 1) -> LloydRun:
        """Solve under the limits in sorted order, so that their given order changes no cost."""
        order = np.lexsort((self.rules.lo, self.rules.hi))
        rules = replace(self.rules, lo=self.rules.lo[order], hi=self.rules.hi[order])
        problem = Constrained(
            False, self.max_iter, self.tol, self.team, self.X, self.weights, rules
        )
        free = InMemoryKMeans.like(self, self.X, self.weights).solve(centers)
        centers, best = free.centers, None
        while True:
            sizes = np.bincount(nearest_labels(self.X, centers, None, self.team), None, len(order))
            matched = match_limits(sizes, rules.lo, rules.hi)
            if best is not None and (matched == np.arange(len(order))).all():
                break
            fit = problem.solve(centers[matched])
            if best is not None and not fit.beats(best):
                break
            centers, best = fit.centers, fit
        places = order.argsort()
        return best._replace(
            centers=best.centers[places], labels=order[best.labels], sizes=best.sizes[places]
        )


class ConstrainedSteps:
    """Places the bound groups, then fills what room is left with the other rows, optimally."""

    def __init__(self, problem: Constrained, centers: Floats) -> None:
        X, rules, team, k = dense(problem.X), problem.rules, problem.team, len(centers)
        self.centers, self.clusters = centers.copy(), Means(X, problem.weights, centers)
        self.labels, self.means, self.sizes = (
            self.clusters.labels,
            self.clusters.means,
            self.clusters.sizes,
        )
        weights = np.ones(len(X)) if problem.weights is None else problem.weights
        # A row of weight 0 still takes up room, and goes to its nearest centre if it can.
        weights = np.where(weights > 0, weights, 1e-9 * weights[weights > 0].min()) / weights.max()
        self.rules, self.team = rules, team
        self.unbound = np.delete(np.arange(len(X)), rules.bound)
        rows = X[self.unbound] if len(rules.bound) else X
        small = costs.prefers("sparse_transport", CLUSTERS_A_MEMBER * len(rows) <= k * k)
        self.transport = (SparseTransport if small else DenseTransport)(
            rows, weights[self.unbound], k, team
        )
        self.counts = np.bincount(rules.groups)
        require_memory(24 * k * len(self.counts), "placing the linked rows", "link fewer rows")
        self.masses = np.bincount(rules.groups, weights[rules.bound])
        self.group_means = np.zeros((len(self.counts), X.shape[1]))
        shares = weights[rules.bound] / self.masses[rules.groups]
        np.add.at(self.group_means, rules.groups, (X[rules.bound] - centers[0]) * shares[:, None])
        self.group_means += centers[0]
        self.colouring = Colouring(self.counts, rules.cannot, rules.lo, rules.hi, len(rows), team)
        self.placed: Indices | None = None

    def assign(self) -> float:
        rules, labels = self.rules, np.empty_like(self.labels)
        lo, hi = rules.lo, rules.hi
        if len(rules.bound):
            self.placed = self._place_groups()
            labels[rules.bound] = self.placed[rules.groups]
            loads = np.bincount(labels[rules.bound], minlength=len(lo))
            lo, hi = (lo - loads).clip(0), hi - loads
        if len(self.unbound):
            labels[self.unbound] = self.transport.solve(self.centers, lo, hi)
        return self.clusters.adopt(labels, self.team)

    def move_to(self, centers: Floats) -> float:
        movement, self.centers = float(((centers - self.centers) ** 2).sum()), centers.copy()
        return movement

    def _place_groups(self) -> Indices:
        """The cheaper of the last placement, improved, and the nearest centres, repaired."""
        space = Space(self.centers, SQUARED)
        errors = pairwise(self.group_means, space, self.team) * self.masses[:, None]
        # A group also pays for the room that it takes from the other rows.
        errors += self.counts[:, None] * np.asarray(self.transport.prices)[:-1]
        colouring, fresh = self.colouring, errors.argmin(axis=1)
        colouring.start_from(fresh)
        colouring.repair(errors)
        if colouring.violations and self.placed is None:
            fresh = self._find_any(errors)
        valid = [] if self.placed is None else [self.placed]
        if not colouring.violations:
            valid.append(fresh)
        for colours in valid:
            colouring.start_from(colours)
            colouring.improve(errors)
        return min(valid, key=lambda colours: errors[np.arange(len(errors)), colours].sum())

    def _find_any(self, errors: Floats) -> Indices:
        colours = self.colouring.hardest_first(errors)
        self.colouring.start_from(colours)
        most_sweeps = MOST_ANNEALING_STEPS / (
            len(colours) * len(self.centers) + len(self.rules.cannot)
        )
        for n_sweeps, warmest in ANNEALING:
            if self.colouring.violations:
                self.colouring.anneal(min(n_sweeps, int(most_sweeps) + 1), warmest)
        if self.colouring.violations:
            raise ValueError(
                "no solution was found: the constraints show no plain contradiction, but the search"
                f" ended with {self.colouring.violations} violations; allow more clusters or"
                " wider sizes"
            )
        return colours
