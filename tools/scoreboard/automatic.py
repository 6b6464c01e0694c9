"""Clustering with no parameters: speed, and quality on the labelled suites."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import load
from peakcore import estimators
from tools.scoreboard.cells import Cell, on_sets
from tools.scoreboard.jobs import (
    Job,
    few_cells,
    rows_of,
    text,
)
from tools.scoreboard.relatives import TREES, hdbscan_peers
from tools.scoreboard.rows import N_THREADS, Race, Row, peer
from tools.scoreboard.suites import judged, suite


def leiden(X: np.ndarray) -> np.ndarray:
    """By modularity on 15 neighbours."""
    nearest = NearestNeighbors(n_neighbors=15, n_jobs=N_THREADS).fit(X).kneighbors()[1]
    edges = np.column_stack([np.arange(len(X)).repeat(15), nearest.ravel()])
    graph = peer("igraph").Graph(len(X), edges).simplify()
    return np.array(graph.community_leiden("modularity").membership)


def kmeans_by_silhouette(table) -> np.ndarray:
    X = peer("pandas").get_dummies(table).astype(float)
    X = scale(X.fillna(X.mean()))
    fits = (KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in range(2, 11))
    return max(fits, key=partial(silhouette_score, X))


RIVALS = {
    "battery": ("HDBSCAN", lambda X: HDBSCAN(copy=True).fit_predict(X)),
    "real": ("Leiden", leiden),
    "tables": ("k-means by silhouette", kmeans_by_silhouette),
}


def quality(method: Callable, folder: str) -> Race:
    sets, (name, rival) = suite(folder), RIVALS[folder]

    def compare(ours: list, theirs: list[np.ndarray]) -> str:
        summary = f"{judged(sets, theirs)}; ours {judged(sets, [fit.labels for fit in ours])}"
        if method is not pc.cluster:
            return summary
        best = [max(map(each.score, fit.levels)) for each, fit in zip(sets, ours, strict=True)]
        return f"{summary}, best level {np.mean(best):.3f}"

    return Race(
        lambda: [method(each.X) for each in sets],
        lambda: [rival(each.X) for each in sets],
        name,
        compare,
    )


def beside_leiden(place: int) -> Race:
    each = suite("real")[place]
    return Race(
        lambda: pc.cluster(each.X).labels,
        lambda: leiden(each.X),
        "Leiden",
        lambda ours, theirs: f"{each.name} {each.score(theirs):.2f}; ours {each.score(ours):.2f}",
    )


def held_out(folder: str) -> Race:
    """Every fifth row of a shuffle is predicted, or else fitted with the others."""
    sets = suite(folder)
    held = [np.random.default_rng(0).permutation(len(each.X)) % 5 == 0 for each in sets]
    fifths = [
        each._replace(references=[y[rows] for y in each.references])
        for each, rows in zip(sets, held, strict=True)
    ]
    pairs = [(each.X, rows) for each, rows in zip(sets, held, strict=True)]
    return Race(
        lambda: [pc.cluster(X[~rows]).predict(X[rows]) for X, rows in pairs],
        lambda: [pc.cluster(X).labels[rows] for X, rows in pairs],
        "all rows fitted",
        lambda ours, whole: f"{judged(fifths, whole)}; predicted {judged(fifths, ours)}",
    )


def beside_hdbscan(ours):
    """It is another method, so only the suites can say which answer is better."""

    def make(X, cell: Cell) -> Race:
        return Race(
            partial(ours, X),
            hdbscan_peers(X, cell, 5),
            "",
            lambda *found: "{} and {} clusters".format(*(labels.max() + 1 for labels in found)),
        )

    return make


def choosing(name: str) -> Race:
    X = load(name).astype(float)
    radius = pc.subtractive(X).radius
    return Race(
        lambda: pc.subtractive(X),
        lambda: pc.subtractive(X, radius),
        "the radius given",
        lambda ours, _: f"{len(ours.centers)} centres",
    )


SETS = on_sets({"geonames": 100_000, "birch1": 100_000, "skin": 100_000, "fashion49": 20_000})
JOBS = {
    "cluster": Job(beside_hdbscan(lambda X: pc.cluster(X).labels), TREES, text(3000) + SETS),
    "PeakClustering": few_cells(beside_hdbscan(estimators.PeakClustering().fit_predict), TREES),
}


def rows() -> Iterator[Row]:
    yield from rows_of(JOBS)
    for folder in RIVALS:
        yield Row("cluster quality", folder, partial(quality, pc.cluster, folder))
        yield Row("cluster held out", folder, partial(held_out, folder))
    for folder in ("battery", "real"):
        yield Row("subtractive quality", folder, partial(quality, pc.subtractive, folder))
    for place in range(13):
        yield Row("cluster beside Leiden", f"real {place}", partial(beside_leiden, place))
    for name in ("geonames", "birch1", "pixels", "covertype", "fashion49"):
        yield Row("automatic radius", name, partial(choosing, name))
