"""HDBSCAN (Campello, Moulavi and Sander, 2013)."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.docstrings import WITH_METRIC, documented
from peakcore._base.numbering import by_first_row
from peakcore._base.progress import Progress
from peakcore._base.results import Result, result
from peakcore._base.slices import computed, mapped, put, take
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Rows
from peakcore._hierarchy.condensing import CondensedTree
from peakcore._hierarchy.matrices import balanced_merges, linkage_matrix
from peakcore._hierarchy.unconstrained import single_on_graph
from peakcore._inputs.arguments import one_of, real_number
from peakcore._inputs.scales import Scale
from peakcore._metrics.encoding import Encoded, Layout, encode
from peakcore._metrics.metrics import Metric
from peakcore._metrics.space import Space
from peakcore._metrics.spaces import kept_points
from peakcore._neighbors.core_distances import cores_from, neighbours_needed
from peakcore._neighbors.index import Index
from peakcore._neighbors.predicting import label_within_reach, nearest_fitted, nearest_or_equal
from peakcore._neighbors.spanning import neighbour_lists, spanning_edges


@result
class DensityTree(Result):
    """The clusters that last longest as the level of density rises.

    Attributes
    ----------
    labels : (n,) array, -1 for noise.
    strengths : (n,) array, from 0 for noise to 1 for a row that stays until its cluster ends.
    linkage : SciPy's matrix of single linkage on mutual reachability. Rows that take no part join
        last, at an infinite height.
    metric : the metric used, with Gower's kinds filled in.
    """

    labels: Indices
    strengths: Floats
    linkage: Floats
    metric: Metric
    _layout: Layout
    _points: Rows
    _point_labels: Indices
    _reaches: Floats

    def __repr__(self) -> str:
        k, n, noise = self.labels.max() + 1, len(self.labels), np.count_nonzero(self.labels < 0)
        return f"DensityTree({k} clusters, {n} rows, {noise} noise, metric={self.metric!r})"

    def predict(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Give each row the label of its nearest training row, or -1 if that is farther than the
        height at which its cluster begins."""
        with Team(n_threads) as team:
            nearest, apart = nearest_fitted(X, self.metric, self._layout, self._points, team)
        return label_within_reach(nearest, apart, self._point_labels, self._reaches)


class Selection(NamedTuple):
    """Which clusters of the condensed tree to take. All but the first two are scikit-learn's."""

    least_weight: float
    method: str
    most_weight: float = math.inf
    epsilon: float = 0
    may_be_one: bool = False


@documented(WITH_METRIC)
def hdbscan(
    X: object,
    min_cluster_size: float = 5,
    min_samples: float | None = None,
    *,
    selection: Literal["eom", "leaf"] = "eom",
    metric: Metric | None = None,
    scale: Scale | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> DensityTree:
    """Find clusters of unlike density, from DBSCAN's clusters at every `eps`.

    Parameters
    ----------
    min_cluster_size : float
        The least weight of a cluster.
    min_samples : float
        A row's core distance is that within which it has this weight, itself included. By default
        `min_cluster_size`.
    selection : "eom" or "leaf"
        Take the clusters of most excess of mass, or the smallest.

    Returns
    -------
    DensityTree
        With `labels` (-1 for noise), `strengths`, `linkage` and `predict`.

    References
    ----------
    Campello, Moulavi and Sander (2013). Density-based clustering based on hierarchical density
    estimates. PAKDD.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.hdbscan([[0], [1], [2], [10], [11], [12], [40]], 2).labels.tolist()
    [0, 0, 0, 1, 1, 1, -1]
    """
    least = real_number("min_cluster_size", min_cluster_size, strict=True)
    needed = least if min_samples is None else real_number("min_samples", min_samples, strict=True)
    wanted = Selection(least, one_of("selection", selection, ("eom", "leaf")))
    with Team(n_threads, progress, "hdbscan") as team:
        encoded = encode(X, metric, team, None, sample_weight, scale, takes_graph=True)
        return density_tree(encoded, needed, wanted, team)


def density_tree(
    encoded: Encoded, min_samples: float, wanted: Selection, team: Team, alpha: float = 1
) -> DensityTree:
    """Distances between rows, but not core distances, are divided by `alpha`."""
    encoded.require_comparable(team)
    rows, weights, places = encoded.distinct(team, encoded.informative())
    space = encoded.space.take(rows, team)
    pairs, heights, cores = _reachability_tree(space, weights, min_samples, alpha, team)
    Z = linkage_matrix(pairs, heights)
    labels, strengths, reaches = _selected(Z, weights, cores, wanted, team)
    strengths = take(np.append(strengths, 0), places, team)
    row_labels = take(np.append(labels, -1), places, team)
    if len(absent := np.flatnonzero(places < 0)):
        nearest, apart = nearest_or_equal(encoded.space.points[absent], space, team)
        row_labels[absent] = label_within_reach(nearest, apart, labels, reaches)
    numbers = by_first_row(row_labels)
    return DensityTree(
        labels=take(numbers, row_labels, team),
        strengths=strengths,
        linkage=_linkage_of_rows(Z, rows, pairs, cores, places, team),
        metric=encoded.metric,
        _layout=encoded.layout,
        _points=kept_points(space),
        _point_labels=take(numbers, labels, team),
        _reaches=reaches,
    )


def _reachability_tree(
    space: Space, weights: Floats, min_samples: float, alpha: float, team: Team
) -> tuple[Indices, Floats, Floats]:
    """The pairs that the spanning tree joins, their mutual reachabilities, and core distances."""
    if space.n == 1:
        return np.empty((0, 2), np.intp), np.empty(0), np.zeros(1)
    # All the weight is enough, in whichever order it is summed.
    index, min_samples = Index(space, team), min(min_samples, weights.sum() * (1 - 1e-9))
    lists = neighbour_lists(index, k := neighbours_needed(weights, min_samples), team)
    reduced = cores_from(lists, k, take(weights, index.order, team), min_samples, team)
    cores = mapped(lambda x: np.where(x < np.inf, space.to_distances(x.copy()), x), team, reduced)
    cores = put(np.empty(space.n), index.order, cores, team)
    if space.source is not None and space.source.is_graph:
        pairs, heights = single_on_graph(space, cores * alpha)
    else:
        if alpha != 1:
            reduced = np.array([space.to_reduced(each) for each in cores[index.order] * alpha])
        pairs, heights = spanning_edges(index, lists, reduced, team)
        heights = space.to_distances(heights)

    def reachabilities(part: slice) -> Floats:
        own, other = cores[pairs[part].T]
        larger = np.maximum(own, other)
        return np.maximum(heights[part] / alpha, larger)

    return pairs, computed(reachabilities, len(pairs), float, team), cores


def _selected(
    Z: Floats, weights: Floats, cores: Floats, wanted: Selection, team: Team
) -> tuple[Indices, Floats, Floats]:
    tree = CondensedTree(Z, weights, cores, wanted.least_weight)
    if len(weights) == 1:
        chosen = np.ones(1, bool)
    elif wanted.method == "eom":
        chosen = tree.most_stable(wanted.may_be_one, wanted.most_weight)
    else:
        chosen = tree.leaves()
    chosen = tree.widened(chosen, wanted.epsilon, wanted.may_be_one)
    return tree.labelled(chosen, wanted.epsilon, team)


def _with_leaves(Z: Floats, rows: Indices, team: Team) -> Floats:
    """The same tree, with its leaves renamed."""

    def renamed(merges: Floats) -> Floats:
        nodes = merges[:, :2].T.astype(np.intp)
        nodes = np.where(nodes < len(rows), rows.take(nodes, mode="clip"), nodes)
        return np.column_stack([np.minimum(*nodes), np.maximum(*nodes), merges[:, 2:]])

    return mapped(renamed, team, Z)


def _linkage_of_rows(
    Z: Floats, rows: Indices, pairs: Indices, cores: Floats, places: Indices, team: Team
) -> Floats:
    """From that of the distinct rows. Equal rows merge at their core distance."""
    if len(rows) == len(places):
        return _with_leaves(Z, rows, team)
    pairs, heights = take(rows, pairs, team), Z[:, 2]
    present, absent = np.flatnonzero(places >= 0), np.flatnonzero(places < 0)
    copies = present[balanced_merges(places[present], team)]
    pairs = np.vstack([copies, pairs, np.column_stack([np.full_like(absent, present[0]), absent])])
    heights = np.concatenate([cores[places[copies[:, 0]]], heights, np.full(len(absent), np.inf)])
    order = heights.argsort(kind="stable")
    return linkage_matrix(pairs[order], heights[order])
