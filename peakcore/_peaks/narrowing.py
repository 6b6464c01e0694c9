"""The automatic radius of mean shift.

Subtraction finds centres on the shoulders of a peak too, so its radius is too wide for climbing.
"""

from functools import partial

import numpy as np

from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._kde.weighted import WeightedKDE
from peakcore._metrics.pairwise import pairwise
from peakcore._metrics.space import Space
from peakcore._metrics.traits import SQUARED
from peakcore._peaks.climbing import climb, firsts_within
from peakcore._peaks.in_memory import InMemoryPeaks
from peakcore._peaks.picking import USUAL_RULES

SHARES = (1, 0.85, 0.7, 0.6, 0.5)
ARRIVED, SAME_SLOPE = 1e-4, 0.05  # in radii
MOST_CENTERS = 200
STEPS = np.linspace(0.1, 0.9, 9)
SIGNIFICANCE = 2.5  # standard errors


def narrowed(problem: InMemoryPeaks, team: Team) -> tuple[float, WeightedKDE]:
    """The largest share of its radius at which most centres lie on hills of their own, and the KDE
    with that radius."""
    centers, wide = problem.select_exactly(USUAL_RULES).picks.centers[:MOST_CENTERS], problem.kde
    assert isinstance(wide, WeightedKDE)
    most, best, kde = 0, (1.0, wide), wide
    for share in SHARES:
        if share < 1:
            kde = WeightedKDE(wide.points, wide.weights, wide.scale / share, team)
        sums = partial(kde.sums, width=1 + kde.d, team=team)
        ends = climb(centers, sums, kde.scale, team, ARRIVED)[0]
        summits = ends[np.unique(firsts_within(ends, kde.scale, SAME_SLOPE, team))]
        if (count := _n_hills(summits, kde, team)) > most:
            most, best = count, (share, kde)
        if most == len(centers):
            break
    return best


def _n_hills(summits: Floats, kde: WeightedKDE, team: Team) -> int:
    """A summit counts if a significant valley parts it from the nearest higher one."""
    if len(summits) == 1:
        return 1
    heights = kde.potentials(summits, team)
    order = np.argsort(-heights, kind="stable")
    summits, heights = summits[order], heights[order][1:]
    scaled = (summits - summits[0]) * kde.scale
    apart = pairwise(scaled, Space(scaled, SQUARED), team)
    higher = np.where(np.tri(len(apart), k=-1, dtype=bool), apart, np.inf)[1:].argmin(axis=1)
    offsets = summits[higher] - summits[1:]
    paths = summits[1:, None] + STEPS[:, None] * offsets[:, None]
    valleys = kde.potentials(paths.reshape(-1, kde.d), team).reshape(-1, len(STEPS)).min(axis=1)
    # As counts of rows, whose variance the kernel about halves.
    heights, valleys = heights / (unit := np.median(kde.weights)), valleys / unit
    is_parted = heights - valleys > SIGNIFICANCE * np.sqrt((heights + valleys) / 2)
    return 1 + int(is_parted.sum())
