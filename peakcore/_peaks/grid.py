"""The nodes of the mountain method's grid."""

import math

import numpy as np

from peakcore._base.resources import require_memory
from peakcore._base.samples import even_sample
from peakcore._base.types import Floats
from peakcore._inputs.names import per_column
from peakcore._peaks.in_memory import InMemoryPeaks
from peakcore._peaks.picking import Rules
from peakcore._peaks.revision import TIE

MOST_NODES = 2**26
BYTES_A_NODE = 42
# A default grid of more nodes is searched for places that cannot hold a centre.
FEW_NODES = 2**13
# With `n_clusters` almost any node could, so beyond this many the emptiest places go too.
MANY_NODES, USUAL_REJECT = 2**18, 0.15
# Farther than this, in σ, a row adds under TIE of its weight.
REACH = 7
N_PROBES = 16


def grid_axes(problem: InMemoryPeaks, grid: object, rules: Rules) -> list[Floats]:
    """The nodes' coordinates along each column."""
    lo, hi = problem.lo, problem.hi
    varies = hi > lo
    if grid is None:
        counts = np.ceil(2 * (hi - lo) / problem.widths.sigma) + 1
    else:
        counts = per_column("grid", grid, len(lo), problem.data.names)
        if (counts % 1).any() or (counts[varies] < 2).any():
            raise ValueError(f"grid must be whole numbers of at least 2, not {grid!r}")
    sizes = [int(count) for count in np.where(varies, counts, 1)]
    if grid is None and math.prod(sizes) > FEW_NODES:
        axes = _promising_axes(problem, np.array(sizes, np.float64), rules)
        _require_room([len(axis) for axis in axes])
        return axes
    _require_room(sizes)
    return [np.linspace(*axis) for axis in zip(lo, hi, sizes, strict=True)]


def _require_room(sizes: list[int]) -> None:
    if (n_nodes := math.prod(sizes)) > MOST_NODES:
        size = f"{n_nodes:,}" if n_nodes < 10**30 else f"about 1e{math.log10(n_nodes):.0f}"
        raise ValueError(
            f"the grid would have {size} nodes, and the limit is {MOST_NODES:,}; use subtractive,"
            " which needs no grid"
        )
    require_memory(BYTES_A_NODE * n_nodes, f"a grid of {n_nodes:,} nodes", "subtractive would fit")


def _promising_axes(problem: InMemoryPeaks, counts: Floats, rules: Rules) -> list[Floats]:
    """A node's potential is at most that of each of its coordinates in one column alone. So where
    that is below what a centre needs, leaving the coordinate out changes no result."""
    kde, lo = problem.kde, problem.lo
    steps = np.where(counts > 1, (problem.hi - lo) / (counts - 1).clip(1), problem.widths.sigma)
    # Nodes are counted from the one nearest to a typical row, which a wild row leaves exact.
    probes = kde.points[even_sample(kde.weights, N_PROBES)[0]]
    origin = lo + ((np.median(probes, axis=0) - lo) / steps).round() * steps
    probes = origin + ((probes - origin) / steps).round() * steps
    least_peak = kde.potentials(probes, problem.team).max()
    axes: list[tuple[Floats, Floats]] = []
    for j, (step, sigma) in enumerate(zip(steps, problem.widths.sigma, strict=True)):
        positions = (kde.points[:, j] - origin[j]) / step
        nodes, bounds = _marginal_bounds(positions, kde.weights, step / sigma)
        axis = origin[j] + nodes * step
        inside = (axis > lo[j] - step / 2) & (axis < problem.hi[j] + step / 2)
        axes.append((axis[inside].clip(lo[j], problem.hi[j]), bounds[inside] / least_peak))
    share = max(rules.reject if rules.n_clusters is None else 0, TIE)
    while True:
        kept = [axis[shares >= share] for axis, shares in axes]
        few = math.prod(map(len, kept)) <= MANY_NODES
        if few or rules.n_clusters is None or share >= USUAL_REJECT:
            return kept
        share = min(4 * share, USUAL_REJECT)


def _marginal_bounds(positions: Floats, weights: Floats, spacing: float) -> tuple[Floats, Floats]:
    """The nodes within reach of a row, and a bound on each one's potential in this column alone.
    `positions` count nodes, which lie `spacing` σ apart."""
    nearest, width = positions.round(), math.ceil(min(REACH / spacing, 32))
    if (n_cells := np.ptp(nearest) + 1) <= len(nearest):
        masses = np.bincount((nearest - nearest.min()).astype(np.intp), weights)
        cells = nearest.min() + np.arange(n_cells)
    else:
        cells, owners = np.unique(nearest, return_inverse=True)
        masses = np.bincount(owners, weights)
    offsets = np.arange(-width, width + 1.0)
    kernel = np.exp(-0.5 * ((np.abs(offsets) - 0.5).clip(0) * spacing) ** 2)
    occupied = masses > 0
    nodes, owners = np.unique((cells[occupied, None] + offsets).ravel(), return_inverse=True)
    bounds = np.bincount(owners, np.outer(masses[occupied], kernel).ravel())
    return nodes, np.asarray(bounds, np.float64) * (1 + 1e-9)
