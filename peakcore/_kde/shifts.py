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

# The first of these spacings, in σ, whose mesh has at most so many nodes. A step is then right to
# 1e-6 to 1e-3 σ.
MESHES, ORDER = ((0.18, 1e6), (0.25, 3e6), (0.35, 6e6), (0.45, 2e7)), 8
# Direct sums leave out the points that add under this share.
NEGLIGIBLE = 1e-6
USUAL_STEPS = 20
# Where the potential is under this share of a usual weight, a mesh has lost its digits.
FAINT = 0.01


def shift_sums(kde: WeightedKDE, n_targets: int, team: Team) -> Callable[[Floats], Floats]:
    """Close to those that `kde.sums` gives, from a mesh where that pays."""
    direct = partial(kde.sums, width=1 + kde.d, team=team, negligible=NEGLIGIBLE)
    varies, exact_cost = kde.scale > 0, USUAL_STEPS * n_targets * kde.n * kde.pair_cost()
    if not 0 < varies.sum() <= MOST_COLUMNS:
        return direct
    if not costs.prefers("mesh", exact_cost > costs.SHORT_PLAN):
        return direct
    planner = Planner(kde, Tiles(kde), team)
    exact_cost = USUAL_STEPS * planner.exact_cost * n_targets / kde.n
    for box, (spacing, most_nodes) in product(planner.boxes(), MESHES):
        lo, hi = box.outer.compress(varies, axis=1)
        mesh = MeshTransform(lo, hi, kde.scale[varies], spacing, ORDER)
        if mesh.n_nodes <= most_nodes:
            cost = mesh.cost(kde.n / 2 + USUAL_STEPS * n_targets)
            return (
                ShiftMesh(kde, mesh, box, team)
                if costs.prefers("mesh", cost < exact_cost)
                else direct
            )
    return direct


class ShiftMesh:
    """A mean-shift vector is σ² times the gradient of the potential's logarithm."""

    def __init__(self, kde: WeightedKDE, mesh: MeshTransform, box: Box, team: Team) -> None:
        self.kde, self.mesh, self.box, self.team, self.varies = kde, mesh, box, team, kde.scale > 0
        taken = within(kde.points, box.outer)
        points, weights = kde.points[taken].compress(self.varies, axis=1), kde.weights[taken]
        self.nodes = mesh.smooth(mesh.deposit(points, weights, team), team)
        self.faint = FAINT * float(np.median(weights)) + 1e6 * box.leak

    def __call__(self, targets: Floats) -> Floats:
        is_inside = within(targets, self.box.inner)
        inside = targets if is_inside.all() else targets.clip(*self.box.inner)
        inside = inside if self.varies.all() else inside.compress(self.varies, axis=1)
        sums = found = self.mesh.read(self.nodes, inside, self.team, with_gradients=True)
        if not self.varies.all():
            sums = np.zeros((len(targets), 1 + self.kde.d))
            sums[:, np.append(True, self.varies)] = found
        if len(rest := np.flatnonzero((sums[:, 0] < self.faint) | ~is_inside)):
            sums[rest] = self.kde.sums(targets[rest], 1 + self.kde.d, self.team)
        return sums
