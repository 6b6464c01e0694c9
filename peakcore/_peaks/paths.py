"""Chooses the cheapest way to bound or to sum a cloud's potentials."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from peakcore._base.arguments import Floats
from peakcore._base.team import Team
from peakcore._peaks.cloud import Cloud
from peakcore._peaks.gridding import Gridding
from peakcore._peaks.shadow import useful_shadow
from peakcore._peaks.tiles import Tiles

Tightener: TypeAlias = Callable[[Floats, Team], Floats]
# An upper bound for each site, and the steps that tighten it, of which the last is exact.
Bounds: TypeAlias = tuple[Floats, list[Tightener]]

# Below these, summing exactly or tile by tile costs less than planning.
FEW_POINTS = 100
SHORT_NANOSECONDS = 1e6
MESH_COLUMNS = 4
SPACINGS = 0.7 * 0.8 ** np.arange(16)


def upper_bounds(cloud: Cloud, team: Team) -> Bounds:
    if cloud.n <= FEW_POINTS:
        return cloud.potentials(cloud.points[cloud.order], team), []
    tiles = Tiles(cloud, single=True)
    peak = cloud.weights.max()
    if _dense_cost(cloud, tiles) > SHORT_NANOSECONDS:
        pilot = Pilot(cloud, tiles, team)
        if found := mesh_bounds(pilot, team):
            return found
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


def mesh_bounds(pilot: "Pilot", team: Team) -> Bounds | None:
    """Bounds from a mesh, if that is the cheapest way."""
    cloud, peak = pilot.cloud, pilot.potentials.max()

    def unsettled(errors: float) -> float:
        # Near a summit, the share of rows within ε of the top goes as ε^(d / 2).
        return 300 * min(1, errors / peak) ** (pilot.n_varying / 2)

    if (mesh := pilot.best_mesh(unsettled, orders=(8,))) is None:
        return None
    sums, errors = _on_mesh(mesh, cloud, cloud.points, team)
    sums += errors
    return sums[cloud.order], [cloud.potentials]


def close_sums(cloud: Cloud, targets: Floats | None, rtol: float, team: Team) -> Floats:
    """The potentials at the targets, or at the cloud's points for None, each within `rtol`."""
    at = cloud.points if targets is None else targets
    if min(cloud.n, len(at)) <= FEW_POINTS or rtol < 1e-13:
        return _exact(cloud, at, team)
    tiles = Tiles(cloud, single=False)
    if _dense_cost(cloud, tiles) * len(at) / cloud.n > SHORT_NANOSECONDS:
        pilot = Pilot(cloud, tiles, team, targets)

        def unsettled(errors: float) -> float:
            return float(np.mean(errors > rtol * pilot.potentials)) + 0.01 * min(
                1.0, errors / max(rtol * pilot.potentials.min(), 1e-300)
            )

        mesh = pilot.best_mesh(unsettled, orders=(8, 16))
        if mesh and mesh.relative_error(cloud.n) < rtol / 2:
            inside = np.clip(at, cloud.tree.lo[0], cloud.tree.hi[0])
            sums, errors = _on_mesh(mesh, cloud, inside, team)
            loose = (errors > rtol * (sums - errors)) | (inside != at).any(axis=1)
            sums[loose] = _exact(cloud, at[loose], team)
            return sums

    if not tiles.within(rtol / 2, team, targets) or (targets is not None and cloud.d < 8):
        return _exact(cloud, at, team)
    if targets is not None:
        team.expect(1, len(at) * cloud.n * tiles.pair_cost())
        return tiles.at(targets, team)
    sums = np.empty(cloud.n)
    sums[cloud.order] = _all_pairs(tiles, rtol / 4 * cloud.weights.min(), team)
    return sums


def _dense_cost(cloud: Cloud, tiles: Tiles) -> float:
    return cloud.n**2 * tiles.pair_cost() / 2


def _all_pairs(tiles: Tiles, slack: float, team: Team) -> Floats:
    team.expect(0.9, _dense_cost(tiles.cloud, tiles))
    return tiles.at_sites(max(slack, 5e-324), team)


def _exact(cloud: Cloud, targets: Floats, team: Team) -> Floats:
    team.expect(0.9, len(targets) * cloud.n * cloud.pair_cost())
    return cloud.potentials(targets, team)


def _on_mesh(mesh: Gridding, cloud: Cloud, targets: Floats, team: Team) -> tuple[Floats, Floats]:
    """Sums at targets inside the cloud's box, and how far off each may be."""
    points = cloud.points
    if not cloud.scale.all():
        points, targets = (rows.compress(cloud.scale > 0, axis=1) for rows in (points, targets))
    team.expect(0.8, mesh.cost(cloud.n))
    sums = mesh.potentials(points, cloud.weights, targets, team)
    errors = np.abs(sums)
    errors *= mesh.relative_error(cloud.n)
    errors += mesh.error_per_weight * cloud.total_weight
    return sums, errors


class Pilot:
    """A few exact potentials, which tell how dense the cloud is."""

    def __init__(self, cloud: Cloud, tiles: Tiles, team: Team, targets: Floats | None = None):
        at = cloud.points if targets is None else targets
        self.cloud, self.n_targets = cloud, len(at)
        self.n_varying = int(np.count_nonzero(cloud.scale))
        self.potentials = cloud.potentials(at[len(at) // 32 :: -(-len(at) // 16)].copy(), team)
        # A ball of 6σ holds about this many times a bell's weight, and leaves reach beyond it.
        d = min(self.n_varying, MESH_COLUMNS)
        share = 18 ** (d / 2) / math.gamma(d / 2 + 1) * self.potentials.mean() / cloud.total_weight
        self.neighbours = min(cloud.n, share * cloud.n + 128 * 3**d)
        self.rival_cost = self.n_targets * self.neighbours * tiles.pair_cost() / 2

    def best_mesh(
        self, unsettled: Callable[[float], float], orders: tuple[int, ...]
    ) -> Gridding | None:
        """The mesh of least cost, counting exact sums for the share it leaves `unsettled`."""
        cloud, varies = self.cloud, self.cloud.scale > 0
        if self.n_varying > MESH_COLUMNS:
            return None
        lo, hi = np.asarray(cloud.tree.lo[0])[varies], np.asarray(cloud.tree.hi[0])[varies]
        exact_cost = self.n_targets * min(cloud.n, 2 * self.neighbours) * cloud.pair_cost()
        best, least = None, self.rival_cost
        for order in orders:
            for spacing in SPACINGS:
                mesh = Gridding(lo, hi, cloud.scale[varies], spacing, order)
                cost = mesh.cost((cloud.n + self.n_targets) / 2)
                if cost > least or mesh.n_nodes > 2_000_000 + cloud.points.size / 2:
                    break
                cost += unsettled(mesh.error_per_weight * cloud.total_weight) * exact_cost
                if cost < least:
                    best, least = mesh, cost
        return best
