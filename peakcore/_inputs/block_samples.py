"""Small summaries of all rows, the same for any chunking."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peakcore._base.lookup import fingerprints, locate
from peakcore._base.order import sort_rows
from peakcore._base.rows import gather
from peakcore._base.samples import at_marks, distinct_rows, even_offsets, marks, present_rows
from peakcore._base.spread import added, joined
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask, Matrix
from peakcore._inputs.blocks import Block, BlockedRows

# The values in a table that every worker gets.
TABLE_VALUES = 1 << 20

type Sample = tuple[Floats, Floats]
type Part = tuple[Matrix, Floats]


def present(block: Block) -> Part:
    """The rows of positive weight, and their weights."""
    if block.weights is None:
        return block.values, np.ones(len(block.values))
    rows = present_rows(block.weights)
    return (
        (block.values, block.weights) if rows is None else (block.values[rows], block.weights[rows])
    )


def distinct(points: Matrix, weights: Floats | None, team: Team) -> Sample:
    rows, merged = distinct_rows(points, weights, team)
    return gather(points, rows, team), merged


def count_distinct(rows: BlockedRows, enough: int) -> int:
    """How many rows differ, or any number from `enough` up. The first block often settles it."""
    for blocks in (rows.blocks.take([0]), rows.blocks):
        found = blocks.map(_some_fingerprints, enough)
        count = len(rows.reduce(found, partial(_union, enough), enough))
        if count >= enough or len(rows.blocks) == 1:
            break
    return count


def _some_fingerprints(block: Block, enough: int) -> NDArray[np.uint64]:
    values = present(block)[0]
    found = _union(enough, [fingerprints(values[: 4 * enough])])
    return found if len(found) == enough else _union(enough, [fingerprints(values)])


def _union(enough: int, parts: list[NDArray[np.uint64]]) -> NDArray[np.uint64]:
    ordered = np.sort(np.concatenate(parts))
    is_first = np.append(True, ordered[1:] != ordered[:-1])
    return ordered[is_first][:enough]


def sample_by_position(rows: BlockedRows, size: int) -> Sample:
    """An even sample of the rows in their given order, as sorted distinct rows. One pass."""
    edges = rows.weight_edges
    wanted = marks(rows.total_weight, even_offsets(size))
    parts = np.split(wanted, wanted.searchsorted(edges[1:-1], "right"))
    own = rows.blocks.of(part - edge for part, edge in zip(parts, edges, strict=False))
    unit = rows.total_weight / size
    found = rows.blocks.map(_at_marks, own, unit if size < rows.n else 0)
    return distinct(*rows.reduce(found, joined, size * rows.d // len(found)), rows.team)


def _at_marks(block: Block, wanted: Floats, unit: float) -> Part:
    values, weights = present(block)
    if not unit:
        return values, weights
    places, shares = at_marks(weights.cumsum(), wanted, unit)
    return values[places], shares


def sample_in_order(rows: BlockedRows, size: int) -> Sample:
    """The `even_sample` of the sorted distinct rows, without sorting them.

    A table of known rows cuts the order into gaps. One pass weighs the gaps, and the next splits
    those that hold a mark, until every mark lies on a known row.
    """
    wanted = marks(rows.total_weight, even_offsets(size))
    table, found = sample_by_position(rows, max(size, min(8 * size, TABLE_VALUES // rows.d)))[0], []
    while True:
        ends = rows.reduce(rows.blocks.map(_weigh_gaps, table), added, 2 * len(table)).cumsum()
        places = ends.searchsorted(wanted.clip(5e-324, ends[-1]))
        found.append(table[places[places % 2 == 1] // 2])
        wanted, gaps = wanted[places % 2 == 0], np.unique(places[places % 2 == 0] // 2)
        if not len(wanted):
            points, repeats = distinct(np.concatenate(found), None, rows.team)
            return points, repeats * (rows.total_weight / size)
        # Only the rows that border an open gap are still needed.
        borders = np.intersect1d(np.union1d(gaps - 1, gaps), np.arange(len(table)))
        table, is_open = table[borders], np.zeros(2 * len(borders) + 1, bool)
        is_open[2 * borders.searchsorted(gaps)] = True
        count = min(max(TABLE_VALUES // (len(gaps) * rows.d), 4), 64)
        splits = rows.blocks.map(_split_gaps, table, is_open, count)
        added_rows = rows.reduce(splits, partial(leaders, count), count * len(gaps) * rows.d).points
        table = distinct(np.vstack([table, added_rows]), None, rows.team)[0]


def _weigh_gaps(block: Block, table: Floats) -> Floats:
    return np.asarray(
        np.bincount(locate(block.values, table), block.weights, 2 * len(table) + 1), float
    )


def _split_gaps(block: Block, table: Floats, is_open: Mask, count: int) -> Entrants:
    values = present(block)[0]
    places = locate(values, table)
    rows = np.flatnonzero(is_open[places])
    points = values[rows].astype(float, copy=False)
    return leaders(count, [Entrants(points, places[rows], fingerprints(points) / 2**64)])


class Entrants(NamedTuple):
    """Rows that compete within groups."""

    points: Floats
    groups: Indices
    scores: Floats


def leaders(count: int, parts: list[Entrants]) -> Entrants:
    """The `count` distinct rows of highest score in each group, the smallest on a tie."""
    entrants: Entrants = joined(parts)
    if not len(entrants.points):
        return entrants
    with Team(1) as team:
        order, is_first = sort_rows(entrants.points, None, team)
    order = order[is_first]
    order = order[np.lexsort((-entrants.scores[order], entrants.groups[order]))]
    groups = entrants.groups[order]
    order = order[np.arange(len(order)) - groups.searchsorted(groups) < count]
    return Entrants._make(column[order] for column in entrants)


def first_distinct(rows: BlockedRows, count: int) -> Sample:
    """The first `count` of the sorted distinct rows, and their weights."""
    merge = partial(_first_distinct, count)
    return rows.reduce(rows.blocks.map(_own_distinct, count), merge, count * rows.d)


def _own_distinct(block: Block, count: int) -> Sample:
    return _first_distinct(count, [present(block)])


def _first_distinct(count: int, parts: Sequence[Part]) -> Sample:
    points, weights = joined(parts)
    with Team(1) as team:
        points, weights = distinct(points, weights, team)
    return points[:count].copy(), weights[:count].copy()
