"""From distinct points to their levels of clusters."""

from typing import NamedTuple

import numpy as np

from peakcore._auto import landscape, levels, tuning
from peakcore._auto.communities import Communities, outlying_rows
from peakcore._auto.coordinates import Coordinates
from peakcore._auto.neighbourhoods import Neighbourhoods, neighbourhoods
from peakcore._auto.shapes import LocalDensity, find_shapes, sparse_rows
from peakcore._auto.view import (
    ROWS_FOR_AXES,
    ROWS_FOR_TEST,
    View,
    coordinates_of,
    has_communities,
    informative_axes,
    lengths,
    lifted,
    lowered,
    sketch_of,
    sphere_for,
)
from peakcore._base.grouping import medians_by, sums_by
from peakcore._base.rounding import dithered, recording_steps
from peakcore._base.rows import gather
from peakcore._base.samples import thinned, thinned_places
from peakcore._base.slices import mapped, take
from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask, Matrix
from peakcore._metrics.projection import on_axes
from peakcore._metrics.space import Space
from peakcore._metrics.spaces import kept_points
from peakcore._neighbors.approximate import approximation_pays

# A new row follows the commonest label among this many neighbours, where communities touch.
VOTERS = 10
# No more distinct rows than this, each repeated this often, are a cluster each.
FEW_ROWS, OFTEN = 12, 5
FEW_COLUMNS = 20


class Wanted(NamedTuple):
    n_clusters: int | None
    least: float  # weight of a cluster


class Partition(NamedTuple):
    """Each array has a value for each point."""

    view: View
    space: Space  # the points in that view
    levels: Indices  # from coarse to fine, with -1 for noise
    chosen: int
    strengths: Floats
    radii: Floats
    reaches: Floats
    n_voters: int


def partition(
    space: Space, rows: Indices, weights: Floats, wanted: Wanted, is_scaled: bool, team: Team
) -> Partition:
    """Of these rows of the space. Many in many columns are never copied as they stand."""
    if len(rows) <= FEW_ROWS:
        few = space.take(rows, team)
        if len(rows) < 4 or (np.median(weights) >= OFTEN and not _is_scale(few)):
            return _of_few_rows(few, weights, wanted, team)
    axes = None
    if space.source is not None and not space.source.is_graph:
        space, view = space.take(rows, team), View(axes=None, sphere=None)
        sketch = sketch_of(SparseRows.of(kept_points(space)))
        return _of_communities(view, space, sketch, weights, wanted, team)

    def placed(some: Indices, team: Team = team) -> Floats:
        return on_axes(gather(space.points, some.copy(), team), axes, team)

    # Standardising makes noise uneven, and a few columns cannot show where it begins.
    if space.traits.screens and not (is_scaled and space.d <= FEW_COLUMNS):
        axes = informative_axes(placed(thinned(rows, ROWS_FOR_AXES)), team)
    if space.traits.screens and has_communities(placed(thinned(rows, ROWS_FOR_TEST)), True, team):
        middle, height = sphere_for(placed(thinned(rows, ROWS_FOR_AXES)))
        view = View(axes=axes, sphere=(middle, height, np.inf))
        # With so many rows that neighbours are approximate, float32 does no further harm.
        is_large = approximation_pays(space, round(tuning.COMMUNITY_NEIGHBOURS), len(rows))

        def on_sphere(some: Indices) -> Matrix:
            found = lifted(placed(some, alone := Team(1)), middle, height, alone)
            return found.astype(np.float32) if is_large else found

        points = mapped(on_sphere, team, rows, width=1 + space.d // 4)
        return _of_communities(view, space.on(points), points, weights, wanted, team)
    view, space = View(axes=axes, sphere=None), space.on(placed(rows))
    points = coordinates_of(space, team)
    if not space.traits.screens and has_communities(points, space.traits.coordinates, team):
        return _of_communities(view, space, points, weights, wanted, team)
    return _of_shapes(view, space, points, weights, wanted, team)


def _is_scale(space: Space) -> bool:
    """Whether every column that varies has even steps, as ratings do."""
    steps = [np.diff(np.unique(column)) for column in space.points.T]
    return all(len(each) >= 3 and np.ptp(each) < 1e-6 * each[0] for each in steps if len(each))


def _of_few_rows(space: Space, weights: Floats, wanted: Wanted, team: Team) -> Partition:
    """Too few for a density: rows that recur are clusters, and else all make one together."""
    count, least = wanted
    recurs = weights >= max(least, 2)
    labels = np.where(
        recurs, np.arange(space.n), -1 if recurs.any() or weights.sum() < least else 0
    )
    if count is not None:
        labels = levels.ward_cut(coordinates_of(space, team), weights, count, team)
    view, everywhere = View(axes=None, sphere=None), np.full(space.n, np.inf)
    return Partition(
        view, space, labels[None], 0, (labels >= 0).astype(float), 1 / weights, everywhere, 1
    )


def _of_shapes(
    view: View, space: Space, points: Floats, weights: Floats, wanted: Wanted, team: Team
) -> Partition:
    searched = space
    if view["axes"] is None and space.traits.coordinates:
        searched = space.on(points := _unrounded(points))
    near = neighbourhoods(searched, weights, round(tuning.SHAPE_NEIGHBOURS), team)
    points = _on_scale_of(near, points, team)
    density, coordinates = (
        LocalDensity(near, points.shape[1], team),
        Coordinates(points, np.arange(near.n)),
    )
    labels = find_shapes(near, density, points, wanted.least, team)
    noise = sparse_rows(near, density, points, labels, team)
    if wanted.n_clusters is not None:
        labels = levels.with_count(near, coordinates, labels, wanted.n_clusters, None, team)
    found = [*levels.coarser_levels(near, coordinates, labels, team), labels]
    noise = _final_noise(near, labels, noise, wanted)
    return _by_row(view, space, near, density.radii, found, len(found) - 1, noise, 1, team)


def _of_communities(
    view: View, space: Space, points: Matrix, weights: Floats, wanted: Wanted, team: Team
) -> Partition:
    near = neighbourhoods(space, weights, round(tuning.COMMUNITY_NEIGHBOURS), team, exact=False)
    coordinates, communities = Coordinates(points, near.rows), Communities(near, team)
    if space.source is None or space.source.is_graph:
        labels, resolution = communities.best(coordinates)
    else:
        labels, resolution = communities.at(tuning.DOCUMENT_RESOLUTION)
    labels = levels.without_small(near, labels, wanted.least, team)

    def flat(places: Indices) -> Floats:
        found = coordinates.at(places, Team(1))
        return found if (sphere := view["sphere"]) is None else lowered(found, sphere[1])

    width = points.shape[1]
    places, fifth = np.arange(near.n), near.graph[:, near.graph.shape[1] // 4].astype(np.intp)
    apart = mapped(lambda a, b: lengths(flat(a) - flat(b)), team, places, fifth, width=width)
    noise = outlying_rows(apart, labels, team)
    if wanted.n_clusters is not None:
        labels = levels.with_count(near, coordinates, labels, wanted.n_clusters, communities, team)
    coarser = levels.coarser_levels(near, coordinates, labels, team)
    finer = levels.finer_levels(
        communities, labels, resolution, levels.MOST_LEVELS - 1 - len(coarser)
    )
    noise = _final_noise(near, labels, noise, wanted)
    if (sphere := view["sphere"]) is not None:
        # The lowest row on the sphere is the farthest from the middle.
        lowest = np.where(noise, np.inf, points[near.rows, -1]).argmin(axis=0, keepdims=True)
        view["sphere"] = *sphere[:2], 2 * float(lengths(flat(lowest))[0] * (not noise.all()))
    radii = landscape.smoothed(
        near.lengths[:, -1].copy(), near.graph, near.graph.shape[1] // 4, 1, team
    )
    return _by_row(
        view, space, near, radii, [*coarser, labels, *finer], len(coarser), noise, VOTERS, team
    )


def _unrounded(points: Floats) -> Floats:
    """The steps between a rounded column's values are no valleys."""
    some = thinned(points, 4096)
    if recording_steps(some, np.ones(len(some))) is None:
        return points
    steps = recording_steps(points, np.ones(len(points)))
    return points if steps is None else dithered(points, steps)


def _on_scale_of(near: Neighbourhoods, points: Floats, team: Team) -> Floats:
    """The places' coordinates, in units that make the edges about as long as their lengths."""
    points, some = take(points, near.rows, team), thinned_places(near.n, 256)
    apart = lengths(points[some] - points[near.graph[some, -1]])
    origin, unit = points[near.n // 2], np.median(apart / near.lengths[some, -1]) or 1
    return mapped(lambda part: np.clip((part - origin) / unit, -1e100, 1e100), team, points)


def _final_noise(near: Neighbourhoods, labels: Indices, noise: Mask, wanted: Wanted) -> Mask:
    noise = noise | near.is_alone
    sizes = sums_by(labels, near.weights * ~noise)
    if wanted.n_clusters is None:
        return noise | (sizes < wanted.least)[labels]
    return noise & (sizes > 0)[labels]  # Each of the clusters asked for must keep a row.


def _by_row(
    view: View,
    space: Space,
    near: Neighbourhoods,
    radii: Floats,
    found: list[Indices],
    chosen: int,
    noise: Mask,
    n_voters: int,
    team: Team,
) -> Partition:
    labels = found[chosen]
    usual = medians_by(labels, radii, team)
    agreement = landscape.agreement(labels, near.graph, team)

    def strength(labels: Indices, radii: Floats, agreement: Floats, noise: Mask) -> Floats:
        return agreement * (usual[labels] / radii).clip(max=1) * ~noise

    stacked = np.empty((len(found), len(near.places)), np.intp)
    noisy_rows = take(noise, near.places, team)
    for level, out in zip(found, stacked, strict=True):
        take(level, near.places, team, out)[noisy_rows] = -1
    strengths = mapped(strength, team, labels, radii, agreement, noise)
    by_row = (take(each, near.places, team) for each in (strengths, radii, near.reaches))
    strengths, radii, reaches = by_row
    return Partition(view, space, stacked, chosen, strengths, radii, reaches, n_voters)
