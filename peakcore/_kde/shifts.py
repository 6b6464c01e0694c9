"""Potentials and mean-shift vectors for many steps of many points."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from peakcore._base import costs
from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._kde.mesh import MeshTransform
from peakcore._kde.planner import MOST_COLUMNS, Box, Planner, within
from peakcore._kde.tiles import Tiles
from peakcore._kde.weighted import WeightedKDE

# The finest of these spacings, in σ, whose mesh fits. A step is then right to 1e-6 to 1e-4 σ.
SPACINGS, ORDER, MOST_NODES = (0.25, 0.35, 0.45), 8, 5e6
USUAL_STEPS = 20
# Where the potential is under this share of a usual weight, a mesh has lost its digits.
FAINT = 0.01


def shift_sums(kde: WeightedKDE, n_targets: int, team: Team) -> Callable[[Floats], Floats]:
    """As `kde.sums` gives them, from a mesh where that pays."""
    direct = partial(kde.sums, width=1 + kde.d, team=team)
    varies, exact_cost = kde.scale > 0, USUAL_STEPS * n_targets * kde.n * kde.pair_cost()
    if not 0 < varies.sum() <= MOST_COLUMNS:
        return direct
    if not costs.prefers("mesh", exact_cost > costs.SHORT_PLAN):
        return direct
    planner = Planner(kde, Tiles(kde), team)
    exact_cost = USUAL_STEPS * planner.exact_cost * n_targets / kde.n
    for box, spacing in product(planner.boxes(), SPACINGS):
        lo, hi = box.outer.compress(varies, axis=1)
        mesh = MeshTransform(lo, hi, kde.scale[varies], spacing, ORDER)
        if mesh.n_nodes <= MOST_NODES:
            cost = (1 + len(lo)) * mesh.cost((kde.n + USUAL_STEPS * n_targets) / 2)
            return (
                ShiftMesh(kde, mesh, box, team)
                if costs.prefers("mesh", cost < exact_cost)
                else direct
            )
    return direct


class ShiftMesh:
    """One mesh for the weights, and one for the weights times each column."""

    def __init__(self, kde: WeightedKDE, mesh: MeshTransform, box: Box, team: Team) -> None:
        self.kde, self.mesh, self.box, self.team, self.varies = kde, mesh, box, team, kde.scale > 0
        taken, self.origin = within(kde.points, box.outer), box.outer[0, self.varies]
        points, weights = kde.points[taken].compress(self.varies, axis=1), kde.weights[taken]
        layers = [weights, *(weights * column for column in (points - self.origin).T)]
        self.nodes = [mesh.smooth(mesh.deposit(points, each, team), team) for each in layers]
        self.faint = FAINT * float(np.median(weights)) + 1e6 * box.leak

    def __call__(self, targets: Floats) -> Floats:
        is_inside = within(targets, self.box.inner)
        inside = targets if is_inside.all() else targets.clip(*self.box.inner)
        inside = inside if self.varies.all() else inside.compress(self.varies, axis=1)
        sums, columns = np.zeros((len(targets), 1 + self.kde.d)), np.flatnonzero(self.varies)
        potentials, *moments = (self.mesh.read(each, inside, self.team) for each in self.nodes)
        sums[:, 0] = potentials
        for j, moment in enumerate(moments):
            sums[:, 1 + columns[j]] = moment - potentials * (inside[:, j] - self.origin[j])
        if len(rest := np.flatnonzero((potentials < self.faint) | ~is_inside)):
            sums[rest] = self.kde.sums(targets[rest], 1 + self.kde.d, self.team)
        return sums
