"""Blocks of rows that Dask holds."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import accumulate
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from peakcore._base.samples import present_rows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix
from peakcore._inputs.arrays import Data
from peakcore._inputs.blocks import Block, BlockedRows
from peakcore._inputs.weights import require_some_weight
from peakcore._neighbors.extent import extent
from peakcore.distributed._chunks import Chunks, Reading, read_block
from peakcore.distributed._graphs import DaskSpread
from peakcore.distributed._order import UnorderedLabels, refused
from peakcore.distributed._workers import by_worker, memory

# A worker spills above 60 % of its limit, and needs room for the caller's chunks and its tasks.
KEPT_SHARE = 0.35


class Outline(NamedTuple):
    weights: list[float]  # of each block
    lo: Floats
    hi: Floats


class DaskRows(BlockedRows):
    """The workers keep the blocks if they fit, and otherwise each pass reads them again."""

    blocks: DaskSpread[Block]

    def __init__(
        self,
        chunks: Chunks,
        sample_weight: object,
        team: Team,
        row_bytes: int,
        *,
        name: str = "X",
        like: Data[Matrix] | None = None,
        spherical: bool = False,
        box: Floats | None = None,
    ) -> None:
        self.chunks, self.team, self.like = chunks, team, like or chunks.like
        self.n, self.d = sum(chunks.lengths), self.like.values.shape[1]
        self.reading = Reading(name, self.like, spherical, team.n_threads or 1, row_bytes)
        given = chunks.weights(sample_weight)
        self.unclipped: DaskSpread[Block] = chunks.blocks(given, self.reading)
        self.all_blocks, blocks = self.unclipped, chunks.blocks(given, self.reading)
        if box is not None:
            self.all_blocks, blocks = self.unclipped.map(_clip, box), blocks.map(_clip, box)
        self.kept = 0 < self.n * row_bytes < KEPT_SHARE * memory()
        blocks = blocks.persist() if self.kept else blocks
        outline = blocks.map(_outline).reduce(_merge_outlines, 16 * self.d)
        if isinstance(outline, Exception):
            raise outline
        require_some_weight(sum(outline.weights))
        self.lo, self.hi = (outline.lo, outline.hi) if box is None else box
        self.blocks = blocks.take(np.flatnonzero(outline.weights).tolist())
        self.weight_edges = [0, *accumulate(filter(None, outline.weights))]

    def batches(self) -> DaskSpread[list[Block]]:
        # A step on kept blocks is so short that a task for each would cost as much as the work.
        return self.blocks.grouped(by_worker(self.blocks)) if self.kept else self.blocks.map(_alone)

    def labels(self, label: Callable[..., Any], *arguments: object) -> Any:
        if self.chunks.has_fixed_order:
            return self.per_row(self.unclipped.map(label, *arguments), np.intp)
        of_chunk = partial(_label_chunk, self.reading, label, arguments)
        return UnorderedLabels.of(self.chunks.collection, self.chunks.lengths, of_chunk)

    def per_row(self, items: Any, dtype: type) -> Any:
        """With the caller's chunks."""
        lengths, owners, spans = self.chunks.lengths, [], []
        if not self.chunks.has_fixed_order:
            return refused(lengths, dtype)
        firsts = {group[0] for group in self.chunks.groups()[1:]}
        owner = start = 0
        for place, length in enumerate(lengths):
            if place in firsts:
                owner, start = owner + 1, 0
            owners.append(owner)
            spans.append(slice(start, start := start + length))
        whole = owners == list(range(len(items)))
        items = items if whole else items.shared().take(owners).map(getitem, items.of(spans))
        return items.as_array(lengths, dtype)


def _alone(block: Block) -> list[Block]:
    return [block]


def _label_chunk(
    reading: Reading, label: Callable[..., Any], arguments: tuple[object, ...], chunk: Any
) -> Any:
    if not len(chunk):
        return np.empty(0, np.intp)
    # The fit has checked the rows, and one without a direction then had no weight.
    block = read_block([chunk], np.zeros(len(chunk)), 0, reading)
    if isinstance(block, Exception):
        raise block
    return label(block, *arguments)


def _clip(block: Block | Exception, box: Floats) -> Any:
    return replace(block, values=block.values.clip(*box)) if isinstance(block, Block) else block


def _outline(block: Block | Exception) -> Outline | Exception:
    if isinstance(block, Exception):
        return block
    if block.weights is not None and not block.weights.any():
        nothing = np.full(block.values.shape[1], np.inf)
        return Outline([0], nothing, -nothing)
    weight = len(block.values) if block.weights is None else float(block.weights.sum())
    with block.team() as team:
        return Outline([weight], *extent(block.values, present_rows(block.weights), team))


def _merge_outlines(parts: list[Outline | Exception]) -> Outline | Exception:
    outlines = [part for part in parts if isinstance(part, Outline)]
    if len(outlines) < len(parts):
        return next(part for part in parts if isinstance(part, Exception))
    weights, lows, highs = zip(*outlines, strict=True)
    return Outline([w for each in weights for w in each], np.min(lows, 0), np.max(highs, 0))
