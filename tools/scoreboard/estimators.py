"""What an estimator, or a table, adds to the time of the function on an array."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import blobs
from peakcore import estimators as es
from tools.scoreboard.rows import Race, Row

TWINS = [
    (es.SubtractiveClustering(0.3), lambda X: pc.subtractive(X, 0.3)),
    (es.KMeans(8, random_state=0), lambda X: pc.kmeans(X, 8)),
    (es.KMedoids(8), lambda X: pc.kmedoids(X, 8)),
    (es.PeakClustering(), pc.cluster),
    (es.AgglomerativeClustering(8), lambda X: pc.cut(pc.linkage(X, "ward"), 8)),
    (es.DBSCAN(2.0), lambda X: pc.dbscan(X, 2.0)),
]


def overhead(model, function, n_rows: int) -> Race:
    X = blobs(n_rows, 8)
    return Race(lambda: model.fit(X), lambda: function(X), "the function", lambda *_: "")


def table(function, n_rows: int) -> Race:
    X = blobs(n_rows, 8)
    frame = pd.DataFrame(X, columns=list("abcdefgh")).astype({"a": np.float32})
    X = frame.to_numpy().copy(order="C")
    return Race(lambda: function(frame), lambda: function(X), "an array", lambda *_: "")


def rows() -> Iterator[Row]:
    for (model, function), n_rows in product(TWINS, (150, 20_000)):
        case = f"{type(model).__name__} {n_rows:,}"
        yield Row("estimator overhead", case, partial(overhead, model, function, n_rows))
        yield Row("table overhead", case, partial(table, function, n_rows))
