"""How many clusters, and limits by weight."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import blobs, data_file
from tools.scoreboard.cells import Cell, on_sets, some_rows
from tools.scoreboard.jobs import (
    SLOW,
    count_for,
    few_cells,
    rows_of,
    text,
)
from tools.scoreboard.rows import Race, Row, agree

KS = range(2, 11)
PUBLISHED = {"a2": 35, "d31": 31, "r15": 15, "s2": 15, "unbalance": 8}


def loop(X: np.ndarray, ks: range = KS) -> int:
    return max(ks, key=lambda k: silhouette_score(X, KMeans(k, random_state=0).fit_predict(X)))


def sweep(X, cell: Cell) -> Race:
    def compare(ours: int, theirs: int) -> str:
        return f"k = {theirs}; ours {ours}"

    return Race(
        lambda: pc.choose_k(X, KS).k, partial(loop, X), "KMeans and silhouette_score", compare
    )


def resampled(X, cell: Cell) -> Race:
    """The peer only fits as many resamples."""
    k, rng = count_for(X, cell), np.random.default_rng(0)

    def theirs() -> None:
        for rows in rng.integers(len(X), size=(21, len(X))):
            KMeans(k, random_state=0).fit(np.asarray(X)[rows])

    ours = partial(pc.stability, X, partial(pc.kmeans, n_clusters=k))
    return Race(ours, theirs, "21 fits of KMeans", lambda scores, _: f"mean {scores.mean():.2f}")


def published(name: str) -> Race:
    X = np.load(data_file(f"battery/sipu_{name}.npz"))["X"].astype(np.float64)
    return Race(
        lambda: pc.choose_k(X, range(1, 61)).k,
        partial(loop, X, range(2, 61)),
        "KMeans and silhouette_score",
        lambda ours, theirs: agree(ours == PUBLISHED[name], f"k = {theirs}; ours {ours}"),
    )


def growth() -> Race:
    X = blobs(2_000_000, 10)
    return Race(
        partial(pc.choose_k, X),
        partial(pc.choose_k, X[:200_000]),
        "a tenth of the rows",
        lambda ours, theirs: f"k = {theirs.k}; ours {ours.k}",
    )


def territories(sigma: float) -> Race:
    """The populations are made up, and log-normal."""
    X = some_rows("geonames", 100_000)
    people = np.ceil(np.random.default_rng(0).lognormal(8, sigma, len(X)))
    mean, fit = people.sum() / 50, partial(pc.constrained_kmeans, X, 50, sample_weight=people)

    def judge(ours: pc.Centroids, _: pc.Centroids) -> str:
        worst = np.abs(np.bincount(ours.labels, people) / mean - 1).max()
        return agree(worst <= 0.02, f"within {worst:.2%}")

    return Race(
        partial(fit, min_weight=0.98 * mean, max_weight=1.02 * mean),
        partial(pc.constrained_kmeans, X, 50, min_size=1960, max_size=2040),
        "our limits by count",
        judge,
    )


SETS = on_sets(dict.fromkeys(("geonames", "letter", "fashion49"), 20_000))
JOBS = {
    "choose_k": few_cells(sweep, SLOW, text(3000) + SETS),
    "stability": few_cells(resampled, SLOW),
}


def rows() -> Iterator[Row]:
    yield from rows_of(JOBS)
    for name in PUBLISHED:
        yield Row("choose_k, published", name, partial(published, name))
    yield Row("choose_k, growth", "2,000,000 x 10", growth)
    for sigma in (0.3, 1, 2):
        yield Row("limits by weight", f"sigma={sigma}", partial(territories, sigma))
