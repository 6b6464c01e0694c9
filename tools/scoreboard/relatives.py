"""Fuzzy c-means, mean shift, HDBSCAN, streams, and peaks on a sphere."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import load
from peakcore import estimators
from tools.scoreboard.cells import ALL, Cell, on_sets, some_rows
from tools.scoreboard.jobs import (
    SEARCH,
    Job,
    centers,
    close,
    count_for,
    few_cells,
    floats,
    limits,
    rows_of,
    text,
)
from tools.scoreboard.rows import Race, Row, agree, peer

# With the most rows on which `fast_hdbscan` takes seconds.
LARGE = {"geonames": 10**6, "skin": 10**6, "covertype": 10**5, "letter": 10**6, "fashion49": 20_000}
N_STEPS, BATCH = 100, 1024


def fuzzy(ours):
    """From the same start: 100 iterations on a public set, and else 10."""

    def make(X, cell: Cell) -> Race:
        k, n_steps = count_for(X, cell), 10 if cell.d else N_STEPS
        first = pc.fuzzy_cmeans(X, init=centers(X, cell), max_iter=1)
        shares, columns = first.memberships(X).T.copy(), floats(X).T.copy()
        return Race(
            partial(ours, X, k, init=first.centers, max_iter=n_steps, tol=0),
            lambda: peer("skfuzzy").cmeans(columns, k, 2, 0, n_steps, init=shares)[0],
            "scikit-fuzzy",
            lambda fit, theirs: close(fit.centers, theirs, 1e-5),
        )

    return make


def hdbscan_peers(X, cell: Cell, least: int) -> dict:
    rivals = {}
    if cell.n <= 100 or cell.d > 20 or cell.threads == 1 or cell.kind == "sparse":
        model = cluster.HDBSCAN(least, n_jobs=cell.threads, copy=True)
        rivals["scikit-learn"] = partial(model.fit_predict, X)
    if cell.d <= 20 and cell.threads > 1 and cell.kind != "sparse":
        # It does not count a row among its own neighbours.
        model = peer("fast_hdbscan").HDBSCAN(min_cluster_size=least, min_samples=least - 1)
        model.fit(floats(X)[:100])  # Compiles it.
        rivals["fast_hdbscan"] = partial(model.fit_predict, floats(X))
    return rivals


def hdbscan(ours):
    """Ties in mutual reachability can change which clusters are chosen."""
    return lambda X, cell: Race(
        partial(ours, X, 15),
        hdbscan_peers(X, cell, 15),
        "",
        lambda a, b: f"ARI {adjusted_rand_score(a, b):.3f}",
    )


def flat_shift(in_bins: bool):
    def make(X, cell: Cell) -> Race:
        bandwidth = cluster.estimate_bandwidth(floats(X)[:2000], quantile=0.1)
        options = {"bandwidth": bandwidth, "bin_seeding": in_bins}
        rivals = {
            f"scikit-learn, n_jobs={count}": partial(
                cluster.MeanShift(**options, n_jobs=count).fit, X
            )
            for count in {1, cell.threads}
        }

        def compare(*fits) -> str:
            ours, theirs = (fit.cluster_centers_ for fit in fits)
            return agree(ours.shape == theirs.shape and np.allclose(ours, theirs))

        return Race(partial(estimators.MeanShift(**options).fit, X), rivals, "", compare)

    return make


def pixels(radius: float | str) -> Race:
    X = load("pixels")
    return Race(
        partial(pc.mean_shift, X, radius),
        partial(pc.subtractive, X, radius),
        "subtractive",
        lambda ours, peaks: f"{len(peaks.centers)} centres; {len(ours.centers)} summits",
    )


def stream(k: int, column: int | None) -> Race:
    X = some_rows("covertype", 10**6)
    X = X if column is None else X[X[:, column].argsort(kind="stable")]
    inertia = pc.kmeans(X, k).inertia

    def run(kind):
        model = kind(k, random_state=0)
        for start in range(0, len(X), BATCH):
            model.partial_fit(X[start : start + BATCH])
        return model

    return Race(
        partial(run, estimators.MiniBatchKMeans),
        partial(run, cluster.MiniBatchKMeans),
        "scikit-learn",
        lambda *models: "inertia x {1:.3f} of a full fit's; ours x {0:.3f}".format(
            *(-model.score(X) / inertia for model in models)
        ),
    )


def places(sigma: float) -> Race:
    X, metric = load("geonames")[:, ::-1].astype(np.float64, order="C"), pc.Haversine()
    latitude, longitude = np.radians(X.T)
    ring = np.cos(latitude)
    solid = np.column_stack([np.sin(latitude), ring * np.cos(longitude), ring * np.sin(longitude)])
    return Race(
        partial(pc.subtractive, X, sigma=sigma, metric=metric),
        partial(pc.subtractive, solid * metric.radius, sigma=sigma),
        "three Euclidean columns",
        lambda ours, theirs: f"{len(theirs.centers)} centres; ours {len(ours.centers)}",
    )


FEW_ROWS, TREES = limits(1000, 1000, 300, 0), limits(100_000, 10_000, 3000, 1000)
JOBS = {
    "fuzzy_cmeans": Job(fuzzy(pc.fuzzy_cmeans), SEARCH, on_sets(dict.fromkeys(LARGE, ALL))),
    "FuzzyCMeans": few_cells(
        fuzzy(lambda X, k, **o: estimators.FuzzyCMeans(k, **o).fit(X).result_), SEARCH
    ),
    "hdbscan": Job(
        hdbscan(lambda X, least: pc.hdbscan(X, least).labels), TREES, text(3000) + on_sets(LARGE)
    ),
    "HDBSCAN": few_cells(hdbscan(lambda X, least: estimators.HDBSCAN(least).fit_predict(X)), TREES),
    "MeanShift": few_cells(flat_shift(False), FEW_ROWS, on_sets(dict.fromkeys(LARGE, 2000))),
    "MeanShift, from bins": Job(
        flat_shift(True),
        lambda d: 0,
        on_sets(dict.fromkeys(LARGE, 2000) | {"geonames": 50_000, "skin": 50_000}),
    ),
}


def rows() -> Iterator[Row]:
    yield from rows_of(JOBS)
    for radius in ("auto", 0.03, 0.05, 0.08, 0.15, 0.3):
        yield Row("mean_shift", f"pixels {radius}", partial(pixels, radius))
    for k, column in product((8, 50), (None, 0, 5)):
        order = "shuffled" if column is None else "sorted"
        yield Row(f"stream, {order}", f"k={k} {column}", partial(stream, k, column))
    for sigma in (20, 100, 500, 2000):
        yield Row("subtractive by Haversine", f"sigma={sigma}", partial(places, sigma))
