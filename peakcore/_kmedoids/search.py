"""The three ways to search for medoids."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from peakcore._base import costs
from peakcore._base.samples import sample_by_ends
from peakcore._base.slices import running_sums, weighted_sum
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask
from peakcore._kmedoids.swaps import Swapper
from peakcore._metrics.pairwise import stored
from peakcore._metrics.space import Space
from peakcore._neighbors.search import nearest_in
from peakcore._neighbors.tree import search_tree

MOST_STORED_ROWS = 4000  # 128 MB
# Each further start forces a few swaps, then wanders with less and less slack.
FORCED_SWAPS, SLACKS = 2, (0.3, 0.2, 0.1)
CLARA_SAMPLES, CLARA_ROWS, CLARA_ROWS_A_CLUSTER = 5, 2000, 20


class Found(NamedTuple):
    rows: Indices
    cost: float
    n_iter: int
    converged: bool


@dataclass(frozen=True)
class MedoidProblem:
    space: Space
    weights: Floats
    eligible: Mask
    k: int
    most_passes: int
    team: Team

    @cached_property
    def ends(self) -> Floats:
        return running_sums(self.weights, self.team)

    def swapper(self, passes: int) -> Swapper:
        """Ready for about this many passes over all pairs."""
        space, order = self.space, np.arange(self.space.n)
        if space.triangle and space.n > 512:
            points = space.points  # With the triangle inequality there are no gaps.
            order = np.asarray(search_tree(points, np.ones(points.shape[1]), 16, self.team).order)
        # Among few rows, most candidates are weighed exactly.
        pair_cost = space.exact_cost if space.n <= 512 else space.bound_cost
        pays = space.n <= MOST_STORED_ROWS and costs.matrix_pays(
            passes, pair_cost, space.exact_cost
        )
        if costs.prefers("stored_distances", pays):
            space = stored(space.take(order, self.team), self.team).take(order.argsort(), self.team)
        return Swapper(space, self.weights, order[self.eligible[order]], self.k, self.team)

    def sample(
        self, size: int, keep: Indices, rng: np.random.Generator
    ) -> tuple[Indices, MedoidProblem]:
        """About `size` rows drawn by weight, with those to `keep`, and the search among them."""
        rows, shares = sample_by_ends(self.ends, rng.random(size))
        if self.eligible[rows].sum() < self.k:
            keep = np.append(keep, np.flatnonzero(self.eligible)[: self.k])
        extra = np.setdiff1d(keep, rows)
        weights = np.append(shares, self.weights[extra])
        rows = np.append(rows, extra)
        space = self.space.take(rows, self.team)
        return rows, replace(self, space=space, weights=weights, eligible=self.eligible[rows])


def pam(
    search: MedoidProblem, start: Indices | None, n_init: int, rng: np.random.Generator
) -> Found:
    swapper = search.swapper(3 + search.k)
    if start is None:
        swapper.build()
    else:
        swapper.start_from(start)
    n_iter, converged = 0, False
    while n_iter < search.most_passes and not converged:
        n_iter, converged = n_iter + 1, not swapper.best_swap()
    return Found(swapper.chosen(), swapper.cost, n_iter, converged)


def fasterpam(
    search: MedoidProblem, start: Indices | None, n_init: int, rng: np.random.Generator
) -> Found:
    n, k = search.space.n, search.k
    if start is None and n > 2000 + 20 * k and search.space.matrix is None:
        # Most swaps are then made on a quarter of the rows, at a sixteenth of the cost.
        rows, smaller = search.sample(n // 4, np.empty(0, np.intp), rng)
        start = rows[fasterpam(smaller, None, 1, rng).rows]
    swapper = search.swapper(4 * n_init)
    if start is None:
        swapper.seed(rng)
    else:
        swapper.start_from(start)

    def descend() -> Found:
        n_iter, converged = swapper.swap_eagerly(search.most_passes)
        return Found(swapper.chosen(), swapper.cost, n_iter, converged)

    best = descend()
    if not best.converged:
        return best
    for _ in range(n_init - 1):
        swapper.shake(rng.random((FORCED_SWAPS, 2)))
        for slack in SLACKS:
            swapper.wander(rng.random(n), slack)
        if (found := descend()).cost <= best.cost:
            best = found
        else:
            swapper.start_from(best.rows)
    return best


def clara(
    search: MedoidProblem, start: Indices | None, n_init: int, rng: np.random.Generator
) -> Found:
    space, size = search.space, CLARA_ROWS + CLARA_ROWS_A_CLUSTER * search.k
    if space.n <= size:
        return fasterpam(search, start, n_init, rng)

    def scored(found: Found) -> Found:
        apart = nearest_in(space.points, space.take(found.rows, search.team), search.team)[1]
        return found._replace(cost=weighted_sum(apart, search.weights, search.team))

    best = Found(np.empty(0, np.intp), math.inf, 0, False)
    if start is not None:
        best = scored(best._replace(rows=start))
    for _ in range(CLARA_SAMPLES * n_init):
        rows, smaller = search.sample(size, best.rows, rng)
        found = fasterpam(smaller, None, 1, rng)
        found = scored(found._replace(rows=rows[found.rows]))
        if found.cost < best.cost or not len(best.rows):
            best = found
    return best
