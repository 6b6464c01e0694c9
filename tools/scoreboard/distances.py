"""Distances, nearest rows, silhouettes and summaries."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.cluster.vq import vq
from scipy.spatial.distance import cdist
from sklearn import metrics, preprocessing
from sklearn.neighbors import NearestNeighbors

import peakcore as pc
from tools.scoreboard.cells import ALL, Cell, on_sets
from tools.scoreboard.jobs import (
    LINEAR,
    MATRIX,
    PAIRS,
    Job,
    centers,
    close,
    floats,
    limits,
    mixed,
    rows_of,
    text,
)
from tools.scoreboard.rows import Race, Row, agree, peer

METRICS = ("sqeuclidean", "cityblock", "chebyshev", "cosine", "hamming", "jaccard", "canberra", 3)
SETS = ("geonames", "letter", "fashion49")


def gower_matrix(table: pd.DataFrame) -> np.ndarray:
    texts = table.select_dtypes(exclude="number")
    return peer("gower").gower_matrix(table.astype(dict.fromkeys(texts, object)))


def distances(X, cell: Cell) -> Race:
    if cell.kind == "mixed":
        return Race(partial(pc.distances, X), partial(gower_matrix, X), "gower", close)
    Y = X[::-1].copy()
    rivals = {"scikit-learn": partial(metrics.pairwise_distances, X, Y)}
    if cell.kind != "sparse" and (cell.d <= 20 or cell.n <= 100):
        rivals["cdist"] = partial(cdist, X, Y)
    return Race(partial(pc.distances, X, Y), rivals, "", close)


def in_metric(metric: str | int, X, cell: Cell) -> Race:
    X, Y = np.split(X.mean() < X if metric == "jaccard" else X, 2)
    name, theirs = "cdist", partial(cdist, X, Y, metric)
    if metric == 3:
        metric, theirs = pc.Minkowski(3), partial(cdist, X, Y, "minkowski", p=3)
    if metric == "haversine":
        X, Y = np.radians(X[:, ::-1]), np.radians(Y[:, ::-1])
        name, theirs = "scikit-learn", partial(metrics.pairwise_distances, X, Y, metric)
    return Race(partial(pc.distances, X, Y, metric=metric), theirs, name, close)


def nearest_peers(X, Y: np.ndarray) -> dict:
    dtype = X.dtypes.iloc[0] if isinstance(X, pd.DataFrame) else np.result_type(X.dtype, np.float32)
    Y = Y.astype(dtype)
    rivals = {"argmin_min": partial(metrics.pairwise_distances_argmin_min, X, Y)}
    return rivals if sparse.issparse(X) else rivals | {"vq": lambda: vq(np.asarray(X, dtype), Y)}


def nearest(X, cell: Cell) -> Race:
    """Among k rows of a public set, and else among 100."""
    Y = floats(X[:: max(1, X.shape[0] // (cell.k if cell.n == ALL else 100))])
    Y = Y if sparse.issparse(Y) else Y + 0.25
    return Race(
        partial(pc.nearest, X, Y), nearest_peers(X, Y), "", lambda a, b: close(a[1], b[1], 1e-4)
    )


def neighbours(X, cell: Cell) -> Race:
    model = NearestNeighbors(n_neighbors=15, n_jobs=cell.threads)
    return Race(
        lambda: pc.neighbors(X, 15)[1],
        lambda: model.fit(X).kneighbors()[0],
        "scikit-learn",
        partial(close, tolerance=1e-4),
    )


def standardize(X, cell: Cell) -> Race:
    rivals = {"scikit-learn": partial(preprocessing.scale, X), "SciPy": partial(stats.zscore, X)}
    return Race(partial(pc.standardize, X), rivals, "", close)


def silhouette(X, cell: Cell) -> Race:
    if cell.kind == "mixed":
        labels = X["shade"].factorize()[0]
        return Race(
            partial(pc.silhouette, X, labels),
            lambda: metrics.silhouette_samples(gower_matrix(X), labels, metric="precomputed"),
            "gower and scikit-learn",
            close,
        )
    labels = pc.nearest(X, centers(X, cell))[0]
    theirs = partial(metrics.silhouette_samples, X, labels)
    return Race(
        partial(pc.silhouette, X, labels), theirs, "scikit-learn", partial(close, tolerance=1e-4)
    )


def describe(X, cell: Cell) -> Race:
    numbers = X.select_dtypes("number") if cell.kind == "mixed" else X
    labels = pc.nearest(numbers, centers(numbers, cell))[0]

    def theirs():
        table = pd.DataFrame(numbers)
        table.rank().groupby(labels).mean()
        for name in X.columns.difference(numbers.columns) if cell.kind == "mixed" else ():
            X[name].groupby(labels).value_counts()
        return table.groupby(labels).median()

    def compare(ours: pc.Summary, _) -> str:
        """Of an even number of values, ours is the lower of the middle two."""
        lower = pd.DataFrame(numbers).iloc[:, 0].groupby(labels).quantile(0.5, "lower")
        return agree(np.allclose([each[0] for each in ours.typical], lower))

    return Race(partial(pc.describe, X, labels), theirs, "pandas", compare)


def square(n: int) -> tuple[int, int]:
    return n, n


JOBS = {
    "distances": Job(distances, MATRIX, text(100, 5000) + mixed(100, 3000), square),
    "nearest": Job(
        nearest,
        LINEAR,
        text(100, 10_000) + on_sets(dict.fromkeys(SETS, ALL), (16, 256, 4096)),
        lambda n: (n, 100),
    ),
    "neighbors": Job(
        neighbours,
        PAIRS,
        text(100, 10_000)
        + on_sets({"geonames": 200_000, "covertype": 50_000, "fashion49": 20_000}),
        square,
    ),
    "standardize": Job(standardize, LINEAR),
    "silhouette": Job(
        silhouette,
        limits(15_000, 15_000, 10_000, 5000),
        text(100, 5000) + mixed(3000) + on_sets(dict.fromkeys((*SETS, "patches"), 20_000)),
        square,
    ),
    "describe": Job(describe, limits(10**6, 10**5, 10_000, 3000), mixed(100, 10_000)),
}
for metric in (*METRICS, "haversine"):
    sets = on_sets(dict.fromkeys(SETS[:1] if metric == "haversine" else SETS, 5000))
    JOBS[f"distances by {metric}"] = Job(partial(in_metric, metric), lambda d: 0, sets)


def rows() -> Iterator[Row]:
    return rows_of(JOBS)
