"""Lloyd's iteration under links between rows, and limits on the number of rows."""

from dataclasses import dataclass, replace

import numpy as np

from peakcore._base import costs
from peakcore._base.grouping import sums_by
from peakcore._base.resources import require_memory
from peakcore._base.sparse import dense
from peakcore._base.types import Floats, Indices, Matrix, Rows
from peakcore._kmeans.colouring import Colouring
from peakcore._kmeans.constraints import Constraints, match_limits
from peakcore._kmeans.dense_transport import DenseTransport
from peakcore._kmeans.driver import LloydRun
from peakcore._kmeans.in_memory import InMemoryKMeans
from peakcore._kmeans.placing import PlacingSteps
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


def paying_weights(weights: Floats) -> Floats:
    """A row of weight 0 still takes up room, and goes to its nearest centre if it can."""
    return np.where(weights > 0, weights, 1e-9 * weights[weights > 0].min()) / weights.max()


def group_means(X: Matrix, weights: Floats, groups: Indices) -> tuple[Floats, Floats]:
    """And the groups' weights."""
    masses, origin = sums_by(groups, weights), X[:1].astype(np.float64)
    means = np.zeros((len(masses), X.shape[1]))
    np.add.at(means, groups, (X - origin) * (weights / masses[groups])[:, None])
    return means + origin, masses


class ConstrainedSteps(PlacingSteps):
    """Places the bound groups, then fills what room is left with the other rows, optimally."""

    def __init__(self, problem: Constrained, centers: Floats) -> None:
        X, rules, team, k = dense(problem.X), problem.rules, problem.team, len(centers)
        super().__init__(X, problem.weights, centers)
        weights = np.ones(len(X)) if problem.weights is None else paying_weights(problem.weights)
        self.rules, self.team = rules, team
        self.unbound = np.delete(np.arange(len(X)), rules.bound)
        rows = X[self.unbound] if len(rules.bound) else X
        small = costs.prefers("sparse_transport", CLUSTERS_A_MEMBER * len(rows) <= k * k)
        self.transport = (SparseTransport if small else DenseTransport)(
            rows, weights[self.unbound], k, team
        )
        self.counts = np.bincount(rules.groups)
        require_memory(24 * k * len(self.counts), "placing the linked rows", "link fewer rows")
        self.group_means, self.masses = group_means(
            X[rules.bound], weights[rules.bound], rules.groups
        )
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
        else:
            return self.clusters.adopt(self.transport.solve(self.centers, lo, hi), self.team)
        if len(self.unbound):
            labels[self.unbound] = self.transport.solve(self.centers, lo, hi)
        return self.clusters.adopt(labels, self.team)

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
