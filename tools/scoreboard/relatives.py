"""Fuzzy c-means, mean shift, HDBSCAN, streams, and peaks on a sphere."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import load
from peakcore import estimators
from tools.scoreboard.rows import N_THREADS, Race, Row, agree, peer

# With the most rows on which `fast_hdbscan` takes seconds.
LARGE = {"geonames": 10**6, "skin": 10**6, "covertype": 10**5, "letter": 10**6, "fashion49": 20_000}
N_CENTERS, N_STEPS, BATCH = 10, 100, 1024


def some_rows(name: str, count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(load(name))[:count].astype(np.float64)


def fuzzy(name: str) -> Race:
    X = load(name).astype(np.float64)
    start = pc.fuzzy_cmeans(X, N_CENTERS, m=1.2, max_iter=1)
    first = pc.fuzzy_cmeans(X, init=start.centers, max_iter=1)
    shares, columns = first.memberships(X).T.copy(), X.T.copy()
    return Race(
        lambda: pc.fuzzy_cmeans(X, init=first.centers, max_iter=N_STEPS, tol=0).centers,
        lambda: peer("skfuzzy").cmeans(columns, N_CENTERS, 2, 0, N_STEPS, init=shares)[0],
        "scikit-fuzzy",
        lambda ours, theirs: agree(np.allclose(ours, theirs, 1e-6)),
    )


def hdbscan(name: str) -> Race:
    X = some_rows(name, LARGE[name])
    # It does not count a row among its own neighbours.
    model = peer("fast_hdbscan").HDBSCAN(min_cluster_size=15, min_samples=14)
    model.fit(X[:2000])  # Compiles it.
    score = peer("sklearn.metrics").adjusted_rand_score
    return Race(
        lambda: pc.hdbscan(X, 15).labels,
        partial(model.fit_predict, X),
        "fast_hdbscan",
        lambda ours, theirs: f"ARI {score(ours, theirs):.3f}",
    )


def flat_shift(name: str, in_bins: bool) -> Race:
    X, module = (
        some_rows(name, 50_000 if in_bins and name in ("geonames", "skin") else 2000),
        peer("sklearn.cluster"),
    )
    options = {
        "bandwidth": module.estimate_bandwidth(X[:2000], quantile=0.1),
        "bin_seeding": in_bins,
    }
    return Race(
        lambda: estimators.MeanShift(**options).fit(X).cluster_centers_,
        {
            f"scikit-learn, n_jobs={count}": lambda count=count: (
                module.MeanShift(**options, n_jobs=count).fit(X).cluster_centers_
            )
            for count in (1, N_THREADS)
        },
        "scikit-learn",
        lambda ours, theirs: agree(ours.shape == theirs.shape and np.allclose(ours, theirs)),
    )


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
        partial(run, peer("sklearn.cluster").MiniBatchKMeans),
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


def rows() -> Iterator[Row]:
    for name in LARGE:
        yield Row("relatives fuzzy_cmeans", name, partial(fuzzy, name))
        yield Row("relatives hdbscan", name, partial(hdbscan, name))
        yield Row("relatives MeanShift, from all rows", name, partial(flat_shift, name, False))
        yield Row("relatives MeanShift, from bins", name, partial(flat_shift, name, True))
    for radius in ("auto", 0.15, 0.3):
        yield Row("relatives mean_shift", f"pixels {radius}", partial(pixels, radius))
    for k, column in product((8, 50), (None, 0, 5)):
        order = "shuffled" if column is None else "sorted"
        yield Row(f"relatives stream, {order}", f"k={k} {column}", partial(stream, k, column))
    for sigma in (20, 100, 500, 2000):
        yield Row("relatives Haversine", f"sigma={sigma}", partial(places, sigma))
