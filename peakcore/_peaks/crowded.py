"""Peaks of millions of rows in few columns, picked by their potentials on a mesh.

Those cost no pass, so the contest only has to look for rivals. No block is sorted for that.
"""

from functools import partial
from typing import Any

from peakcore._base.spread import added
from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._inputs.block_samples import Entrants, present
from peakcore._inputs.blocks import Block, BlockedRows
from peakcore._kde.blocked import mesh_nodes, on_mesh
from peakcore._kde.mesh import MeshTransform
from peakcore._kde.metric import MetricKDE
from peakcore._kde.paths import KDE
from peakcore._kde.weighted import WeightedKDE
from peakcore._metrics.space import Space
from peakcore._metrics.traits import SQUARED
from peakcore._peaks.contest import Pool, contest, rivals_among, summed_pool
from peakcore._peaks.picking import Picks, Rules, pick

# The contest ends once a round moves no centre by this many radii.
SLACK = 0.01
# Measuring every row against so many takes less time than building a tree.
FEW_CENTERS = 64


def centers_on_mesh(
    rows: BlockedRows, sample: WeightedKDE, mesh: MeshTransform, rules: Rules
) -> Pool:
    """The centres, with exact potentials."""
    scale, team, held = sample.scale, rows.team, mesh_nodes(rows, sample.scale, mesh)
    read = partial(on_mesh, mesh, rows.reduce(held, added, int(mesh.n_nodes)), scale, team=team)
    first = pick(sample, rules, team, (read(sample.points)[sample.order], []))
    pool = Pool(read, scale, first.centers, team)
    ask = partial(rows.blocks.map, _rivals, scale, mesh, held)
    picks = contest(rows, pool, ask, rules, sure=True, slack=SLACK)
    return summed_pool(rows, scale, picks.centers, _potentials)


def _kde_of(block: Block, scale: Floats, n_centers: int, team: Team) -> KDE:
    values, weights = present(block)
    points = values.astype(float, copy=False)
    if n_centers > FEW_CENTERS:
        return WeightedKDE(points, weights, scale, team)
    return MetricKDE(Space(points, SQUARED, scale), weights, team)


def _rivals(
    block: Block, scale: Floats, mesh: MeshTransform, nodes: Floats, picks: Picks, *standing: Any
) -> Entrants:
    with block.team() as team:
        kde = _kde_of(block, scale, len(picks.rows), team)
        potentials = on_mesh(mesh, nodes, scale, kde.points.take(kde.order, axis=0), team)
        return rivals_among(kde, scale, potentials, team, picks, *standing)


def _potentials(block: Block, scale: Floats, targets: Floats) -> Floats:
    with block.team() as team:
        return _kde_of(block, scale, len(targets), team).potentials(targets, team)
