"""Clusters in few dimensions: basins of density, joined unless something real parts them."""

import math

import numpy as np

from peakcore._auto import landscape, tuning
from peakcore._auto.neighbourhoods import Neighbourhoods
from peakcore._auto.partings import ShapeAgglomeration
from peakcore._auto.profiles import Profiles
from peakcore._auto.view import SHAPE_AXES
from peakcore._base import costs
from peakcore._base.counting_sort import sorted_by
from peakcore._base.grouping import for_each, lower_median, members_of, packed
from peakcore._base.samples import thinned
from peakcore._base.slices import mapped, put, take, tally
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask
from peakcore._kmeans.kmeans import kmeans
from peakcore._metrics.axes import principal_axes
from peakcore._metrics.projection import on_axes

LEAST_SPLIT = 40  # rows
# With more rows, basins are small beside the shapes.
N_CELLS, ROWS_FOR_CELLS = 8, range(160, 2000)
# The dense rows of a Gaussian have about this share of its variance.
CORE_VARIANCE = 0.65
STRAY_CHANCE = 0.05
# A row with this many times the usual weight is a pile, and a cluster of its own if it lies this
# many of its neighbours' radii away.
PILE_WEIGHT, PILE_DISTANCE = 10, 4


class LocalDensity:
    """Each place's radius, within which it has some fixed weight."""

    def __init__(self, near: Neighbourhoods, most_dimensions: int, team: Team) -> None:
        graph, lengths, weights = near.graph, near.lengths, near.weights
        k = -(-graph.shape[1] // 2)
        self.rows_in_radius = (k // 2 + k) / 2
        self.n_smoothed = -(-5 * k // 8)
        # In m dimensions, the distance to the j-th neighbour grows as j^(1/m).
        some = thinned(lengths, 4096)
        growth = np.log(some[:, k - 1] / some[:, (k - 1) // 2]).mean()
        growth /= sum(1 / j for j in range((k + 1) // 2, k)) or 1
        self.dimension = float(np.clip(1 / max(growth, 1e-3), 1, most_dimensions))
        outer = lengths[:, k // 2 : k]
        self.spacings = mapped(lambda part: np.einsum("ij->i", part) / (k - k // 2), team, outer)
        self.lengths, raw = lengths, self.spacings
        if weights.min() < weights.max():
            crowding = landscape.smoothed(weights / weights.mean(), graph, k, 1, team)
            shrinking = crowding ** (-1 / self.dimension)
            self.lengths, raw = lengths * shrinking[:, None], raw * shrinking
        self.raw, self.log_raw, self.most_weight = (
            raw,
            mapped(np.log, team, raw),
            float(weights.max()),
        )
        self.log_radii = landscape.smoothed(self.log_raw, graph, self.n_smoothed, 2, team)
        self.radii = mapped(np.exp, team, self.log_radii)


def find_shapes(
    near: Neighbourhoods, density: LocalDensity, points: Floats, least: float, team: Team
) -> Indices:
    """`points` are the places' coordinates, on the scale of the edges' lengths."""
    graph, few = near.graph, density.n_smoothed
    heights = landscape.smoothed(-density.log_radii, graph, few, 2, team)
    basins = landscape.basins(heights, graph, few, team)
    labels = _joined(near, density, points, basins, least, team)
    if not labels.any() and 1 < points.shape[1] <= SHAPE_AXES and near.n in ROWS_FOR_CELLS:
        # Flat balls have no peaks, so basins straddle the places where they touch. Cells do not.
        cells = kmeans(points, N_CELLS, max_iter=10, n_threads=1, progress=False).labels
        labels = _joined(near, density, points, packed(cells), least, team)
    labels = _split_at_valleys(near, density, points, labels, least, team)
    labels = landscape.voted(labels, near.graph, team)
    piles = _lone_piles(near, density)
    labels[piles] = labels.max() + 1 + np.arange(len(piles))
    return packed(labels)


def _profiles(
    near: Neighbourhoods,
    density: LocalDensity,
    coordinates: Floats,
    rows: Indices,
    is_projection: bool,
    least: float,
    team: Team,
) -> Profiles:
    def line_up(some: Indices, points: Floats) -> Floats:
        weights = near.weights.take(some) / density.most_weight
        return np.column_stack([points, density.raw.take(some), weights])

    columns = mapped(line_up, team, rows, coordinates)
    return Profiles(
        columns, near.n, is_projection, least / density.most_weight, density.rows_in_radius
    )


def _joined(
    near: Neighbourhoods,
    density: LocalDensity,
    points: Floats,
    atoms: Indices,
    least: float,
    team: Team,
) -> Indices:
    graph = near.graph
    borders = landscape.borders(
        atoms, graph, density.radii, density.lengths, tuning.EDGE_RADIUS, team
    )
    order, edges = sorted_by(atoms, team)
    sizes, profiles = np.diff(edges), None
    weights = tally(atoms, near.weights, len(sizes), team)
    heights = tally(atoms, mapped(np.reciprocal, team, density.radii), len(sizes), team) / sizes
    joining = ShapeAgglomeration(*borders, sizes.astype(float), weights, heights, team)
    if points.shape[1] <= SHAPE_AXES:
        profiles = _profiles(near, density, take(points, order, team), order, False, least, team)
    dimension = min(points.shape[1], SHAPE_AXES)
    joining.judge_by(profiles, edges, graph.shape[1], density.rows_in_radius, dimension)
    roots = joining.run(least)[0].repeat(sizes)
    joining.recut(roots)
    return packed(put(np.empty_like(atoms), order, roots, team))


def _split_at_valleys(
    near: Neighbourhoods,
    density: LocalDensity,
    points: Floats,
    labels: Indices,
    least: float,
    team: Team,
) -> Indices:
    """Basins may join across a broad valley before either side is large enough to show it."""
    is_projection = density.dimension > SHAPE_AXES

    def halves(rows: Indices) -> list[Indices]:
        if len(rows) < LEAST_SPLIT:
            return []
        flat, axes = _flattened(points.take(rows, axis=0), alone := Team(1))
        beyond = _profiles(near, density, flat, rows, is_projection, least, alone).best_cut(axes)
        return [] if beyond is None else [rows[beyond], rows[~beyond]]

    waiting, pieces, count = members_of(labels, team), np.empty_like(labels), 0
    while waiting:
        found = for_each(halves, waiting, costs.profiled_rows, team)
        for rows, parts in zip(waiting, found, strict=True):
            if not parts:
                pieces[rows], count = count, count + 1
        waiting = [*parts for parts in found]
    return pieces


def _flattened(points: Floats, team: Team) -> tuple[Floats, Floats]:
    """Centred, in at most three coordinates, and their principal axes as rows."""
    points -= np.einsum("ij->j", points) / len(points)
    if points.shape[1] <= SHAPE_AXES:
        some = thinned(points, 4096)
        return points, np.linalg.eigh(np.einsum("ij,ik->jk", some, some))[1].T.copy()
    axes = principal_axes(thinned(points, 4096), team).leading(SHAPE_AXES)
    return on_axes(points, (np.zeros(len(axes)), axes), team), np.eye(axes.shape[1])


def _lone_piles(near: Neighbourhoods, density: LocalDensity) -> Indices:
    if near.weights.max() < PILE_WEIGHT * near.weights.min():
        return np.empty(0, np.intp)
    heavy = np.flatnonzero(near.weights >= PILE_WEIGHT * np.median(near.weights))
    spacings = np.median(density.spacings[near.graph[heavy]], axis=1)
    return heavy[near.lengths[heavy, 0] > PILE_DISTANCE * spacings]


def sparse_rows(
    near: Neighbourhoods, density: LocalDensity, points: Floats, labels: Indices, team: Team
) -> Mask:
    """The rows that are far sparser than their cluster. Density counts three dimensions at most
    here, or every slight excess of distance would be noise."""

    def among(rows: Indices) -> Indices:
        log_radii = density.log_raw.take(rows)
        drops = min(density.dimension, 3) * (log_radii - lower_median(log_radii))
        is_sparse = drops > tuning.NOISE_DROP
        sparse, bar = rows[is_sparse], math.log(len(rows) / tuning.BLOB_STRAYS)
        if points.shape[1] > SHAPE_AXES or not len(sparse):
            return rows[drops > max(bar, 2 * tuning.NOISE_DROP)]
        body = rows[drops <= max(bar, tuning.NOISE_DROP)]
        profiles = _profiles(near, density, points.take(body, axis=0), body, False, 0, Team(1))
        if len(rows) >= LEAST_SPLIT and not profiles.is_blob():
            return sparse
        core = points.take(rows[~is_sparse], axis=0)
        return sparse[(drops[is_sparse] > bar) & _is_beyond_tail(points[sparse], core)]

    noise = np.zeros(near.n, bool)
    found = for_each(among, members_of(labels, team), costs.profiled_rows, team)
    noise[np.concatenate(found)] = True
    return noise


def _is_beyond_tail(points: Floats, core: Floats) -> Mask:
    """Whether they lie where a Gaussian with this core would hardly put any of its rows."""
    offsets, inner = points - (middle := core.mean(axis=0)), thinned(core, 4096)
    covariance = np.einsum("ij,ik->jk", inner - middle, inner - middle) / len(inner)
    covariance += (1e-6 * covariance.trace() + 1e-300) * np.eye(len(middle))
    squares = np.einsum("ij,jk,ik->i", offsets, np.linalg.inv(covariance), offsets)
    # Nearly χ²'s quantile, raised for a covariance from few rows.
    n, d = core.shape
    return squares * CORE_VARIANCE > 2 * (math.log(n / STRAY_CHANCE) + d - 2) * (1 + d * d / n)
