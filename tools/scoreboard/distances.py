"""Distances, nearest rows and silhouettes."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from scipy.cluster.vq import vq
from scipy.spatial.distance import cdist
from sklearn import metrics

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import load, mixed_table
from tools.scoreboard.rows import Race, Row, agree, peer

METRICS = ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "hamming", "jaccard", 3)
SETS = ("geonames", "letter", "fashion49")


def close(ours, theirs, tolerance: float = 1e-9) -> str:
    return agree(np.allclose(ours, theirs, rtol=tolerance, atol=tolerance))


def some_rows(name: str, count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(load(name))[:count].astype(float)


def against_cdist(name: str, metric: str | int) -> Race:
    X, Y = np.split(some_rows(name, 5000), 2)
    if metric == "jaccard":
        X, Y = X.mean() < X, X.mean() < Y
    ours, theirs = metric, partial(cdist, metric=metric)
    if metric == 3:
        ours, theirs = pc.Minkowski(3), partial(cdist, metric="minkowski", p=3)
    return Race(lambda: pc.distances(X, Y, metric=ours), lambda: theirs(X, Y), "cdist", close)


def against_sklearn(name: str, metric: str) -> Race:
    X = some_rows(name, 5000)
    X = np.radians(X[:, ::-1]) if metric == "haversine" else X
    return Race(
        lambda: pc.distances(X, metric=metric),
        lambda: metrics.pairwise_distances(X, metric=metric),
        "scikit-learn",
        partial(close, tolerance=1e-5),
    )


def gower() -> Race:
    package, table = peer("gower"), mixed_table(5000).fillna(0)
    plain = table.astype(dict.fromkeys(table.columns[7:], object))
    return Race(
        lambda: pc.distances(table),
        lambda: package.gower_matrix(plain),
        "gower",
        partial(close, tolerance=1e-5),
    )


def silhouette(name: str) -> Race:
    X = some_rows(name, 20_000)
    labels = pc.kmeans(X, 10).labels
    return Race(
        lambda: pc.silhouette(X, labels),
        lambda: metrics.silhouette_samples(X, labels),
        "scikit-learn",
        partial(close, tolerance=1e-6),
    )


def nearest(name: str, k: int, rival: str) -> Race:
    X, Y = load(name).astype(float), some_rows(name, k)
    theirs = vq if rival == "vq" else metrics.pairwise_distances_argmin_min
    return Race(
        lambda: pc.nearest(X, Y), lambda: theirs(X, Y), rival, lambda a, b: close(a[1], b[1], 1e-4)
    )


def rows() -> Iterator[Row]:
    for name, metric in product(SETS, METRICS):
        race = partial(against_cdist, name, metric)
        yield Row("distances", f"{name} {metric}", race, name == "letter")
    for case in (("geonames", "euclidean"), ("letter", "euclidean"), ("geonames", "haversine")):
        yield Row("distances beside scikit-learn", " ".join(case), partial(against_sklearn, *case))
    yield Row("gower", "5,000 x 12", gower, True)
    for name in (*SETS, "patches"):
        yield Row("silhouette", f"{name} 20,000", partial(silhouette, name), name == "patches")
    for name, k, rival in product(SETS, (16, 256, 4096), ("vq", "argmin_min")):
        race = partial(nearest, name, k, rival)
        yield Row(f"nearest beside {rival}", f"{name} {k}", race, k == 256)
