"""Hundreds of columns and thousands of centres."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import load
from tools.scoreboard.rows import N_THREADS, Race, Row, Timed, agree, peer

NAMES, COUNTS = ("glosses", "fashion784"), (256, 1024, 4096)


def rows_of(name: str) -> np.ndarray:
    return load(name).astype(np.float32, copy=False)


def superkmeans(X: np.ndarray, k: int, **options):
    return peer("superkmeans").SuperKMeans(k, X.shape[1], n_threads=N_THREADS, **options)


def inertias(X: np.ndarray, ours, centers: np.ndarray) -> str:
    return f"inertia x {ours.inertia / (pc.nearest(X, centers)[1] ** 2).sum():.4f}"


def beside_ten_iterations(name: str, k: int, **options) -> Race:
    X, flat = rows_of(name), {"hierarchical": False, "early_termination": False}
    flat |= {"sampling_fraction": 1.0, "max_points_per_cluster": len(X)}
    return Race(
        partial(pc.kmeans, X, k, **options),
        lambda: superkmeans(X, k, **flat).train(X),
        "superkmeans",
        partial(inertias, X),
        seconds=1,
    )


def codebook(name: str, k: int) -> Race:
    X = rows_of(name)

    def theirs() -> np.ndarray:
        model = superkmeans(X, k)
        model.assign(X, centers := model.train(X))
        return centers

    ours = partial(pc.kmeans, X, k, init="divide", max_iter=2 if k <= 256 else 1)
    return Race(ours, theirs, "superkmeans' default", partial(inertias, X), seconds=1)


def exact_neighbours(name: str) -> Race:
    """The peer's time is that of a smaller product, scaled to n² d flops."""
    X = rows_of(name)
    A = np.random.default_rng(0).random((8000, 8000), np.float32)
    share, out = len(X) ** 2 * X.shape[1] / (2 * 8000**3), np.ones_like(A)

    def theirs() -> Timed:
        return Timed(Timed.of(lambda: np.matmul(A, A, out=out)).seconds * share, None)

    return Race(partial(pc.neighbors, X, 16), theirs, "float32 product", lambda *_: "", seconds=1)


def approximate_neighbours(name: str) -> Race:
    X, descent = rows_of(name), peer("pynndescent").NNDescent
    descent(X[:3000], n_neighbors=17, n_jobs=N_THREADS)  # Compiles it.
    reach = pc.neighbors(X, 17, at=X[::50])[1][:, -1:] * (1 + 1e-5)
    return Race(
        lambda: pc.neighbors(X, 16, exact=False)[1],
        lambda: descent(X, n_neighbors=17, n_jobs=N_THREADS).neighbor_graph[1][:, 1:],
        "pynndescent",
        lambda *found: "recall {1:.3f}; ours {0:.3f}".format(
            *((apart[::50] <= reach).mean() for apart in found)
        ),
        seconds=1,
    )


def nearest(name: str, k: int, predicts: bool) -> Race:
    X = rows_of(name)
    fit = pc.kmeans(X, k, init="divide", max_iter=1)
    index = peer("faiss").IndexFlatL2(X.shape[1])
    index.add(fit.centers.astype(np.float32))
    return Race(
        lambda: fit.predict(X) if predicts else pc.nearest(X, fit.centers)[0],
        lambda: index.search(X, 1)[1][:, 0],
        "faiss",
        lambda ours, theirs: agree((ours == theirs).mean() > 0.999),
    )


def automatic(name: str) -> Race:
    X, model = rows_of(name), peer("evoc").EVoC
    model().fit(X[:3000])  # Compiles it.
    return Race(
        partial(pc.cluster, X),
        lambda: model().fit_predict(X),
        "EVoC",
        lambda ours, labels: f"{ours.n_clusters} and {labels.max() + 1} clusters",
        seconds=1,
    )


def a_million_rows() -> Race:
    glosses, rng = rows_of("glosses"), np.random.default_rng(0)
    X = np.empty((10**6, glosses.shape[1]), np.float32)
    for part in np.split(X, 20):
        first, second = glosses[rng.integers(len(glosses), size=(2, len(part)))]
        part[:] = 0.75 * first + 0.25 * second
    return Race(
        partial(pc.cluster, X),
        partial(pc.cluster, X[: 10**5]),
        "a tenth of the rows",
        lambda *_: f"the input takes {X.nbytes / 1e6:.0f} MB",
    )


def rows() -> Iterator[Row]:
    for name, k in product(NAMES, COUNTS):
        case, race = f"{name} k={k}", partial(beside_ten_iterations, name, k)
        yield Row("embeddings ten iterations", case, partial(race, init="random", max_iter=10))
        if k >= 1024:
            yield Row("embeddings default kmeans", case, race)
        yield Row("embeddings divide", case, partial(codebook, name, k))
        yield Row("embeddings nearest", case, partial(nearest, name, k, False))
        yield Row("embeddings predict", case, partial(nearest, name, k, True))
    for name in NAMES:
        yield Row("embeddings exact neighbors", name, partial(exact_neighbours, name))
        yield Row("embeddings approximate neighbors", name, partial(approximate_neighbours, name))
        yield Row("embeddings cluster", name, partial(automatic, name))
    yield Row("embeddings growth", "cluster, 1,000,000 blends", a_million_rows)
