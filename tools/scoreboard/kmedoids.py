"""k-medoids against the `kmedoids` package."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from sklearn.metrics import pairwise_distances

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import data_file, mixed_table
from tools.scoreboard.distances import some_rows
from tools.scoreboard.rows import N_THREADS, Race, Row, agree, peer

SIZES = {
    "geonames": 10_000,
    "covertype": 15_000,
    "letter": 20_000,
    "fashion49": 10_000,
    "patches": 10_000,
}


def compare_cost(ours, theirs) -> str:
    return agree(ours.cost < 1.05 * theirs.loss, f"cost x {ours.cost / theirs.loss:.4f}")


def fit(name: str, k: int, precomputed: bool) -> Race:
    X = some_rows(name, SIZES[name])
    solve = partial(peer("kmedoids").fasterpam, medoids=k, random_state=0, n_cpu=N_THREADS)
    if precomputed:
        D = pairwise_distances(X)
        ours = partial(pc.kmedoids, D, k, metric="precomputed")
        return Race(ours, lambda: solve(D), "kmedoids", compare_cost)
    return Race(
        lambda: pc.kmedoids(X, k), lambda: solve(pairwise_distances(X)), "kmedoids", compare_cost
    )


def pmed() -> Race:
    files = [np.load(data_file(f"pmed/pmed{i}.npz")) for i in range(1, 41)]
    problems = [(file["X"].astype(float), int(file["k"])) for file in files]
    optima, solve = np.array([file["optimum"] for file in files]), peer("kmedoids").fasterpam

    def gaps(*costs) -> str:
        return "mean gaps {:.3%} and {:.3%}".format(*np.mean(np.divide(costs, optima) - 1, axis=1))

    return Race(
        lambda: [pc.kmedoids(D, k, metric="precomputed", n_init=10).cost for D, k in problems],
        lambda: [min(solve(D, k, random_state=s).loss for s in range(10)) for D, k in problems],
        "ten kmedoids starts",
        gaps,
    )


def large(name: str) -> Race:
    X = mixed_table(100_000) if name == "mixed" else some_rows(name, 100_000)
    return Race(
        lambda: pc.kmedoids(X, 5, method="clara"),
        lambda: pc.kmedoids(X, 5),
        "our fasterpam",
        lambda ours, exact: f"cost x {ours.cost / exact.cost:.4f}",
    )


def rows() -> Iterator[Row]:
    for name, k in product(SIZES, (10, 100)):
        case, quick = f"{name} {SIZES[name]:,} k={k}", name == "fashion49"
        yield Row("kmedoids from rows", case, partial(fit, name, k, False), quick)
        yield Row("kmedoids from a matrix", case, partial(fit, name, k, True), quick)
    yield Row("kmedoids pmed", "40 problems", pmed, True)
    for name in ("covertype", "mixed"):
        yield Row("clara", f"{name} 100,000", partial(large, name))
