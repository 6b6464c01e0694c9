"""Starts for k-means in a few passes: cluster a weighted sample in memory."""

from collections.abc import Callable

import numpy as np

from peakcore._base.sparse import dense
from peakcore._base.spread import joined
from peakcore._base.types import Floats
from peakcore._inputs.block_samples import Part, first_distinct, sample_by_position
from peakcore._inputs.blocks import Block, BlockedRows
from peakcore._kmeans.driver import KMeansProblem
from peakcore._kmeans.in_memory import InMemoryKMeans
from peakcore._kmeans.polishing import polished
from peakcore._neighbors.search import nearest_rows

SAMPLE_ROWS, SAMPLE_ROWS_A_CLUSTER = 8192, 128
SAMPLE_VALUES, LEAST_ROWS_A_CLUSTER = 1 << 23, 8
MOST_ROUNDS = 3


def starters(
    problem: KMeansProblem, rows: BlockedRows, k: int, rng: np.random.Generator
) -> dict[str, Callable[[], Floats]]:
    size = min(SAMPLE_ROWS + SAMPLE_ROWS_A_CLUSTER * k, SAMPLE_VALUES // rows.d)
    size = max(size, LEAST_ROWS_A_CLUSTER * k)

    def on(sample: Part) -> InMemoryKMeans:
        small = InMemoryKMeans.like(problem, *sample)
        if len(sample[0]) and small.n_distinct(k) >= k:
            return small
        # Heavy rows have crowded the others out.
        points, weights = first_distinct(rows, k)
        return InMemoryKMeans.like(problem, *joined([sample, (points, weights / size)]))

    def even(init: str) -> Floats:
        return dense(on(sample_by_position(rows, size)).starters(k, rng)[init]())

    def plus_plus() -> Floats:
        centers, sizes = even("k-means++"), np.full(k, rows.total_weight / k)
        for _ in range(MOST_ROUNDS):
            if not (cost := problem.inertia(centers, None)):
                return centers
            small = on(drawn(rows, centers, sizes, cost, size, int(rng.integers(2**63))))
            fit = small.solve(small.starters(k, rng)["k-means++"]())
            centers, sizes = fit.centers, fit.sizes
            # If a few far rows took most of the draws, others may still be missing.
            if fit.inertia > cost / 4:
                break
        return polished(small, fit).centers

    return {
        "k-means++": plus_plus,
        "peaks": lambda: even("peaks"),
        "random": lambda: even("random"),
        "divide": lambda: even("divide"),
    }


def drawn(
    rows: BlockedRows, centers: Floats, sizes: Floats, cost: float, size: int, seed: int
) -> Part:
    """Rows are drawn by their cost and by their cluster's rarity too, so that a small, far cluster
    is neither missed nor lost again."""
    sizes = np.where(sizes > 0, sizes, rows.total_weight)
    per_weight = size / 3 * (1 / rows.total_weight + 1 / (len(sizes) * sizes))
    found = rows.blocks.map(_draw, centers, per_weight, size / 3 / cost, seed)
    return rows.reduce(found, joined, size * rows.d // len(found))


def _draw(block: Block, centers: Floats, per_weight: Floats, per_cost: float, seed: int) -> Part:
    """Each row has its own place in one random stream, whatever the blocks."""
    with block.team() as team:
        labels, chances = nearest_rows(block.values, centers, None, team)
    chances *= per_cost
    chances += per_weight[labels]
    if block.weights is not None:
        chances *= block.weights
    stream = np.random.Generator(np.random.PCG64(seed).advance(block.start))
    rows = np.flatnonzero(stream.random(len(chances)) < chances)
    weights = 1 if block.weights is None else block.weights[rows]
    return block.values[rows].astype(float), weights / chances[rows].clip(max=1)
