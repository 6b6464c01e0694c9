"""k-means against scikit-learn's, in the same dtype."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from scipy import sparse
from sklearn import cluster
from sklearn.cluster import KMeans, MiniBatchKMeans

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import data_file, load
from peakcore import estimators
from tools.scoreboard.cells import ALL, Cell, on_sets
from tools.scoreboard.jobs import (
    LINEAR,
    Job,
    centers,
    count_for,
    few_cells,
    floats,
    no_worse,
    rows_of,
    text,
)
from tools.scoreboard.rows import Race, Row

SETS = ("geonames", "skin", "covertype", "letter", "fashion49", "patches", "fashion784")
SIPU = ("a2", "aggregation", "birch1", "d31", "jain", "r15", "s2", "s4", "unbalance")


def inertia_of(X, model) -> float:
    """In float64, since scikit-learn's own figure is rough for float32."""
    return ((X - model.cluster_centers_.astype(float)[model.labels_]) ** 2).sum()


def cost_of(X, fit) -> float:
    if hasattr(fit, "inertia"):
        return fit.inertia
    return fit.inertia_ if sparse.issparse(X) else inertia_of(floats(X), fit)


def against_sklearn(ours, theirs, same_start: bool = False, most: float = 1.6):
    """One start on few clusters can end far above another."""

    def make(X, cell: Cell) -> Race:
        k, options = count_for(X, cell), {"init": centers(X, cell)} if same_start else {}
        compare = no_worse("inertia", 1.05 if same_start else most)
        return Race(
            partial(ours, X, k, **options),
            lambda: theirs(k, n_init=1, random_state=0, **options).fit(X),
            "scikit-learn",
            lambda *fits: compare(*(cost_of(X, fit) for fit in fits)),
        )

    return make


def spherical(X, cell: Cell) -> Race:
    X = X[X.any(axis=1)]
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    return against_sklearn(partial(pc.kmeans, spherical=True), KMeans)(X, cell)


def fitted(kind):
    return lambda X, k: kind(k, random_state=0).fit(X)


def seeds(X, cell: Cell) -> Race:
    k = count_for(X, cell)
    ours = partial(estimators.kmeans_plusplus, X, k, random_state=0)

    def theirs():
        """It takes no table."""
        return cluster.kmeans_plusplus(
            np.asarray(X) if cell.dtype == "table" else X, k, random_state=0
        )

    def compare(*found) -> str:
        return no_worse("cost", 2.5)(*((pc.nearest(X, each[0])[1] ** 2).sum() for each in found))

    return Race(ours, theirs, "scikit-learn", compare)


def over_seeds(name: str, k: int, init: str) -> Race:
    X, seeds = load(name).astype(np.float32), range(3 if name == "fashion784" else 8)

    def compare(ours, theirs) -> str:
        means = np.mean([f.inertia for f in ours]), np.mean([inertia_of(X, f) for f in theirs])
        return f"mean inertia x {means[0] / means[1]:.4f}"

    our_seeds = [0] if init == "peaks" else seeds
    return Race(
        lambda: [pc.kmeans(X, k, init=init, random_state=seed) for seed in our_seeds],
        lambda: [KMeans(k, random_state=seed).fit(X) for seed in seeds],
        f"{len(seeds)} scikit-learn fits",
        compare,
    )


def polish(name: str, k: int | None) -> Race:
    if k is None:
        stored = np.load(data_file(f"battery/sipu_{name}.npz"))
        X, k = stored["X"].astype(float), int(stored["y"].max())
    else:
        X = load(name).astype(np.float32)
    return Race(
        lambda: pc.kmeans(X, k, polish=True),
        lambda: KMeans(k, n_init=10, random_state=0).fit(X),
        "ten scikit-learn starts",
        lambda ours, theirs: f"inertia x {ours.inertia / inertia_of(X, theirs):.4f}",
    )


def on_all(names: tuple[str, ...]) -> list[Cell]:
    return on_sets(dict.fromkeys(names, ALL), (8, 64, 512), ("float32", "float64"))


JOBS = {
    "kmeans": Job(against_sklearn(pc.kmeans, KMeans), LINEAR, text(100, 10_000) + on_all(SETS)),
    "kmeans, same start": few_cells(
        against_sklearn(pc.kmeans, KMeans, same_start=True), LINEAR, text(10_000) + on_all(SETS)
    ),
    "kmeans, spherical": Job(spherical, lambda d: 0, on_all(SETS[3:])),
    "kmeans_plusplus": few_cells(seeds, LINEAR, text(10_000)),
    "KMeans": few_cells(against_sklearn(fitted(estimators.KMeans), KMeans), LINEAR, text(10_000)),
    "MiniBatchKMeans": few_cells(
        against_sklearn(fitted(estimators.MiniBatchKMeans), MiniBatchKMeans), LINEAR, text(10_000)
    ),
}


def rows() -> Iterator[Row]:
    yield from rows_of(JOBS)
    for name, k in product(SETS, (8, 64)):
        yield Row("kmeans polish", f"{name} k={k}", partial(polish, name, k))
        yield Row("kmeans seeds", f"{name} k={k}", partial(over_seeds, name, k, "k-means++"))
        yield Row("kmeans peaks", f"{name} k={k}", partial(over_seeds, name, k, "peaks"))
    for name in SIPU:
        yield Row("kmeans polish sipu", name, partial(polish, name, None))
