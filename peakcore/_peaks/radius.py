"""Chooses the radius: the one whose centres separate a sample of the rows best."""

import numpy as np

from peakcore._base.arguments import Floats
from peakcore._base.team import Team
from peakcore._peaks.cloud import Cloud
from peakcore._peaks.paths import close_sums
from peakcore._peaks.picker import Picker
from peakcore._peaks.picking import Rules
from peakcore._simd.dispatch import Combine, Finish
from peakcore._space.pairwise import pairwise
from peakcore._space.space import Space

LEAST_SAMPLE, MOST_SAMPLE, ROWS_A_SAMPLE = 1500, 4000, 120
STEP, MOST_STEPS = 1.25, 60
WIDEST = 2.5


def sample_size(n_distinct: int) -> int:
    return min(max(n_distinct // ROWS_A_SAMPLE, LEAST_SAMPLE), MOST_SAMPLE)


def auto_reach(points: Floats, weights: Floats, span: Floats, rules: Rules, team: Team) -> Floats:
    """The length of one radius along each column, from an even sample of the sorted rows."""
    rules = Rules(None, rules.squash, rules.accept, rules.reject, False)
    usual = _usual_span(points)
    usual = np.where((usual > 0) & (10 * usual < span), usual, span)
    Z = (points - points[len(points) // 2]) / usual
    # Wild rows aside, one radius as wide as this covers the data.
    radius = WIDEST * np.sqrt(np.quantile(((Z - np.median(Z, axis=0)) ** 2).sum(axis=1), 0.8))
    radii, scores = [], []
    for _ in range(MOST_STEPS if radius else 0):
        score, count = _separation(Z, weights, radius, rules, team)
        radii.append(radius)
        scores.append(score)
        if count > 2 * np.sqrt(len(Z)) + 40 or count >= len(Z) - 1:
            break
        radius /= STEP
    if not radii:
        return span / 2
    # Neighbouring radii count too, since the whole data will not behave just as the sample does.
    padded = np.pad(scores, 1, "edge")
    steady = (padded[1:-1] + 0.25 * (padded[:-2] + padded[2:])).round(9)
    best = np.flatnonzero(steady == steady.max())
    return radii[best[len(best) // 2]] * usual


def _usual_span(points: Floats) -> Floats:
    """Each column's range, without values that lie far beyond the bulk."""
    ordered = np.sort(points, axis=0)
    trimmed = len(points) // 100 + (len(points) > 4)
    low, high = ordered[trimmed], ordered[~trimmed]
    margin = np.where(high > low, 10 * (high - low), np.inf)
    usual = (points >= low - margin) & (points <= high + margin)
    return points.max(0, where=usual, initial=-np.inf) - points.min(0, where=usual, initial=np.inf)


def _separation(
    Z: Floats, weights: Floats, radius: float, rules: Rules, team: Team
) -> tuple[float, int]:
    """The mean silhouette, by each row's two nearest centres, and the number of centres."""
    cloud = Cloud(Z, weights, np.full(Z.shape[1], 1 / radius), team)
    picker = Picker(cloud, close_sums(cloud, None, 1e-11, team)[cloud.order], 0, rules, team)
    picker.advance()
    rows, centers, _ = picker.chosen()
    if len(rows) == 1:
        return 0, 1
    squares = pairwise(centers, Space(Z, Combine.SQUARES, Finish.NOTHING, False), team)
    own, other = squares[0].copy(), np.full(len(Z), np.inf)
    for row in squares[1:]:
        np.minimum(other, np.maximum(own, row), out=other)
        np.minimum(own, row, out=own)
    scores = 1 - np.sqrt(own / np.maximum(other, 5e-324))
    # A centre is no evidence for itself; only its further copies are.
    scores[rows] *= 1 - weights.min() / weights[rows]
    return float((scores * weights).sum() / weights.sum()), len(rows)
