"""What each metric computes, and what it allows the methods to assume."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from peakcore._base import costs
from peakcore._base.team import Team
from peakcore._base.types import Rows
from peakcore._metrics import points
from peakcore._metrics.metrics import Haversine, Metric, Minkowski
from peakcore._simd.dispatch import Combine, Finish

# From checked rows, and the argument's name for errors, to the points that the kernels measure.
type ToPoints = Callable[[Rows, str, Team], Rows]


@dataclass(frozen=True)
class Traits:
    """The kernel sums a *reduced distance*, which ranks pairs as their distances do."""

    combine: Combine  # how the columns' differences add up to the reduced distance
    finish: Finish = Finish.NOTHING  # from that to the distance
    p: float = 0  # the power, for Combine.POWER; the radius, for Finish.ARC
    # None if the points are the rows. Then only differences count, and columns may be shifted.
    to_points: ToPoints | None = None
    column_cost: float = costs.DIFFERENCE
    triangle: bool = False  # The triangle inequality holds.
    boxes: bool = False  # It grows with each column's difference, so boxes bound it.
    coordinates: bool = False  # The points lie in a space with lines and axes.
    means: bool = False  # A mean is the nearest point to a cluster, as Ward's linkage needs.
    unit_length: bool = False  # The points are directions.
    centred: bool = False  # Those of rows less their means.
    tagged: bool = False  # A last column marks the rows of zeros.
    fills_cells: bool = False  # The points of sparse rows would not be sparse.

    @property
    def takes_zeros(self) -> bool:
        """Whether a row of zeros is at a right angle to all others."""
        return self.unit_length and not self.centred

    @property
    def screens(self) -> bool:
        """Whether dot products can bound it."""
        return self.combine == Combine.SQUARES


SQUARED = Traits(Combine.SQUARES, boxes=True, coordinates=True)
EUCLIDEAN = replace(SQUARED, finish=Finish.SQUARE_ROOT, triangle=True, means=True)
MANHATTAN = Traits(Combine.ABSOLUTE, triangle=True, boxes=True, coordinates=True)
CHEBYSHEV = replace(MANHATTAN, combine=Combine.MAXIMUM)
COSINE = replace(SQUARED, finish=Finish.HALF, to_points=points.directions, unit_length=True)
TAGGED_COSINE = replace(COSINE, tagged=True)
ARCS = replace(
    SQUARED, finish=Finish.ARC, p=1, to_points=points.on_sphere, triangle=True, fills_cells=True
)

TRAITS = {
    "euclidean": EUCLIDEAN,
    "sqeuclidean": SQUARED,
    "manhattan": MANHATTAN,
    "cityblock": MANHATTAN,
    "chebyshev": CHEBYSHEV,
    "cosine": COSINE,
    "correlation": replace(COSINE, to_points=points.centred_directions, centred=True),
    "hamming": Traits(Combine.MISMATCH, Finish.MEAN, triangle=True, boxes=True),
    "jaccard": Traits(Combine.JACCARD, to_points=points.presences, triangle=True),
    "dice": Traits(Combine.BRAY_CURTIS, to_points=points.presences),
    "braycurtis": Traits(Combine.BRAY_CURTIS, to_points=points.unshifted),
    "canberra": Traits(
        Combine.CANBERRA, to_points=points.unshifted, column_cost=costs.QUOTIENT, triangle=True
    ),
    "seuclidean": EUCLIDEAN,
    "mahalanobis": replace(EUCLIDEAN, fills_cells=True),
    "haversine": ARCS,
}
# A gap or a shared absence drops its column from one pair alone, which voids every bound.
GOWER_WITH_GAPS = Traits(Combine.GOWER, column_cost=costs.GOWER_DIFFERENCE)
GOWER = replace(GOWER_WITH_GAPS, triangle=True, boxes=True)
# A precomputed matrix is taken as Euclidean where a method needs that.
SQUARE_MATRIX = Traits(Combine.SQUARE_MATRIX, column_cost=0, means=True)
CONDENSED_MATRIX = Traits(Combine.CONDENSED, column_cost=costs.CONDENSED_LOOKUP, means=True)
GRAPH = Traits(Combine.GRAPH)


def traits_of(metric: Metric) -> Traits:
    """Of a metric on numbers."""
    if isinstance(metric, Haversine):
        to_points = partial(points.on_sphere, degrees=metric.degrees)
        return replace(ARCS, p=float(metric.radius), to_points=to_points)
    if not isinstance(metric, Minkowski):
        return TRAITS[str(metric)]
    if metric.p in (1, 2, math.inf):
        return {1: MANHATTAN, 2: EUCLIDEAN, math.inf: CHEBYSHEV}[metric.p]
    return replace(
        MANHATTAN,
        combine=Combine.POWER,
        p=metric.p,
        column_cost=costs.POWER_OF_DIFFERENCE,
        triangle=metric.p > 1,
    )
