"""From distinct points to their levels of clusters."""

from typing import NamedTuple

import numpy as np

from peakcore._auto import landscape, levels, tuning
from peakcore._auto.communities import Communities, outlying_rows
from peakcore._auto.neighbourhoods import Neighbourhoods, neighbourhoods
from peakcore._auto.shapes import LocalDensity, find_shapes, sparse_rows
from peakcore._auto.view import (
    View,
    coordinates_of,
    has_communities,
    informative_axes,
    lengths,
    lifted,
    sphere_for,
)
from peakcore._base.grouping import medians_by, sums_by
from peakcore._base.rounding import dithered, recording_steps
from peakcore._base.samples import thinned, thinned_places
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask
from peakcore._metrics.projection import on_axes
from peakcore._metrics.space import Space

# A new row follows the commonest label among this many neighbours, where communities touch.
VOTERS = 10
# No more distinct rows than this, each repeated this often, are a cluster each.
FEW_ROWS, OFTEN = 12, 5
FEW_COLUMNS = 20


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
    space: Space, weights: Floats, count: int | None, least: float, is_scaled: bool, team: Team
) -> Partition:
    if space.n < 4 or (
        space.n <= FEW_ROWS and np.median(weights) >= OFTEN and not _is_scale(space)
    ):
        return _of_few_rows(space, weights, count, least, team)
    # Standardising makes noise uneven, and a few columns cannot show where it begins.
    denoises = space.traits.screens and not (is_scaled and space.d <= FEW_COLUMNS)
    axes = informative_axes(space.points, team) if denoises else None
    space = space.on(on_axes(space.points, axes, team))
    points = coordinates_of(space, team)
    if has_communities(points, space.traits.coordinates, team):
        return _of_communities(space, points, weights, axes, count, least, team)
    return _of_shapes(space, points, weights, axes, count, least, team)


def _is_scale(space: Space) -> bool:
    """Whether every column that varies has even steps, as ratings do."""
    steps = [np.diff(np.unique(column)) for column in space.points.T]
    return all(len(each) >= 3 and np.ptp(each) < 1e-6 * each[0] for each in steps if len(each))


def _of_few_rows(
    space: Space, weights: Floats, count: int | None, least: float, team: Team
) -> Partition:
    """Too few for a density: rows that recur are clusters, and else all make one together."""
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
    space: Space,
    points: Floats,
    weights: Floats,
    axes: tuple[Floats, Floats] | None,
    count: int | None,
    least: float,
    team: Team,
) -> Partition:
    searched = space
    if axes is None and space.traits.coordinates:
        searched = space.on(points := _unrounded(points))
    near = neighbourhoods(searched, weights, round(tuning.SHAPE_NEIGHBOURS), team)
    points = _on_scale_of(near, points)
    density = LocalDensity(near, points.shape[1])
    labels = find_shapes(near, density, points, least, team)
    noise = sparse_rows(near, density, points, labels)
    if count is not None:
        labels = levels.with_count(near, points, labels, count, team)
    found = [*levels.coarser_levels(near, points, labels, team), labels]
    noise = _final_noise(near, labels, noise, least, count)
    view = View(axes=axes, sphere=None)
    return _by_row(view, space, near, density.radii, found, len(found) - 1, noise, 1)


def _of_communities(
    space: Space,
    points: Floats,
    weights: Floats,
    axes: tuple[Floats, Floats] | None,
    count: int | None,
    least: float,
    team: Team,
) -> Partition:
    flat, sphere = points, sphere_for(points) if space.traits.screens else None
    if sphere is not None:
        space = space.on(points := lifted(points, *sphere, team))
    near = neighbourhoods(space, weights, round(tuning.COMMUNITY_NEIGHBOURS), team)
    points, flat = points.take(near.rows, axis=0), flat.take(near.rows, axis=0)
    communities = Communities(near, team)
    labels, resolution = communities.best(points - points[0])
    labels = levels.without_small(near, labels, least, team)
    noise = outlying_rows(near, flat, labels)
    if count is not None:
        labels = levels.with_count(near, points, labels, count, team)
    coarser = levels.coarser_levels(near, points, labels, team)
    finer = levels.finer_levels(
        communities, labels, resolution, levels.MOST_LEVELS - 1 - len(coarser)
    )
    noise = _final_noise(near, labels, noise, least, count)
    view = View(axes=axes, sphere=None)
    if sphere is not None:
        view["sphere"] = *sphere, 2 * float(lengths(flat - sphere[0])[~noise].max(initial=0))
    radii = landscape.smoothed(near.lengths[:, -1].copy(), near.graph, near.graph.shape[1] // 4, 1)
    return _by_row(
        view, space, near, radii, [*coarser, labels, *finer], len(coarser), noise, VOTERS
    )


def _unrounded(points: Floats) -> Floats:
    """The steps between a rounded column's values are no valleys."""
    some = thinned(points, 4096)
    if recording_steps(some, np.ones(len(some))) is None:
        return points
    steps = recording_steps(points, np.ones(len(points)))
    return points if steps is None else dithered(points, steps)


def _on_scale_of(near: Neighbourhoods, points: Floats) -> Floats:
    """The places' coordinates, in units that make the edges about as long as their lengths."""
    points, some = points.take(near.rows, axis=0), thinned_places(near.n, 256)
    points -= points[near.n // 2].copy()
    apart = lengths(points[some] - points[near.graph[some, -1]])
    return np.clip(points / (np.median(apart / near.lengths[some, -1]) or 1), -1e100, 1e100)


def _final_noise(
    near: Neighbourhoods, labels: Indices, noise: Mask, least: float, count: int | None
) -> Mask:
    sizes = sums_by(labels, near.weights * ~noise)
    if count is None:
        return noise | (sizes < least)[labels]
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
) -> Partition:
    labels = found[chosen]
    density = (medians_by(labels, radii)[labels] / radii).clip(max=1)
    strengths = landscape.agreement(labels, near.graph) * density * ~noise
    stacked, places = np.where(noise, -1, found).take(near.places, axis=1), near.places
    return Partition(
        view,
        space,
        stacked,
        chosen,
        strengths[places],
        radii[places],
        near.reaches[places],
        n_voters,
    )
