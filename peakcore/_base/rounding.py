"""The steps to which values were rounded, as ages, counts and ratings are."""

import numpy as np

from peakcore._base.types import Floats

# Fewer values are more likely to be categories than a scale.
LEAST_LEVELS = 4
# Of the rows, at least this share must repeat a value.
LEAST_TIED = 0.5
# Logarithms of counts have uneven steps, but a gap over this many usual ones is a real gap.
MOST_UNEVEN = 5


def recording_steps(points: Floats, weights: Floats) -> Floats | None:
    """For each value of a rounded column the gap to the next value, and else 0; None if no column
    is rounded. A row counts as often as its weight holds the least."""
    gaps = np.diff(np.sort(points, axis=0), axis=0)
    n_gaps = np.count_nonzero(gaps, axis=0)
    n_rows = weights.sum() / max(weights.min(), 1e-18 * weights.max())
    rounded = (n_gaps >= LEAST_LEVELS - 1) & (n_gaps < (1 - LEAST_TIED) * n_rows)
    if not rounded.any():
        return None
    steps = np.zeros(points.shape)
    for j in np.flatnonzero(rounded):
        owners, between = np.unique(points[:, j], return_inverse=True)[1], gaps[gaps[:, j] > 0, j]
        nearest = np.minimum(np.append(between, np.inf), np.append(np.inf, between))
        usual = np.median(between)
        steps[:, j] = np.where(nearest > MOST_UNEVEN * usual, usual, nearest)[owners]
    return steps


def dithered(points: Floats, steps: Floats) -> Floats:
    """The rows spread over their steps in a fixed pattern, as they may have been before."""
    return points + (np.random.default_rng(0).random(points.shape) - 0.5) * steps
