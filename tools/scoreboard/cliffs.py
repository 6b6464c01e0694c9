"""Awkward data beside clean data of the same size. A ratio under 1 / 3 is a cliff."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import blobs
from peakcore.estimators import SugenoRegressor
from tools.scoreboard.limits import LONGEST_WAIT, longest_wait
from tools.scoreboard.peaks import blas_potentials
from tools.scoreboard.rows import Race, Row, Timed

PEAK_METHODS = {
    "subtractive": pc.subtractive,
    "quick_mountain": pc.quick_mountain,
    "potentials": pc.potentials,
}
# Each with its rows, where 80,000 would take minutes or more memory than a laptop has.
METHODS = {
    **{name: (call, 80_000) for name, call in PEAK_METHODS.items()},
    "subtractive, sigma=2": (partial(pc.subtractive, sigma=2), 80_000),
    "as printed": (partial(pc.quick_mountain, refine=False), 80_000),
    "ptree": (partial(pc.ptree, depth=8), 80_000),
    "cluster": (pc.cluster, 80_000),
    "nearest": (lambda X: pc.nearest(X, X[:2000]), 80_000),
    "silhouette": (lambda X: pc.silhouette(X, np.arange(len(X)) % 9), 80_000),
    "kmeans": (partial(pc.kmeans, n_clusters=20), 80_000),
    "kmeans from peaks": (partial(pc.kmeans, n_clusters=20, init="peaks"), 80_000),
    # The wild row takes a centre. With 20 that makes the limit bind, and with 21 it does not.
    **{
        f"constrained_kmeans, k={k}": (
            partial(pc.constrained_kmeans, n_clusters=k, max_size=4500),
            80_000,
        )
        for k in (20, 21)
    },
    "kmedoids": (partial(pc.kmedoids, n_clusters=20), 80_000),
    "clara": (partial(pc.kmedoids, n_clusters=20, method="clara"), 80_000),
    **{
        name: (partial(pc.linkage, method=name), 80_000)
        for name in ("single", "ward", "centroid", "medoid")
    },
    "average": (partial(pc.linkage, method="average"), 15_000),
    "diana": (pc.diana, 15_000),
    "dbscan": (partial(pc.dbscan, eps=2), 80_000),
    "optics": (pc.optics, 80_000),
    "grid_clusters": (partial(pc.grid_clusters, cell_size=4, min_count=3), 80_000),
    "mixture": (pc.mixture, 80_000),
}


def beside_clean(call: Callable, awkward, clean, traced: bool = False) -> Race:
    return Race(partial(call, awkward), partial(call, clean), "clean", lambda *_: "", traced)


def wild_cell(call: Callable, n: int, d: int = 10) -> Race:
    wild = blobs(n, d)
    wild[17, 1] = 999_999
    return beside_clean(call, wild, blobs(n, d), traced=d == 2)


def money(call: Callable, d: int) -> Race:
    amounts = np.random.default_rng(0).lognormal(4, 2.5, (200_000, d)).round(2)
    return beside_clean(call, amounts, blobs(200_000, d))


def ratings() -> Race:
    stars = np.random.default_rng(0).integers(1, 6, (80_000, 2))
    return beside_clean(pc.optics, stars, blobs(80_000, 2))


def identifiers() -> Race:
    table = pd.DataFrame({"id": [f"user-x{i}" for i in range(4000)], "kind": ["a", "b"] * 2000})
    return beside_clean(partial(pc.diana, metric="gower"), table, blobs(4000, 2))


def every_row_a_centre() -> Race:
    X = np.random.default_rng(0).random((10_000, 20))
    ours, theirs = partial(pc.subtractive, X, 0.5), partial(blas_potentials, X, 0.5)
    return Race(ours, theirs, "NumPy potentials", lambda fit, _: f"{len(fit.centers)} centres")


def tiny_clusters(n: int) -> Race:
    few, many = (
        partial(pc.constrained_kmeans, blobs(rows, 2), rows // 4, max_size=4) for rows in (n, 4 * n)
    )
    return Race(few, many, "four times the rows", lambda *_: "16 for n²", traced=False)


def ctrl_c(call: Callable, n: int, d: int) -> Race:
    wait = partial(longest_wait, partial(call, np.random.default_rng(0).normal(size=(n, d))), 20)
    allowed = partial(Timed, LONGEST_WAIT, None)
    return Race(wait, allowed, "half a second", lambda ours, _: ours, traced=False, seconds=0)


def sugeno(X):
    return SugenoRegressor(0.9).fit(X, X[:, 0] ** 2)


def rows() -> Iterator[Row]:
    for name, (call, n) in METHODS.items():
        yield Row("cliffs wild cell", name, partial(wild_cell, call, n))
    yield Row("cliffs wild cell", "mountain", partial(wild_cell, pc.mountain, 300, 2))
    for name, call in PEAK_METHODS.items():
        for d in (3, 10):
            yield Row("cliffs money", f"{name}, {d} columns", partial(money, call, d))
    yield Row("cliffs money", "mountain, 3 columns", partial(money, pc.mountain, 3))
    yield Row("cliffs ties", "optics", ratings)
    yield Row("cliffs ties", "diana", identifiers)
    yield Row("cliffs every row a centre", "subtractive", every_row_a_centre)
    for n in (1000, 4000):
        yield Row("cliffs tiny clusters", f"{n:,} rows", partial(tiny_clusters, n))
    yield Row("cliffs Ctrl-C", "cluster", partial(ctrl_c, pc.cluster, 4000, 3000))
    yield Row("cliffs Ctrl-C", "SugenoRegressor", partial(ctrl_c, sugeno, 4000, 12))
