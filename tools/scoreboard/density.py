"""DBSCAN, OPTICS and grids."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse, spatial
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import blobs, load
from peakcore import estimators
from tools.scoreboard.cells import ALL, Cell, on_sets
from tools.scoreboard.jobs import (
    MATRIX,
    SLOW,
    Job,
    close,
    few_cells,
    floats,
    limits,
    mostly_equal,
    rows_of,
    text,
)
from tools.scoreboard.rows import Race, Row, agree, peer


def eps_of(X, k: int) -> float:
    """The typical distance to the k-th distinct neighbour."""
    apart = (np.unique(row) for row in pc.distances(X[:40], X, metric="euclidean"))
    return 1.0001 * float(np.median([row[min(k, len(row) // 8)] for row in apart]))


def dbscan(ours):
    def make(X, cell: Cell) -> Race:
        eps, rivals = eps_of(X, cell.k), {}
        if X.shape[1] in (2, 3) and cell.threads > 1:
            rivals["Wang"] = lambda: peer("dbscan").DBSCAN(floats(X), eps, 5)[0]
        if not rivals or cell.n <= 100:
            rivals["scikit-learn"] = partial(
                cluster.DBSCAN(eps, n_jobs=cell.threads).fit_predict, X
            )
        # Wang's package misses a few core rows in a million, where scikit-learn agrees with us.
        return Race(
            partial(ours, X, eps), rivals, "", lambda a, b: mostly_equal(a < 0, b < 0, 0.999)
        )

    return make


def optics(ours):
    def make(X, cell: Cell) -> Race:
        return Race(
            partial(ours, X),
            lambda: cluster.OPTICS().fit(X).core_distances_,
            "scikit-learn",
            partial(close, tolerance=1e-4),
        )

    return make


def walk_and_cut(X) -> np.ndarray:
    (walk := pc.optics(X)).cut(xi=0.05)
    return walk.core_distances


def cells_in_scipy(X, size: float) -> np.ndarray:
    corners = (np.asarray(X) - np.min(np.asarray(X), axis=0)) // size
    occupied, owners = np.unique(corners, axis=0, return_inverse=True)
    pairs = spatial.cKDTree(occupied).query_pairs(1, np.inf, output_type="ndarray").T
    touching = sparse.coo_array((np.ones(pairs.shape[1]), pairs), (len(occupied),) * 2)
    return sparse.csgraph.connected_components(touching, False)[1][owners]


def grid(ours):
    return lambda X, cell: Race(
        partial(ours, X, 8),
        partial(cells_in_scipy, X, 8),
        "SciPy",
        lambda a, b: agree(adjusted_rand_score(a, b) == 1),
    )


def haversine() -> Race:
    jitter = np.random.default_rng(0).normal(0, 0.05, (10**6, 2))
    places = np.radians(np.resize(load("geonames"), (10**6, 2)) + jitter)[:, ::-1].copy()
    ring = np.cos(places[:, 0])
    X = np.column_stack(
        [np.sin(places[:, 0]), ring * np.cos(places[:, 1]), ring * np.sin(places[:, 1])]
    )
    return Race(
        lambda: pc.dbscan(places, 1e-3, metric="haversine"),
        lambda: pc.dbscan(X, 2 * np.sin(5e-4)),
        "our Euclidean in 3 columns",
        lambda a, b: agree(np.array_equal(a.labels, b.labels)),
    )


def beside_our_dbscan(X: np.ndarray, call, eps: float) -> Race:
    return Race(lambda: call(X), lambda: pc.dbscan(X, eps), "our dbscan", lambda *_: "")


SIZES = {"geonames": ALL, "blobs2": 10**6, "blobs3": 10**6, "skin": 50_000}
SIZES |= dict.fromkeys(("covertype", "letter", "patches", "blobs384"), 20_000)
JOBS = {
    "dbscan": Job(
        dbscan(lambda X, eps: pc.dbscan(X, eps).labels),
        limits(10_000, 30_000, 10_000, 5000),
        text(100, 10_000) + on_sets(SIZES, (4, 20, 200)),
        lambda n: (n, n),
    ),
    "optics": Job(optics(walk_and_cut), limits(1500, 1500, 1000, 300)),
    "grid_clusters": Job(
        grid(lambda X, size: pc.grid_clusters(X, size, 1).labels), limits(10**6, 10_000, 3000, 1000)
    ),
    "DBSCAN": few_cells(dbscan(lambda X, eps: estimators.DBSCAN(eps).fit_predict(X)), MATRIX),
    "OPTICS": few_cells(
        optics(lambda X: estimators.OPTICS().fit(X).core_distances_),
        limits(1500, 1500, 1000, 0),
        on_sets({"geonames": 10_000, "letter": 10_000}),
    ),
    "GridClustering": few_cells(
        grid(lambda X, size: estimators.GridClustering(size, 1).fit_predict(X)), SLOW
    ),
}


def rows() -> Iterator[Row]:
    yield from rows_of(JOBS)
    yield Row("dbscan haversine", "1,000,000 places", haversine)
    walk = partial(pc.optics, max_eps=1)
    yield Row("optics size", "geonames", lambda: beside_our_dbscan(load("geonames"), walk, 1))
    for n, d, size in ((10**7, 2, 0.02), (100_000, 20, 3)):
        call = partial(pc.grid_clusters, cell_size=size, min_count=1 + 4 * (d == 2))
        race = partial(lambda n, d, *rest: beside_our_dbscan(blobs(n, d), *rest), n, d, call, size)
        yield Row("grid size", f"{n:,} x {d}", race)
