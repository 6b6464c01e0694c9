"""Decides whether a mesh pays and how fine it must be, from a few exact potentials."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from peakcore._base import costs
from peakcore._base.samples import thinned
from peakcore._base.slices import computed
from peakcore._base.team import Team
from peakcore._base.types import Floats, Mask
from peakcore._kde.mesh import MeshTransform
from peakcore._kde.mixtures import mixture_for
from peakcore._kde.tiles import Tiles
from peakcore._kde.weighted import WeightedKDE

ROUNDOFF = 2.0**-53
MOST_COLUMNS = 4
SPACINGS = (0.7 * 0.75 ** np.arange(16)).tolist()
# Long tails would stretch the mesh: these shares of each end of each column may be left off it.
TRIMS = (0.0002, 0.001, 0.005, 0.025, 0.05, 0.1)
N_PROBES, TRIM_SAMPLE = 16, 10_000
# A trimmed mesh takes the points that lie within the tiles' reach and so many σ more.
MARGIN = 0.75
# A mesh has at most so many nodes, and one for two values of the points. Close sums in four columns
# need a finer one, and get a spare node for so many nanoseconds that the tiles would take.
USUAL_NODES, WORTH_A_NODE, MOST_SPARE_NODES = 2e6, 1000, 2e7


class Box(NamedTuple):
    """The mesh takes the points within `outer`, and serves the targets within `inner`."""

    inner: Floats
    outer: Floats
    leak: float  # the most that points beyond the margin add to a target
    outside_cost: float  # of direct sums for the other targets


class Plan(NamedTuple):
    mesh: MeshTransform
    box: Box


class Planner:
    """For the potentials at `targets`, or at the KDE's own points for None."""

    def __init__(self, kde: WeightedKDE, tiles: Tiles, team: Team, targets: Floats | None = None):
        self.kde, self.team, self.varies = kde, team, kde.scale > 0
        self.targets = at = kde.points if targets is None else targets
        self.d = int(self.varies.sum())
        self.potentials = kde.potentials(
            thinned(at[len(at) // (2 * N_PROBES) :], N_PROBES).copy(), team
        )
        # In σ, about as far as the tiles look for bounds and for sums.
        self.reach = 4 if tiles.single else 7
        neighbours = self._neighbours(self.potentials, self.reach)
        self.tile_cost = len(at) * neighbours * tiles.pair_cost() / 2
        self.exact_cost = len(at) * min(kde.n, 2 * neighbours) * kde.pair_cost()

    def _neighbours(self, potentials: Floats, reach: float) -> float:
        """How many points a sum meets. Their leaves reach beyond the reach."""
        d = min(self.d, MOST_COLUMNS)
        kernels_in_reach = (reach**2 / 2) ** (d / 2) / math.gamma(d / 2 + 1)
        share = kernels_in_reach * potentials.mean() / self.kde.total_weight
        return min(self.kde.n, share * self.kde.n + 128 * 3**d)

    def upper_bounds(self) -> Floats | None:
        """A bound for each site, unless the tiles would be cheaper."""
        top, _, third, *others = sorted(np.resize(self.potentials, N_PROBES).tolist(), reverse=True)
        # How far below the top a fair share of the rows lie; on a plateau, no farther than a tie.
        drop = max(top - third, 1e-10 * top)
        if drop > 1e-6 * top:
            drop = max(drop, (top - others[len(others) // 3]) / 2)

        d = self.d - self.kde.is_curved  # A sphere is a surface.

        def unsettled(error: float) -> float:
            # Near a summit, the share of rows within ε of the top goes as ε^(d / 2).
            return 0 if error < 1e-12 * top else min(1, error / drop) ** (d / 2) / 2

        plan = self._cheapest(unsettled, self.tile_cost + unsettled(1e-6 * top) * self.exact_cost)
        if plan is None:
            return None
        n_terms = plan.mesh.most_terms(self._varying(self.kde.points))
        kde, sums = self.kde, self._sums(plan)

        def raised(sites: slice) -> Floats:
            found = plan.mesh.raised(sums.take(kde.order[sites]), n_terms, kde.total_weight)
            return found + plan.box.leak

        return computed(raised, kde.n, float, self.team)

    def close_sums(self, rtol: float) -> Floats | None:
        """The potentials within `rtol`, unless the tiles would be cheaper."""
        allowed = (rtol / 2 * self.potentials + 1e-300).tolist()

        def unsettled(error: float) -> float:
            missed = sum(error > limit for limit in allowed) / len(allowed)
            return missed + 0.01 * min(1, error / min(allowed))

        # Enough batches that the nodes' sums use up an eighth of rtol, if any number does that.
        n_batches = math.ceil(min(16 * ROUNDOFF * self.kde.n / rtol, math.sqrt(self.kde.n)))
        spare_nodes = min(self.tile_cost / WORTH_A_NODE, MOST_SPARE_NODES)
        plan = self._cheapest(unsettled, self.tile_cost, n_batches, spare_nodes)
        if plan is None or plan.mesh.relative_error(self.kde.n) > rtol / 2:
            return None
        sums, error = self._sums(plan), self._error(plan)
        loose = error > rtol / 2 * (sums - error)
        sums[loose] = self.kde.potentials(self.targets[loose], self.team)
        return sums

    def _error(self, plan: Plan) -> float:
        return plan.mesh.error_per_weight * self.kde.total_weight + plan.box.leak

    def _cheapest(
        self,
        unsettled: Callable[[float], float],
        least: float,
        n_batches: int = 1,
        spare_nodes: float = 0,
    ) -> Plan | None:
        """The best plan that costs under `least`, with exact sums for the share left unsettled."""
        kde, best = self.kde, None
        if not 0 < self.d <= MOST_COLUMNS:
            return None
        if costs.prefers("mesh", False):
            least = math.inf
        n_points, scale = (kde.n + len(self.targets)) / 2, kde.scale[self.varies]
        mixture, most_nodes = mixture_for(kde), USUAL_NODES + kde.points.size / 2 + spare_nodes
        for box in self.boxes():
            lo, hi = self._varying(box.outer)
            for order in (8, 16):
                for spacing in SPACINGS:
                    mesh = MeshTransform(lo, hi, scale, spacing, order, n_batches, mixture)
                    plan = Plan(mesh, box)
                    cost = plan.mesh.cost(n_points) + box.outside_cost
                    if cost > least or plan.mesh.n_nodes > most_nodes:
                        break
                    cost += unsettled(self._error(plan)) * self.exact_cost
                    if cost < least:
                        best, least = plan, cost
                if least < costs.SHORT_PLAN:
                    return best
            if box.outside_cost > least:
                break
        return best

    def boxes(self) -> Iterator[Box]:
        """Ever smaller ones."""
        kde, margin = self.kde, self.reach + MARGIN
        whole = np.array([kde.tree.lo[0], kde.tree.hi[0]])
        yield Box(whole, whole, 0, 0)
        columns = np.sort(thinned(kde.points, TRIM_SAMPLE), axis=0)
        targets = thinned(self.targets, TRIM_SAMPLE)
        # A scale of 1 is a radius, or √8 σ.
        widths = np.outer([-1, 1], margin / math.sqrt(8) / np.where(self.varies, kde.scale, 1))
        leak = kde.total_weight * math.exp(-(margin**2) / 2) * (1 + 1e-6)
        for trim in TRIMS:
            cut = int(trim * len(columns))
            outer = np.nextafter(columns[[cut, ~cut]] + widths, np.inf * widths).clip(*whole)
            inner = np.where(outer == whole, whole, columns[[cut, ~cut]])
            if (outer == whole).all():
                continue
            cost, outside = 0.0, targets[~within(targets, inner)]
            if len(outside):
                potentials = kde.potentials(thinned(outside, N_PROBES // 2).copy(), self.team)
                cost = len(outside) * self._neighbours(potentials, margin) * kde.pair_cost()
            yield Box(inner, outer, leak, cost * len(self.targets) / len(targets))

    def _sums(self, plan: Plan) -> Floats:
        kde, targets, team = self.kde, self.targets, self.team
        team.expect(0.8, plan.mesh.cost(kde.n))
        if targets is kde.points and not plan.box.leak:
            points = self._varying(targets)
            return plan.mesh.potentials(points, kde.weights, points, team)
        taken, served = within(kde.points, plan.box.outer), within(targets, plan.box.inner)
        points, inside = self._varying(kde.points[taken]), self._varying(targets[served])
        sums = np.empty(len(targets))
        sums[served] = plan.mesh.potentials(points, kde.weights[taken], inside, team)
        # In the tree's order, targets that are summed together read the same leaves.
        rest = kde.order[~served[kde.order]] if targets is kde.points else np.flatnonzero(~served)
        reach = (self.reach + MARGIN) ** 2 / 8 if plan.box.leak else 0
        sums[rest] = kde.potentials(targets[rest], team, reach)
        return sums

    def _varying(self, rows: Floats) -> Floats:
        return rows if self.d == self.kde.d else rows.compress(self.varies, axis=1)


def within(points: Floats, box: Floats) -> Mask:
    columns = zip(points.T, *box, strict=True)
    return np.logical_and.reduce([(column >= lo) & (column <= hi) for column, lo, hi in columns])
