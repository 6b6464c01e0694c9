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
from peakcore import estimators
from tests import naive_peaks as naive
from tools.scoreboard.cells import ALL, Cell, on_sets
from tools.scoreboard.jobs import (
    LINEAR,
    PAIRS,
    Job,
    few_cells,
    floats,
    limits,
    rows_of,
)
from tools.scoreboard.rows import N_THREADS, Race, Row, agree

FEW_COLUMNS = [("geonames", 0.1), ("skin", 0.3), ("birch1", 0.07), ("pixels", 0.3)]
MANY_COLUMNS = [
    ("covertype", 0.5),
    ("letter", 0.5),
    ("fashion49", 0.8),
    ("fashion49", 1.5),
    ("patches", 0.5),
]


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


def radius_of(X) -> float:
    return max(0.3, 0.1 * np.sqrt(X.shape[1]))


def against_blas(method, compare, **options):
    """A public set's radius is its k, in hundredths."""

    def make(X, cell: Cell) -> Race:
        radius = radius_of(X) if cell.d else cell.k / 100
        return Race(
            partial(method, X, radius, **options),
            partial(blas_potentials, X, radius, cell.threads),
            "NumPy potentials",
            partial(compare, floats(X), radius),
        )

    return make


def same_peaks(X, radius, peaks, P) -> str:
    """Past the first few, near ties among thousands would only test the peer's rounding."""
    peaks, scale = getattr(peaks, "result_", peaks), naive.scale_of(X, radius)
    if len(peaks.centers) > 200:
        return agree(np.isclose(peaks.heights[0], P.max()), "same first height")
    expected = naive.pick(X, P, scale)[0]
    return agree(np.array_equal(peaks.centers, X[expected]), f"same {len(expected)} centres")


def same_sums(X, radius, ours, P) -> str:
    return agree(np.allclose(ours, P, rtol=1e-8, atol=0))


def similar_top(X, radius, peaks, P) -> str:
    """For the methods that pick among fewer rows, or among other sites."""
    first = getattr(peaks, "result_", peaks).centers[:1]
    share = pc.potentials(X, radius, at=first)[0] / P.max()
    return agree(share > 0.5, f"first height x {share:.3f}")


def fits_its_column(X, radius, model, _) -> str:
    return agree((score := model.score(X, X[:, 0])) > 0.9, f"R² {score:.3f}")


def fitted(kind):
    return lambda X, radius: kind(radius).fit(X)


def sugeno(X, radius):
    return estimators.SugenoRegressor(radius).fit(X, np.asarray(X)[:, 0])


def ptree(X, cell: Cell) -> Race:
    depth = (len(X) // 16).bit_length() - 1

    def compare(ours, theirs) -> str:
        """It does not part equal rows."""
        counts = len(ours.leaves), (theirs.size + 1) // 2
        return agree(counts[1] < 2 * counts[0], "{} and {} leaves".format(*counts))

    theirs = partial(cKDTree, X, -(-len(X) >> depth) + 1)
    return Race(partial(pc.ptree, X, depth), theirs, "cKDTree", compare)


def all_pairs(n: int) -> tuple[int, int]:
    return n // 2, n


def at_radii(cases: list[tuple[str, float]]) -> list[Cell]:
    return [Cell(ALL, kind=name, k=round(100 * radius)) for name, radius in cases]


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


def tenfold(method, n_rows: int, n_columns: int, radius: float) -> Race:
    X = blobs(10 * n_rows, n_columns)
    return Race(
        lambda: method(X[:n_rows], radius),
        lambda: method(X, radius),
        "ten times the rows",
        lambda small, large: f"{len(small.centers)} and {len(large.centers)} centres",
    )


SETS, PATCHES = at_radii(FEW_COLUMNS + MANY_COLUMNS), at_radii([("patches", 0.5), ("patches", 1)])
SMALL = limits(40_000, 0, 0, 0)
JOBS = {
    "subtractive": Job(against_blas(pc.subtractive, same_peaks), PAIRS, SETS, all_pairs),
    "potentials": Job(against_blas(pc.potentials, same_sums), PAIRS, SETS, all_pairs),
    "quick_mountain": Job(against_blas(pc.quick_mountain, similar_top), PAIRS, PATCHES, all_pairs),
    "quick_mountain as printed": Job(
        against_blas(pc.quick_mountain, similar_top, refine=False), lambda d: 0, PATCHES[1:]
    ),
    "mountain": Job(against_blas(pc.mountain, similar_top), SMALL),
    "ptree": Job(ptree, LINEAR, on_sets({"patches": ALL})),
    "SubtractiveClustering": few_cells(
        against_blas(fitted(estimators.SubtractiveClustering), same_peaks), PAIRS
    ),
    "QuickMountainClustering": few_cells(
        against_blas(fitted(estimators.QuickMountainClustering), similar_top), PAIRS
    ),
    "MountainClustering": few_cells(
        against_blas(fitted(estimators.MountainClustering), similar_top), SMALL
    ),
    "SugenoRegressor": few_cells(against_blas(sugeno, fits_its_column), PAIRS),
}


def rows() -> Iterator[Row]:
    yield from rows_of(JOBS)
    for name, radius in FEW_COLUMNS + MANY_COLUMNS:
        for width in (radius / 2, radius, 2 * radius):
            race = partial(against_exact, name, width, True)
            yield Row("quick_mountain agreement", f"{name} {width}", race)
        race = partial(against_exact, name, radius, False)
        yield Row("as printed agreement", f"{name} {radius}", race)
    yield Row("subtractive beside a float32 product", "patches", against_product)
    for n_rows in (100_000, 1_000_000):
        for n_columns in (1, 2, 3, 4):
            race = partial(tenfold, pc.subtractive, n_rows, n_columns, 0.3)
            yield Row("subtractive growth", f"{n_rows:,} x {n_columns}", race)
    race = partial(tenfold, pc.quick_mountain, 95_413, 56, 0.5)
    yield Row("quick_mountain growth", "95,413 x 56", race)
