"""k-means on Dask."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.arguments import Floats, Indices, Seed, flag, real_number, whole_number
from peakcore._base.progress import Progress
from peakcore._base.team import Team
from peakcore._partition.centroids import Centroids
from peakcore._partition.iteration import Iteration, Members
from peakcore._partition.kmeans import best_fit, centroids
from peakcore._partition.lloyd import Lloyd, averages
from peakcore._partition.problem import Problem
from peakcore.distributed._reading import Block, chunks_of
from peakcore.distributed._rows import Rows, added, joined, nearest
from peakcore.distributed._samples import count_distinct
from peakcore.distributed._seeding import starters
from peakcore.distributed._spread import aligned
from peakcore.distributed._workers import neighbours


def kmeans(
    X: Any,
    n_clusters: int,
    *,
    init: str | ArrayLike = "k-means++",
    n_init: int = 1,
    max_iter: int = 300,
    tol: float = 1e-4,
    polish: bool = False,
    spherical: bool = False,
    random_state: Seed = 0,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Centroids:
    """`peakcore.kmeans` on a Dask array or data frame. `labels` is a lazy Dask array.

    From given centres, the result is the one in memory. A named `init` works on a sample, so it
    starts elsewhere. `n_threads` is for each task, and 1 by default.

    Examples
    --------
    >>> import dask.array as da
    >>> from peakcore import distributed
    >>> X = da.from_array([2, 4, 10, 12, 3, 20, 30, 11, 25], chunks=4)
    >>> distributed.kmeans(X, 2, init=[2, 4]).labels.compute().tolist()
    [0, 0, 0, 0, 0, 1, 1, 0, 1]
    """
    k, polish = whole_number("n_clusters", n_clusters), flag("polish", polish)
    spherical = flag("spherical", spherical)
    max_iter, tol = whole_number("max_iter", max_iter), real_number("tol", tol)
    with Team(n_threads, progress, "distributed.kmeans") as team:
        chunks = chunks_of(X, "X", shift=not spherical)
        row_bytes = 8 * chunks.like.values.shape[1] + 24 + min(k // 4, 80)
        rows = Rows(chunks, sample_weight, team, row_bytes, spherical=spherical)
        problem = SpreadProblem(spherical, max_iter, tol, team, rows)
        fit = best_fit(problem, rows.like, k, init, n_init, random_state, polish)
    return centroids(fit._replace(labels=rows.labels(fit.centers)), rows.like, spherical)


@dataclass
class SpreadProblem(Iteration):
    """No labels reach the client: each block finds its own from the centres."""

    rows: Rows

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

    def starters(self, k: int, rng: "np.random.Generator") -> dict[str, Callable[[], Floats]]:
        return starters(self, self.rows, k, rng)

    def steps(self, centers: Floats) -> "SpreadSteps":
        return SpreadSteps(self.rows, centers)

    def inertia(self, centers: Floats, labels: Indices | None) -> float:
        return self.rows.reduce(self.rows.blocks.map(_ask, Problem.inertia, centers), added)

    def farthest(self, centers: Floats, labels: Indices) -> Members:
        found = self.rows.blocks.map(_ask, Problem.farthest, centers)
        return self.rows.reduce(found, partial(_ask_again, Problem.farthest, centers), centers.size)

    def strains(self, centers: Floats, labels: Indices) -> tuple[Floats, Members]:
        found = self.rows.blocks.map(_ask, Problem.strains, centers)
        return self.rows.reduce(found, partial(_merge_strains, centers), centers.size)


def _ask(block: Block, question: Callable[..., Any], centers: Floats) -> Any:
    lloyd = block.memo.pop("lloyd", None)
    known = lloyd is not None and np.array_equal(lloyd.centers, centers)
    labels = lloyd.labels if known else nearest(block, centers)
    with block.team() as team:
        answer = question(Problem(False, 0, 0, team, block.values, block.weights), centers, labels)
    block.memo["lloyd"] = lloyd
    return answer


def _ask_again(question: Callable[..., Any], centers: Floats, parts: list[Members]) -> Any:
    points, weights, labels = joined(parts)
    with Team(1) as team:
        return question(Problem(False, 0, 0, team, points, weights), aligned(centers), labels)


def _merge_strains(centers: Floats, parts: list[tuple[Floats, Members]]) -> tuple[Floats, Members]:
    errors, members = map(list, zip(*parts, strict=True))
    if not any(len(each.labels) for each in members):
        return parts[0]
    return added(errors), _ask_again(Problem.strains, centers, members)[1]


class Tally(NamedTuple):
    sums: Floats
    members: Indices
    moved: float


class SpreadSteps:
    def __init__(self, rows: Rows, centers: Floats) -> None:
        self.rows, self.centers, self.means = rows, centers, centers.copy()
        self.labels, self.sizes = np.empty(0, np.intp), np.zeros(len(centers))
        self.before: Floats | None = None
        # A step on kept blocks is so short that a task for each would cost as much as the work.
        self.batches = rows.blocks.grouped(neighbours(rows.blocks)) if rows.kept else None

    def assign(self) -> float:
        items, step = (self.batches, _steps) if self.batches else (self.rows.blocks, _step)
        found = items.map(step, self.before, self.centers)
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
    sums, members = lloyd.tallies()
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
