"""Dask, on a local cluster of two one-thread worker processes."""

import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from unittest import mock

import numpy as np
import pandas as pd
import psutil
from sklearn.metrics import adjusted_rand_score

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import blobs, load
from tools.scoreboard.peaks import FEW_COLUMNS, MANY_COLUMNS
from tools.scoreboard.rows import Race, Row, Timed, agree, peer

WORKER_BYTES = 600_000_000


@contextmanager
def workers(**options) -> Iterator:
    dask = peer("dask.distributed")
    options |= {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        mock.patch.dict(os.environ),  # Dask sets OMP_NUM_THREADS in this process too.
        dask.LocalCluster(**options) as cluster,
        dask.Client(cluster) as client,
    ):
        yield client


def held(client, X: np.ndarray, n_chunks: int = 10):
    """X as an array that the workers already hold."""
    da = peer("dask.array")
    parts, places = np.array_split(X, n_chunks), list(client.nthreads())
    futures = [client.scatter(part, places[i % 2], hash=False) for i, part in enumerate(parts)]
    chunks = [da.from_delayed(f, p.shape, p.dtype) for f, p in zip(futures, parts, strict=True)]
    return da.concatenate(chunks)


def enlarged(name: str, n_rows: int) -> np.ndarray:
    """A real set's rows, drawn again and moved by a hundredth of each column's deviation."""
    if name == "blobs":
        return blobs(n_rows, 16, 50)
    X, rng = load(name).astype(float), np.random.default_rng(0)
    return X[rng.integers(len(X), size=n_rows)] + rng.normal(
        0, X.std(0) / 100, (n_rows, X.shape[1])
    )


def with_labels(fit):
    fit.labels.max().compute()
    return fit


def against_memory(name: str, k: int, same_start: bool) -> Iterator[Race]:
    X, spread = enlarged(name, 5_000_000), peer("peakcore.distributed")
    init = pc.kmeans(X[:50_000], k, max_iter=1).centers if same_start else "k-means++"

    def compare(ours, theirs) -> str:
        summary = f"inertia x {ours.inertia / theirs.inertia:.4f}, {ours.n_iter} iterations"
        return agree(not same_start or np.array_equal(ours.centers, theirs.centers), summary)

    with workers() as client:
        chunked = held(client, X)
        yield Race(
            lambda: with_labels(spread.kmeans(chunked, k, init=init)),
            lambda: pc.kmeans(X, k, init=init, n_threads=2),
            "in memory",
            compare,
        )


def against_dask_ml(name: str, k: int) -> Iterator[Race]:
    X, spread = enlarged(name, 1_000_000), peer("peakcore.distributed")
    model = peer("dask_ml.cluster").KMeans(k, random_state=0)

    def compare(ours, theirs) -> str:
        inertia = (pc.nearest(X, theirs.cluster_centers_)[1] ** 2).sum()
        return f"inertia x {ours.inertia / inertia:.4f}"

    with workers() as client:
        chunked = held(client, X, 4)
        model.fit(chunked[::1000].rechunk((500, -1)))  # Compiles it.
        yield Race(
            lambda: with_labels(spread.kmeans(chunked, k)),
            lambda: model.fit(chunked),
            "dask-ml",
            compare,
        )


def peaks(method: str, name: str, radius: float) -> Iterator[Race]:
    X, function = load(name).astype(float), getattr(peer("peakcore.distributed"), method)

    def compare(ours, exact) -> str:
        if method == "subtractive":
            return agree(np.array_equal(ours.indices, exact.indices))
        return f"ARI {adjusted_rand_score(exact.labels, ours.labels.compute()):.3f}"

    with workers() as client:
        chunked = held(client, X)
        yield Race(
            lambda: function(chunked, radius),
            lambda: pc.subtractive(X, radius, n_threads=2),
            "subtractive in memory",
            compare,
        )


def blob_chunk(seed: int, n_rows: int, d: int) -> np.ndarray:
    rng, centers = np.random.default_rng(seed), np.random.default_rng(0).uniform(-15, 15, (20, d))
    return centers[rng.integers(20, size=n_rows)] + rng.normal(size=(n_rows, d))


def blob_table(seed: int, n_rows: int, d: int) -> pd.DataFrame:
    return pd.DataFrame(blob_chunk(seed, n_rows, d)).add_prefix("x")


@contextmanager
def watched(client) -> Iterator[dict]:
    """This process's peak memory, the scheduler's included, and the graphs and bytes it sees."""
    seen, done = {"MB": 0, "graphs": 0}, threading.Event()

    class Counting(peer("dask.distributed").SchedulerPlugin):
        def update_graph(self, *arguments, **options) -> None:
            seen["graphs"] += 1

    def watch() -> None:
        while not done.wait(0.02):
            seen["MB"] = max(seen["MB"], psutil.Process().memory_info().rss // 10**6)

    client.cluster.scheduler.add_plugin(Counting())
    sent = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
    threading.Thread(target=watch).start()
    try:
        yield seen
    finally:
        done.set()
        seen["MB moved"] = (psutil.net_io_counters(pernic=True)["lo"].bytes_sent - sent) // 10**6


def past_memory(method: str, store: str, d: int) -> Iterator[Race]:
    """Four times the workers' memory, from files to labels in files, beside one plain read."""
    da, dd, dask = peer("dask.array"), peer("dask.dataframe"), peer("dask")
    function, n_rows = getattr(peer("peakcore.distributed"), method), 2_000_000 // d
    seeds = range(1, 1 + 8 * WORKER_BYTES // 16_000_000)
    with workers(memory_limit=WORKER_BYTES) as client, tempfile.TemporaryDirectory() as folder:
        if store == "Zarr":
            made = (dask.delayed(blob_chunk)(seed, n_rows, d) for seed in seeds)
            da.concatenate([da.from_delayed(c, (n_rows, d), float) for c in made]).to_zarr(folder)
            X = da.from_zarr(folder)
        else:
            dd.from_map(blob_table, seeds, args=[n_rows, d]).to_parquet(folder, write_index=False)
            X = dd.read_parquet(folder)

        def run() -> Timed:
            with tempfile.TemporaryDirectory() as out, watched(client) as seen:
                start = time.perf_counter()
                fit = function(X, 20 if method == "kmeans" else 0.2 * d**0.25)
                if store == "Zarr":
                    fit.labels.to_zarr(out)
                else:
                    X[["x0"]].assign(label=fit.labels).to_parquet(out, write_index=False)
                seconds = time.perf_counter() - start
                back = da.from_zarr(out) if store == "Zarr" else dd.read_parquet(out).label
                seen["labelled"] = int((back >= 0).sum().compute())
            return Timed(seconds, f"{len(fit.centers)} centres, {seen}")

        yield Race(run, lambda: X.sum().sum().compute(), "one read", lambda ours, _: ours, False)


def rows() -> Iterator[Row]:
    for name, k in product(("blobs", "geonames", "covertype"), (8, 64)):
        case = f"{name} k={k}"
        yield Row("dask beside dask-ml", case, partial(against_dask_ml, name, k))
        yield Row("dask kmeans default", case, partial(against_memory, name, k, False))
        yield Row("dask kmeans same start", case, partial(against_memory, name, k, True))
    for name, radius in FEW_COLUMNS + MANY_COLUMNS:
        yield Row(
            "dask subtractive", f"{name} {radius}", partial(peaks, "subtractive", name, radius)
        )
        for width in (radius / 2, radius, 2 * radius):
            race = partial(peaks, "quick_mountain", name, width)
            yield Row("dask quick_mountain", f"{name} {width}", race)
    for method, (store, d) in product(("kmeans", "quick_mountain"), (("Zarr", 3), ("Parquet", 16))):
        race = partial(past_memory, method, store, d)
        yield Row("dask past memory", f"{method} {store} x {d}", race)
