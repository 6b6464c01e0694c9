"""Equal rows as one weighted row, and samples that draw no random numbers."""

import math

import numpy as np
from numpy.typing import NDArray

from peakcore._base.order import sort_rows
from peakcore._base.slices import full, places_of, take
from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask, Rows

GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


def present_rows(weights: Floats | None) -> Indices | None:
    """The rows of positive weight, or None if that is all of them."""
    return None if weights is None or weights.all() else np.flatnonzero(weights)


def merge_equal(
    rows: Indices, is_first: Mask, weights: Floats | None, team: Team
) -> tuple[Indices, Floats]:
    """From sorted rows, the first of each run of equal ones and the run's weight."""
    merged = full(len(rows), 1, float, team) if weights is None else take(weights, rows, team)
    if is_first.all():
        return rows, merged
    starts = places_of(is_first, team)
    return take(rows, starts, team), np.add.reduceat(merged, starts)


def distinct_rows(X: Rows, weights: Floats | None, team: Team) -> tuple[Indices, Floats]:
    """The distinct rows of positive weight in lexicographic order, and their weights."""
    return merge_equal(*sort_rows(X, present_rows(weights), team), weights, team)


def thinned[T: np.generic](rows: NDArray[T], most: int) -> NDArray[T]:
    """At most this many of the rows, equally far apart."""
    return rows[:: len(rows) // most + 1] if len(rows) > most else rows


def thinned_places(n: int, most: int) -> Indices:
    return np.arange(0, n, n // most + 1)


def typical_row(points: Rows) -> Floats:
    """The median of each column among a few rows, which a wild row cannot move."""
    if isinstance(points, SparseRows):
        return np.zeros(points.shape[1])
    few = np.sort(thinned(points, 31), axis=0)
    return few[len(few) // 2].astype(np.float64)


def without_wild_rows(points: Floats) -> Mask:
    """Those within ten times the usual distance of the middle. Any other would own an axis."""
    offsets = points - typical_row(points)
    squares = np.einsum("ij,ij->i", offsets, offsets)
    return squares <= 100 * np.median(squares)


def even_sample(weights: Floats, count: int) -> tuple[Indices, Floats]:
    """One place from each of `count` runs of equal weight, and the weight that it stands for."""
    return sample_by_ends(weights.cumsum(), even_offsets(count))


def even_offsets(count: int) -> Floats:
    """They vary, so that no period in the data can bias a sample."""
    return (np.arange(count) * GOLDEN_RATIO + 0.5) % 1


def sample_by_ends(ends: Floats, offsets: Floats) -> tuple[Indices, Floats]:
    """As `even_sample`, from the running sums of the weights, and with each place at the given
    share of the way through its run."""
    return at_marks(ends, marks(ends[-1], offsets), ends[-1] / len(offsets))


def at_marks(ends: Floats, wanted: Floats, unit: float) -> tuple[Indices, Floats]:
    """The places whose running weights reach the marks, each with `unit` for every mark."""
    places, repeats = np.unique(places_reaching(ends, wanted), return_counts=True)
    return places, repeats.astype(float) * unit


def places_reaching(ends: Floats, wanted: Floats) -> Indices:
    """For each mark, the first place whose running weight reaches it, or else the last."""
    return ends[:-1].searchsorted(wanted)


def even_places(weights: Floats, count: int) -> Indices:
    """Those of `even_sample`, with a heavy one as often as it is drawn."""
    ends = weights.cumsum()
    return places_reaching(ends, marks(ends[-1], even_offsets(count)))


def marks(total_weight: float, offsets: Floats) -> Floats:
    """The running weights at which a stratified sample takes its rows."""
    return (np.arange(len(offsets)) + offsets) * (total_weight / len(offsets))
