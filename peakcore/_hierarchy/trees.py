"""Hierarchies: building them from the bottom or from the top."""

from collections.abc import Callable
from functools import partial
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.docstrings import WITH_METRIC, documented
from peakcore._base.progress import Progress
from peakcore._base.slices import take
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._hierarchy.adjacent import contracted, merges_along
from peakcore._hierarchy.dividing import divide
from peakcore._hierarchy.matrices import balanced_merges, linkage_matrix
from peakcore._hierarchy.unconstrained import NEED_MEANS, merges
from peakcore._inputs.arguments import one_of
from peakcore._inputs.graphs import read_edges
from peakcore._inputs.scales import Scale
from peakcore._inputs.sparse import unpacked
from peakcore._inputs.weights import require_positive
from peakcore._metrics.encoding import Encoded, encode
from peakcore._metrics.metrics import Metric
from peakcore._metrics.space import Space

type Linkage = Literal[
    "single", "complete", "average", "weighted", "centroid", "median", "ward", "medoid"
]


@documented(WITH_METRIC)
def linkage(
    X: object,
    method: Linkage = "single",
    *,
    metric: Metric | None = None,
    scale: Scale | None = None,
    connectivity: object = None,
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
        up to n² / 2 distances, as do "centroid", "median" and "ward" if precomputed or sparse.
    connectivity : (n, n) matrix, dense or sparse
        Only clusters with a non-zero entry between them merge, and what that leaves apart joins
        last. Heights may then fall. "single" measures only the connected pairs of rows.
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
    one_of("method", method, get_args(Linkage.__value__))
    with Team(n_threads, progress, "linkage") as team:
        if connectivity is not None and method in NEED_MEANS and metric != "precomputed":
            X = unpacked(X, "X", f"a centre for each row, in {method} linkage with connectivity,")
        takes_graph = method == "single" and connectivity is None
        encoded = encode(X, metric, team, None, sample_weight, scale, takes_graph=takes_graph)
        if method in NEED_MEANS and not encoded.space.traits.means:
            raise ValueError(f"{method} linkage needs Euclidean distances, not {encoded.metric!r}")
        rows, weights, places = _distinct(encoded, team)
        merge = partial(merges, method=method, team=team)
        if connectivity is not None:
            if method == "medoid" or (method in NEED_MEANS and metric == "precomputed"):
                given = "" if method == "medoid" else " of a precomputed X"
                raise ValueError(f"{method} linkage{given} takes no connectivity")
            edges = read_edges(connectivity, len(places), "connectivity")
            rows, weights, places, edges = contracted(edges, places, encoded.weights)
            merge = partial(merges_along, edges, method=method, team=team)
        return _hierarchy(encoded.space.take(rows, team), rows, weights, places, merge, team)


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
        rows, weights, places = _distinct(encoded, team)
        space = encoded.space.take(rows, team)
        return _hierarchy(space, rows, weights, places, partial(divide, team=team), team)


def _distinct(encoded: Encoded, team: Team) -> tuple[Indices, Floats, Indices]:
    require_positive(encoded.given_weights)
    if len(empty := encoded.empty):
        raise ValueError(
            f"row {empty[0]} of X is empty ({len(empty):,} in all), and a tree has a place for"
            " every row; drop the empty rows"
        )
    encoded.require_comparable(team)
    return encoded.distinct(team)


def _hierarchy(
    space: Space,
    rows: Indices,
    weights: Floats,
    places: Indices,
    merge: Callable[[Space, Floats], tuple[Indices, Floats]],
    team: Team,
) -> Floats:
    """The space has these `rows`. All that share a place merge first, at height 0."""
    pairs, heights = np.empty((0, 2), np.intp), np.empty(0)
    if len(rows) > 1:
        joined, heights = merge(space, weights)
        pairs = take(rows, joined, team)
    if len(rows) < len(places):
        pairs = np.vstack([balanced_merges(places, team), pairs])
        heights = np.append(np.zeros(len(places) - len(rows)), heights)
    return linkage_matrix(pairs, heights)
