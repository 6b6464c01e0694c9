"""k-means on a stream, in bounded memory.

Each row joins the running mean of its nearest centre. That alone would leave the centres where the
stream began, so a coreset of all rows is kept too, and the centres are fitted to it again whenever
the stream has grown much or has brought rows that they serve badly.
"""

from typing import TypedDict

import numpy as np

from peakcore._base.grouping import sums_by
from peakcore._base.rows import add_by, gather
from peakcore._base.samples import even_offsets
from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix, Rows
from peakcore._kmeans.coreset import coreset
from peakcore._kmeans.in_memory import InMemoryKMeans
from peakcore._kmeans.polishing import HASTE, Breathing
from peakcore._neighbors.search import nearest_rows

KEPT_ROWS, KEPT_ROWS_A_CLUSTER = 1024, 80
# A review is due once the weight has grown by this factor, or this share of it has gone to other
# centres than usual, or the cost is higher by this share than usual rows would have made it.
GROWTH, SHIFT, SURPRISE = 8, 0.1, 0.08
# The coreset is drawn again once it has so many times its rows.
SLACK = 3


class Stream(TypedDict):
    """Estimators store it."""

    centers: Floats
    counts: Floats  # the weight behind each centre
    parts: list[tuple[Floats, Floats]]  # the coreset's points and weights
    reviewed_counts: Floats
    reviewed_cost: float
    new_cost: float


def stream_from(centers: Floats, counts: Floats, cost: float) -> Stream:
    """The centres stand for any rows so far."""
    parts = [(centers[counts > 0], counts[counts > 0])]
    return Stream(
        centers=centers,
        counts=counts,
        parts=parts,
        reviewed_counts=counts,
        reviewed_cost=cost,
        new_cost=0,
    )


def absorb(stream: Stream, rows: Rows, weights: Floats, reviews: bool, team: Team) -> None:
    """Sparse rows only join the running means, since few of them could not stand for the rest."""
    centers, before = stream["centers"], stream["counts"]
    labels, squares = nearest_rows(rows, centers, None, team)
    added = sums_by(labels, weights, len(centers))
    counts, pulls = before + added, add_by(labels, rows, weights, -added[:, None] * centers)
    stream["centers"], stream["counts"] = centers + pulls / counts.clip(5e-324)[:, None], counts
    if not (reviews and isinstance(rows, np.ndarray) and added.any()):
        return
    costs, total = weights * squares, float(counts.sum())
    stream["new_cost"] += float(costs.sum())
    size = KEPT_ROWS + KEPT_ROWS_A_CLUSTER * len(centers)
    stream["parts"].append(_thinned(rows, weights, costs, size * added.sum() / total, team))
    if sum(len(shares) for _, shares in stream["parts"]) > SLACK * size:
        _draw_again(stream, size, team)
    if _is_review_due(stream, total):
        _review(stream, team)


def _is_review_due(stream: Stream, total: float) -> bool:
    counts, cost = stream["reviewed_counts"], stream["reviewed_cost"]
    if total >= GROWTH * (weight := counts.sum()):
        return True
    shifted = np.abs(stream["counts"] - counts * (total / weight)).sum() / 2
    return bool(
        shifted > SHIFT * total
        or cost + stream["new_cost"] > (1 + SURPRISE) * cost * total / weight
    )


def _thinned(
    rows: Matrix, weights: Floats, costs: Floats, count: float, team: Team
) -> tuple[Floats, Floats]:
    """About so many rows, drawn by weight and by cost."""
    chances = weights * (count / weights.sum()) + costs * (count / (costs.sum() or 1))
    chances = np.minimum(chances, 1)
    ends = chances.cumsum()
    kept = ends.searchsorted(np.arange(min(ends[-1] / 2, 0.5), ends[-1]))
    return gather(rows, kept, team), weights[kept] / chances[kept]


def _joined(stream: Stream) -> tuple[Floats, Floats]:
    points, weights = map(np.concatenate, zip(*stream["parts"], strict=True))
    stream["parts"] = [(points, weights)]
    return points, weights


def _draw_again(stream: Stream, size: int, team: Team) -> None:
    points, weights = _joined(stream)
    labels, squares = nearest_rows(points, stream["centers"], None, team)
    places, weights = coreset(labels, squares, weights, even_offsets(3 * size // 2))
    stream["parts"] = [(points[places], weights)]


def _review(stream: Stream, team: Team) -> None:
    sample, k = InMemoryKMeans(False, 100, 1e-4, team, *_joined(stream)), len(stream["centers"])
    depth = max(2, k // 5)
    if sample.n_distinct(k + depth) < k + depth:
        return
    search = Breathing(sample, sample.solve(stream["centers"], 3 * HASTE))
    if search.best.inertia:
        search.breathe(search.costliest_splits(depth))
    fit = search.best
    stream["centers"], stream["counts"] = fit.centers, fit.sizes
    stream["reviewed_counts"], stream["reviewed_cost"] = fit.sizes, fit.inertia
    stream["new_cost"] = 0
