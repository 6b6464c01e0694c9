"""The mountain method (Yager and Filev, 1994)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.arguments import Floats, enough_rows, per_column
from peakcore._base.progress import Progress
from peakcore._base.resources import require_memory
from peakcore._base.team import Team
from peakcore._peaks.nodes import Nodes
from peakcore._peaks.picker import Picker
from peakcore._peaks.picking import Picks, checked_rules
from peakcore._peaks.result import Peaks, finish
from peakcore._peaks.scaling import Landscape, Radius, survey

MOST_NODES = 2**26
BYTES_A_NODE = 42


def mountain(
    X: object,
    radius: Radius = "auto",
    *,
    grid: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    n_clusters: int | None = None,
    squash: float = 1.25,
    accept: float = 0.5,
    reject: float = 0.15,
    bounds: ArrayLike | None = None,
    polish: bool = False,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Peaks:
    """Find the peaks of density among the nodes of a grid.

    Parameters
    ----------
    grid : int or (d,) array
        The number of nodes along each column. By default they are at most σ / 2 apart. More than
        2²⁶ nodes in all are refused.

    The other arguments are those of `subtractive`.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.mountain([0, 1, 2, 10, 11, 12], radius=0.5, grid=13).centers.tolist()
    [[1.0], [11.0]]
    """
    rules = checked_rules(n_clusters, squash, accept, reject, polish)
    with Team(n_threads, progress, "mountain") as team:
        land = survey(X, radius, sigma, bounds, sample_weight, team, rules)
        nodes = Nodes(grid_axes(land, grid), land.scale)
        cloud = land.cloud(team)[1]
        enough_rows(rules.n_clusters or 1, cloud.n)
        heights = nodes.potentials(cloud.points, cloud.weights, team)
        if heights.max() < 1e-290:
            raise ValueError(
                "no node of the grid is near any row; use a finer grid or a wider radius"
            )
        picker = Picker(nodes, heights, 0, rules, team)
        picker.advance()
        return finish(land, None, lambda: cloud, Picks(*picker.chosen()), rules, team)


def grid_axes(land: Landscape, grid: object) -> list[Floats]:
    varies = land.hi > land.lo
    if grid is None:
        counts = np.ceil(2 * (land.hi - land.lo) / land.widths.sigma) + 1
    else:
        counts = per_column("grid", grid, len(varies))
        if (counts % 1).any() or (counts[varies] < 2).any():
            raise ValueError(f"grid must be whole numbers of at least 2, not {grid!r}")
    sizes = [int(count) for count in np.where(varies, counts, 1)]
    if (n_nodes := math.prod(sizes)) > MOST_NODES:
        size = f"{n_nodes:,}" if n_nodes < 10**30 else f"about 1e{math.log10(n_nodes):.0f}"
        raise ValueError(
            f"the grid would have {size} nodes, and the limit is {MOST_NODES:,}; use subtractive,"
            " which needs no grid"
        )
    require_memory(BYTES_A_NODE * n_nodes, f"a grid of {n_nodes:,} nodes", "subtractive would fit")
    return [np.linspace(*axis) for axis in zip(land.lo, land.hi, sizes, strict=True)]
