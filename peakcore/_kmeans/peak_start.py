"""Starts k-means from peaks of density, as Chen, Min, Zheng and Yang propose."""

import math

import numpy as np

from peakcore._base.rows import gather, taken
from peakcore._base.samples import distinct_rows, even_offsets
from peakcore._base.team import Team
from peakcore._base.types import Floats, Rows
from peakcore._kmeans.coreset import coreset
from peakcore._neighbors.extent import extent
from peakcore._neighbors.search import nearest_rows
from peakcore._peaks.subtractive import subtractive

SAMPLE_ROWS, SAMPLE_ROWS_A_CLUSTER = 4096, 16
# Bell widths to try, as shares of the typical distance from a row to one of k rows.
WIDTHS = (0.25, 0.35, 0.5, 0.7)


def peak_starts(
    X: Rows, weights: Floats | None, k: int, team: Team
) -> tuple[Rows, Floats, list[Floats]]:
    """A coreset, its weights, and k of its peaks at each width."""
    rows, weights = distinct_rows(X, weights, team)
    spaced = np.arange(k) * len(rows) // k
    landmarks = gather(X, rows[spaced], team)
    labels, squares = nearest_rows(X, landmarks, None, team)
    labels, squares = labels[rows], squares[rows]
    if len(rows) > (size := SAMPLE_ROWS + SAMPLE_ROWS_A_CLUSTER * k):
        places, shares = coreset(labels, squares, weights, even_offsets(size))
        # The landmarks join it, since heavy rows could leave it fewer than k distinct ones.
        places, weights = np.append(places, spaced), np.append(shares, weights[spaced])
        rows, squares = rows[places], squares[places]
    points = taken(X, rows, team)
    if not squares.any():
        return points, weights, [landmarks]
    # The cap keeps a wild row from setting the scale.
    squares = squares.clip(max=100 * np.median(squares[squares > 0]))
    reach = math.sqrt(np.average(squares, weights=weights))

    def peaks(width: float) -> Floats:
        return subtractive(
            points,
            sigma=max(width * reach, 1e-90 * np.ptp(extent(points, None, team), axis=0).max()),
            n_clusters=k,
            sample_weight=weights,
            n_threads=team.n_threads,
            progress=False,
        ).centers

    return points, weights, [peaks(width) for width in WIDTHS]
