"""On worker processes of the tests' own, on loopback."""

import os
import time
from contextlib import contextmanager
from types import MethodType
from unittest import mock

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from dask.distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from samples import sample

import peakcore as pc
from peakcore import distributed
from peakcore.distributed import _blocks

X = sample("clustered", 24_000, 5)


@pytest.fixture
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        mock.patch.dict(os.environ),  # Dask sets OMP_NUM_THREADS in this process too.
        LocalCluster(**options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(params=[0.35, 0], ids=["kept", "streamed"])
def stored(request, client, monkeypatch, tmp_path):
    monkeypatch.setattr(_blocks, "KEPT_SHARE", request.param)
    da.from_array(X, (6000, 5)).to_zarr(tmp_path / "X")
    return da.from_zarr(tmp_path / "X")


@contextmanager
def killing(client, before_pass):
    """Kill the worker that holds most, just before this pass."""
    passes = []

    def sabotaged(client, *arguments, **options):
        passes.append(None)
        if len(passes) == before_pass:
            held = client.has_what()
            psutil.Process(client.run(os.getpid)[max(held, key=lambda w: len(held[w]))]).kill()
        return Client.get(client, *arguments, **options)

    before = set(client.nthreads())
    with mock.patch.object(client, "get", MethodType(sabotaged, client)):
        yield
    assert not before <= set(client.nthreads())


def test_kmeans_survives_a_killed_worker(client, stored):
    expected = pc.kmeans(X, 12, init=X[:12], max_iter=15)
    with killing(client, 7):
        fit = distributed.kmeans(stored, 12, init=X[:12], max_iter=15)
    assert_array_equal(fit.centers, expected.centers)
    assert_array_equal(fit.labels.compute(), expected.labels)


@pytest.mark.parametrize("function", [distributed.subtractive, distributed.quick_mountain])
def test_peaks_survive_a_killed_worker(client, stored, function):
    expected = function(stored, 0.2)
    with killing(client, 6):
        peaks = function(stored, 0.2)
    assert_array_equal(peaks.indices, pc.subtractive(X, 0.2).indices)
    assert_array_equal(peaks.heights, expected.heights)


def test_nan_in_one_chunk(client):
    spoiled = da.from_array(X, (6000, 5))
    spoiled[13_001, 3] = np.nan
    with pytest.raises(ValueError, match=r"NaN\) in row 13001, column 3"):
        distributed.kmeans(spoiled, 3)


def test_from_parquet_to_parquet(client, tmp_path):
    table = pd.DataFrame(X[:, :2], columns=["a", "b"])
    dd.from_pandas(table, npartitions=5).to_parquet(tmp_path / "in")
    frame = dd.read_parquet(tmp_path / "in")
    frame.assign(label=distributed.quick_mountain(frame).labels).to_parquet(tmp_path / "out")
    assert_array_equal(pd.read_parquet(tmp_path / "out").label, pc.subtractive(table).labels)


def test_workers_hold_nothing_afterwards(client):
    spread = da.from_array(X, (6000, 5))
    results = distributed.kmeans(spread, 4), distributed.subtractive(spread, 0.4)
    deadline = time.monotonic() + 60
    while client.cluster.scheduler.tasks and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not client.cluster.scheduler.tasks
    assert all(len(result.labels.compute()) == len(X) for result in results)


def test_potentials(client):
    found = distributed.potentials(da.from_array(X, (6000, 2)), 0.3)
    assert_allclose(found, pc.potentials(X, 0.3), rtol=2e-9)
