"""k-means against scikit-learn's, in the same dtype."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import data_file, load
from tools.scoreboard.rows import Race, Row, agree

SETS = ("geonames", "skin", "covertype", "letter", "fashion49", "patches", "fashion784")
SIPU = ("a2", "aggregation", "birch1", "d31", "jain", "r15", "s2", "s4", "unbalance")


def inertia_of(X, model) -> float:
    """In float64, since scikit-learn's own figure is rough for float32."""
    return ((X - model.cluster_centers_.astype(float)[model.labels_]) ** 2).sum()


def compare_inertia(X, ours, theirs) -> str:
    ratio = ours.inertia / inertia_of(X, theirs)
    summary = f"inertia x {ratio:.4f}, {ours.n_iter} and {theirs.n_iter_} iterations"
    return agree(ratio < 1.25, summary)


def fit(name: str, dtype: str, k: int, same_start: bool, spherical: bool = False) -> Race:
    X = load(name).astype(dtype)
    if spherical:
        X = X[X.any(axis=1)]
        X /= np.linalg.norm(X, axis=1, keepdims=True)
    init = pc.kmeans(X, k, max_iter=1, random_state=1).centers if same_start else "k-means++"
    return Race(
        lambda: pc.kmeans(X, k, init=init, spherical=spherical),
        lambda: KMeans(k, init=init, n_init=1, random_state=0).fit(X),
        "scikit-learn",
        partial(compare_inertia, X),
    )


def iris() -> Race:
    X = load_iris().data
    return Race(
        lambda: pc.kmeans(X, 3),
        lambda: KMeans(3, random_state=0).fit(X),
        "scikit-learn",
        partial(compare_inertia, X),
    )


def predict(name: str, dtype: str, k: int, n_rows: int) -> Race:
    X = load(name).astype(dtype)
    ours, theirs = pc.kmeans(X[::10], k), KMeans(k, max_iter=1).fit(X[::10])
    theirs.cluster_centers_ = ours.centers.astype(dtype)
    new = np.resize(X, (n_rows, X.shape[1]))
    return Race(
        lambda: ours.predict(new),
        lambda: theirs.predict(new),
        "scikit-learn",
        lambda a, b: agree(np.mean(a == b) > 0.99, f"{np.mean(a == b):.2%} the same"),
    )


def over_seeds(name: str, k: int, init: str) -> Race:
    X, seeds = load(name).astype(np.float32), range(3 if name == "fashion784" else 8)

    def compare(ours, theirs) -> str:
        means = np.mean([f.inertia for f in ours]), np.mean([inertia_of(X, f) for f in theirs])
        return f"mean inertia x {means[0] / means[1]:.4f}"

    our_seeds = [0] if init == "peaks" else seeds
    return Race(
        lambda: [pc.kmeans(X, k, init=init, random_state=seed) for seed in our_seeds],
        lambda: [KMeans(k, random_state=seed).fit(X) for seed in seeds],
        f"{len(seeds)} scikit-learn fits",
        compare,
    )


def polish(name: str, k: int | None) -> Race:
    if k is None:
        stored = np.load(data_file(f"battery/sipu_{name}.npz"))
        X, k = stored["X"].astype(float), int(stored["y"].max())
    else:
        X = load(name).astype(np.float32)
    return Race(
        lambda: pc.kmeans(X, k, polish=True),
        lambda: KMeans(k, n_init=10, random_state=0).fit(X),
        "ten scikit-learn starts",
        lambda ours, theirs: f"inertia x {ours.inertia / inertia_of(X, theirs):.4f}",
    )


def rows() -> Iterator[Row]:
    for name, dtype, k in product(SETS, ("float32", "float64"), (8, 64, 512)):
        case, quick = f"{name} {dtype} k={k}", k == 64 and dtype == "float32" and name in SETS[:5]
        yield Row("kmeans same start", case, partial(fit, name, dtype, k, True), quick)
        yield Row("kmeans default", case, partial(fit, name, dtype, k, False), quick)
        if name in SETS[3:]:
            yield Row("kmeans spherical", case, partial(fit, name, dtype, k, False, True))
        if name != "fashion784":
            yield Row("kmeans predict 1,000,000", case, partial(predict, name, dtype, k, 10**6))
        yield Row("kmeans predict one", case, partial(predict, name, dtype, k, 1))
    yield Row("kmeans small", "iris", iris, True)
    for name, k in product(SETS, (8, 64)):
        yield Row("kmeans polish", f"{name} k={k}", partial(polish, name, k), name == "letter")
        yield Row("kmeans seeds", f"{name} k={k}", partial(over_seeds, name, k, "k-means++"))
        yield Row("kmeans peaks", f"{name} k={k}", partial(over_seeds, name, k, "peaks"))
    for name in SIPU:
        yield Row("kmeans polish sipu", name, partial(polish, name, None))
