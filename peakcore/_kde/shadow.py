"""Upper bounds on potentials in many columns, from a shadow of the points in few.

A point's shadow is its leading principal coordinates, and the length of what they leave out. By the
triangle inequality two shadows are never farther apart than their points, so a shadow's potential
is never lower.
"""

import numpy as np

from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._kde.cloud import Cloud
from peakcore._kde.tiles import Tiles
from peakcore._metrics.projection import gram, project

SAMPLE = 2048
WIDTHS = (3, 7, 15, 23, 31, 63, 127)


def useful_shadow(cloud: Cloud, dense_cost: float, team: Team) -> Cloud | None:
    """The shadow that saves most, by a trial on a sample, or None if none saves enough."""
    if cloud.d < 12 or cloud.n < 12 * SAMPLE or dense_cost < 3 * cloud.d**3:
        return None
    sample = cloud.order[:: cloud.n // SAMPLE]
    points, weights = cloud.points[sample], cloud.weights[sample]
    origin = points.mean(axis=0)
    axes = np.linalg.eigh(gram((points - origin) * cloud.scale, team))[1][:, ::-1]

    def potentials(rows: Floats, scale: Floats) -> Floats:
        part, sums = Cloud(rows, weights, scale, team), np.empty(len(rows))
        sums[part.order] = Tiles(part, single=True).at_sites(0.01 * weights.min(), team)
        return sums - weights

    truth = potentials(points, cloud.scale)
    if truth.max() < 3 * weights.mean():  # Too sparse a sample to judge by.
        return None
    best, least = 0, 0.85
    for width in WIDTHS:
        share = (width + 9) / (cloud.d + 8)
        if share >= least:
            break
        shadows = cast_shadows(points, origin, cloud.scale, axes[:, :width], team)
        bounds = potentials(shadows, np.ones(width + 1))
        # A row summed alone costs twice as much as in the pass over all pairs.
        share += 2 * np.mean(bounds > np.minimum(truth + 0.1 * truth.max(), 1.002 * truth.max()))
        if share < least:
            best, least = width, share
    if not best:
        return None
    shadows = cast_shadows(cloud.points, origin, cloud.scale, axes[:, :best], team)
    return Cloud(shadows, cloud.weights, np.ones(best + 1), team)


def cast_shadows(points: Floats, origin: Floats, scale: Floats, axes: Floats, team: Team) -> Floats:
    """Rounding can move the last coordinate by 1e-7 of the point's length. The margin of the
    float32 tiles, the only ones that sum shadows, has room for that."""
    leading, lengths = project(points, origin, scale, axes, team)
    rest = lengths - np.einsum("ij,ij->i", leading, leading)
    return np.column_stack([leading, np.sqrt(np.maximum(rest, 0))])
