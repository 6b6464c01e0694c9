"""Picks centres from a pool of rows on the client, until no row outside it could have won.

The pool's potentials are true sums, and the usual picker runs on it. Then each block follows those
picks with its upper bounds, and puts forward the rows that might have beaten one. With none left,
the picks are those of all rows. A round settles many centres at once.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakcore._base.lookup import fingerprints
from peakcore._base.order import sort_rows
from peakcore._base.resources import require_memory
from peakcore._base.spread import Spread, added
from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._inputs.block_samples import Entrants, leaders
from peakcore._inputs.blocks import Block, BlockedRows
from peakcore._kde.blocked import kde_of
from peakcore._kde.paths import KDE
from peakcore._kde.weighted import WeightedKDE
from peakcore._neighbors.search import nearest_labels, nearest_rows
from peakcore._peaks.picking import Picks, Rules, pick
from peakcore._peaks.revision import TIE, Revision

# From the picks, the rules, the rows that the pool has and how many rivals each centre may get.
type Ask = Callable[[Picks, Rules, NDArray[np.uint64], int], Spread[Entrants]]

# The rivals of one round, for each centre and at least in all: from bounds, and from estimates.
SURE_RIVALS, UNSURE_RIVALS = (8, 64), (32, 1024)
# Estimates get so many rounds, of which so many may change nothing.
MOST_ROUNDS, MOST_IDLE_ROUNDS = 10, 2


class Pool:
    """Sorted distinct rows, and the potentials that `sums` gives them."""

    def __init__(
        self, sums: Callable[[Floats], Floats], scale: Floats, points: Floats, team: Team
    ) -> None:
        self.sums, self.scale, self.team = sums, scale, team
        self.points, self.potentials = np.empty((0, len(scale))), np.empty(0)
        self.admit(points)

    def admit(self, points: Floats) -> None:
        n_bytes = 32 * (points.size + self.points.size)
        require_memory(n_bytes, "holding the rows that may be centres", "widen the radius")
        potentials = np.append(self.potentials, self.sums(points))
        points = np.vstack([self.points, points])
        order = sort_rows(points, None, self.team)[0]
        self.points, self.potentials = points[order], potentials[order]

    def picks(self, rules: Rules) -> Picks:
        kde = WeightedKDE(self.points, np.ones(len(self.points)), self.scale, self.team)
        return pick(kde, rules, self.team, (self.potentials[kde.order], []))


def summed_pool(
    rows: BlockedRows, scale: Floats, points: Floats, of_block: Callable[..., Floats]
) -> Pool:
    """A pass gives its potentials: the sum of of_block(block, scale, targets)."""

    def sums(targets: Floats) -> Floats:
        found = rows.blocks.map(of_block, scale, targets)
        return rows.reduce(found, added, len(targets))

    return Pool(sums, scale, points, rows.team)


def by_bounds(rows: BlockedRows, scale: Floats, bounds: Spread[Floats]) -> Ask:
    return partial(rows.blocks.map, _rivals, scale, bounds)


def contest(
    rows: BlockedRows, pool: Pool, ask: Ask, rules: Rules, sure: bool, slack: float = 0
) -> Picks:
    """Unless they are `sure`, the blocks answer by estimates, and the contest ends on a budget. It
    also ends once a round moves no centre as far as `slack` radii."""
    picks, n_rounds, n_idle = pool.picks(rules), 0, 0
    each, least = SURE_RIVALS if sure else UNSURE_RIVALS
    while sure or (n_rounds < MOST_ROUNDS and n_idle < MOST_IDLE_ROUNDS):
        # Rivals that change nothing come from loose bounds or a plateau, which may be wide.
        count = max(each, least // len(picks.rows)) * (4**n_idle if sure else 1)
        found = ask(picks, rules, fingerprints(pool.points), count)
        rivals = rows.reduce(found, partial(leaders, count), count * picks.centers.size).points
        if not len(rivals):
            break
        pool.admit(rivals)
        before, picks, n_rounds = picks, pool.picks(rules), n_rounds + 1
        if len(before.rows) == len(picks.rows):
            moves = nearest_rows(picks.centers, before.centers, pool.scale, rows.team)[1]
            if moves.max() < slack**2:
                break
            n_idle += not moves.any()
    return picks


def _rivals(block: Block, scale: Floats, bounds: Floats, *standing: Any) -> Entrants:
    with block.team() as team:
        return rivals_among(kde_of(block, scale), scale, bounds.copy(), team, *standing)


def rivals_among(
    kde: KDE,
    scale: Floats,
    bounds: Floats,
    team: Team,
    picks: Picks,
    rules: Rules,
    known: NDArray[np.uint64],
    count: int,
) -> Entrants:
    """It takes over the bounds."""
    bars = np.minimum.accumulate(picks.heights) - 2 * TIE * picks.heights[0]
    # Unless the count of centres ended the picks, any row that is still eligible is a rival.
    bars = bars if len(bars) == rules.n_clusters else np.append(bars, -TIE * picks.heights[0])
    margins = Revision(kde, bounds, rules, team).margins(picks.centers, picks.heights, bars)
    sites = np.flatnonzero(margins >= 0)
    points = kde.points[kde.order[sites]]
    new = ~np.isin(fingerprints(points), known)
    sites, points = sites[new], points[new]
    groups = nearest_labels(points, picks.centers, scale, team)
    return leaders(count, [Entrants(points, groups, margins[sites])])
