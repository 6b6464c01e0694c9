"""The space in which neighbours are sought, and whether it holds shapes or communities."""

from typing import TypedDict

import numpy as np

from peakcore._auto import tuning
from peakcore._base.samples import thinned, thinned_places, without_wild_rows
from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask, Matrix
from peakcore._metrics.axes import FARTHEST, PrincipalAxes, principal_axes
from peakcore._metrics.directions import unit_rows
from peakcore._metrics.pairwise import pairwise
from peakcore._metrics.projection import on_axes
from peakcore._metrics.space import Space
from peakcore._metrics.traits import SQUARED
from peakcore._neighbors.geodesics import nearest_along
from peakcore._neighbors.graph import nearest_neighbors
from peakcore._neighbors.index import Index

SHAPE_AXES = 3
ROWS_FOR_AXES = 4096
ROWS_FOR_TEST, LEAST_FOR_TEST = 500, 30
TEST_NEIGHBOURS = 6
STANDARD_ERRORS = 2.5
LANDMARKS, SKETCH_COLUMNS = 96, 32
# With this many columns, far rows are drawn in.
MANY_COLUMNS = 16


class View(TypedDict):
    """Results store it."""

    axes: tuple[Floats, Floats] | None  # an origin, and the axes as columns
    # The middle, the height of the lift, and the distance from the middle where noise begins.
    sphere: tuple[Floats, float, float] | None


def seen_in(view: View, points: Floats, team: Team) -> tuple[Floats, Mask]:
    """The points in the view, and which lie beyond its horizon."""
    points = on_axes(points, view["axes"], team)
    if (sphere := view["sphere"]) is None:
        return points, np.zeros(len(points), bool)
    return lifted(points, *sphere[:2], team), lengths(points - sphere[0]) > sphere[2]


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def _tame(sample: Floats) -> Floats:
    return sample if (kept := without_wild_rows(sample)).all() else sample[kept]


def sphere_for(points: Floats) -> tuple[Floats, float]:
    sample = thinned(points, ROWS_FOR_AXES)
    middle = _tame(sample).mean(axis=0)
    return middle, tuning.LIFT * float(np.median(lengths(sample - middle))) or 1.0


def lifted(points: Floats, middle: Floats, height: float, team: Team) -> Floats:
    """In many columns the rows near the middle are everyone's neighbours. On a sphere none is."""
    return np.asarray(
        unit_rows(np.column_stack([points - middle, np.full(len(points), height)]), team)
    )


def lowered(points: Matrix, height: float) -> Floats:
    """The reverse of `lifted`, about the middle."""
    return np.asarray(
        points[:, :-1] * (height / points[:, -1:].astype(float).clip(1e-140 * height))
    )


def informative_axes(points: Floats, team: Team) -> tuple[Floats, Floats] | None:
    """An origin and the leading axes, up to where the variance is as flat as pure noise."""
    if points.shape[1] < 4:
        return None
    sample = _tame(thinned(points, ROWS_FOR_AXES))
    origin, varies = sample.mean(axis=0), np.ptp(sample, axis=0) > 0
    if (d := int(varies.sum())) < 4:
        return None
    centred = (sample - origin).compress(varies, axis=1)
    if d >= MANY_COLUMNS:  # There a few far rows would make an axis each.
        radii = lengths(centred).clip(1e-300)
        centred *= (FARTHEST * np.median(radii) / radii).clip(max=1)[:, None]
    spectrum = principal_axes(centred, team)
    variances = spectrum.squares
    # The Marchenko-Pastur law gives the largest variance that noise alone would show.
    # Long tails leave fewer rows that count.
    squares, left = lengths(spectrum.centred) ** 2, d - np.arange(len(variances))
    n = squares.sum() ** 2 / (squares**2).sum()
    edges = variances[::-1].cumsum()[::-1] / left * (1 + np.sqrt(left / n)) ** 2
    is_noise = (variances <= tuning.NOISE_EDGE * edges) | (variances < 1e-14 * variances[0])
    count = min([*np.flatnonzero(is_noise & (left >= 3)), len(variances)])
    if 0 < count <= SHAPE_AXES and _hides_communities(spectrum, count, team):
        count = SHAPE_AXES + 1
    if count > SHAPE_AXES and _is_thin(spectrum, team):
        count = max(int((variances[:SHAPE_AXES] > 4 * variances[SHAPE_AXES]).sum()), 1)
    elif count > SHAPE_AXES:
        rank = int((variances > 1e-14 * variances[0]).sum())
        count = min(round(count * tuning.AXES_MARGIN), round(tuning.MOST_AXES), rank)
    if count in (0, d):
        return None
    axes = np.zeros((points.shape[1], count))
    axes[varies] = spectrum.leading(count)
    return origin, axes


def _hides_communities(spectrum: PrincipalAxes, count: int, team: Team) -> bool:
    """The last of some leading principal components have a flat spectrum too, but are no noise."""
    sample, axes = thinned(spectrum.centred, ROWS_FOR_TEST), spectrum.leading(count)
    rest = sample - np.einsum("ik,jk->ij", np.einsum("ij,jk->ik", sample, axes), axes)
    return rest.shape[1] <= tuning.MOST_AXES and has_communities(rest, True, team)


def _is_thin(spectrum: PrincipalAxes, team: Team) -> bool:
    """Whether the rows spread less beyond three axes than between neighbours, so that nothing can
    hide there."""
    share = spectrum.squares[SHAPE_AXES:].sum() / spectrum.squares.sum()
    if share > tuning.THIN_REMAINDER or len(spectrum.centred) < LEAST_FOR_TEST:
        return False
    sample = thinned(spectrum.centred, ROWS_FOR_TEST)
    near = np.exp(2 * np.median(_log_distances(sample, team)[:, -1]))
    return bool(share * (lengths(sample) ** 2).mean() < 0.75 * near)


def coordinates_of(space: Space, team: Team) -> Floats:
    """Its own, or else by scaling from landmarks (de Silva and Tenenbaum, 2004)."""
    if space.traits.coordinates:
        return space.points
    places = thinned_places(space.n, LANDMARKS)
    if space.source is not None and space.source.is_graph:
        apart = _geodesics(space, places, team)
    else:
        apart = pairwise(space.points, space.take(places, team), team)
    squares = np.nan_to_num(apart / (np.nanmax(apart) or 1), nan=1) ** 2
    means = squares[places].mean(axis=0)
    values, vectors = np.linalg.eigh((means[:, None] + means - means.mean() - squares[places]) / 2)
    # Negative values are the metric's departure from a Euclidean one, and so its level of noise.
    kept = np.flatnonzero(values > max(-values[0], 1e-4 * values[-1]))[::-1]
    if not len(kept):
        return np.zeros((space.n, 1))
    return on_axes(squares, (means, vectors[:, kept] / (-2 * np.sqrt(values[kept]))), team)


def _geodesics(space: Space, landmarks: Indices, team: Team) -> Floats:
    """From each place to each landmark along the graph, or NaN where no path leads."""
    places, found = nearest_along(space, landmarks, space.n - 1, team)
    apart, columns = np.full((space.n + 1, len(landmarks)), np.nan), np.arange(len(landmarks))
    apart[places.clip(max=space.n), columns[:, None]], apart[landmarks, columns] = found, 0
    return apart[:-1]


def sketch_of(rows: SparseRows) -> Matrix:
    """Each column is added to one of a few, with a sign, which keeps distances roughly (Charikar,
    Chen and Farach-Colton, 2002)."""
    rng, (n, d) = np.random.default_rng(0), rows.shape
    signed = rows.scaled(rng.choice([-1, 1], d) / (np.abs(rows.values).max(initial=0) or 1))
    cells = rows.spread(np.arange(n) * SKETCH_COLUMNS)
    cells += rng.integers(SKETCH_COLUMNS, size=d)[rows.columns]
    sketch = np.zeros((n, SKETCH_COLUMNS), np.float32)
    np.add.at(sketch.reshape(-1), cells, signed.values.astype(np.float32))
    return sketch


def has_communities(points: Floats, has_own_columns: bool, team: Team) -> bool:
    """Whether the rows spread in many directions, and yet huddle more than those of one Gaussian,
    and more than they would if their columns were independent."""
    sample = thinned(points, ROWS_FOR_TEST)
    if points.shape[1] <= SHAPE_AXES or len(sample) < LEAST_FOR_TEST:
        return False
    sample = _tame(sample)
    sample = sample - sample.mean(axis=0)
    sample /= np.abs(sample).max() or 1
    squares = principal_axes(sample, team).squares
    if squares[:SHAPE_AXES].sum() > tuning.SHAPE_VARIANCE * squares.sum():
        near = _log_distances(sample, team)
        # In m dimensions, the distance to the j-th neighbour grows as j^(1/m).
        if (near[:, -1:] - near[:, :-1]).mean() * tuning.SHAPE_DIMENSION > 1:
            return False
    rng, spreads = np.random.default_rng(0), np.sqrt(squares / squares.sum())
    nulls = [rng.normal(size=(len(sample), len(spreads))) * spreads]
    if has_own_columns:
        nulls.append(rng.permuted(sample, axis=0))
    own = _crowding(sample, team)
    for null in nulls:
        other = _crowding(null, team)
        error = np.hypot(own.std(), other.std()) / np.sqrt(len(own))
        if other.mean() - own.mean() < max(tuning.CONCENTRATION, STANDARD_ERRORS * error):
            return False
    return True


def _crowding(sample: Floats, team: Team) -> Floats:
    """On the sphere, since the middle of one blob with long tails is crowded too."""
    return _log_distances(lifted(sample, np.zeros(sample.shape[1]), 1e-9, team), team).mean(axis=1)


def _log_distances(sample: Floats, team: Team) -> Floats:
    index = Index(Space(np.ascontiguousarray(sample), SQUARED), team)
    return np.log(nearest_neighbors(index, TEST_NEIGHBOURS, team)[1].clip(1e-18)) / 2
