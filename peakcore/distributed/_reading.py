"""From a Dask array or data frame to blocks of checked rows."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from statistics import median_low
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np

from peakcore._base.arguments import Floats, Matrix
from peakcore._base.inputs import (
    Data,
    Shifts,
    nonnegative_weights,
    read_like,
    require_cells,
    require_weight_for_each,
    shifts_of,
)
from peakcore._base.team import Team
from peakcore._space.directions import unit_rows
from peakcore.distributed._spread import Spread, aligned

# Shorter chunks are joined, since a task costs about a millisecond.
LEAST_VALUES, LEAST_ROWS = 1 << 18, 4096


@dataclass
class Block:
    """Consecutive rows. `memo` keeps what a task has worked out, to save the next one time; a block
    that is moved or spilled leaves it behind. `room` is the bytes of the rows and the memo."""

    start: int
    values: Matrix
    weights: Floats | None
    n_threads: int
    room: int
    memo: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.values, self.weights = aligned((self.values, self.weights))

    def __reduce__(self) -> tuple[Any, ...]:
        return Block, (self.start, self.values, self.weights, self.n_threads, self.room)

    def __sizeof__(self) -> int:
        return max(self.room, self.values.nbytes)

    def team(self) -> Team:
        return Team(self.n_threads)


class Reading(NamedTuple):
    """`like` has no rows, and gives the columns. `row_bytes` is the room that a row may take."""

    name: str
    like: Data
    spherical: bool
    n_threads: int
    row_bytes: int


class Chunks(NamedTuple):
    """The caller's chunks, each with all its columns."""

    items: Spread[Any]
    lengths: list[int]
    like: Data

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

    def weights(self, sample_weight: Any) -> Spread[Any]:
        """For each block."""
        if hasattr(sample_weight, "to_dask_array"):
            sample_weight = sample_weight.to_dask_array()
        weights = da.asanyarray(sample_weight)
        if np.isnan(weights.size):
            weights = weights.copy().compute_chunk_sizes()
        if weights.ndim not in (1, 2):
            raise ValueError(f"sample_weight must have one dimension, not {weights.ndim}")
        require_weight_for_each(sum(self.lengths), *weights.shape)
        lengths = tuple(sum(self.lengths[place] for place in group) for group in self.groups())
        return Spread.of_chunks(weights.rechunk({0: lengths}))

    def blocks(self, weights: Spread[Any] | None, reading: Reading) -> Spread[Any]:
        """A block with a bad row is the error that names it, so that the first can be raised."""
        starts, groups = [0, *accumulate(self.lengths)], self.groups()
        firsts = Spread.of(starts[group[0]] for group in groups)
        chunks = self.items.renamed().grouped(groups)
        return chunks.map(_read, weights and weights.renamed(), firsts, reading)


def chunks_of(X: Any, name: str, shift: bool) -> Chunks:
    if not dask.is_dask_collection(X) or not hasattr(X, "ndim"):
        raise TypeError(
            f"{name} must be a Dask array or data frame, not {type(X).__name__}; the function of"
            " the same name in peakcore takes data that is in memory"
        )
    if X.ndim not in (1, 2):
        raise ValueError(f"{name} must be a 1-D or 2-D array or a table, not {X.ndim} dimensions")
    names, lengths = tuple(X.columns) if X.ndim == 2 and hasattr(X, "columns") else None, None
    if isinstance(X, da.Array):
        if X.ndim == 2 and np.isnan(X.shape[1]):
            X = X.copy().compute_chunk_sizes()
        X = X.rechunk({1: -1}) if X.ndim == 2 else X
        lengths = None if np.isnan(X.shape[0]) else list(X.chunks[0])
    items, shifts = Spread.of_chunks(X), None
    dtypes = [X.dtype] if names is None else X.dtypes
    shift = shift and any("int64" in str(dtype).lower() for dtype in dtypes)
    if lengths is None or shift:
        lengths, found = map(list, zip(*items.map(_inspect, shift).compute(), strict=True))
        columns = zip(*filter(None, found), strict=True)
        shifts = tuple(median_low(list(filter(None, column)) or [0]) for column in columns) or None
    n_columns = 1 if X.ndim == 1 else X.shape[1]
    require_cells(name, sum(lengths), n_columns)
    return Chunks(items, lengths, Data(np.empty((0, n_columns)), names, shifts))


def _inspect(chunk: Any, shift: bool) -> tuple[int, Shifts]:
    with suppress(TypeError, ValueError):  # Reading it reports the cause, and the row.
        return len(chunk), shifts_of(chunk) if shift else None
    return len(chunk), None


def _read(chunks: list[Any], weights: Any, start: int, reading: Reading) -> Block | Exception:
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
            values = unit_rows(values, team, name, weights) if spherical else values
    except (TypeError, ValueError) as error:
        shifted = re.sub(
            r"(?<= in row )\d+(?=[,:] )", lambda row: str(first + int(row[0])), str(error)
        )
        return type(error)(shifted)
    return Block(start, values, weights, n_threads, len(values) * row_bytes)
