"""Starts k-means from peaks of density, as Chen, Min, Zheng and Yang propose."""

import math

import numpy as np

from peakcore._base.arguments import Floats
from peakcore._base.distinct import distinct_rows, even_sample
from peakcore._base.rows import gather
from peakcore._partition.iteration import Fit, Problem
from peakcore._partition.polishing import polished
from peakcore._peaks.subtractive import subtractive
from peakcore._space.search import nearest_rows

SAMPLE_ROWS, SAMPLE_ROWS_A_CLUSTER = 4096, 16
# Bell widths to try, as shares of the typical distance from a row to one of k rows.
WIDTHS = (0.25, 0.35, 0.5, 0.7)


def peak_centers(problem: Problem, k: int) -> Floats:
    """Find k peaks in an even sample at each width, let them settle there, and keep the best."""
    team = problem.team
    rows, weights = distinct_rows(problem.X, problem.weights, team)
    spaced = np.arange(k) * len(rows) // k
    landmarks = gather(problem.X, rows[spaced], team)
    if len(rows) > (size := SAMPLE_ROWS + SAMPLE_ROWS_A_CLUSTER * k):
        places, shares = even_sample(weights, size)
        # The landmarks join it, since heavy rows could leave it fewer than k distinct ones.
        rows, weights = rows[np.append(places, spaced)], np.append(shares, weights[spaced])
    points = gather(problem.X, rows, team)
    squares = nearest_rows(points, landmarks, None, team)[1]
    if not squares.any():
        return landmarks
    # The cap keeps a wild row from setting the scale.
    squares = squares.clip(max=100 * np.median(squares[squares > 0]))
    reach = math.sqrt(np.average(squares, weights=weights))
    sample = Problem(points, weights, problem.spherical, problem.max_iter, problem.tol, team)

    def settled(width: float) -> Fit:
        sigma = max(width * reach, 1e-90 * np.ptp(points, axis=0).max())
        peaks = subtractive(
            points,
            sigma=sigma,
            n_clusters=k,
            sample_weight=weights,
            n_threads=team.n_threads,
            progress=False,
        )
        return sample.solve(peaks.centers)

    # Peaks crowd where rows are dense, more than the inertia would have them.
    return polished(sample, min(map(settled, WIDTHS), key=lambda fit: fit.inertia)).centers
