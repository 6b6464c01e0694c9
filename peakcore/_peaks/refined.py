"""Quick mountain clustering, refined: estimate every potential, then sum the leaders exactly.

The tree's order is cut into 2^depth leaves of equal weight, and one row of each stands for it.
Unlike a leaf's mean, a row gives an estimate without bias in any number of columns. Raised by its
likely error, the estimate takes the place of a proven bound, and a budget limits the exact sums.
"""

import math

import numpy as np

from peakcore._base import costs
from peakcore._base.samples import even_sample
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._kde.paths import LOOSEST, Bounds
from peakcore._kde.planner import Planner
from peakcore._kde.tiles import Tiles
from peakcore._kde.weighted import WeightedKDE
from peakcore._peaks.picking import Picking, Picks, Rules, pick

LEAST_DEPTH, MOST_DEPTH = 11, 15
# The depth gives this many leaves under the highest potential that every fourth leaf shows.
LEAVES_UNDER_THE_PEAK, EVERY = 50, 4
# Rows summed against all others: each centre may use its own, and a third of what is left to share.
SUMS_A_CENTRE, SUMS_TO_SHARE = 128, 4096


def pick_from_estimates(
    kde: WeightedKDE, depth: int | None, rules: Rules, team: Team
) -> tuple[Picks, Indices, int]:
    """The centres, the points that were summed in full, and the depth."""
    if depth is None and kde.n > 4 * SUMS_TO_SHARE:
        depth = resolving_depth(kde, team)
    depth = min(LEAST_DEPTH, kde.n.bit_length() - 1) if depth is None else depth
    start: Bounds | None = None
    tiles = Tiles(kde, single=True)
    if costs.prefers("estimates", not exact_is_as_cheap(kde.n, depth)):
        if (bounds := Planner(kde, tiles, team).upper_bounds()) is not None:
            start = bounds, [kde.potentials]
        else:
            tiles = tiles if tiles.suit(LOOSEST, team) else Tiles(kde)
            estimates = _hopeful_estimates(kde, depth, tiles.single, team)
            picking = Picking(kde, estimates, [tiles.at, kde.potentials], rules, team)
            summed = _pick_on_a_budget(picking)
            return Picks(*picking.picker.chosen()), np.sort(kde.order[summed]), depth
    picks = pick(kde, rules, team, start)
    return picks, np.sort(picks.rows), depth


def exact_is_as_cheap(n_rows: int, depth: int) -> bool:
    return n_rows <= 3 * ((1 << depth) + SUMS_TO_SHARE)


def leaf_sample(kde: WeightedKDE, depth: int, team: Team) -> tuple[Indices, WeightedKDE]:
    sites, weights = even_sample(kde.weights[kde.order], 2**depth)
    rows = kde.order[sites]
    return rows, WeightedKDE(kde.points[rows], weights, kde.scale, team)


def resolving_depth(kde: WeightedKDE, team: Team) -> int:
    sample = leaf_sample(kde, LEAST_DEPTH - 1, team)[1]
    unit = kde.total_weight / 2 ** (LEAST_DEPTH - 1)
    peak = (sample.potentials(sample.points[::EVERY].copy(), team) - sample.weights[::EVERY]).max()
    wanted = LEAST_DEPTH - 1 + math.log2(LEAVES_UNDER_THE_PEAK / max(peak / unit, 1e-3))
    return min(max(LEAST_DEPTH, math.ceil(wanted)), MOST_DEPTH, kde.n.bit_length() - 1)


def _hopeful_estimates(kde: WeightedKDE, depth: int, single: bool, team: Team) -> Floats:
    rows, sample = leaf_sample(kde, depth, team)
    tiles, unit = Tiles(sample, single=single), kde.total_weight / 2**depth
    team.expect(0.5, kde.n * sample.n * tiles.pair_cost())
    others = tiles.at(kde.points, team)
    others[rows] = np.maximum(others[rows] - sample.weights, 0)
    return hopeful(kde.weights, others, unit)[kde.order]


def hopeful(own: Floats, others: Floats, unit: float) -> Floats:
    """Each leaf adds between 0 and `unit`, so the variance is at most unit * others."""
    return own + others + 0.5 * np.sqrt(unit) * np.sqrt(others + unit)


def _pick_on_a_budget(picking: Picking) -> Indices:
    picker, summed = picking.picker, []
    shared, allowed, count = SUMS_TO_SHARE, 0, -1
    while picker.advance():
        if picker.count > count:
            count, allowed = picker.count, SUMS_A_CENTRE + max(shared, 0) // 3
        if picker.blocking == 1:
            picking.tighten(1)
        elif allowed > 0:
            summed.append(picking.tighten(2, allowed))
            allowed, shared = allowed - len(summed[-1]), shared - len(summed[-1])
        else:
            picking.tighten(1)
            if len(best := picker.leading(1, 0)):
                picker.settle_for(best[0])
            elif not len(picker.leading(1, 1)):
                break
    return np.concatenate(summed)
