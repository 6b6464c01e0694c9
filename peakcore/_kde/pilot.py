"""Decides whether a mesh pays and how fine it must be, from a few exact potentials."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from peakcore._base.rows import gather
from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._kde.cloud import Cloud
from peakcore._kde.gridding import Gridding
from peakcore._kde.tiles import Tiles

ROUNDOFF = 2.0**-53
MOST_COLUMNS = 4
SPACINGS = (0.7 * 0.75 ** np.arange(16)).tolist()
# Long tails would stretch the mesh: these shares of each end of each column may be left off it.
TRIMS = (0.0002, 0.001, 0.005, 0.025)
GOOD_ENOUGH_NANOSECONDS = 5e6


class Plan(NamedTuple):
    mesh: Gridding
    lo: Floats
    hi: Floats
    trimmed: bool


class Pilot:
    """For the potentials at `targets`, or at the cloud's own points for None."""

    def __init__(self, cloud: Cloud, tiles: Tiles, team: Team, targets: Floats | None = None):
        self.cloud, self.team, self.varies = cloud, team, cloud.scale > 0
        self.targets = at = cloud.points if targets is None else targets
        self.d = int(self.varies.sum())
        self.potentials = cloud.potentials(at[len(at) // 32 :: -(-len(at) // 16)].copy(), team)
        # The tiles reach about 4σ for bounds and 7σ for sums, and their leaves reach beyond that.
        d, reach = min(self.d, MOST_COLUMNS), 4 if tiles.single else 7
        bells_in_reach = (reach**2 / 2) ** (d / 2) / math.gamma(d / 2 + 1)
        share = bells_in_reach * self.potentials.mean() / cloud.total_weight
        neighbours = min(cloud.n, share * cloud.n + 128 * 3**d)
        self.tile_cost = len(at) * neighbours * tiles.pair_cost() / 2
        self.exact_cost = len(at) * min(cloud.n, 2 * neighbours) * cloud.pair_cost()

    def upper_bounds(self) -> Floats | None:
        """A bound for each site, unless the tiles would be cheaper."""
        top, _, third, *others = sorted(self.potentials.tolist(), reverse=True)
        # How far below the top a fair share of the rows lie; on a plateau, no farther than a tie.
        drop = max(top - third, 1e-10 * top)
        if drop > 1e-6 * top:
            drop = max(drop, (top - others[len(others) // 3]) / 2)

        def unsettled(error: float) -> float:
            # Near a summit, the share of rows within ε of the top goes as ε^(d / 2).
            return 0 if error < 1e-12 * top else min(1, error / drop) ** (self.d / 2) / 2

        plan = self._cheapest(unsettled, self.tile_cost + unsettled(1e-6 * top) * self.exact_cost)
        if plan is None:
            return None
        n_terms = plan.mesh.most_terms(self._varying(self.cloud.points))
        sums = plan.mesh.raised(self._sums(plan), n_terms, self.cloud.total_weight)
        return gather(sums[:, None], self.cloud.order, self.team)[:, 0]

    def close_sums(self, rtol: float) -> Floats | None:
        """The potentials within `rtol`, unless the tiles would be cheaper."""
        allowed = (rtol / 2 * self.potentials + 1e-300).tolist()

        def unsettled(error: float) -> float:
            missed = sum(error > limit for limit in allowed) / len(allowed)
            return missed + 0.01 * min(1, error / min(allowed))

        # Enough batches that the nodes' sums use up an eighth of rtol, if any number does that.
        n_batches = math.ceil(min(16 * ROUNDOFF * self.cloud.n / rtol, math.sqrt(self.cloud.n)))
        plan = self._cheapest(unsettled, self.tile_cost, n_batches)
        if plan is None or plan.mesh.relative_error(self.cloud.n) > rtol / 2:
            return None
        sums, error = self._sums(plan), plan.mesh.error_per_weight * self.cloud.total_weight
        loose = error > rtol / 2 * (sums - error)
        sums[loose] = self.cloud.potentials(self.targets[loose], self.team)
        return sums

    def _cheapest(
        self, unsettled: Callable[[float], float], least: float, n_batches: int = 1
    ) -> Plan | None:
        """The best plan that costs under `least`, with exact sums for the share left unsettled."""
        cloud, best = self.cloud, None
        if self.d > MOST_COLUMNS:
            return None
        n_points, scale = (cloud.n + len(self.targets)) / 2, cloud.scale[self.varies]
        for lo, hi, n_outside in self._boxes():
            outside_cost = 2 * n_outside * n_points * cloud.pair_cost()
            for order in (8, 16):
                for spacing in SPACINGS:
                    mesh = Gridding(
                        lo[self.varies], hi[self.varies], scale, spacing, order, n_batches
                    )
                    cost = mesh.cost(n_points) + outside_cost
                    if cost > least or mesh.n_nodes > 2e6 + cloud.points.size / 2:
                        break
                    cost += unsettled(mesh.error_per_weight * cloud.total_weight) * self.exact_cost
                    if cost < least:
                        best, least = Plan(mesh, lo, hi, n_outside > 0), cost
                if least < GOOD_ENOUGH_NANOSECONDS:
                    return best
        return best

    def _boxes(self) -> Iterator[tuple[Floats, Floats, float]]:
        """Ever smaller boxes, and about how many points lie outside each."""
        cloud = self.cloud
        yield np.asarray(cloud.tree.lo[0]), np.asarray(cloud.tree.hi[0]), 0
        columns = np.sort(cloud.points[:: max(1, cloud.n // 10_000)], axis=0)
        for trim in TRIMS:
            cut = int(trim * len(columns))
            yield columns[cut], columns[~cut], 2 * self.d * trim * cloud.n

    def _sums(self, plan: Plan) -> Floats:
        """From the mesh between what lies in its box, and exactly for all other pairs."""
        cloud, targets, team = self.cloud, self.targets, self.team
        team.expect(0.8, plan.mesh.cost(cloud.n))
        if targets is cloud.points and not plan.trimmed:
            points = self._varying(targets)
            return plan.mesh.potentials(points, cloud.weights, points, team)
        core, covered = (((x >= plan.lo) & (x <= plan.hi)).all(1) for x in (cloud.points, targets))
        points, inside = self._varying(cloud.points[core]), targets[covered]
        found = plan.mesh.potentials(points, cloud.weights[core], self._varying(inside), team)
        if not core.all():
            tails = Cloud(cloud.points[~core], cloud.weights[~core], cloud.scale, team)
            found += tails.potentials(inside, team)
        sums = np.empty(len(targets))
        sums[covered], sums[~covered] = found, cloud.potentials(targets[~covered], team)
        return sums

    def _varying(self, rows: Floats) -> Floats:
        return rows if self.d == self.cloud.d else rows.compress(self.varies, axis=1)
