"""Spaces of points that are dense or sparse, and the points that a result keeps."""

from dataclasses import replace

import numpy as np

from peakcore._base.order import sort_rows
from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask, Matrix, Rows
from peakcore._metrics.source import Source
from peakcore._metrics.space import Space
from peakcore._metrics.traits import TAGGED_COSINE, Traits
from peakcore._simd.dispatch import Combine


def space_on(points: Rows, traits: Traits) -> Space:
    if isinstance(points, SparseRows):
        return _numbered(points, traits, numbers := np.arange(len(points)), numbers)
    if not traits.takes_zeros or not (is_zero := zero_rows(points)).any():
        return Space(points, traits)
    return Space(_tagged(points, is_zero), TAGGED_COSINE)


def ranked_space(points: Rows, traits: Traits, team: Team) -> Space:
    """The points of sparse rows are their ranks, and so sort and repeat as the rows do."""
    if not isinstance(points, SparseRows):
        return space_on(points, traits)
    order, is_first = sort_rows(points, None, team)
    if traits.takes_zeros:
        is_first = is_first | zero_rows(points)[order]
    ranks = np.empty(len(points), np.intp)
    ranks[order] = is_first.cumsum() - 1
    return _numbered(points, traits, order[is_first], ranks)


def beside(points: Rows, others: Rows, traits: Traits) -> tuple[Space, Matrix]:
    """A space of the points, and the others as its own would be."""
    n = len(points)
    if isinstance(points, SparseRows) or isinstance(others, SparseRows):
        both = space_on(SparseRows.of(points).above(SparseRows.of(others)), traits)
    elif traits.takes_zeros and (zero_rows(points).any() or zero_rows(others).any()):
        both = space_on(np.vstack([points, others]), traits)
    else:
        return Space(points, traits), others
    return both.on(both.points[:n]), both.points[n:]


def kept_points(space: Space, rows: Indices | None = None) -> Rows:
    """In a form that means something without the space."""
    points = space.points if rows is None else space.points.take(rows, axis=0)
    if (source := space.source) is not None and not source.is_graph:
        return source.rows.take(source.listed[points[:, 0].astype(np.intp)])
    return np.ascontiguousarray(points[:, :-1]) if space.traits.tagged else points


def zero_rows(points: Rows) -> Mask:
    if isinstance(points, SparseRows):
        return np.asarray(points.counts() == 0)
    is_zero: Mask = points[:, 0] == 0
    is_zero[is_zero] = ~points[is_zero].any(axis=1)
    return is_zero


def _numbered(rows: SparseRows, traits: Traits, listed: Indices, numbers: Indices) -> Space:
    source = Source(rows, traits, listed)
    traits = replace(traits, combine=Combine.SPARSE, column_cost=source.pair_cost)
    traits = replace(traits, triangle=False, boxes=False, coordinates=False)
    return Space(numbers[:, None].astype(np.float64), traits, source=source)


def _tagged(points: Matrix, is_zero: Mask) -> Floats:
    """A last column tells the rows of zeros apart, for the kernel to put each at a right angle to
    all others. Tags just under 1 keep every geometric lower bound true."""
    return np.column_stack([points, is_zero * (1 - is_zero.cumsum() * 2.0**-40)])
