"""Chooses how to merge when any two clusters may."""

from peakcore._base import costs
from peakcore._base.resources import require_memory
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._hierarchy.lance_williams import LanceWilliams
from peakcore._hierarchy.merging import Method
from peakcore._hierarchy.representatives import Centers
from peakcore._hierarchy.square import Square
from peakcore._metrics.space import Space
from peakcore._neighbors.spanning import spanning_tree

NEED_MEANS = ("centroid", "median", "ward")
MOST_SQUARE_ROWS, MOST_WIDE_ROWS, WIDE = 256, 2800, 100  # up to 63 MB


def merges(space: Space, weights: Floats, method: str, team: Team) -> tuple[Indices, Floats]:
    """The pairs of rows whose clusters merge, in order, and the heights."""
    if method != "medoid" and _square_pays(space, method):
        return Square(space, weights, Method[method.upper()], team).run()
    if method == "single":
        return spanning_tree(space, team)
    if method == "medoid" or (method in NEED_MEANS and space.matrix is None):
        return Centers(space, weights, Method[method.upper()], team).run()
    way_out = "single, ward, centroid, median and medoid linkage hold no matrix"
    require_memory(4 * space.n**2, f"{method} linkage of {space.n:,} rows", way_out)
    return LanceWilliams(space, weights, Method[method.upper()], team).run()


def _square_pays(space: Space, method: str) -> bool:
    """The other ways measure most pairs more than once, unless a tree or float32 spares them."""
    wide = space.points.shape[1] >= WIDE and method != "single"
    return costs.prefers(
        "square_linkage", space.n <= (MOST_WIDE_ROWS if wide else MOST_SQUARE_ROWS)
    )
