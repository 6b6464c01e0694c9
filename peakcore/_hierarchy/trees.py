"""Hierarchies: building them from the bottom or from the top."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base import costs
from peakcore._base.docstrings import WITH_METRIC, documented
from peakcore._base.progress import Progress
from peakcore._base.resources import require_memory
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._hierarchy.dividing import divide
from peakcore._hierarchy.lance_williams import LanceWilliams
from peakcore._hierarchy.matrices import linkage_matrix
from peakcore._hierarchy.merging import Method
from peakcore._hierarchy.representatives import Centers
from peakcore._hierarchy.square import Square
from peakcore._inputs.arguments import one_of
from peakcore._inputs.scales import Scale
from peakcore._inputs.weights import require_positive
from peakcore._metrics.encoding import Encoded, encode
from peakcore._metrics.metrics import Metric
from peakcore._metrics.space import Space
from peakcore._neighbors.spanning import spanning_tree

Linkage = Literal[
    "single", "complete", "average", "weighted", "centroid", "median", "ward", "medoid"
]
NEED_MEANS = ("centroid", "median", "ward")
MOST_SQUARE_ROWS, MOST_WIDE_ROWS, WIDE = 256, 2800, 100  # up to 63 MB


@documented(WITH_METRIC)
def linkage(
    X: object,
    method: Linkage = "single",
    *,
    metric: Metric | None = None,
    scale: Scale | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Floats:
    """Merge the closest clusters until one is left.

    Parameters
    ----------
    method : "single", "complete", "average", "weighted", "centroid", "median", "ward" or "medoid"
        "medoid" measures between the clusters' medoids, and the others are SciPy's. "centroid",
        "median" and "ward" need Euclidean distances. "complete", "average" and "weighted" may hold
        up to n² / 2 distances, as do "centroid", "median" and "ward" if precomputed.
    sample_weight : (n,) array of positive numbers
        A whole number acts as that many copies of the row.

    Returns
    -------
    (n - 1, 4) array
        SciPy's linkage matrix: each merge's two clusters, its height and its number of rows. `cut`
        turns it into labels.

    References
    ----------
    Müllner (2011). Modern hierarchical, agglomerative clustering algorithms. arXiv:1109.2378.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.linkage([[0], [1], [5]], "complete").tolist()
    [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 5.0, 3.0]]
    """
    one_of("method", method, get_args(Linkage))

    def merge(space: Space, weights: Floats) -> tuple[Indices, Floats]:
        if method != "medoid" and _square_pays(space, method):
            return Square(space, weights, Method[method.upper()], team).run()
        if method == "single":
            return spanning_tree(space, team)
        if method == "medoid" or (method in NEED_MEANS and space.matrix is None):
            return Centers(space, weights, Method[method.upper()], team).run()
        way_out = "single, ward, centroid, median and medoid linkage hold no matrix"
        require_memory(4 * space.n**2, f"{method} linkage of {space.n:,} rows", way_out)
        return LanceWilliams(space, weights, Method[method.upper()], team).run()

    with Team(n_threads, progress, "linkage") as team:
        encoded = encode(X, metric, team, sample_weight=sample_weight, scale=scale)
        if method in NEED_MEANS and not encoded.space.traits.means:
            raise ValueError(f"{method} linkage needs Euclidean distances, not {encoded.metric!r}")
        return _hierarchy(encoded, merge, team)


def _square_pays(space: Space, method: str) -> bool:
    """The other ways measure most pairs more than once, unless a tree or float32 spares them."""
    wide = space.points.shape[1] >= WIDE and method != "single"
    return costs.prefers(
        "square_linkage", space.n <= (MOST_WIDE_ROWS if wide else MOST_SQUARE_ROWS)
    )


@documented(linkage)
def diana(
    X: object,
    *,
    metric: Metric | None = None,
    scale: Scale | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Floats:
    """Split clusters by growing a splinter group, as R's ``diana`` does, in linear memory.

    A height is the split cluster's diameter.

    References
    ----------
    Kaufman and Rousseeuw (1990). Finding Groups in Data, chapter 6.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.diana([[0], [1], [5]])[:, 2].tolist()
    [1.0, 5.0]
    """
    with Team(n_threads, progress, "diana") as team:
        encoded = encode(X, metric, team, sample_weight=sample_weight, scale=scale)
        return _hierarchy(encoded, partial(divide, team=team), team)


def _hierarchy(
    encoded: Encoded,
    merge: Callable[[Space, Floats], tuple[Indices, Floats]],
    team: Team,
) -> Floats:
    """Equal rows merge first, at height 0, and go on as one weighted row."""
    require_positive(encoded.given_weights)
    if len(empty := encoded.empty):
        raise ValueError(
            f"row {empty[0]} of X is empty ({len(empty):,} in all), and a tree has a place for"
            " every row; drop the empty rows"
        )
    encoded.require_comparable(team)
    rows, merged, places = encoded.distinct(team)
    pairs, heights = np.empty((0, 2), np.intp), np.empty(0)
    if len(rows) > 1:
        joined, heights = merge(encoded.space.take(rows, team), merged)
        pairs = rows[joined]
    if len(rows) < len(places):
        copies = np.flatnonzero(rows[places] != np.arange(len(places)))
        pairs = np.vstack([np.column_stack([rows[places[copies]], copies]), pairs])
        heights = np.append(np.zeros(len(copies)), heights)
    return linkage_matrix(pairs, heights)
