"""Mean shift: moves centres uphill to the summits of the unrevised potential."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._neighbors.search import nearest_rows
from peakcore._peaks.picking import Picks, Rules

# All in radii.
ARRIVED = 1e-9
SAME_SUMMIT = 1e-3
LONGEST_LEAP = 0.02
MOST_STEPS = 5000


# For each target: its potential and, in the other columns, its mean-shift vector times that.
Sums: TypeAlias = Callable[[Floats], Floats]


def on_summits(picks: Picks, sums: Sums, scale: Floats, rules: Rules, team: Team) -> Picks:
    picks = picks._replace(centers=_climb(picks.centers, sums, scale))
    if rules.n_clusters is not None:
        return picks
    kept = _first_on_each_summit(picks.centers, scale, team)
    return Picks(picks.rows[kept], picks.centers[kept], picks.heights[kept])


def _climb(centers: Floats, sums: Sums, scale: Floats) -> Floats:
    centers, previous = centers.copy(), np.zeros_like(centers)
    moving = np.arange(len(centers))
    for _ in range(MOST_STEPS):
        here = centers[moving]
        found = sums(here)
        shifts = found[:, 1:] / np.maximum(found[:, :1], 5e-324)
        steps = ((here + shifts) - here) * scale
        lengths = np.linalg.norm(steps, axis=1)
        leaps = _leaps(steps, lengths, previous[moving])
        centers[moving] = here + shifts * leaps[:, None]
        previous[moving] = steps * (leaps == 1)[:, None]
        moving = moving[lengths > ARRIVED]
        if not len(moving):
            break
    return centers


def _leaps(steps: Floats, lengths: Floats, previous: Floats) -> Floats:
    """On a gentle slope the steps line up and shrink by a steady ratio: take their sum at once."""
    before = np.maximum(np.linalg.norm(previous, axis=1), 1e-100)
    lined_up = (steps * previous).sum(axis=1) > 0.999 * lengths * before
    remaining = 1 / np.maximum(1 - lengths / before, 1e-6)
    return np.where(lined_up, np.minimum(remaining, LONGEST_LEAP / (lengths + 1e-100)), 1).clip(1)


def _first_on_each_summit(centers: Floats, scale: Floats, team: Team) -> Indices:
    free = np.ones(len(centers), bool)
    for i in range(len(centers) - 1):
        if free[i]:
            squares = nearest_rows(centers[i + 1 :], centers[i, None], scale, team)[1]
            free[i + 1 :] &= squares > SAME_SUMMIT**2
    return np.flatnonzero(free)
