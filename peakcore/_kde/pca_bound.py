"""Upper bounds on potentials in many columns, from a projection of the points on few.

A projected point is its leading principal coordinates, and the length of what they leave out. By
the triangle inequality two of them are never farther apart than their points, so their potential is
never lower.
"""

import numpy as np

from peakcore._base import costs
from peakcore._base.samples import thinned, without_wild_rows
from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._kde.tiles import Tiles
from peakcore._kde.weighted import WeightedKDE
from peakcore._metrics.axes import principal_axes
from peakcore._metrics.projection import project

SAMPLE = 2048
LEAST_COLUMNS, LEAST_ROWS = 12, 12 * SAMPLE
WIDTHS = (3, 7, 15, 23, 31, 63, 127)
# Of the time of the plain tiles, the most that is worth the trouble.
MOST_SHARE = 0.85


def useful_pca_bound(
    kde: WeightedKDE, dense_cost: float, is_rough: bool, team: Team
) -> WeightedKDE | None:
    """The projection that saves most, by a trial on a sample, or None if none saves enough.
    If the first bounds are `is_rough` ones, from integers, they take half the time."""
    large = kde.d >= LEAST_COLUMNS and kde.n >= LEAST_ROWS
    if not costs.prefers(
        "pca_bound", large and dense_cost > 10 * costs.decomposition(kde.d, kde.d)
    ):
        return None
    sample = thinned(kde.order, SAMPLE)
    points, weights = kde.points[sample], kde.weights[sample]
    usual = points[without_wild_rows(points * kde.scale)]
    origin = usual.mean(axis=0)
    centred = np.zeros((max(len(usual), kde.d), kde.d))  # So that the axes are orthonormal.
    centred[: len(usual)] = (usual - origin) * kde.scale
    axes = principal_axes(centred, team).leading(max(WIDTHS))

    def potentials(rows: Floats, scale: Floats) -> Floats:
        part, sums = WeightedKDE(rows, weights, scale, team), np.empty(len(rows))
        sums[part.order] = Tiles(part, single=True).at_sites(0.01 * weights.min(), team)
        return sums - weights

    truth = potentials(points, kde.scale)
    best, least = 0, MOST_SHARE
    for width in WIDTHS:
        share = costs.tiled_kernel(width + 1, True) / costs.tiled_kernel(kde.d, True)
        if share >= least or truth.max() < 3 * weights.mean():  # Or too sparse to judge by.
            break
        projected = pca_points(points, origin, kde.scale, axes[:, :width], team)
        bounds = potentials(projected, np.ones(width + 1))
        # A row summed alone costs twice as much as in the pass over all pairs.
        loose = bounds > np.minimum(truth + 0.1 * truth.max(), 1.002 * truth.max())
        share += (4 if is_rough else 2) * np.mean(loose)
        if share < least:
            best, least = width, share
    if not costs.prefers("pca_bound", best > 0):
        return None
    projected = pca_points(kde.points, origin, kde.scale, axes[:, : best or WIDTHS[0]], team)
    return WeightedKDE(projected, kde.weights, np.ones(projected.shape[1]), team)


def pca_points(points: Floats, origin: Floats, scale: Floats, axes: Floats, team: Team) -> Floats:
    """Rounding can move the last coordinate by 1e-7 of the point's length. The margins of the
    float32 and integer tiles, the only ones that sum these points, have room for that."""
    found, lengths = project(points, origin, scale, np.pad(axes, [(0, 0), (0, 1)]), team)
    found[:, -1] = np.sqrt(np.maximum(lengths - np.einsum("ij,ij->i", found, found), 0))
    return np.ascontiguousarray(found)
