"""From a space to labels: density from neighbours, basins, valleys and noise."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peakcore._auto import landscape
from peakcore._auto.axes import BLOB_THINNING, shares_below, split_blobs, thinning
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._metrics.space import Space
from peakcore._neighbors.graph import nearest_neighbors
from peakcore._neighbors.index import Index

NEIGHBOURS = 16
# A row is noise if its log density is this far below its cluster's median. Blobs have long tails.
# Density counts three dimensions at most here, or every slight excess of distance would be noise.
NOISE_DROP, BLOB_NOISE_DROP = 1.8, 3.2


class Terrain(NamedTuple):
    """For each point: its cluster, its typical distance to neighbours, and how far it reaches."""

    labels: Indices
    radii: Floats
    reaches: Floats


def survey(space: Space, weights: Floats, least: float, team: Team) -> Terrain:
    if space.n < 4:  # Too few for valleys: rows that recur are clusters, others make one together.
        labels = np.arange(space.n) * (weights.min() >= max(least, 2)) - (weights.sum() < least)
        return Terrain(labels, 1 / weights, np.full(space.n, np.inf))
    index, k = Index(space, team), min(NEIGHBOURS, space.n // 3)
    team.expect(0.9, index.search_cost(3 * k))
    graph, totals = nearest_neighbors(index, k, team)
    # Lengths must grow as a radius does, which cosine and sqeuclidean distances do not.
    squared = space.traits.screens
    farthest = space.to_distances(totals[:, -1].copy())
    lengths = np.sqrt(totals, out=totals) if squared else space.to_distances(totals)
    points = index.space.points if space.traits.coordinates else None
    labels, radii = _label(graph, lengths, points, weights[index.order], least, team)
    found = Terrain(np.empty_like(labels), np.empty(space.n), np.empty(space.n))
    found.labels[index.order], found.radii[index.order] = labels, radii
    found.reaches[index.order] = 2 * farthest
    return found


def _label(
    graph: NDArray[np.intc],
    lengths: Floats,
    points: Floats | None,
    weights: Floats,
    least: float,
    team: Team,
) -> tuple[Indices, Floats]:
    """The labels, and each row's radius: the distance within which it has some fixed weight."""
    n, k = graph.shape[0], -(-graph.shape[1] // 2)
    near = -(-5 * k // 8)
    lengths /= np.median(lengths[:, -1]) or lengths.max() or 1
    np.clip(lengths, 1e-15, 1e15, out=lengths)
    # In m dimensions, the distance to the j-th neighbour grows as j^(1/m).
    inverse_dimensions = np.log(lengths[:, k - 1] / lengths[:, (k - 1) // 2])
    inverse_dimensions /= sum(1 / j for j in range((k + 1) // 2, k)) or 1
    most_dimensions = np.inf if points is None else points.shape[1]
    dimension = np.clip(1 / max(inverse_dimensions.mean(), 1e-3), 1, most_dimensions)
    if weights.min() < weights.max():
        crowding = landscape.smoothed(weights / weights.mean(), graph, k, 1)
        lengths /= (crowding ** (1 / dimension))[:, None]
    raw = np.log(np.einsum("ij->i", lengths[:, k // 2 : k]) / (k - k // 2))
    log_radii = landscape.smoothed(raw, graph, near, 2)
    radii = np.exp(log_radii)

    basin, count = landscape.basins(-landscape.smoothed(log_radii, graph, near, 2), graph, near)
    pairs, widths = landscape.saddles(basin, radii, graph, lengths)
    heights = np.exp(-landscape.POWER * log_radii)
    sums = [
        np.bincount(basin, each, count)
        for each in (np.ones(n), weights, heights, inverse_dimensions)
    ]
    order = widths.argsort(kind="stable")
    roots = landscape.merge(
        pairs[order], widths[order], np.column_stack(sums), k, least, k, n, most_dimensions
    )
    labels = _packed(roots)[basin]
    if points is not None:
        labels = split_blobs(points, weights, raw, labels, least, team)
    labels = _packed(landscape.voted(labels, graph))

    sizes = np.bincount(labels)
    drops = np.full(len(sizes), BLOB_NOISE_DROP)
    if points is not None:
        drops[thinning(points, raw, labels, len(sizes)) < 0.8 * BLOB_THINNING] = NOISE_DROP
    middle = (
        np.abs(shares_below(raw, labels, sizes) - 0.5) <= 0.5 / (sizes - 1).clip(1)[labels] + 1e-9
    )
    medians = np.bincount(labels, raw * middle) / np.bincount(labels, middle)
    noise = min(dimension, 3) * (raw - medians[labels]) > drops[labels]
    noise |= (np.bincount(labels, weights * ~noise) < least)[labels]
    return np.where(noise, -1, labels), radii


def _packed(labels: Indices) -> Indices:
    """The same partition, numbered without gaps."""
    return (np.bincount(labels) > 0).cumsum()[labels] - 1
