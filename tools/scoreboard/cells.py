"""The sizes, types, shapes and settings that the wide rows cover."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from unittest import mock

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import photo
from peakcore._simd import dispatch
from tools.scoreboard.rows import N_THREADS

COLUMNS = (1, 3, 20, 200, 2000)
AWKWARD = ("uniform", "heavy", "sorted", "equal")


@dataclass(frozen=True)
class Cell:
    n: int
    d: int
    kind: str = "photo"
    dtype: str = "float64"
    threads: int = N_THREADS
    level: str = "best"

    def __str__(self) -> str:
        usual = vars(Cell(self.n, self.d))
        changed = (f"{key}={value}" for key, value in vars(self).items() if value != usual[key])
        return " ".join([f"{self.n:,} x {self.d}", *changed])

    def data(self):
        X = _values(self.n, self.d, self.kind)
        if self.dtype == "table":
            return pd.DataFrame({f"x{j}": column for j, column in enumerate(X.T)})
        return X.astype(self.dtype)

    @contextmanager
    def settings(self) -> Iterator[None]:
        """The threads of both sides, and our instruction set; the peers keep their best."""
        before = pc.simd_level()
        dispatch.use(before if self.level == "best" else self.level)
        try:
            with (
                threadpool_limits(self.threads),
                mock.patch.dict(os.environ, OMP_NUM_THREADS=str(self.threads)),
            ):
                yield
        finally:
            dispatch.use(before)


def cells(largest: Callable[[int], int], every: bool) -> list[Cell]:
    """Each size at each width; then one change at a time, in 3 and in 20 columns."""
    sizes, widths = ((100, 10_000, 10**9), COLUMNS) if every else ((100, 10_000), (3, 20))
    found = [Cell(n, d) for d, n in product(widths, sizes)]
    changes = [{"dtype": "table"}]
    if every:
        changes += [{"dtype": "float32"}, {"dtype": "int64"}, {"threads": 1}, {"level": "avx2"}]
        changes += [{"kind": kind} for kind in AWKWARD]
    found += [Cell(10_000, d, **change) for change, d in product(changes, (3, 20))]
    fitted = (replace(cell, n=min(cell.n, largest(cell.d))) for cell in found)
    return list(dict.fromkeys(cell for cell in fitted if cell.n))


@lru_cache(2)
def _values(n: int, d: int, kind: str) -> np.ndarray:
    rng = np.random.default_rng(0)
    if kind == "uniform":
        return rng.random((n, d)) * 255
    if kind == "heavy":
        return rng.standard_t(1.5, (n, d))
    X = _patches(n, d, rng)
    if kind == "equal":
        X[rng.random(n) < 0.9] = X[0]
    return X[np.lexsort(X.T[::-1])] if kind == "sorted" else X


def _patches(n: int, d: int, rng: np.random.Generator) -> np.ndarray:
    """Colour patches of scikit-learn's second photo. Past 250,000 of them, some recur."""
    side = int(np.ceil(np.sqrt(d / 3)))
    windows = np.lib.stride_tricks.sliding_window_view(photo("flower.jpg"), (side, side, 3))[
        :, :, 0
    ]
    chosen = np.resize(rng.permutation(windows.shape[0] * windows.shape[1]), n)
    return windows[np.divmod(chosen, windows.shape[1])].reshape(n, -1)[:, :d].astype(float)
