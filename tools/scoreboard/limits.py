"""How each method's time and memory grow with the rows, and how soon it heeds Ctrl-C."""

import signal
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import blobs
from tools.scoreboard.rows import Race, Row, Timed, extra_megabytes

LONGEST_WAIT = 0.5


class Method(NamedTuple):
    """`rows` take about a second. `power` is that of n in the documented time."""

    call: Callable
    rows: int
    columns: int
    power: int = 1

    def data(self, n_rows: int) -> np.ndarray:
        return blobs(n_rows, self.columns)


def linkage(method: str) -> Callable:
    return partial(pc.linkage, method=method)


def from_rows(function: Callable) -> Callable:
    """A fixed start and count of iterations, so that the rows alone set the work."""
    return lambda X, **options: function(X, 50, init=X[:50], max_iter=10, tol=0, **options)


METHODS = {
    "subtractive": Method(partial(pc.subtractive, radius=1), 100_000, 30, 2),
    "subtractive in 3 columns": Method(partial(pc.subtractive, radius=0.3), 3_000_000, 3),
    "quick_mountain": Method(partial(pc.quick_mountain, radius=1), 500_000, 30),
    "as printed": Method(partial(pc.quick_mountain, radius=1, refine=False), 1_000_000, 30),
    "mountain": Method(partial(pc.mountain, radius=0.2, grid=200), 1_000_000, 2),
    "potentials": Method(partial(pc.potentials, radius=1), 60_000, 30, 2),
    "ptree": Method(partial(pc.ptree, depth=10), 2_000_000, 10),
    "cluster": Method(pc.cluster, 100_000, 30, 2),
    "cluster in 2 columns": Method(pc.cluster, 1_000_000, 2),
    "distances": Method(pc.distances, 5000, 500, 2),
    "nearest": Method(lambda X, **options: pc.nearest(X, X[:2000], **options), 500_000, 50),
    "silhouette": Method(
        lambda X, **o: pc.silhouette(X, np.arange(len(X)) % 9, **o), 40_000, 30, 2
    ),
    "kmeans": Method(from_rows(pc.kmeans), 2_000_000, 30),
    "constrained_kmeans": Method(
        lambda X, **o: from_rows(pc.constrained_kmeans)(X, max_size=len(X) // 40, **o), 100_000, 10
    ),
    "kmedoids": Method(partial(pc.kmedoids, n_clusters=10), 40_000, 30, 2),
    "pam": Method(partial(pc.kmedoids, n_clusters=10, method="pam"), 10_000, 30, 2),
    "clara": Method(partial(pc.kmedoids, n_clusters=10, method="clara"), 1_000_000, 30),
    "single": Method(linkage("single"), 100_000, 30, 2),
    "single in 2 columns": Method(linkage("single"), 1_000_000, 2),
    "average": Method(linkage("average"), 12_000, 30, 2),
    "ward": Method(linkage("ward"), 60_000, 30, 2),
    "ward in 2 columns": Method(linkage("ward"), 300_000, 2),
    "medoid": Method(linkage("medoid"), 20_000, 30, 2),
    "diana": Method(pc.diana, 15_000, 30, 2),
    "dbscan": Method(partial(pc.dbscan, eps=5), 150_000, 30, 2),
    "dbscan in 2 columns": Method(partial(pc.dbscan, eps=0.02), 3_000_000, 2),
    "optics": Method(pc.optics, 30_000, 30, 2),
    "grid_clusters": Method(partial(pc.grid_clusters, cell_size=0.1, min_count=2), 10**7, 2),
    "mixture": Method(partial(from_rows(pc.mixture), covariance="full"), 100_000, 20),
    "mean_shift": Method(partial(pc.mean_shift, radius=0.3), 10_000, 10, 2),
    "neighbors": Method(partial(pc.neighbors, k=16), 150_000, 30, 2),
    "hdbscan": Method(pc.hdbscan, 100_000, 30, 2),
    "hdbscan in 2 columns": Method(pc.hdbscan, 1_000_000, 2),
    "default kmeans": Method(partial(pc.kmeans, n_clusters=100), 300_000, 30),
    "kmeans in 2 columns": Method(partial(pc.kmeans, n_clusters=100), 1_000_000, 2),
    "fuzzy_cmeans": Method(from_rows(pc.fuzzy_cmeans), 1_000_000, 10),
}


def growth(method: Method) -> Race:
    X = method.data(method.rows)
    small, large = partial(method.call, X[: len(X) // 10]), partial(method.call, X)

    def memory(*_) -> str:
        ratio = extra_megabytes(large) / extra_megabytes(small)
        return f"time as n^{method.power}, memory x {ratio:.1f}"

    return Race(small, large, "ten times the rows", memory, traced=False, seconds=0.4)


def longest_wait(call: Callable, seconds: float = 3) -> Timed:
    """A timer signals all the time, and a handler runs only when Ctrl-C would be heeded. After the
    seconds it presses Ctrl-C, and the time to stop counts too."""
    heeded = [time.perf_counter()]

    def note(*_) -> None:
        heeded.append(time.perf_counter())
        if heeded[-1] > heeded[0] + seconds:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    before, outcome = signal.signal(signal.SIGALRM, note), "finished"
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    try:
        call()
    except KeyboardInterrupt:
        outcome = "stopped"
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    waits = np.diff([*heeded, time.perf_counter()])
    return Timed(waits[:-1].max() + waits[-1], outcome)


def ctrl_c(method: Method) -> Race:
    X = method.data(method.rows * (3 if method.power == 1 else 2))
    allowed = partial(Timed, LONGEST_WAIT, None)
    wait = partial(longest_wait, partial(method.call, X))
    return Race(wait, allowed, "half a second", lambda ours, _: ours, traced=False, seconds=0)


def rows() -> Iterator[Row]:
    for group, race in (("growth", growth), ("Ctrl-C", ctrl_c)):
        for name, method in METHODS.items():
            yield Row(f"limits {group}", name, partial(race, method))
