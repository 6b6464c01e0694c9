"""k-means under constraints."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from sklearn.metrics import adjusted_rand_score

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import blobs
from peakcore import estimators
from tools.scoreboard.cells import Cell, some_rows
from tools.scoreboard.jobs import (
    SLOW,
    Job,
    count_for,
    few_cells,
    no_worse,
    rows_of,
)
from tools.scoreboard.rows import Race, Row, agree, peer
from tools.scoreboard.suites import suite


def sizes(name: str, k: int, slack: float) -> Race:
    X = some_rows(name, 10_000 if k == 10 else 5000)
    lo, hi = (round(len(X) / k * (1 + sign * slack)) for sign in (-1, 1))
    make = partial(peer("k_means_constrained").KMeansConstrained, k, lo, hi, n_init=1)
    ours = partial(pc.constrained_kmeans, X, k, min_size=lo, max_size=hi)
    # With few clusters, one start on geonames lands up to 40 % above another, on either side.
    seeds = range(8 if (name, k) == ("geonames", 10) else 1)
    return Race(
        lambda: sum(ours(random_state=seed).inertia for seed in seeds),
        lambda: sum(make(random_state=seed).fit(X).inertia_ for seed in seeds),
        "k-means-constrained",
        lambda a, b: agree(a < 1.25 * b, f"inertia x {a / b:.4f}"),
    )


def at_most(ours):
    def make(X, cell: Cell) -> Race:
        k = count_for(X, cell)
        most = len(X) * 3 // (2 * k)
        model = peer("k_means_constrained").KMeansConstrained(k, 0, most, n_init=1, random_state=0)
        return Race(
            partial(ours, X, k, max_size=most),
            # It cannot convert integers itself.
            lambda: model.fit(X.astype(float) if cell.dtype == "int64" else X).inertia_,
            "k-means-constrained",
            no_worse("inertia", 1.6),
        )

    return make


def million() -> Race:
    X = blobs(10**6, 8)
    return Race(
        lambda: pc.constrained_kmeans(X, 100, max_size=10**4),
        lambda: pc.kmeans(X, 100),
        "our kmeans",
        lambda ours, _: agree(np.ptp(np.bincount(ours.labels)) == 0, f"{ours.n_iter} iterations"),
    )


def pairs(per_row: float) -> Race:
    """Pairs drawn from each battery set's labels: a hundred, and `per_row` more for each row."""
    problems, rng = [], np.random.default_rng(0)
    for _, X, (y, *_) in suite("battery"):
        X, y = X[y > 0], y[y > 0]
        drawn = rng.integers(len(y), size=(100 + int(per_row * len(y)), 2))
        same = y[drawn[:, 0]] == y[drawn[:, 1]]
        problems.append((X, y, {"must_link": drawn[same], "cannot_link": drawn[~same]}))

    def scores(*found) -> str:
        truths = [y for _, y, _ in problems]
        means = (
            np.mean(list(map(adjusted_rand_score, truths, labels, strict=True))) for labels in found
        )
        return "mean ARI {:.3f} and {:.3f}".format(*means)

    return Race(
        lambda: [pc.constrained_kmeans(X, y.max(), **links).labels for X, y, links in problems],
        lambda: [pc.kmeans(X, y.max()).labels for X, y, _ in problems],
        "our kmeans",
        scores,
    )


JOBS = {
    "constrained_kmeans": Job(
        at_most(lambda X, k, **o: pc.constrained_kmeans(X, k, **o).inertia), SLOW
    ),
    "ConstrainedKMeans": few_cells(
        at_most(lambda X, k, **o: estimators.ConstrainedKMeans(k, **o).fit(X).inertia_), SLOW
    ),
}


def rows() -> Iterator[Row]:
    yield from rows_of(JOBS)
    for name, k, slack in product(("letter", "geonames"), (10, 100), (0.02, 0.5)):
        case = f"{name} k={k} ±{slack:.0%}"
        yield Row("constrained_kmeans", case, partial(sizes, name, k, slack))
    yield Row("constrained million", "1,000,000 x 8 k=100", million)
    for per_row in (0, 1, 4):
        yield Row("constrained pairs", f"battery, {per_row} a row", partial(pairs, per_row))
