"""k-medoids against the `kmedoids` package."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.metrics import pairwise_distances

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import data_file, mixed_table
from peakcore import estimators
from tools.scoreboard.cells import Cell, on_sets, some_rows
from tools.scoreboard.distances import gower_matrix
from tools.scoreboard.jobs import (
    MATRIX,
    Job,
    count_for,
    few_cells,
    limits,
    mixed,
    no_worse,
    rows_of,
    text,
)
from tools.scoreboard.rows import Race, Row, peer

SIZES = {
    "geonames": 10_000,
    "covertype": 15_000,
    "letter": 20_000,
    "fashion49": 10_000,
    "patches": 10_000,
}


def fasterpam(ours, precomputed: bool = False):
    def make(X, cell: Cell) -> Race:
        k, measure = (
            count_for(X, cell),
            gower_matrix if cell.kind == "mixed" else pairwise_distances,
        )
        solve = partial(peer("kmedoids").fasterpam, medoids=k, random_state=0, n_cpu=cell.threads)
        if precomputed:
            X, measure = measure(X), np.asarray
        return Race(
            lambda: ours(X, k), lambda: solve(measure(X)).loss, "kmedoids", no_worse("cost", 1.1)
        )

    return make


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


SETS = on_sets(SIZES, (10, 100))
JOBS = {
    "kmedoids": Job(
        fasterpam(lambda X, k: pc.kmedoids(X, k).cost), MATRIX, text(5000) + mixed(100, 3000) + SETS
    ),
    "kmedoids, precomputed": few_cells(
        fasterpam(lambda D, k: pc.kmedoids(D, k, metric="precomputed").cost, True),
        limits(5000, 5000, 0, 0),
        SETS,
    ),
    "KMedoids": few_cells(fasterpam(lambda X, k: estimators.KMedoids(k).fit(X).inertia_), MATRIX),
}


def rows() -> Iterator[Row]:
    yield from rows_of(JOBS)
    yield Row("kmedoids pmed", "40 problems", pmed)
    for name in ("covertype", "mixed"):
        yield Row("clara", f"{name} 100,000", partial(large, name))
