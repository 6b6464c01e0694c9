"""From a Dask array or data frame to blocks of checked rows."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from statistics import median_low
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np

from peakcore._base.errors import renumbered
from peakcore._base.order import sort_rows
from peakcore._base.team import Team
from peakcore._base.types import Matrix
from peakcore._inputs.arrays import Data, Shifts, read_like, shifts_of, unchecked
from peakcore._inputs.blocks import Block
from peakcore._inputs.names import Names
from peakcore._inputs.tables import require_cells
from peakcore._inputs.weights import nonnegative_weights, require_weight_for_each
from peakcore._kmeans.kmeans import of_directions
from peakcore._metrics.directions import unit_rows
from peakcore.distributed._graphs import DaskSpread
from peakcore.distributed._order import NO_FIXED_ORDER, is_aligned, shuffles_on_disk

# Shorter chunks are joined, since a task costs about a millisecond.
LEAST_VALUES, LEAST_ROWS = 1 << 18, 4096
WEIGHT_COLUMN = "__peakcore_weight__"


class Reading(NamedTuple):
    """`like` has no rows, and gives the columns. `row_bytes` is the room that a row may take."""

    name: str
    like: Data[Matrix]
    spherical: bool
    n_threads: int
    row_bytes: int


@dataclass(frozen=True)
class Chunks:
    """The caller's chunks, each with all its columns."""

    collection: Any
    items: DaskSpread[Any]
    lengths: list[int]
    like: Data[Matrix]
    has_fixed_order: bool

    def groups(self) -> list[list[int]]:
        """The chunks of each block."""
        groups: list[list[int]] = []
        size = least = max(LEAST_VALUES // self.like.values.shape[1], LEAST_ROWS)
        for place in np.flatnonzero(self.lengths).tolist():
            if size >= least:
                groups.append([])
                size = 0
            groups[-1].append(place)
            size += self.lengths[place]
        return groups

    def weights(self, sample_weight: Any) -> DaskSpread[Any] | None:
        """For each block by position, or the chunks again with their own."""
        if sample_weight is None:
            return None
        if not self.has_fixed_order and is_aligned(self.collection, sample_weight):
            frame = self.collection.to_frame() if self.collection.ndim == 1 else self.collection
            return DaskSpread.of_chunks(frame.assign(**{WEIGHT_COLUMN: sample_weight}))
        if hasattr(sample_weight, "to_dask_array"):
            fixed = chunks_of(sample_weight, "sample_weight", shift=False).has_fixed_order
            sample_weight = sample_weight.to_dask_array()
        else:
            fixed = not dask.is_dask_collection(sample_weight) or not shuffles_on_disk(
                sample_weight.dask
            )
        if not (fixed and self.has_fixed_order):
            raise ValueError(f"sample_weight cannot be matched to the rows: {NO_FIXED_ORDER}")
        weights = da.asanyarray(sample_weight)
        if np.isnan(weights.size):
            weights = weights.copy().compute_chunk_sizes()
        if weights.ndim not in (1, 2):
            raise ValueError(f"sample_weight must have one dimension, not {weights.ndim}")
        require_weight_for_each(sum(self.lengths), *weights.shape)
        lengths = tuple(sum(self.lengths[place] for place in group) for group in self.groups())
        return DaskSpread.of_chunks(weights.rechunk({0: lengths}))

    def blocks(self, weights: DaskSpread[Any] | None, reading: Reading) -> DaskSpread[Any]:
        """A block with a bad row is the error that names it, so that the first can be raised."""
        starts, groups = [0, *accumulate(self.lengths)], self.groups()
        firsts = self.items.of(starts[group[0]] for group in groups)
        if not self.has_fixed_order:
            chunks = (weights or self.items).renamed().grouped(groups)
            return chunks.map(_read_unordered, weights is not None, firsts, reading)
        chunks = self.items.renamed().grouped(groups)
        return chunks.map(read_block, weights and weights.renamed(), firsts, reading)


class Glance(NamedTuple):
    """What one chunk shows before it is read."""

    length: int
    columns: tuple[int, Names] | None
    shifts: Shifts
    sorted_by_index: bool


def chunks_of(X: Any, name: str, shift: bool) -> Chunks:
    if not dask.is_dask_collection(X) or not hasattr(X, "ndim"):
        raise TypeError(
            f"{name} must be a Dask array or data frame, not {type(X).__name__}; the function of"
            " the same name in peakcore takes data that is in memory"
        )
    if X.ndim not in (1, 2):
        raise ValueError(f"{name} must be a 1-D or 2-D array or a table, not {X.ndim} dimensions")
    is_array = isinstance(X, da.Array)
    if is_array and X.ndim == 2:
        X = (X.copy().compute_chunk_sizes() if np.isnan(X.shape[1]) else X).rechunk({1: -1})
    items = DaskSpread.of_chunks(X)
    names = tuple(X.columns) if X.ndim == 2 and not is_array else None
    n_columns, shifts = 1 if X.ndim == 1 else X.shape[1], None
    dtypes = [X.dtype] if names is None else X.dtypes
    shift = shift and any("int64" in str(dtype).lower() for dtype in dtypes)
    fixed = not shuffles_on_disk(items.graph)
    if is_array and not np.isnan(X.shape[0]) and not shift:
        lengths = list(X.chunks[0])
    else:
        glances = items.map(_glance, shift).compute()
        lengths = [each.length for each in glances]
        n_columns, names = next(
            filter(None, (each.columns for each in glances)), (n_columns, names)
        )
        found = (each.shifts for each in glances if len(each.shifts or ()) == n_columns)
        middles = (median_low(list(filter(None, each)) or [0]) for each in zip(*found, strict=True))
        shifts = tuple(middles) or None
        # After `set_index`, an index without repeats settles the order.
        fixed |= getattr(X, "known_divisions", False) and all(g.sorted_by_index for g in glances)
    require_cells(name, sum(lengths), n_columns, most_rows=np.inf)
    return Chunks(X, items, lengths, Data(np.empty((0, n_columns)), names, shifts), fixed)


def _glance(chunk: Any, shift: bool) -> Glance:
    index, columns, shifts = getattr(chunk, "index", None), None, None
    with suppress(TypeError, ValueError):  # Reading it reports the cause, and the row.
        first_row, names = unchecked(chunk[:1] if index is None else chunk.iloc[:1])
        columns, shifts = (first_row.shape[1], names), shifts_of(chunk) if shift else None
    rising = index is not None and index.is_monotonic_increasing and index.is_unique
    return Glance(len(chunk), columns, shifts, rising)


def read_block(chunks: list[Any], weights: Any, start: int, reading: Reading) -> Block | Exception:
    name, like, spherical, n_threads, row_bytes = reading
    parts, first = [], start
    try:
        with Team(n_threads) as team:
            for chunk in chunks:
                parts.append(
                    read_like(chunk, like.values.shape[1], like.names, like.shifts, team, name)
                )
                first += len(chunk)
            values, first = parts[0] if len(parts) == 1 else np.concatenate(parts), start
            weights = None if weights is None else nonnegative_weights(weights, len(values), team)
            if spherical:
                values, weights = unit_rows(values, team), of_directions(values, weights)
    except (TypeError, ValueError) as error:
        return renumbered(error, first)
    return Block(start, values, weights, n_threads, len(values) * row_bytes)


def _read_unordered(
    chunks: list[Any], weighted: bool, start: int, reading: Reading
) -> Block | Exception:
    """Sorted, so that every pass sees the same block."""
    weights = None
    if weighted:
        weights = np.concatenate([chunk[WEIGHT_COLUMN] for chunk in chunks])
        chunks = [chunk.drop(columns=WEIGHT_COLUMN) for chunk in chunks]
    if isinstance(block := read_block(chunks, weights, start, reading), Block):
        with block.team() as team:
            by_weight = None if block.weights is None else block.weights.argsort()
            order = sort_rows(block.values, by_weight, team)[0]
        block.values = block.values[order]
        block.weights = None if block.weights is None else block.weights[order]
    return block
