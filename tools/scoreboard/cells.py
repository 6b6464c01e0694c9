"""The data and settings that a job is timed on: its cells."""

import os
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from threadpoolctl import threadpool_limits

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import blobs, load, photo
from peakcore._simd import dispatch
from tools.scoreboard.rows import N_THREADS

COLUMNS = (1, 3, 20, 384, 2000)
AWKWARD = ("uniform", "heavy", "sorted", "equal")
# No default was chosen on these. Any other kind names a public set.
UNSEEN = ("photo", "sparse", "mixed", *AWKWARD)
ALL = 10**9


@dataclass(frozen=True)
class Cell:
    """A public set has its own columns, and so a `d` of 0. Each job says what `k` counts."""

    n: int
    d: int = 0
    kind: str = "photo"
    k: int = 10
    dtype: str = "float64"
    threads: int = N_THREADS
    level: str = "best"

    def __str__(self) -> str:
        usual = vars(Cell(self.n, self.d, self.kind))
        changed = (f"{key}={value}" for key, value in vars(self).items() if value != usual[key])
        size = f"{self.n:,}" * (self.n < ALL) + f" x {self.d}" * bool(self.d)
        words = ["unseen" * (self.kind in UNSEEN), self.kind, size, *changed]
        return " ".join(filter(None, words))

    def data(self):
        X = _values(self.n, self.d, self.kind)
        if self.dtype == "table":
            return pd.DataFrame({f"x{j}": column for j, column in enumerate(X.T)})
        return X if self.kind == "mixed" else X.astype(self.dtype)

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


def unseen_cells(largest: Callable[[int], int], every: bool) -> list[Cell]:
    """Each size at each width; then one change at a time, in 3 and in 20 columns."""
    sizes, widths = ((100, 10_000, ALL), COLUMNS) if every else ((100, 10_000), (3, 20))
    found = [Cell(n, d) for d, n in product(widths, sizes)] + [Cell(10_000, 384)]
    changes = [{"dtype": "table"}]
    if every:
        changes += [{"dtype": "float32"}, {"dtype": "int64"}, {"threads": 1}, {"level": "avx2"}]
        changes += [{"kind": kind} for kind in AWKWARD]
    found += [Cell(10_000, d, **change) for change, d in product(changes, (3, 20))]
    fitted = (replace(cell, n=min(cell.n, largest(cell.d))) for cell in found)
    return list(dict.fromkeys(cell for cell in fitted if cell.n))


def on_sets(sizes: dict[str, int], ks=(10,), dtypes=("float64",)) -> list[Cell]:
    return [
        Cell(n, kind=name, k=k, dtype=dtype)
        for (name, n), k, dtype in product(sizes.items(), ks, dtypes)
    ]


def some_rows(name: str, count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(load(name))[:count].astype(float)


@lru_cache(2)
def _values(n: int, d: int, kind: str):
    rng = np.random.default_rng(0)
    if kind.startswith("blobs"):
        return blobs(n, int(kind.removeprefix("blobs")))
    if kind not in UNSEEN:
        return load(kind) if n == ALL else some_rows(kind, n)
    if kind == "uniform":
        return rng.random((n, d)) * 255
    if kind == "heavy":
        return rng.standard_t(1.5, (n, d))
    if kind == "sparse":
        return _source_text(n, rng)
    if kind == "mixed":
        return _described_pixels(n, rng)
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


def _source_text(n: int, rng: np.random.Generator):
    """The TF-IDF of paragraphs of Python's own modules."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    texts = {each for file in files for each in file.read_text("latin-1").split("\n\n")}
    texts = sorted(each for each in texts if len(each.split()) >= 12)
    return TfidfVectorizer().fit_transform([texts[i] for i in rng.permutation(len(texts))[:n]])


def _described_pixels(n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Two pixels' colours, with text for the strongest of each and for the first's shade."""
    X = _patches(n, 6, rng)
    table = pd.DataFrame({f"x{j}": column for j, column in enumerate(X.T)})
    names, shades = np.array(["red", "green", "blue"]), np.array(["dark", "dim", "bright", "pale"])
    return table.assign(
        first=names[X[:, :3].argmax(axis=1)],
        second=names[X[:, 3:].argmax(axis=1)],
        shade=shades[(X[:, :3].mean(axis=1) // 64).astype(int)],
    )
