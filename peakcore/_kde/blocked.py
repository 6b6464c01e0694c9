"""Potentials of rows in blocks: sums add up over blocks, and so do the nodes of a mesh."""

from collections.abc import Callable
from typing import Any

import numpy as np

from peakcore._base.lookup import locate
from peakcore._base.spread import Spread, added
from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._inputs.block_samples import distinct
from peakcore._inputs.blocks import Block, BlockedRows
from peakcore._kde.mesh import MeshTransform
from peakcore._kde.paths import bounds_at, close_sums, upper_bounds
from peakcore._kde.planner import MOST_COLUMNS, SPACINGS
from peakcore._kde.weighted import WeightedKDE

MOST_NODES = 1 << 21
# As shares of the highest potential: the loosest mesh worth using, and the closest worth having.
LOOSEST, CLOSEST = 2e-3, 1e-12


def kde_of(block: Block, scale: Floats) -> WeightedKDE:
    """Of the block's distinct rows, in their sorted order."""
    if "kde" not in block.memo:
        with block.team() as team:
            block.memo["kde"] = WeightedKDE(
                *distinct(block.values, block.weights, team), scale, team
            )
    return block.memo["kde"]


def sums(rows: BlockedRows, scale: Floats, targets: Floats, width: int) -> Floats:
    """`WeightedKDE.sums` over all rows. One pass."""
    found = rows.blocks.map(_sums, scale, targets, width)
    return rows.reduce(found, added, len(targets) * width)


def _sums(block: Block, scale: Floats, targets: Floats, width: int) -> Floats:
    with block.team() as team:
        return kde_of(block, scale).sums(targets, width, team)


def potentials_at(block: Block, scale: Floats, targets: Floats) -> Floats:
    with block.team() as team:
        return kde_of(block, scale).potentials(targets, team)


def upper_bounds_at(block: Block, scale: Floats, targets: Floats) -> Floats:
    with block.team() as team:
        return bounds_at(kde_of(block, scale), targets, team)


def pair_sums(block: Block, other: Block, scale: Floats, rtol: float) -> Floats:
    with block.team() as team:
        return close_sums(kde_of(block, scale), other.values.astype(float, copy=False), rtol, team)


def pair_bounds(block: Block, other: Block, scale: Floats) -> Floats:
    """Bounds on what the block adds at the other's sites."""
    kde, targets = kde_of(block, scale), kde_of(other, scale)
    with block.team() as team:
        if block.start == other.start:
            return upper_bounds(kde, team)[0]
        sites = targets.points[targets.order]
        if kde.d > MOST_COLUMNS:
            return bounds_at(kde, sites, team)
        # As nearly weightless rows of the KDE, far sites need no digits below its own peak's.
        weights = np.append(kde.weights, np.full(len(sites), 1e-9 * kde.weights.min()))
        both = WeightedKDE(*distinct(np.vstack([kde.points, sites]), weights, team), scale, team)
        bounds = np.empty(both.n)
        bounds[both.order] = upper_bounds(both, team)[0]
    return bounds[locate(sites, both.points) // 2]


def over_pairs(
    sources: Spread[Block], targets: Spread[Block], function: Callable[..., Floats], *arguments: Any
) -> Spread[Floats]:
    """For each target, the sum of function(source, target, *arguments) over all sources."""
    sources, targets, n = sources.shared(), targets.shared(), len(sources)
    pairs = range(n * len(targets))
    found = sources.take(pair % n for pair in pairs).map(
        function, targets.take(pair // n for pair in pairs), *arguments
    )
    while n > 1:
        starts = range(0, n, 8)
        groups = (
            range(t * n + i, t * n + min(i + 8, n)) for t in range(len(targets)) for i in starts
        )
        found, n = found.grouped(groups).map(added), len(starts)
    return found


def fine_mesh(rows: BlockedRows, scale: Floats, peak: float) -> MeshTransform | None:
    """The cheapest mesh that leaves few rows in doubt around a summit, else the best that fits."""
    varies = scale > 0
    if not 0 < varies.sum() <= MOST_COLUMNS:
        return None
    box = rows.lo[varies], rows.hi[varies], scale[varies]
    meshes = [MeshTransform(*box, spacing, order) for order in (8, 16) for spacing in SPACINGS]
    # Near a summit, the share of rows within ε of the top goes as ε^(d / 2).
    wanted = min(max((4 / rows.n) ** (2 / varies.sum()), CLOSEST), LOOSEST)

    def error(mesh: MeshTransform) -> float:
        return max(mesh.error_per_weight * rows.total_weight / peak, wanted)

    usable = [mesh for mesh in meshes if mesh.n_nodes <= MOST_NODES and error(mesh) <= LOOSEST]
    per_block = rows.n / len(rows.blocks)
    return min(usable, key=lambda mesh: (error(mesh), mesh.cost(per_block)), default=None)


def mesh_nodes(rows: BlockedRows, scale: Floats, mesh: MeshTransform) -> Spread[Floats]:
    """The potentials on the mesh, as one item."""
    nodes = rows.blocks.map(_deposit, scale, mesh).merged(added, 8 * int(mesh.n_nodes))
    # Waiting for the nodes keeps every block from being held between its two uses.
    return nodes.map(_smooth, mesh).settled()


def on_mesh(
    mesh: MeshTransform, nodes: Floats, scale: Floats, points: Floats, team: Team
) -> Floats:
    return mesh.read(nodes, points if scale.all() else points.compress(scale > 0, axis=1), team)


def mesh_bounds(rows: BlockedRows, scale: Floats, mesh: MeshTransform) -> Spread[Floats]:
    nodes = mesh_nodes(rows, scale, mesh)
    bounds = rows.blocks.map(_read_mesh, scale, mesh, nodes, rows.n, rows.total_weight)
    # In so few columns, the bounds would not fit where the rows do not.
    return bounds.settled() if rows.kept else bounds


def _deposit(block: Block, scale: Floats, mesh: MeshTransform) -> Floats:
    with block.team() as team:
        points, weights = distinct(block.values, block.weights, team)
        return mesh.deposit(points.compress(scale > 0, axis=1), weights, team)


def _smooth(nodes: Floats, mesh: MeshTransform) -> Floats:
    with Team(1) as team:
        return mesh.smooth(nodes.copy(), team)


def _read_mesh(
    block: Block,
    scale: Floats,
    mesh: MeshTransform,
    nodes: Floats,
    n_rows: int,
    total_weight: float,
) -> Floats:
    kde = kde_of(block, scale)
    with block.team() as team:
        found = on_mesh(mesh, nodes, scale, kde.points, team)
    return mesh.raised(found, n_rows, total_weight)[kde.order]
