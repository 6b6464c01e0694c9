"""Chooses the cheapest way to bound or to sum a cloud's potentials."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._kde.cloud import Cloud
from peakcore._kde.pilot import MOST_COLUMNS, ROUNDOFF, Pilot
from peakcore._kde.shadow import useful_shadow
from peakcore._kde.tiles import Tiles

Tightener: TypeAlias = Callable[[Floats, Team], Floats]
# An upper bound for each site, and the steps that tighten it, of which the last is exact.
Bounds: TypeAlias = tuple[Floats, list[Tightener]]

# Below these, summing exactly or tile by tile costs less than planning.
FEW_POINTS = 100
SHORT_NANOSECONDS = 1e6


def upper_bounds(cloud: Cloud, team: Team) -> Bounds:
    if cloud.n <= FEW_POINTS:
        return cloud.potentials(cloud.points[cloud.order], team), []
    tiles = Tiles(cloud, single=True)
    peak = cloud.weights.max()
    if _dense_cost(cloud, tiles) > SHORT_NANOSECONDS:
        pilot = Pilot(cloud, tiles, team)
        if (bounds := pilot.upper_bounds()) is not None:
            return bounds, [cloud.potentials]
        peak = max(peak, pilot.potentials.max())

    if tiles.within(0.2, team):
        if (shadow := useful_shadow(cloud, _dense_cost(cloud, tiles), team)) is not None:
            bounds = np.empty(cloud.n)
            bounds[shadow.order] = _all_pairs(Tiles(shadow, single=True), 0.3 * peak, team)
            return bounds[cloud.order], [tiles.at, cloud.potentials]
        return _all_pairs(tiles, 0.02 * peak, team), [cloud.potentials]
    tiles = Tiles(cloud, single=False)
    if tiles.within(1e-6, team):
        slack = 1e-6 * cloud.weights.min()
        return _all_pairs(tiles, slack, team) * (1 + 2e-6) + slack, [cloud.potentials]
    return _exact(cloud, cloud.points, team)[cloud.order], []


def close_sums(cloud: Cloud, targets: Floats | None, rtol: float, team: Team) -> Floats:
    """The potentials at the targets, or at the cloud's points for None, each within `rtol`."""
    at = cloud.points if targets is None else targets
    if min(cloud.n, len(at)) <= FEW_POINTS or rtol < 1e-13:
        return _exact(cloud, at, team)
    tiles = Tiles(cloud, single=False)
    if _dense_cost(cloud, tiles) * len(at) / cloud.n > SHORT_NANOSECONDS:
        sums = Pilot(cloud, tiles, team, targets).close_sums(rtol)
        if sums is not None:
            return sums

    # A sum over tiles adds one term for each, and equal terms err linearly.
    long_sums = (cloud.n / 128 + 256) * ROUNDOFF > rtol / 4
    if (
        long_sums
        or not tiles.within(rtol / 2, team, targets)
        or (targets is not None and cloud.d < 8)
    ):
        return _exact(cloud, at, team)
    if targets is not None:
        team.expect(1, len(at) * cloud.n * tiles.pair_cost())
        return tiles.at(targets, team)
    sums = np.empty(cloud.n)
    sums[cloud.order] = _all_pairs(tiles, rtol / 4 * cloud.weights.min(), team)
    return sums


def bounds_at(cloud: Cloud, targets: Floats, team: Team) -> Floats:
    """An upper bound on the potential at each target."""
    tiles = Tiles(cloud, single=True)
    if cloud.d > MOST_COLUMNS and tiles.within(0.01, team, targets):
        return tiles.at(targets, team)
    return close_sums(cloud, targets, 1e-7, team) * (1 + 2e-7) + 1e-300


def _dense_cost(cloud: Cloud, tiles: Tiles) -> float:
    return cloud.n**2 * tiles.pair_cost() / 2


def _all_pairs(tiles: Tiles, slack: float, team: Team) -> Floats:
    team.expect(0.9, _dense_cost(tiles.cloud, tiles))
    return tiles.at_sites(max(slack, 5e-324), team)


def _exact(cloud: Cloud, targets: Floats, team: Team) -> Floats:
    team.expect(0.9, len(targets) * cloud.n * cloud.pair_cost())
    return cloud.potentials(targets, team)
