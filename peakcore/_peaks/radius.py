"""Chooses the radius: the one whose centres separate a sample of the rows best."""

import math
from typing import NamedTuple

import numpy as np

from peakcore._base.grouping import sums_by
from peakcore._base.rounding import dithered, recording_steps
from peakcore._base.samples import even_sample, thinned_places
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix, Rows
from peakcore._inputs.scales import share_a_unit
from peakcore._inputs.sparse import is_like_documents
from peakcore._kde.metric import MetricKDE
from peakcore._kde.paths import KDE, close_sums
from peakcore._kde.weighted import WeightedKDE
from peakcore._metrics.pairwise import pairwise, stored
from peakcore._metrics.space import Space
from peakcore._metrics.spaces import space_on
from peakcore._metrics.traits import EUCLIDEAN, SQUARED
from peakcore._peaks.picker import Picker
from peakcore._peaks.picking import Rules

LEAST_SAMPLE, MOST_SAMPLE, ROWS_A_SAMPLE = 1500, 4000, 120
STEP, MOST_STEPS = 1.25, 60
WIDEST = 2.5
# A radius spans this many steps of a rounded column, so that its values show as no ripple.
LEAST_STEPS = 2.0
MANY_COLUMNS = 12
# A sparse sample of more cells gets one radius for all columns.
MOST_UNPACKED = 1_000_000
# Under this silhouette no radius shows clear clusters, and the best would only set a few rows apart
# from all others. Then even sizes count too.
CLEAR = 0.7


class Judges(NamedTuple):
    """The points that a partition is scored on, and the row of the sample that each stands for."""

    points: Floats
    weights: Floats
    rows: Indices


def sample_size(n_distinct: int) -> int:
    return min(max(n_distinct // ROWS_A_SAMPLE, LEAST_SAMPLE), MOST_SAMPLE)


def auto_reach(sample: Rows, weights: Floats, span: Floats, rules: Rules, team: Team) -> Floats:
    """The length of one radius along each column, from an even sample of the sorted rows."""
    is_large = len(sample) * len(span) > MOST_UNPACKED
    if is_like_documents(sample) or (is_large and isinstance(sample, SparseRows)):
        places = thinned_places(len(sample), LEAST_SAMPLE + 1)
        space = space_on(SparseRows.of(sample).take(places), EUCLIDEAN)
        return np.full(len(span), metric_reach(space, weights[places], rules, team) or 1)
    points = dense(sample).astype(np.float64, copy=False)
    rules = Rules(None, rules.squash, rules.accept, rules.reject, False)
    usual = _usual_span(points)
    usual = np.where((usual > 0) & (10 * usual < span), usual, span)
    # Scaling each of many like columns by its range would drown the wide ones in the narrow.
    is_wide = len(span) >= MANY_COLUMNS and share_a_unit(points)
    if is_wide:
        usual = np.full(len(span), usual[np.ptp(points, axis=0) > 0].max(initial=0) or 1)
    Z = (points - points[len(points) // 2]) / usual
    judges, least = Judges(Z, weights, np.arange(len(Z))), np.zeros(len(span))
    if (steps := recording_steps(Z, weights)) is not None:
        judges = _unrounded(Z, weights, steps)
        least = LEAST_STEPS * np.average(steps, axis=0, weights=weights)
    # Wild rows aside, one radius as wide as this covers the data.
    radius = WIDEST * np.sqrt(np.quantile(((Z - np.median(Z, axis=0)) ** 2).sum(axis=1), 0.8))
    radii, found = [], []
    if not radius:
        return span / 2
    for _ in range(MOST_STEPS):
        radii.append(np.maximum(radius, least))
        rows = _centers(WeightedKDE(Z, weights, 1 / radii[-1], team), rules, team)
        squares = pairwise(Z[rows], Space(judges.points, SQUARED), team)
        found.append(_separation(squares, rows, judges, is_wide))
        if _are_too_many(len(rows), len(Z)) or radius < least.min():
            break
        radius /= STEP
    scores, best = _best(found, is_wide)
    if steps is None:
        return radii[best[len(best) // 2]] * usual
    # On a lattice several radii pick the same rows, and the widest leaves the least behind.
    return radii[scores.index(scores[best[0]])] * usual


def metric_reach(sample: Space, weights: Floats, rules: Rules, team: Team) -> float:
    """The same in a metric, or 0 if the rows are all equal."""
    rules, space = (
        Rules(None, rules.squash, rules.accept, rules.reject, False),
        stored(sample, team),
    )
    assert space.matrix is not None
    judges, radii, found = Judges(space.points, weights, np.arange(space.n)), [], []
    to_middle = space.matrix[np.einsum("ij,j->i", space.matrix, weights).argmin()]
    radius = WIDEST * float(np.quantile(to_middle, 0.8) or to_middle.max())
    for _ in range(MOST_STEPS if radius else 0):
        rows = _centers(MetricKDE(space.in_radii(radius), weights, team), rules, team)
        radii.append(radius)
        found.append(_separation((space.matrix[rows] / radius) ** 2, rows, judges, True))
        if _are_too_many(len(rows), space.n):
            break
        radius /= STEP
    return radii[(best := _best(found, True)[1])[len(best) // 2]] if radii else 0


def _are_too_many(n_centers: int, n_rows: int) -> bool:
    return n_centers > 2 * math.sqrt(n_rows) + 40 or n_centers >= n_rows - 1


def _best(found: list[tuple[float, float]], is_wide: bool) -> tuple[list[float], Indices]:
    """The score of each radius, and those that tie for the best."""
    scores = [silhouette for silhouette, _ in found]
    if is_wide and max(scores) < CLEAR:
        scores = [silhouette * evenness for silhouette, evenness in found]
    # Neighbouring radii count too, since the whole data will not behave just as the sample does.
    padded = np.pad(scores, 1, "edge")
    steady = (padded[1:-1] + 0.25 * (padded[:-2] + padded[2:])).round(9)
    return scores, np.flatnonzero(steady == steady.max())


def _unrounded(Z: Floats, weights: Floats, steps: Floats) -> Judges:
    """Copies of a rounded row would pass for a perfect cluster, so each moves within its step."""
    n_rows = round(min(weights.sum() / weights.min(), max(len(Z), MOST_SAMPLE)))
    places, shares = even_sample(weights, n_rows)
    places = places.repeat((shares * (n_rows / weights.sum())).round().astype(np.intp))
    return Judges(dithered(Z[places], steps[places]), np.ones(len(places)), places)


def _usual_span(points: Floats) -> Floats:
    """Each column's range, without values that lie far beyond the bulk."""
    ordered = np.sort(points, axis=0)
    trimmed = len(points) // 100 + (len(points) > 4)
    low, high = ordered[trimmed], ordered[~trimmed]
    margin = np.where(high > low, 10 * (high - low), np.inf)
    usual = (points >= low - margin) & (points <= high + margin)
    return points.max(0, where=usual, initial=-np.inf) - points.min(0, where=usual, initial=np.inf)


def _centers(kde: KDE, rules: Rules, team: Team) -> Indices:
    picker = Picker(kde, close_sums(kde, None, 1e-11, team)[kde.order], 0, rules, team)
    picker.advance()
    return picker.chosen()[0]


def _separation(
    squares: Matrix, rows: Indices, judges: Judges, with_evenness: bool
) -> tuple[float, float]:
    """The mean silhouette, by each judge's two nearest centres, and the chance that two judges have
    different centres. `squares` run from the centres, which are these rows, to the judges."""
    if len(rows) == 1:
        return 0, 0
    own, other = squares[0].copy(), np.full(len(judges.points), np.inf)
    for row in squares[1:]:
        beaten = np.maximum(own, row)
        np.minimum(other, beaten, out=other)
        np.minimum(own, row, out=own)
    scores = 1 - np.sqrt(own / np.maximum(other, 5e-324))
    # A centre is no evidence for itself; only its further copies are.
    selves = judges.rows.searchsorted(rows).clip(max=len(scores) - 1)
    selves = selves[judges.rows[selves] == rows]
    scores[selves] *= 1 - judges.weights.min() / judges.weights[selves]
    evenness = 1.0
    if with_evenness:
        shares = sums_by(squares.argmin(axis=0), judges.weights) / judges.weights.sum()
        evenness -= float((shares**2).sum())
    return float(np.average(scores, weights=judges.weights)), evenness
