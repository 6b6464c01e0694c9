"""Escapes local optima by breathing (after Fritzke, 2020): add centres where the error is largest,
let all settle, and merge as many of the least useful again."""

from heapq import heappop, heappush

import numpy as np

from peakcore._base.types import Floats
from peakcore._kmeans.driver import KMeansProblem, LloydRun
from peakcore._neighbors.search import nearest_rows

HASTE = 10
WORTHWHILE = 2e-4


def polished(problem: KMeansProblem, fit: LloydRun) -> LloydRun:
    k = len(fit.centers)
    depth = min(k, max(5, k // 8))
    spare = problem.n_distinct(k + depth) - k
    depth, best = min(depth, spare) if k > 1 else 0, fit
    while depth and best.inertia > 0:
        inhaled = problem.solve(_with_splits(problem, best, depth), 3 * HASTE)
        exhaled = problem.solve(_with_merges(problem, inhaled, k), HASTE)
        if exhaled.inertia > best.inertia * (1 - WORTHWHILE):
            depth = depth * 4 // 5
        if exhaled.beats(best):
            best = exhaled
    return fit if best is fit else problem.solve(best.centers)


def _with_splits(problem: KMeansProblem, fit: LloydRun, count: int) -> Floats:
    """Add a centre a short way from each costliest one, towards its farthest row."""
    errors, farthest = problem.strains(fit.centers, fit.labels)
    # Rounded, so that clusters of equal error rank alike in any order of the rows.
    shares = (errors / errors.max()).round(9)[farthest.labels]
    costliest = np.argsort(-shares, kind="stable")[:count]
    centers = fit.centers[farthest.labels[costliest]]
    return np.vstack([fit.centers, centers + 0.01 * (farthest.points[costliest] - centers)])


def _with_merges(problem: KMeansProblem, fit: LloydRun, k: int) -> Floats:
    """Merge the pairs that cost least to join, until k centres are left."""
    centers, sizes = fit.centers.copy(), fit.sizes + 1e-300
    alive = np.ones(len(centers), bool)

    def cheapest_join(a: int) -> tuple[float, int]:
        squares = nearest_rows(centers, centers[a, None], None, problem.team)[1]
        costs = np.where(alive, squares / (1 / sizes + 1 / sizes[a]), np.inf)
        costs[a] = np.inf
        return costs.min(), int(costs.argmin())

    # A merge never makes another join cheaper than the cheaper of the two it replaces.
    queue = sorted((cheapest_join(a)[0], a) for a in range(len(centers)))
    while alive.sum() > k:
        if not alive[a := heappop(queue)[1]]:
            continue
        cost, b = cheapest_join(a)
        if cost <= queue[0][0]:
            sizes[a], alive[b] = sizes[a] + sizes[b], False
            centers[a] += (centers[b] - centers[a]) * (sizes[b] / sizes[a])
        heappush(queue, (cost, a))
    return centers[alive]
