"""Rows that Dask holds, and the passes over them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from operator import getitem
from typing import Any, NamedTuple, TypeVar

import numpy as np

from peakcore._base.arguments import Floats, Indices
from peakcore._base.inputs import Data, present_rows, require_some_weight
from peakcore._base.team import Team
from peakcore._space.search import nearest_labels
from peakcore._space.tree import extent
from peakcore.distributed._reading import Block, Chunks, Reading
from peakcore.distributed._spread import Spread
from peakcore.distributed._workers import memory

T = TypeVar("T")

# A worker spills above 60 % of its limit, and needs room for the caller's chunks and its tasks.
KEPT_SHARE = 0.35


class Survey(NamedTuple):
    weights: list[float]  # of each block
    lo: Floats
    hi: Floats


class Rows:
    """`source` has all blocks, and `clipped` has them within the box. `blocks` are those of these
    with any weight: the workers keep them if they fit, and otherwise each pass reads them again."""

    def __init__(
        self,
        chunks: Chunks,
        sample_weight: object,
        team: Team,
        row_bytes: int,
        *,
        name: str = "X",
        like: Data | None = None,
        spherical: bool = False,
        box: Floats | None = None,
    ) -> None:
        self.chunks, self.team, self.like = chunks, team, like or chunks.like
        self.n, self.d = sum(chunks.lengths), self.like.values.shape[1]
        reading = Reading(name, self.like, spherical, team.n_threads or 1, row_bytes)
        given = None if sample_weight is None else chunks.weights(sample_weight)
        self.source: Spread[Block] = chunks.blocks(given, reading)
        self.clipped, blocks = self.source, chunks.blocks(given, reading)
        if box is not None:
            self.clipped, blocks = self.source.map(_clip, box), blocks.map(_clip, box)
        self.kept = 0 < self.n * row_bytes < KEPT_SHARE * memory()
        blocks = blocks.persist() if self.kept else blocks
        survey = blocks.map(_survey).reduce(_merge_surveys, 16 * self.d)
        if isinstance(survey, Exception):
            raise survey
        require_some_weight(sum(survey.weights))
        weights, self.lo, self.hi = survey
        if box is not None:
            self.lo, self.hi = box
        self.blocks = blocks.take(np.flatnonzero(weights).tolist())
        # The weight before each block, and then that of all.
        self.weight_edges = [0, *accumulate(filter(None, weights))]
        self.total_weight = self.weight_edges[-1]

    def reduce(self, items: Spread[T], merge: Callable[[list[T]], T], n_values: int = 1) -> T:
        """Make a pass, whose result for a block has about `n_values`."""
        found = items.reduce(merge, 8 * n_values)
        self.team.credit(self.n * self.d)
        return found

    def labels(self, centers: Floats, scale: Floats | None = None) -> Any:
        return self.per_row(self.source.map(nearest, centers, scale), np.intp)

    def per_row(self, items: Spread[Any], dtype: type) -> Any:
        """One array for each block of `source`, as a Dask array with the caller's chunks."""
        lengths, owners, spans = self.chunks.lengths, [], []
        firsts = {group[0] for group in self.chunks.groups()[1:]}
        owner = start = 0
        for place, length in enumerate(lengths):
            if place in firsts:
                owner, start = owner + 1, 0
            owners.append(owner)
            spans.append(slice(start, start := start + length))
        whole = owners == list(range(len(items)))
        items = items if whole else items.keyed().take(owners).map(getitem, Spread.of(spans))
        return items.as_array(lengths, dtype)


def nearest(block: Block, centers: Floats, scale: Floats | None = None) -> Indices:
    with block.team() as team:
        return nearest_labels(block.values, centers, scale, team)


def _clip(block: Block | Exception, box: Floats) -> Any:
    return replace(block, values=block.values.clip(*box)) if isinstance(block, Block) else block


def _survey(block: Block | Exception) -> Survey | Exception:
    if isinstance(block, Exception):
        return block
    if block.weights is not None and not block.weights.any():
        nothing = np.full(block.values.shape[1], np.inf)
        return Survey([0], nothing, -nothing)
    weight = len(block.values) if block.weights is None else float(block.weights.sum())
    with block.team() as team:
        return Survey([weight], *extent(block.values, present_rows(block.weights), team))


def _merge_surveys(parts: list[Survey | Exception]) -> Survey | Exception:
    surveys = [part for part in parts if isinstance(part, Survey)]
    if len(surveys) < len(parts):
        return next(part for part in parts if isinstance(part, Exception))
    weights, lows, highs = zip(*surveys, strict=True)
    return Survey([w for each in weights for w in each], np.min(lows, 0), np.max(highs, 0))


def added(parts: list[Any]) -> Any:
    return sum(parts[1:], parts[0])


def joined(parts: Sequence[Any]) -> Any:
    """Tuples of arrays, end to end."""
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    return getattr(parts[0], "_make", tuple)(columns)
