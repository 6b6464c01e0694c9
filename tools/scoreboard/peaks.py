"""The peak methods, against the fastest potentials found in plain NumPy."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy.spatial import cKDTree
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import blobs, load
from tests import naive_peaks as naive
from tools.scoreboard.rows import N_THREADS, Race, Row, agree

FEW_COLUMNS = [("geonames", 0.1), ("skin", 0.3), ("birch1", 0.07), ("pixels", 0.3)]
MANY_COLUMNS = [
    ("covertype", 0.5),
    ("letter", 0.5),
    ("fashion49", 0.8),
    ("fashion49", 1.5),
    ("patches", 0.5),
]
QUICK = ("birch1", "letter", "patches")


def blas_potentials(
    X: np.ndarray, radius: float, n_threads: int = N_THREADS, block: int = 512
) -> np.ndarray:
    """Each pair once, in cache-sized float64 blocks, with the norms folded into one product."""
    X = np.asarray(X, dtype=np.float64)
    span = np.ptp(X, axis=0)
    Z = (X - X.mean(axis=0)) * (np.sqrt(8) / (radius * np.where(span > 0, span, 1)))
    half_norms, ones = -0.5 * (Z * Z).sum(axis=1), np.ones(len(Z))
    left, right = np.column_stack([Z, half_norms, ones]), np.column_stack([Z, ones, half_norms])

    def share(thread: int) -> np.ndarray:
        total = np.zeros(len(Z))
        for i in range(thread * block, len(Z), n_threads * block):
            for j in range(i, len(Z), block):
                K = left[i : i + block] @ right[j : j + block].T
                np.exp(K, out=K)
                total[i : i + block] += K @ ones[: K.shape[1]]
                if j > i:
                    total[j : j + block] += ones[: K.shape[0]] @ K
        return total

    with threadpool_limits(1), ThreadPoolExecutor(n_threads) as pool:
        return np.sum(list(pool.map(share, range(n_threads))), axis=0)


def against_blas(method, compare, name: str, radius: float, **options) -> Race:
    X = load(name).astype(float)
    return Race(
        lambda: method(X, radius, **options),
        lambda: blas_potentials(X, radius),
        "NumPy potentials",
        partial(compare, X, naive.scale_of(X, radius)),
    )


def same_centers(X, scale, peaks, P) -> str:
    expected = naive.pick(X, P, scale)[0]
    return agree(np.array_equal(peaks.indices, expected), f"same {len(expected)} centres")


def same_sums(X, scale, ours, P) -> str:
    return agree(np.allclose(ours, P, rtol=1e-9, atol=0))


def agreement(X, scale, peaks, P) -> str:
    labels = naive.squares(X, X[naive.pick(X, P, scale)[0]], scale).argmin(axis=1)
    return f"ARI {adjusted_rand_score(labels, peaks.labels):.3f}"


def against_exact(name: str, radius: float, refine: bool) -> Race:
    X = load(name).astype(float)
    return Race(
        lambda: pc.quick_mountain(X, radius, refine=refine),
        lambda: pc.subtractive(X, radius),
        "subtractive",
        lambda ours, exact: f"ARI {adjusted_rand_score(exact.labels, ours.labels):.3f}",
    )


def against_product() -> Race:
    X = load("patches")
    side = round((len(X) ** 2 * X.shape[1] / 2) ** (1 / 3))
    A = np.ones((side, side), np.float32)
    return Race(
        lambda: pc.subtractive(X, 0.5), lambda: A @ A, "float32 product", lambda *_: "n² d flops"
    )


def against_kdtree() -> Race:
    X = load("patches")

    def same_leaf_sizes(ours, theirs) -> str:
        counts = len(ours.leaves), (theirs.size + 1) // 2
        return agree(abs(counts[1] / counts[0] - 1) < 0.05, "{} and {} leaves".format(*counts))

    return Race(lambda: pc.ptree(X, 7), lambda: cKDTree(X, 1000), "cKDTree", same_leaf_sizes)


def tenfold(method, n_rows: int, n_columns: int, radius: float) -> Race:
    X = blobs(10 * n_rows, n_columns)
    return Race(
        lambda: method(X[:n_rows], radius),
        lambda: method(X, radius),
        "ten times the rows",
        lambda small, large: f"{len(small.centers)} and {len(large.centers)} centres",
    )


def rows() -> Iterator[Row]:
    for group, cases in (("few", FEW_COLUMNS), ("many", MANY_COLUMNS)):
        for name, radius in cases:
            case, quick = f"{name} {radius}", name in QUICK
            race = partial(against_blas, pc.subtractive, same_centers, name, radius)
            yield Row(f"subtractive in {group} columns", case, race, quick)
            race = partial(against_blas, pc.potentials, same_sums, name, radius)
            yield Row(f"potentials in {group} columns", case, race, name == "letter")
            for width in (radius / 2, radius, 2 * radius):
                race = partial(against_exact, name, width, True)
                yield Row("quick_mountain agreement", f"{name} {width}", race)
            yield Row("as printed agreement", case, partial(against_exact, name, radius, False))
    yield Row("subtractive beside a product", "patches", against_product, True)
    race = partial(against_blas, pc.quick_mountain, agreement, "patches")
    yield Row("quick_mountain", "patches 0.5", partial(race, 0.5), True)
    yield Row("quick_mountain", "patches 1.0", partial(race, 1.0))
    yield Row("quick_mountain as printed", "patches 1.0", partial(race, 1.0, refine=False), True)
    yield Row("ptree", "patches", against_kdtree, True)
    race = partial(against_blas, pc.mountain, agreement, "geonames", 0.1, grid=256)
    yield Row("mountain", "geonames 256 x 256", race)
    for n_rows in (100_000, 1_000_000):
        for n_columns in (1, 2, 3, 4):
            race = partial(tenfold, pc.subtractive, n_rows, n_columns, 0.3)
            yield Row("subtractive growth", f"{n_rows:,} x {n_columns}", race)
    race = partial(tenfold, pc.quick_mountain, 95_413, 56, 0.5)
    yield Row("quick_mountain growth", "95,413 x 56", race)
