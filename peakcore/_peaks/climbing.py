"""Mean shift: moves points uphill to the summits of the unrevised potential."""

from collections.abc import Callable

import numpy as np

from peakcore._base.order import sort_rows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._metrics.space import Space
from peakcore._metrics.traits import SQUARED
from peakcore._neighbors.index import Index
from peakcore._neighbors.suppression import suppressors
from peakcore._peaks.picking import Picks, Rules
from peakcore._peaks.uphill import step_uphill

# All in radii.
ARRIVED = 1e-9
SAME_SUMMIT = 1e-3
MOST_STEPS = 5000
STEPS_A_MEETING = 3


# For each target: its potential and, in the other columns, its mean-shift vector times that.
type Sums = Callable[[Floats], Floats]


def on_summits(picks: Picks, sums: Sums, scale: Floats, rules: Rules, team: Team) -> Picks:
    picks = picks._replace(centers=climb(picks.centers, sums, scale, team)[0])
    if rules.n_clusters is not None:
        return picks
    kept = np.unique(firsts_within(picks.centers, scale, SAME_SUMMIT, team))
    return Picks(picks.rows[kept], picks.centers[kept], picks.heights[kept])


def climb(
    starts: Floats, sums: Sums, scale: Floats, team: Team, arrived: float = ARRIVED, cell: float = 0
) -> tuple[Floats, Indices]:
    """Where the paths end, and which of those each start has. Paths that meet in a `cell` of this
    size go on as one."""
    ends, leaders = starts.copy(), np.arange(len(starts))
    moving, here, previous = leaders.copy(), starts.copy(), np.zeros_like(starts)
    for step in range(1, MOST_STEPS):
        goes_on = step_uphill(here, previous, sums(here), scale, arrived, team)
        if cell and step % STEPS_A_MEETING == 0:
            firsts = first_in_cell(here, scale / cell, team)
            leaders[moving] = moving[firsts]
            goes_on &= firsts == np.arange(len(here))
        if not goes_on.all():
            ends[moving[~goes_on]] = here[~goes_on]
            moving = moving[goes_on]
            here, previous = here.compress(goes_on, 0), previous.compress(goes_on, 0)
        if not len(moving):
            break
    ends[moving] = here
    while (leaders != leaders[leaders]).any():
        leaders = leaders[leaders]
    kept, places = np.unique(leaders, return_inverse=True)
    return ends[kept], places


def first_in_cell(points: Floats, cells_a_unit: Floats | float, team: Team) -> Indices:
    """For each point, the first that shares its cell of a grid."""
    order, is_first = sort_rows(np.rint(points * cells_a_unit), None, team)
    firsts = np.empty_like(order)
    firsts[order] = order[is_first][is_first.cumsum() - 1]
    return firsts


def firsts_within(points: Floats, scale: Floats, reach: float, team: Team) -> Indices:
    """Each point in turn that is still free takes all free ones within reach. Return the takers."""
    index = Index(Space((points - points[0]) * scale, SQUARED), team)
    return suppressors(index, reach**2, team)
