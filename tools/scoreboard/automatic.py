"""Clustering with no parameters: speed, and quality on Gagolewski's battery of labelled sets."""

import csv
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score, f1_score

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import data_file, load
from tools.scoreboard.distances import some_rows
from tools.scoreboard.rows import N_THREADS, Race, Row, peer


def battery() -> list[tuple[np.ndarray, list[np.ndarray]]]:
    """Each set's rows and its published labellings, in which 0 is noise."""
    names = csv.DictReader(data_file("battery/peers.csv").read_text().splitlines())
    files = (np.load(data_file(f"battery/{row['name']}.npz")) for row in names)
    return [(file["X"].astype(float), [file[key] for key in file if key != "X"]) for file in files]


def battery_score(labels: np.ndarray, references: list[np.ndarray]) -> float:
    """The best adjusted Rand index, without the reference's noise. Our noise rows stand alone."""
    labels = np.where(labels < 0, labels.max() + 1 + np.arange(len(labels)), labels)
    return max(adjusted_rand_score(y[y > 0], labels[y > 0]) for y in references)


def quality(method: Callable) -> Race:
    sets = battery()

    def judged(found: list[np.ndarray]) -> str:
        pairs = [(labels, references) for labels, (_, references) in zip(found, sets, strict=True)]
        noise = [[f1_score(y == 0, labels < 0) for y in ys if not y.all()] for labels, ys in pairs]
        score = np.mean([battery_score(*pair) for pair in pairs])
        return f"score {score:.3f}, noise F1 {np.mean([max(f1) for f1 in noise if f1]):.3f}"

    return Race(
        lambda: [method(X).labels for X, _ in sets],
        lambda: [HDBSCAN(copy=True).fit_predict(X) for X, _ in sets],
        "HDBSCAN",
        lambda ours, theirs: f"{judged(theirs)}; ours {judged(ours)}",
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
    for method in (pc.cluster, pc.subtractive):
        yield Row("battery", method.__name__, partial(quality, method), method is pc.cluster)
    cases = [("geonames", 100_000, "euclidean"), ("fashion49", 20_000, "euclidean")]
    for rival in ("scikit-learn", "fast_hdbscan"):
        for case in [*cases, ("geonames", 100_000, "haversine")]:
            yield Row(
                f"cluster beside {rival}", "{} {:,} {}".format(*case), partial(speed, *case, rival)
            )
    for name in ("geonames", "birch1", "pixels", "covertype", "fashion49"):
        yield Row("automatic radius", name, partial(choosing, name))
