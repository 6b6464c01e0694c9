"""k-means on rows that lie in blocks elsewhere."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from peakcore._base.spread import added, joined, realigned
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._inputs.block_samples import count_distinct, first_distinct
from peakcore._inputs.blocks import Block, BlockedRows
from peakcore._kmeans.block_seeding import drawn, starters
from peakcore._kmeans.driver import KMeansProblem, LloydRun, Members
from peakcore._kmeans.in_memory import InMemoryKMeans
from peakcore._kmeans.lloyd import Lloyd
from peakcore._kmeans.means import averages
from peakcore._neighbors.predicting import nearest_in_block


def row_bytes(n_columns: int, k: int) -> int:
    """The room that a row takes, with its bounds."""
    return 8 * n_columns + 24 + min(k // 4, 80)


@dataclass
class BlockedKMeans(KMeansProblem):
    """No labels reach the client: each block finds its own from the centres."""

    rows: BlockedRows

    @property
    def n_values(self) -> int:
        return self.rows.n * self.rows.d

    @property
    def total_weight(self) -> float:
        return self.rows.total_weight

    def n_varying(self) -> int:
        return int((self.rows.lo < self.rows.hi).sum())

    def n_distinct(self, enough: int) -> int:
        return count_distinct(self.rows, enough)

    def starters(self, k: int, rng: np.random.Generator) -> dict[str, Callable[[], Floats]]:
        return starters(self, self.rows, k, rng)

    def steps(self, centers: Floats) -> BlockedSteps:
        return BlockedSteps(self.rows, centers)

    def inertia(self, centers: Floats, labels: Indices | None) -> float:
        return self.rows.reduce(self.rows.blocks.map(_ask, InMemoryKMeans.inertia, centers), added)

    def farthest(self, centers: Floats, labels: Indices) -> Members:
        found = self.rows.blocks.map(_ask, InMemoryKMeans.farthest, centers)
        return self.rows.reduce(
            found, partial(_ask_again, InMemoryKMeans.farthest, centers), centers.size
        )

    def strains(self, centers: Floats, labels: Indices) -> tuple[Floats, Members]:
        found = self.rows.blocks.map(_ask, InMemoryKMeans.strains, centers)
        return self.rows.reduce(found, partial(_merge_strains, centers), centers.size)

    def coreset(self, fit: LloydRun, size: int) -> KMeansProblem:
        if self.rows.n <= size:
            return InMemoryKMeans.like(self, *first_distinct(self.rows, size))
        sample = drawn(self.rows, fit.centers, fit.sizes, fit.inertia, size, 0)
        return InMemoryKMeans.like(self, *sample)


def _ask(block: Block, question: Callable[..., Any], centers: Floats) -> Any:
    lloyd = block.memo.pop("lloyd", None)
    known = lloyd is not None and np.array_equal(lloyd.centers, centers)
    labels = lloyd.labels if known else nearest_in_block(block, centers)
    with block.team() as team:
        answer = question(
            InMemoryKMeans(False, 0, 0, team, block.values, block.weights), centers, labels
        )
    block.memo["lloyd"] = lloyd
    return answer


def _ask_again(question: Callable[..., Any], centers: Floats, parts: list[Members]) -> Any:
    points, weights, labels = joined(parts)
    with Team(1) as team:
        return question(
            InMemoryKMeans(False, 0, 0, team, points, weights), realigned(centers), labels
        )


def _merge_strains(centers: Floats, parts: list[tuple[Floats, Members]]) -> tuple[Floats, Members]:
    errors, members = map(list, zip(*parts, strict=True))
    if not any(len(each.labels) for each in members):
        return parts[0]
    return added(errors), _ask_again(InMemoryKMeans.strains, centers, members)[1]


class Tally(NamedTuple):
    sums: Floats
    members: Indices
    moved: float


class BlockedSteps:
    def __init__(self, rows: BlockedRows, centers: Floats) -> None:
        self.rows, self.centers, self.means = rows, centers, centers.copy()
        self.labels, self.sizes = np.empty(0, np.intp), np.zeros(len(centers))
        self.before: Floats | None = None
        self.batches = rows.batches()

    def assign(self) -> float:
        found = self.batches.map(_steps, self.before, self.centers)
        sums, members, moved = self.rows.reduce(found, _merge_tallies, 2 * self.centers.size)
        self.sizes, self.before = averages(sums, members, self.means), self.centers
        return moved

    def move_to(self, centers: Floats) -> float:
        movement, self.centers = float(((centers - self.centers) ** 2).sum()), centers.copy()
        return movement


def _steps(blocks: list[Block], before: Floats | None, centers: Floats) -> Tally:
    return _merge_tallies([_step(block, before, centers) for block in blocks])


def _step(block: Block, before: Floats | None, centers: Floats) -> Tally:
    """A function of its arguments alone: bounds from the last step only make it faster."""
    lloyd = block.memo.pop("lloyd", None)
    with block.team() as team:
        if before is None or lloyd is None or not np.array_equal(lloyd.centers, before):
            lloyd = Lloyd(block.values, block.weights, centers if before is None else before, team)
            moved = lloyd.assign()
        if before is not None:
            lloyd.team = team
            lloyd.move_to(centers)
            moved = lloyd.assign()
    sums, members = lloyd.clusters.tallies()
    block.memo["lloyd"] = lloyd
    return Tally(sums, members, moved)


def _merge_tallies(parts: list[Tally]) -> Tally:
    """What each addition rounds off joins the errors, so the means do not depend on the blocks."""
    sums, errors = np.hsplit(parts[0].sums, 2)
    for part in parts[1:]:
        more, more_errors = np.hsplit(part.sums, 2)
        taken = (total := sums + more) - sums
        sums, errors = total, errors + more_errors + ((sums - (total - taken)) + (more - taken))
    members, moved = added([part.members for part in parts]), sum(part.moved for part in parts)
    return Tally(np.hstack([sums, errors]), members, moved)
