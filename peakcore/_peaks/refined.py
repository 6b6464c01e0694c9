"""Quick mountain clustering, refined: estimate every potential, and refine each that could win.

The tree's order is cut into 2^depth leaves of equal weight, and one row of each stands for it.
Unlike a leaf's mean, a row gives an estimate without bias in any number of columns. Raised by its
error bar, the estimate takes the place of a proven bound. A row that leads is estimated again from
more leaves, until it falls behind or is summed in full.
"""

import math
from dataclasses import replace
from typing import cast

import numpy as np

from peakcore._base import costs
from peakcore._base.samples import even_offsets, even_sample, sample_by_ends, thinned
from peakcore._base.slices import computed, running_sums, take
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask
from peakcore._kde.metric import MetricKDE
from peakcore._kde.paths import KDE, LOOSEST, Bounds, Tightener, upper_bounds
from peakcore._kde.planner import Planner
from peakcore._kde.tiles import Tiles
from peakcore._neighbors.search import nearest_in
from peakcore._peaks.picking import Picking, Picks, Rules, pick

# What gives fast upper bounds on a KDE's potentials.
type Summing = Tiles | MetricKDE

LEAST_DEPTH, PILOT_DEPTH = 9, 10
# The depth gives this many leaves under the highest potential that every fourth leaf shows.
LEAVES_UNDER_THE_PEAK, EVERY = 50, 4
# Each further estimate is from so many levels deeper.
DEEPER = 2
# Below so many rows, and so many for each leaf, estimates save nothing.
LEAST_ROWS, ROWS_A_LEAF = 18_000, 8
# So many rows are summed in full to measure the errors, and a bar is so many times their size.
PROBES, STANDARD_ERRORS = 64, 3.0
PILOT_PEAKS = 24
# Errors at points D radii apart have a correlation of about exp(-DECORRELATION D²).
DECORRELATION = 2.0


def pick_from_estimates(
    kde: KDE, depth: int | None, rules: Rules, team: Team, barred: Mask | None = None
) -> tuple[Picks, Indices, int]:
    """The centres, the points that were summed in full, and the depth. No site that is `barred`
    becomes a centre."""
    if depth is None and kde.n > LEAST_ROWS:
        depth = resolving_depth(kde, team)
    depth = min(LEAST_DEPTH, kde.n.bit_length() - 1) if depth is None else depth
    start: Bounds | None = None
    if costs.prefers("estimates", not exact_is_as_cheap(kde.n, depth)):
        if isinstance(kde, MetricKDE):
            return *_pick_by_refining(kde, kde, depth, rules, team, barred), depth
        tiles = Tiles(kde, single=True)
        if (bounds := Planner(kde, tiles, team).upper_bounds()) is None:
            tiles = tiles.take_chances() if tiles.suit(LOOSEST, team) else Tiles(kde)
            return *_pick_by_refining(kde, tiles, depth, rules, team, barred), depth
        start = bounds, [kde.potentials]
    elif barred is not None:
        bounds, tighteners = upper_bounds(kde, team)
        start = np.where(barred, -np.inf, bounds), tighteners
    picks = pick(kde, rules, team, start)
    return picks, np.sort(picks.rows), depth


def exact_is_as_cheap(n_rows: int, depth: int) -> bool:
    return n_rows <= max(LEAST_ROWS, ROWS_A_LEAF << depth)


def leaf_sample[K: KDE](kde: K, depth: int, team: Team) -> tuple[Indices, K]:
    ends = running_sums(take(kde.weights, kde.order, team), team)
    sites, weights = sample_by_ends(ends, even_offsets(2**depth))
    rows = kde.order[sites]
    return rows, cast(K, kde.among(rows, weights, team))


def resolving_depth(kde: KDE, team: Team) -> int:
    sample = leaf_sample(kde, PILOT_DEPTH, team)[1]
    unit = kde.total_weight / 2 ** (PILOT_DEPTH)
    peak = (sample.potentials(sample.points[::EVERY].copy(), team) - sample.weights[::EVERY]).max()
    wanted = PILOT_DEPTH + math.log2(LEAVES_UNDER_THE_PEAK / max(peak / unit, 1e-3))
    return min(max(LEAST_DEPTH, math.ceil(wanted)), kde.n.bit_length() - 1)


class Estimate:
    """From the leaves of one depth. Each adds between 0 and `unit`, so the variance is at most unit
    times the potential. Leaves of like rows vary far less, by a factor that probes show."""

    def __init__(self, kde: KDE, whole: Summing, depth: int, team: Team) -> None:
        self.kde, self.unit = leaf_sample(kde, depth, team)[1], kde.total_weight / 2**depth
        self.tiles: Summing = (
            self.kde
            if isinstance(self.kde, MetricKDE)
            else Tiles(self.kde, single=isinstance(whole, Tiles) and whole.single).take_chances()
        )

    def calibrate(self, probes: Floats, potentials: Floats, team: Team) -> None:
        estimates = self.tiles.at(probes, team)
        self.probes, self.errors = probes, estimates - potentials
        self.factor = math.sqrt(np.mean((self.errors / self._deviations(estimates)) ** 2))

    def bounds(self, points: Floats, team: Team) -> Floats:
        """Close points share their error, so near a probe most of it is known."""
        estimates = self.tiles.at(points, team)
        nearest, squares = nearest_in(points, self.kde.space.on(self.probes), team)

        def raised(part: slice) -> Floats:
            values, correlations = estimates[part], np.exp(-DECORRELATION * squares[part])
            bars = self.factor * self._deviations(values) * np.sqrt(1.001 - correlations**2)
            known = correlations * self.errors[nearest[part]]
            return values - known + STANDARD_ERRORS * bars

        return computed(raised, len(points), float, team)

    def _deviations(self, estimates: Floats) -> Floats:
        return np.sqrt(self.unit) * np.sqrt(estimates + self.unit)


def _pick_by_refining(
    kde: KDE, tiles: Summing, depth: int, rules: Rules, team: Team, barred: Mask | None
) -> tuple[Picks, Indices]:
    depths = range(depth, max(kde.n.bit_length() - DEEPER, depth + 1), DEEPER)
    first, *others = estimates = [Estimate(kde, tiles, each, team) for each in depths]
    # Only errors where potentials are high matter, and most those at the peaks.
    some = kde.points[thinned(kde.order, 16 * PROBES)]
    high = some[even_sample(np.sqrt(first.tiles.at(some, team)), PROBES - PILOT_PEAKS)[0]]
    pilot = replace(rules, n_clusters=min(PILOT_PEAKS, first.kde.n))
    probes = np.vstack([high, pick(first.kde, pilot, team).centers])
    potentials = tiles.at(probes, team)
    for estimate in estimates:
        estimate.calibrate(probes, potentials, team)
    team.expect(0.5, kde.n * 2**depth * tiles.pair_cost())
    tighteners: list[Tightener] = [each.bounds for each in others]
    tighteners += [tiles.at, kde.potentials]
    bounds = take(first.bounds(kde.points, team), kde.order, team)
    bounds = bounds if barred is None else np.where(barred, -np.inf, bounds)
    picking = Picking(kde, bounds, tighteners, rules, team)
    picker, summed = picking.picker, []
    while picker.advance():
        sites = picking.tighten(looseness := picker.blocking)
        if looseness == 2:
            summed.append(sites)
    return Picks(*picker.chosen()), np.sort(kde.order[np.concatenate(summed)])
