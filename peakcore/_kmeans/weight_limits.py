"""Lloyd's iteration under limits on each cluster's weight.

If rows could be split, the assignment would be a transport of equal crumbs of weight, which limits
by count solve exactly. That gives the centres and each cluster's price. Whole rows are then packed,
starting from those prices.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakcore._base.grouping import sums_by
from peakcore._base.samples import even_places
from peakcore._base.sparse import dense
from peakcore._base.types import Floats, Indices, Rows
from peakcore._kmeans.constraints import Constraints, WeightLimits, only_sizes
from peakcore._kmeans.driver import LloydRun
from peakcore._kmeans.in_memory import InMemoryKMeans
from peakcore._kmeans.packing import Packing
from peakcore._kmeans.placing import PlacingSteps
from peakcore._kmeans.size_limits import (
    Constrained,
    ConstrainedSteps,
    UnevenlyConstrained,
    group_means,
    paying_weights,
)
from peakcore._metrics.pairwise import pairwise
from peakcore._metrics.space import Space
from peakcore._metrics.traits import SQUARED

LEAST_CRUMBS, MOST_CRUMBS = 30, 400  # for each cluster
# For each attempt at a first valid placement: its sweeps, and how many clusters an item may choose.
ATTEMPTS = ((80, 6), (400, 12), (1500, 32), (6000, 64))
MOST_STEPS = 5e8
MOST_TRIES, TRIED_ITEMS, SETTLED, SHAKE = 50, 10_000, 0.01, 0.3
IMPROVING_SWEEPS = 8
CELLS_AT_ONCE = 2**19


@dataclass
class WeightLimited(InMemoryKMeans):
    rules: Constraints
    limits: WeightLimits
    matches_limits: bool  # whether the start leaves open which centre has which limits

    def solve(self, centers: Rows, haste: float = 1) -> LloydRun:
        kind = UnevenlyConstrained if self.matches_limits else Constrained
        rough = self.in_crumbs(kind, self.max_iter // 2).solve(centers, haste)
        fit = self.iterate(self.steps(rough.centers), haste, self.max_iter - rough.n_iter)
        return fit._replace(n_iter=fit.n_iter + rough.n_iter)

    def steps(self, centers: Rows) -> PackingSteps:
        return PackingSteps(self, dense(centers))

    def in_crumbs(self, kind: type[Constrained], max_iter: int) -> Constrained:
        X, limits, k = dense(self.X), self.limits, len(self.limits.lo)
        count = int(np.clip(max(len(X), 4000), LEAST_CRUMBS * k, MOST_CRUMBS * k))
        rows, crumb = even_places(limits.weights, count), limits.weights.sum() / count
        rules = only_sizes(np.floor(limits.lo / crumb), np.ceil(limits.hi / crumb))
        return kind(False, max_iter, self.tol, self.team, X[rows], None, rules)


class PackingSteps(PlacingSteps):
    """An item is a row, or a group of rows that must-links join."""

    def __init__(self, problem: WeightLimited, centers: Floats) -> None:
        X, rules, limits = dense(problem.X), problem.rules, problem.limits
        super().__init__(X, problem.weights, centers)
        self.problem = problem
        self.crumbs = problem.in_crumbs(Constrained, 0).steps(centers)

        self.items = np.full(len(X), -1)
        self.items[rules.bound] = rules.groups
        unbound = np.arange(len(X) - len(rules.bound))
        self.items[self.items < 0] = self.items.max() + 1 + unbound
        self.points, self.masses = group_means(X, paying_weights(limits.weights), self.items)
        # In the units of the masses, since the prices are for a unit of those.
        unit = limits.weights.max()
        resources: list[tuple[Any, ...]] = [
            (sums_by(self.items, limits.weights), limits.lo, limits.hi, unit)
        ]
        if rules.lo.any() or rules.hi.min() < len(X):
            resources.append((np.bincount(self.items), rules.lo, rules.hi, 1))
        self.amounts, self.lo, self.hi = (
            np.column_stack([each[part] / each[3] for each in resources]) for part in range(3)
        )
        self.packing = Packing(self.amounts, self.lo, self.hi, rules.cannot, problem.team)
        self.placed: Indices | None = None

    def assign(self) -> float:
        """The cheaper of the last placement and a fresh one, both improved."""
        prices = np.zeros_like(self.lo)
        self.crumbs.move_to(self.centers)
        self.crumbs.assign()
        prices[:, 0] = np.asarray(self.crumbs.transport.prices)[:-1]
        if self.placed is None:
            self.placed = self._cheapest(*self._find_any(prices))
        else:
            before, self.placed = self.placed, self._repacked(self.placed, prices, 1)
            # Where rows are few, each is a large part of its cluster, and optima are many.
            n_tries = min(MOST_TRIES, TRIED_ITEMS // len(before))
            if n_tries and self.masses[before != self.placed].sum() < SETTLED * self.masses.sum():
                self.placed = self._repacked(self.placed, prices, n_tries)
        return self.clusters.adopt(self.placed[self.items], self.problem.team)

    def _repacked(self, placed: Indices, prices: Floats, n_tries: int) -> Indices:
        """Tries after the first see shaken costs, and aim closer to the limits."""
        n_sweeps, n_listed = ATTEMPTS[0]
        listed, costs = self._shortlists(prices, n_listed, placed)
        valid, rng = [(listed == placed[:, None]).argmax(axis=1)], np.random.default_rng(0)
        for attempt in range(n_tries):
            slots, seen, aim = np.zeros_like(placed), costs, 1.0
            if attempt:
                seen, aim = (
                    costs * rng.lognormal(0, SHAKE * rng.random(), costs.shape),
                    rng.random() ** 2,
                )
            if self._pack(listed, seen, slots, prices, n_sweeps, aim):
                valid.append(slots)
        return self._cheapest(listed, costs, *valid)

    def _cheapest(self, listed: NDArray[np.intc], costs: Floats, *valid: Indices) -> Indices:
        for slots in valid:
            self.packing.start_from(listed, costs, slots)
            self.packing.improve(IMPROVING_SWEEPS)
        every = np.arange(len(listed))
        best = min(valid, key=lambda slots: costs[every, slots].sum())
        return listed[every, best].astype(np.intp)

    def _find_any(self, prices: Floats) -> tuple[NDArray[np.intc], Floats, Indices]:
        for attempt, (n_sweeps, n_listed) in enumerate(ATTEMPTS):
            # Tangled cannot-links need the search that is made for them, and then stay kept.
            start = (
                self._keeping_links() if attempt % 2 and len(self.problem.rules.cannot) else None
            )
            listed, costs = self._shortlists(prices, n_listed, start)
            slots = np.zeros(len(listed), np.intp)
            if start is not None:
                slots = (listed == start[:, None]).argmax(axis=1)
            n_sweeps = min(n_sweeps, max(ATTEMPTS[0][0], int(MOST_STEPS / listed.size)))
            if self._pack(listed, costs, slots, prices, n_sweeps, keeps_links=start is not None):
                return listed, costs, slots
        raise ValueError(
            "no solution was found: the constraints show no plain contradiction, but the search"
            " found no way to share out whole rows within the limits by weight; widen them"
        )

    def _keeping_links(self) -> Indices:
        whole = self.problem
        problem = Constrained(False, 0, 0, whole.team, whole.X, whole.weights, whole.rules)
        (steps := ConstrainedSteps(problem, self.centers)).assign()
        placed = np.empty(len(self.points), np.intp)
        placed[self.items] = steps.labels
        return placed

    def _shortlists(
        self, prices: Floats, size: int, kept: Indices | None
    ) -> tuple[NDArray[np.intc], Floats]:
        """Each item's cheapest clusters at the prices, with the one in `kept`; and its costs."""
        (m, _), k = self.points.shape, len(self.centers)
        size, step, space = min(size, k), CELLS_AT_ONCE // k + 1, Space(self.centers, SQUARED)
        listed, costs = np.empty((m, size), np.intc), np.empty((m, size))
        for first in range(0, m, step):
            part = slice(first, first + step)
            errors = pairwise(self.points[part], space, self.problem.team) * self.masses[part, None]
            best = (errors + self.amounts[part, :1] * prices[:, 0]).argsort(axis=1)[:, :size]
            if kept is not None:
                lacks = (best != kept[part, None]).all(axis=1)
                best[lacks, -1] = kept[part][lacks]
            listed[part], costs[part] = best, np.take_along_axis(errors, best, 1)
        return listed, costs

    def _pack(
        self,
        listed: NDArray[np.intc],
        costs: Floats,
        slots: Indices,
        prices: Floats,
        n_sweeps: int,
        aim: float = 1,
        keeps_links: bool = False,
    ) -> bool:
        amounts, k = self.amounts, len(self.centers)
        totals = amounts.sum(axis=0)
        usual = np.array([np.median(column[column > 0]) for column in amounts.T])
        # Aiming a little inside the limits ends the search sooner, and `improve` takes the rest.
        wanted = np.maximum(usual, 1e-3 * totals / k)
        margin = np.minimum(wanted, self.hi - self.lo) / 2
        slacks = (totals - self.lo.sum(axis=0), self.hi.sum(axis=0) - totals)
        margins = aim * np.array([np.minimum(margin, slack / (2 * k)) for slack in slacks])
        margins[0] *= self.lo > 0
        # The penalty starts at what a cluster's load is worth, and ends far above any row's cost.
        worth = costs[:, :2].mean(axis=1).sum() + np.abs(prices[:, 0]).mean() * totals[0] or 1
        rows_worth = worth / totals / usual
        stiffnesses = np.geomspace(2 * worth * k / totals**2, 300 * rows_worth, n_sweeps)
        fines = np.geomspace(worth / len(costs), worth, n_sweeps) * (1e9 if keeps_links else 1)
        self.packing.start_from(listed, costs, slots)
        with_trades = int(stiffnesses[:, 0].searchsorted(0.1 * rows_worth[0]))
        return self.packing.pack(prices, margins, stiffnesses, fines, with_trades)
