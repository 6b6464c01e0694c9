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
from tools.scoreboard.distances import some_rows
from tools.scoreboard.rows import N_THREADS, Race, Row, agree, peer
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


def neighbours(name: str, n_rows: int) -> Race:
    X = some_rows(name, n_rows)
    return Race(
        lambda: pc.neighbors(X, 15)[1],
        lambda: NearestNeighbors(n_neighbors=15, n_jobs=N_THREADS).fit(X).kneighbors()[0],
        "scikit-learn",
        lambda ours, theirs: agree(np.allclose(ours, theirs, rtol=1e-4, atol=1e-4)),
    )


def speed(name: str, n_rows: int, metric: str, rival: str) -> Race:
    X = some_rows(name, n_rows)
    X = np.radians(X[:, ::-1]) if metric == "haversine" else X
    if rival == "scikit-learn":
        theirs = partial(HDBSCAN(metric=metric, n_jobs=N_THREADS, copy=True).fit_predict, X)
    else:
        # It has no haversine, so it gets the places as points on a sphere, which rank alike.
        points = X
        if metric == "haversine":
            ring = np.cos(X[:, 0])
            points = np.column_stack(
                [np.sin(X[:, 0]), ring * np.cos(X[:, 1]), ring * np.sin(X[:, 1])]
            )
        theirs = partial(peer(rival).HDBSCAN().fit_predict, points)
        peer(rival).HDBSCAN().fit(points[:2000])  # Compiles it.
    return Race(
        lambda: pc.cluster(X, metric=metric),
        theirs,
        rival,
        lambda ours, labels: f"{ours.n_clusters} and {labels.max() + 1} clusters",
    )


def choosing(name: str) -> Race:
    X = load(name).astype(float)
    radius = pc.subtractive(X).radius
    return Race(
        lambda: pc.subtractive(X),
        lambda: pc.subtractive(X, radius),
        "the radius given",
        lambda ours, _: f"{len(ours.centers)} centres",
    )


def rows() -> Iterator[Row]:
    for folder in RIVALS:
        yield Row("cluster quality", folder, partial(quality, pc.cluster, folder), True)
        yield Row("cluster held out", folder, partial(held_out, folder))
    for folder in ("battery", "real"):
        yield Row("subtractive quality", folder, partial(quality, pc.subtractive, folder))
    for place in range(13):
        yield Row("cluster beside Leiden", f"real {place}", partial(beside_leiden, place))
    for name, n_rows in [("geonames", 200_000), ("covertype", 50_000), ("fashion49", 20_000)]:
        yield Row("neighbors", f"{name} {n_rows:,}", partial(neighbours, name, n_rows))
    cases = [("geonames", 100_000), ("birch1", 100_000), ("skin", 100_000), ("fashion49", 20_000)]
    cases = [(*case, "euclidean") for case in cases]
    for rival in ("scikit-learn", "fast_hdbscan"):
        for case in [*cases, ("geonames", 100_000, "haversine")]:
            yield Row(
                f"cluster beside {rival}", "{} {:,} {}".format(*case), partial(speed, *case, rival)
            )
    for name in ("geonames", "birch1", "pixels", "covertype", "fashion49"):
        yield Row("automatic radius", name, partial(choosing, name))
