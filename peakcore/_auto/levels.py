"""Nested labellings around the chosen one, and a labelling with a given count."""

from typing import Any

import numpy as np

from peakcore._auto import landscape, tuning
from peakcore._auto.agglomeration import Agglomeration
from peakcore._auto.communities import Communities, Silhouettes
from peakcore._auto.coordinates import Coordinates
from peakcore._auto.neighbourhoods import Neighbourhoods
from peakcore._base.grouping import packed, sums_by
from peakcore._base.slices import full, take, tally
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._hierarchy.cutting import cut
from peakcore._hierarchy.trees import linkage

MOST_LEVELS = 6
# Coarser levels are tried at counts this factor apart, and compete in bands that end at these.
COUNT_STEP, BANDS = 1.15, (1.45, 2.5)
# From one finer level to the next, the resolution grows by this factor.
REFINING = 2.0
# For a given count, a cluster counts once it has this share of an even one's weight.
SIZEABLE = 0.1


def _agglomeration(near: Neighbourhoods, labels: Indices, team: Team) -> Agglomeration:
    radii, k = full(near.n, 1, float, team), int(labels.max()) + 1
    borders = landscape.borders(labels, near.graph, radii, near.lengths, 0, team)
    sizes, weights = tally(labels, None, k, team), tally(labels, near.weights, k, team)
    return Agglomeration(*borders, sizes, weights, np.ones(k), team)


def without_small(near: Neighbourhoods, labels: Indices, least: float, team: Team) -> Indices:
    """A lighter cluster joins a neighbour, if it has one."""
    return packed(_agglomeration(near, labels, team).run(least)[0])[labels] if least else labels


def joined(
    near: Neighbourhoods, points: Coordinates, labels: Indices, counts: list[int], team: Team
) -> list[Indices]:
    """Each cluster's group at each of some falling counts. They join first across their borders,
    and then, where there are none, by Ward's criterion."""
    if not counts:
        return []
    merges = _agglomeration(near, labels, team).run(np.inf)[1].tolist()
    parents, done, found = np.arange(labels.max() + 1), 0, []
    for count in counts:
        for kept, gone in merges[done : (done := len(parents) - count)]:
            parents[gone] = kept
        while (parents != parents[parents]).any():
            parents = parents[parents]
        found.append(packed(parents))
    if (apart := len(parents) - len(merges)) > counts[-1]:
        parts = found[-1]
        tree = _ward(near, points, parts[labels], team)
        found = [
            cut(tree, k)[parts] if k < apart else each
            for k, each in zip(counts, found, strict=True)
        ]
    return found


def _ward(near: Neighbourhoods, points: Coordinates, labels: Indices, team: Team) -> Floats:
    return _ward_tree(points.means(labels, near.weights), sums_by(labels, near.weights), team)


def _ward_tree(points: Floats, weights: Floats, team: Team) -> Floats:
    options: dict[str, Any] = {"n_threads": team.n_threads, "progress": False}
    return linkage(points, "ward", metric="euclidean", sample_weight=weights, **options)


def ward_cut(points: Floats, weights: Floats, count: int, team: Team) -> Indices:
    return cut(_ward_tree(points, weights, team), count)


def coarser_levels(
    near: Neighbourhoods, points: Coordinates, labels: Indices, team: Team
) -> list[Indices]:
    """From coarse to fine: the best-parted one from each band of counts."""
    k = int(labels.max()) + 1
    counts = sorted({round(k / COUNT_STEP**i) for i in range(1, 100)} - {0, 1, k}, reverse=True)
    found = joined(near, points, labels, counts, team)
    if len(found) > len(BANDS) + 1:
        judge = Silhouettes(points, near.weights, labels, team)
        scores = np.array([judge.of(each) for each in found])
        bands = np.digitize(k / np.array(counts), BANDS)
        found = [
            found[np.where(bands == band, scores, -np.inf).argmax()] for band in np.unique(bands)
        ]
    return [take(each, labels, team) for each in found[::-1]]


def finer_levels(
    communities: Communities, labels: Indices, resolution: float, most: int
) -> list[Indices]:
    found = [labels]
    for _ in range(2 * most):
        resolution *= REFINING
        finer = communities.within(found[-1], resolution)
        if finer.max() > found[-1].max():
            found.append(finer)
        if len(found) > most:
            break
    return found[1:]


def with_count(
    near: Neighbourhoods,
    points: Coordinates,
    labels: Indices,
    count: int,
    communities: Communities | None,
    team: Team,
) -> Indices:
    """Split into communities until enough are sizeable, and join those."""
    least = SIZEABLE * near.weights.sum() / count

    def n_sizeable(labels: Indices) -> int:
        return int((sums_by(labels, near.weights) >= least).sum())

    if labels.max() + 1 == count:
        return labels
    if labels.max() + 1 < count or (labels.max() + 1 > 2 * count > 2 * n_sizeable(labels)):
        communities = communities or Communities(near, team)
        parents, resolution = labels, tuning.USUAL_RESOLUTION / 20
        while n_sizeable(labels) < count and resolution < 4 * near.n:
            labels, resolution = communities.within(parents, resolution), resolution * 1.4
        labels = labels if labels.max() + 1 >= count else np.arange(near.n)
    n_found = int(labels.max()) + 1
    n_joined = min(count + n_found - n_sizeable(labels), n_found)
    labels = joined(near, points, labels, [n_joined], team)[0][labels]
    return (
        cut(_ward(near, points, labels, team), count)[labels] if labels.max() >= count else labels
    )
