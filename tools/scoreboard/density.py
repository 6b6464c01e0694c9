"""DBSCAN, OPTICS and grids."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from sklearn import cluster

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import blobs, load
from peakcore import estimators
from tools.scoreboard.distances import some_rows
from tools.scoreboard.rows import N_THREADS, Race, Row, agree, peer

# `eps` is the typical distance to this neighbour.
REACHES = {"small": 4, "usual": 20, "large": 200}


def rows_and_eps(name: str, n_rows: int, reach: str, metric: str) -> tuple[np.ndarray, float]:
    X = blobs(n_rows, int(name[5:])) if name.startswith("blobs") else some_rows(name, n_rows)
    apart = np.partition(pc.distances(X[:40], X, metric=metric), REACHES[reach])[:, REACHES[reach]]
    return X, max(np.median(apart), 1e-3) * 1.0001


def dbscan(name: str, n_rows: int, reach: str, rival: str, metric: str = "euclidean") -> Race:
    X, eps = rows_and_eps(name, n_rows, reach, metric)
    theirs = partial(cluster.DBSCAN(eps, metric=metric, n_jobs=N_THREADS).fit_predict, X)
    if rival == "Wang":
        theirs = partial(lambda run: run(X, eps, 5)[0], peer("dbscan").DBSCAN)

    def same_noise(ours, labels) -> str:
        count = len(np.unique(labels[labels >= 0]))
        differing = np.count_nonzero((ours.labels < 0) != (labels < 0))
        # Wang's package misses a few core rows in a million, where scikit-learn agrees with us.
        same = differing <= (rival == "Wang") * len(X) / 1000
        return agree(same, f"{ours.labels.max() + 1} and {count} clusters, {differing} rows differ")

    return Race(lambda: pc.dbscan(X, eps, metric=metric), theirs, rival, same_noise)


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


def optics(name: str) -> Race:
    X = some_rows(name, 10_000)
    return Race(
        lambda: estimators.OPTICS().fit(X),
        lambda: cluster.OPTICS().fit(X),
        "scikit-learn",
        lambda a, b: agree(np.allclose(a.core_distances_, b.core_distances_)),
    )


def beside_our_dbscan(X: np.ndarray, call, eps: float) -> Race:
    return Race(lambda: call(X), lambda: pc.dbscan(X, eps), "our dbscan", lambda *_: "")


def rows() -> Iterator[Row]:
    few = [("geonames", 234_908), ("blobs2", 10**6), ("blobs3", 10**6), ("skin", 50_000)]
    for (name, n), reach in product(few, REACHES):
        case, quick = f"{name} {n:,} {reach}", (name, reach) == ("geonames", "usual")
        yield Row("dbscan beside Wang", case, partial(dbscan, name, n, reach, "Wang"), quick)
        if n < 10**6:
            yield Row(
                "dbscan in few columns", case, partial(dbscan, name, n, reach, "scikit-learn")
            )
    many = [
        ("covertype", "euclidean"),
        ("letter", "euclidean"),
        ("patches", "euclidean"),
        ("blobs384", "cosine"),
    ]
    for (name, metric), reach in product(many, REACHES):
        race = partial(dbscan, name, 20_000, reach, "scikit-learn", metric)
        yield Row("dbscan in many columns", f"{name} {reach}", race)
    yield Row("dbscan haversine", "1,000,000 places", haversine)
    for name in ("geonames", "letter"):
        yield Row("optics", f"{name} 10,000", partial(optics, name))
    walk = partial(pc.optics, max_eps=1)
    yield Row("optics size", "geonames", lambda: beside_our_dbscan(load("geonames"), walk, 1))
    for n, d, size in ((10**7, 2, 0.02), (100_000, 20, 3)):
        grid = partial(pc.grid_clusters, cell_size=size, min_count=1 + 4 * (d == 2))
        race = partial(lambda n, d, *rest: beside_our_dbscan(blobs(n, d), *rest), n, d, grid, size)
        yield Row("grid_clusters", f"{n:,} x {d}", race)
