"""The peak methods on rows that lie in blocks elsewhere."""

from functools import partial

import numpy as np

from peakcore._base import costs
from peakcore._base.lookup import locate
from peakcore._base.samples import thinned
from peakcore._base.spread import Spread
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._inputs.arrays import Data
from peakcore._inputs.block_samples import (
    Entrants,
    Sample,
    count_distinct,
    distinct,
    first_distinct,
    leaders,
    sample_by_position,
    sample_in_order,
)
from peakcore._inputs.blocks import Block, BlockedRows
from peakcore._kde import blocked
from peakcore._kde.paths import bounds_at
from peakcore._kde.planner import MOST_COLUMNS
from peakcore._kde.weighted import WeightedKDE
from peakcore._neighbors.predicting import nearest_in_block
from peakcore._neighbors.search import nearest_rows
from peakcore._peaks.contest import Pool, by_bounds, contest, summed_pool
from peakcore._peaks.crowded import centers_on_mesh
from peakcore._peaks.driver import PeakProblem, Selection
from peakcore._peaks.picking import Picks, Rules, pick
from peakcore._peaks.ptree import checked_depth
from peakcore._peaks.radius import MOST_SAMPLE, ROWS_A_SAMPLE, sample_size
from peakcore._peaks.refined import exact_is_as_cheap, leaf_sample, resolving_depth
from peakcore._peaks.scaling import kernel_widths

FIRST_SAMPLE, MOST_FIRST_ROWS = 4096, 1024
# The sample that the leaves of `quick_mountain` are cut from.
SAMPLE_ROWS, SAMPLE_VALUES = 1 << 17, 1 << 22
# Each estimate takes a pass, so there is one, of a depth between these.
DEPTHS = 11, 15
# Among more rows than this, those around a summit are too close for the choice to matter.
CROWDED = 1 << 22


class BlockedPeaks(PeakProblem):
    data: Data[Matrix]

    def __init__(self, rows: BlockedRows, *, radius: object, sigma: object, rules: Rules) -> None:
        self.rows, self.team, self.data = rows, rows.team, rows.like
        self.team.expect(1, costs.peak_passes(rows.n, rows.d))
        self.widths = kernel_widths(
            radius, sigma, (rows.lo, rows.hi), rows.like, self._radius_sample, rules, self.team
        )

    @staticmethod
    def row_bytes(n_columns: int) -> int:
        """The room that a row takes, with its block's tree."""
        return 24 * n_columns + 48

    def _radius_sample(self) -> Sample:
        n_distinct = self.n_distinct(MOST_SAMPLE * ROWS_A_SAMPLE)
        size = sample_size(n_distinct)
        return (sample_in_order if n_distinct > size else first_distinct)(self.rows, size)

    def n_distinct(self, enough: int) -> int:
        return count_distinct(self.rows, enough)

    def select_exactly(self, rules: Rules) -> Selection:
        sample = WeightedKDE(*sample_by_position(self.rows, FIRST_SAMPLE), self.scale, self.team)
        pool = self._first_pool(sample, rules, exact=True)
        picks = self._contest(pool, self._mesh_bounds(pool) or self._pair_bounds(), rules, True)
        return Selection(picks._replace(rows=self._first_rows(picks.centers)))

    def select_quickly(self, rules: Rules, depth: int | None) -> Selection:
        rows, team = self.rows, self.team
        depth = None if depth is None else checked_depth(depth, rows.n)
        size = max(min(SAMPLE_ROWS, SAMPLE_VALUES // rows.d), 2 ** (depth or 0))
        sample = WeightedKDE(*sample_by_position(rows, size), self.scale, team)
        depth = int(np.clip(resolving_depth(sample, team), *DEPTHS)) if depth is None else depth
        leaves, mesh = leaf_sample(sample, depth, team)[1], None
        if rows.n > CROWDED and self._is_narrow:
            peak = leaves.potentials(thinned(leaves.points, 256).copy(), team).max()
            mesh = blocked.fine_mesh(rows, self.scale, peak)
        if mesh is None:
            picks, pool = self._pick_from_leaves(leaves, depth, rules)
        else:
            picks = (pool := centers_on_mesh(rows, sample, mesh, rules)).picks(rules)
        candidates = self._first_rows(pool.points)
        chosen = candidates[locate(picks.centers, pool.points) // 2]
        picks = Picks(chosen, picks.centers, picks.heights)
        return Selection(picks, candidates=np.sort(candidates), depth=depth)

    @property
    def _is_narrow(self) -> bool:
        return int(np.count_nonzero(self.scale)) <= MOST_COLUMNS

    def _pick_from_leaves(
        self, leaves: WeightedKDE, depth: int, rules: Rules
    ) -> tuple[Picks, Pool]:
        rows, short = self.rows, exact_is_as_cheap(self.rows.n, depth)
        pool = self._first_pool(leaves, rules, is_exact := short or self._is_narrow)
        if proven := self._mesh_bounds(pool) or (self._pair_bounds() if short else None):
            return self._contest(pool, proven, rules, True), pool
        summary, unit = (
            distinct(leaves.points, leaves.weights, self.team),
            rows.total_weight / 2**depth,
        )
        estimates = rows.blocks.map(_estimates, self.scale, summary, unit).settled()
        picks = self._contest(pool, estimates, rules, False)
        if not is_exact:
            picks = summed_pool(rows, self.scale, picks.centers, blocked.potentials_at).picks(rules)
        return picks, pool

    def _first_pool(self, sample: WeightedKDE, rules: Rules, exact: bool) -> Pool:
        centers = pick(sample, rules, self.team).centers[:MOST_FIRST_ROWS]
        sums = blocked.potentials_at if exact else blocked.upper_bounds_at
        return summed_pool(self.rows, self.scale, centers, sums)

    def _contest(self, pool: Pool, bounds: Spread[Floats], rules: Rules, sure: bool) -> Picks:
        return contest(self.rows, pool, by_bounds(self.rows, self.scale, bounds), rules, sure)

    def _mesh_bounds(self, pool: Pool) -> Spread[Floats] | None:
        mesh = blocked.fine_mesh(self.rows, self.scale, pool.potentials.max())
        return None if mesh is None else blocked.mesh_bounds(self.rows, self.scale, mesh)

    def _pair_bounds(self) -> Spread[Floats]:
        blocks = self.rows.blocks
        return blocked.over_pairs(blocks, blocks, blocked.pair_bounds, self.scale).settled()

    def _first_rows(self, points: Floats) -> Indices:
        """For each point, the first row of positive weight that equals it."""
        table = distinct(points, None, self.team)[0]
        found = self.rows.blocks.map(_first_rows, table)
        return self.rows.reduce(found, np.minimum.reduce, len(table))[locate(points, table) // 2]

    def farthest_first(self, centers: Floats, count: int) -> tuple[Indices, Floats]:
        for _ in range(count):
            found = self.rows.blocks.map(_farthest, self.scale, centers)
            centers = np.vstack([centers, self.rows.reduce(found, partial(leaders, 1)).points])
        return self._first_rows(centers[-count:]), centers[-count:]

    def shift_sums(self, targets: Floats) -> Floats:
        return blocked.sums(self.rows, self.scale, targets, 1 + self.rows.d)

    def labels(self, centers: Floats) -> Indices:
        return self.rows.labels(nearest_in_block, centers, self.scale)

    def potentials(self, targets: BlockedRows, rtol: float) -> object:
        found = blocked.over_pairs(
            self.rows.blocks, targets.all_blocks, blocked.pair_sums, self.scale, rtol
        )
        return targets.per_row(found, np.float64)


def _estimates(block: Block, scale: Floats, leaves: Sample, unit: float) -> Floats:
    """From one row of each leaf, in sorted order, and raised by their likely error."""
    kde = blocked.kde_of(block, scale)
    with block.team() as team:
        others = bounds_at(WeightedKDE(*leaves, scale, team), kde.points, team)
    others = np.maximum(others - unit * (locate(kde.points, leaves[0]) % 2), 0)
    # Each leaf adds between 0 and `unit`, so the variance is at most unit * others.
    return (kde.weights + others + 0.5 * np.sqrt(unit) * np.sqrt(others + unit))[kde.order]


def _farthest(block: Block, scale: Floats, centers: Floats) -> Entrants:
    points = blocked.kde_of(block, scale).points
    with block.team() as team:
        squares = nearest_rows(points, centers, scale, team)[1]
    best = [squares.argmax()]
    return Entrants(points[best], np.zeros(1, np.intp), squares[best])


def _first_rows(block: Block, table: Floats) -> Indices:
    places, firsts = locate(block.values, table), np.full(len(table), np.iinfo(np.intp).max)
    rows = np.flatnonzero(places % 2 * (1 if block.weights is None else block.weights))
    np.minimum.at(firsts, places[rows] // 2, rows + block.start)
    return firsts
