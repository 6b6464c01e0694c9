"""A job: one function, estimator or `predict`, beside its peers, on many cells."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

import peakcore as pc
from tools.scoreboard.cells import UNSEEN, Cell, unseen_cells
from tools.scoreboard.rows import Race, Row, agree

type Largest = Callable[[int], int]


class Job(NamedTuple):
    """`make(X, cell)` gives the race. Beside the unseen cells that `largest` allows, it runs on
    those in `also`. `product` is the (rows, columns) of the one matrix product that takes most of
    the peers' time in many columns."""

    make: Callable[..., Race]
    largest: Largest
    also: Sequence[Cell] = ()
    product: Callable[[int], tuple[int, int]] | None = None
    every_cell: bool = True


def few_cells(make: Callable[..., Race], largest: Largest, also: Sequence[Cell] = ()) -> Job:
    """For a thin layer over another job."""
    return Job(make, largest, also, every_cell=False)


def limits(*rows: int) -> Largest:
    """The most rows that the peers finish in seconds, in up to 3, 20, 384 and 2,000 columns."""
    return lambda d: rows[np.searchsorted([3, 20, 384], d)]


LINEAR = limits(10**6, 10**6, 50_000, 10_000)
SEARCH = limits(10**6, 10**5, 10_000, 10_000)
PAIRS = limits(40_000, 30_000, 10_000, 5000)
MATRIX = limits(10_000, 10_000, 5000, 2000)
SLOW = limits(3000, 3000, 1000, 300)


def text(*sizes: int) -> list[Cell]:
    return [Cell(n, kind="sparse") for n in sizes]


def mixed(*sizes: int) -> list[Cell]:
    return [Cell(n, kind="mixed") for n in sizes]


def floats(X):
    return X if sparse.issparse(X) else np.ascontiguousarray(X, float)


def training(X):
    return X[:: max(1, X.shape[0] // 2000)]


def count_for(X, cell: Cell) -> int:
    return min(cell.k, X.shape[0] // 50)


def centers(X, cell: Cell) -> np.ndarray:
    return pc.kmeans(X, count_for(X, cell), max_iter=1, random_state=1).centers


def close(ours, theirs, tolerance: float = 1e-6) -> str:
    """Beside the largest value, since some peers lose digits near 0, and more in float32."""
    theirs = np.asarray(theirs)
    tolerance = max(tolerance, 2e-3 * (theirs.dtype == np.float32))
    return agree(np.abs(np.asarray(ours) - theirs).max() <= tolerance * np.abs(theirs).max())


def mostly_equal(ours, theirs, least: float = 0.99) -> str:
    share = np.mean(np.asarray(ours) == np.asarray(theirs))
    return agree(share >= least, f"{share:.2%} the same")


def no_worse(what: str, most: float) -> Callable[[float, float], str]:
    def compare(ours: float, theirs: float) -> str:
        ratio = (ours + 1e-9) / (theirs + 1e-9)
        return agree(ratio < most, f"{what} x {ratio:.4f}")

    return compare


def race(job: Job, cell: Cell, beside_product: bool) -> Iterator[Race]:
    with cell.settings(), warnings.catch_warnings(action="ignore"):
        made = job.make(cell.data(), cell)
        if beside_product:
            answer = made.ours()
            verdict = ", ".join(made.compare(answer, call()) for call in made.peers.values())
            A, B = (np.ones((size, cell.d)) for size in job.product(cell.n))
            # Fresh pages are slow, so the product gets them only where we need them too.
            out = None if np.ndim(answer) == 2 else A @ B.T
            made = Race(
                made.ours, lambda: np.matmul(A, B.T, out=out), "a product", lambda *_: verdict
            )
        yield replace(made, traced=False, seconds=0.1) if cell.kind in UNSEEN else made


def rows_of(jobs: dict[str, Job]) -> Iterator[Row]:
    for name, job in jobs.items():
        for cell in (*unseen_cells(job.largest, job.every_cell), *job.also):
            beside_product = bool(job.product and cell.d >= 384 and cell.n > 100)
            group = name + " beside a product" * beside_product
            is_quick = job.every_cell and cell == Cell(min(10_000, job.largest(20)), 20)
            yield Row(group, str(cell), partial(race, job, cell, beside_product), is_quick)
