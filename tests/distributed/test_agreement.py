"""On Dask's threads: the results in memory, for any chunking."""

import pickle

import cloudpickle
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, canonical, patches, sample, samples, three_blobs
from sklearn.metrics import adjusted_rand_score

import peakcore as pc
from peakcore import distributed
from peakcore.distributed import _blocks, _graphs


def unevenly(X, seed=0, n_cuts=5):
    cuts = np.sort(np.random.default_rng(seed).integers(len(X) + 1, size=n_cuts))
    return da.from_array(X, (tuple(np.diff([0, 0, *cuts, len(X)]).tolist()), *X.shape[1:]))


def of_unknown_size(X):
    padded = unevenly(np.repeat(X, 2, axis=0))
    return padded[da.arange(len(padded), chunks=padded.chunks[:1]) % 2 == 0]


CHUNKINGS = {
    "whole": lambda X: da.from_array(X, -1),
    "uneven and empty": unevenly,
    "unknown size": of_unknown_size,
    "across columns": lambda X: da.from_array(X, (len(X) // 3, 1)),
    "frame": lambda X: dd.from_pandas(pd.DataFrame(X).add_prefix("x"), npartitions=4),
}
every_chunking = pytest.mark.parametrize("spread", CHUNKINGS.values(), ids=CHUNKINGS)
every_function = pytest.mark.parametrize(
    ("function", "second"),
    [("kmeans", 3), ("subtractive", 0.5), ("quick_mountain", 0.5), ("potentials", 0.5)],
)


@pytest.fixture(params=["kept", "streamed"])
def keeping(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(_blocks, "KEPT_SHARE", 0)
        monkeypatch.setattr(_graphs, "MOST_MERGED", 2)


def assert_same_peaks(found, expected):
    assert_array_equal(found.indices, expected.indices)
    assert_allclose(found.centers, expected.centers, rtol=1e-7, atol=1e-7)
    assert_allclose(found.heights, expected.heights, rtol=0, atol=1e-11 * expected.heights[0])
    assert_allclose(found.radius, expected.radius, rtol=1e-12)
    assert_array_equal(found.labels.compute(), expected.labels)


def assert_same_centroids(found, expected):
    assert_array_equal(found.centers, expected.centers)
    assert_array_equal(found.labels.compute(), expected.labels)
    assert (found.n_iter, found.converged) == (expected.n_iter, expected.converged)
    assert found.inertia == pytest.approx(expected.inertia, rel=1e-12)


@every_chunking
@pytest.mark.parametrize("d", [2, 7])
def test_any_chunking(spread, d, keeping):
    X = sample("clustered", 2500, d)
    assert_same_peaks(distributed.subtractive(spread(X), 0.15), pc.subtractive(X, 0.15))
    assert_same_centroids(distributed.kmeans(spread(X), 9, init=X[:9]), pc.kmeans(X, 9, init=X[:9]))
    assert_allclose(distributed.potentials(spread(X), 0.3), pc.potentials(X, 0.3), rtol=2e-9)


@given(samples(3000, 8), st.floats(0.08, 1), st.integers(0, 99))
def test_subtractive(X, radius, seed):
    assert_same_peaks(distributed.subtractive(unevenly(X, seed), radius), pc.subtractive(X, radius))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "options",
    [
        {"radius": "auto"},
        {"radius": 0.3, "n_clusters": 4},
        {"radius": 3, "n_clusters": 12},
        {"radius": 0.3, "polish": True},
        {"radius": 0.2, "squash": 2, "accept": 1, "reject": 0.01},
        {"sigma": 0.3, "bounds": [[0.2] * 3, [5] * 3]},
    ],
    ids=str,
)
def test_subtractive_options(kind, options):
    X, weights = sample(kind, 2500, 3), np.arange(2500) % 4 * (np.arange(2500) > 900)
    found = distributed.subtractive(unevenly(X), sample_weight=unevenly(weights, 1), **options)
    assert_same_peaks(found, pc.subtractive(X, sample_weight=weights, **options))


@pytest.mark.parametrize("kind", KINDS)
def test_automatic_radius_needs_no_sort(kind):
    X = sample(kind, 60_000, 4).astype(np.float32)
    expected = pc.subtractive(X)
    assert_array_equal(distributed.quick_mountain(unevenly(X)).radius, expected.radius)


@given(samples(600, 8, least_rows=40), st.booleans(), st.booleans(), st.integers(1, 6))
def test_kmeans(X, spherical, weighted, k):
    X = X + 0.25
    # Equal centres leave clusters empty.
    options = {"init": X[np.arange(k) // 2], "spherical": spherical and X.shape[1] > 1}
    options["sample_weight"] = np.arange(len(X)) % 3 if weighted else None
    assert_same_centroids(distributed.kmeans(unevenly(X), k, **options), pc.kmeans(X, k, **options))


def test_polish(keeping):
    X = sample("clustered", 600, 2)
    options = {"init": X[X[:, 0].argsort()[:6]], "polish": True}
    assert_same_centroids(distributed.kmeans(unevenly(X), 6, **options), pc.kmeans(X, 6, **options))


@pytest.mark.parametrize("init", ["k-means++", "peaks", "random"])
def test_starts_do_not_depend_on_the_chunks(init):
    X = sample("clustered", 30_000, 3)
    first, second = (distributed.kmeans(unevenly(X, seed), 6, init=init) for seed in range(2))
    assert_array_equal(first.centers, second.centers)
    assert init == "random" or first.inertia <= pc.kmeans(X, 6, n_init=5).inertia * 1.001


def test_seeding_finds_small_far_clusters_in_few_passes():
    X = np.vstack([sample("uniform", 200_000, 2), [[1e9, 0], [0, 1e3], [-1e3, 0]]])
    passes = []

    def counting(graph, keys, **options):
        passes.append(keys)
        return dask.get(graph, keys)

    with dask.config.set(scheduler=counting):
        fit = distributed.kmeans(unevenly(X), 50, max_iter=1)
    assert all(row in fit.centers.tolist() for row in X[-3:].tolist())
    assert len(passes) < 16


def test_heavy_rows_do_not_crowd_out_the_start():
    X, weights = np.arange(20_000.0) % 5, np.where(np.arange(20_000) % 5, 1e-9, 1)
    fit = distributed.kmeans(unevenly(X), 5, sample_weight=weights)
    assert sorted(fit.centers.ravel()) == pytest.approx([0, 1, 2, 3, 4])


@pytest.mark.parametrize("radius", [0.5, 1])
def test_quick_mountain_agrees_in_many_columns(radius):
    X = patches()
    found, exact = distributed.quick_mountain(unevenly(X), radius), pc.subtractive(X, radius)
    assert adjusted_rand_score(found.labels.compute(), exact.labels) > 0.9
    assert set(found.indices) <= set(found.candidates)
    assert len(found.candidates) < len(X) / 3
    assert found.heights[0] == pytest.approx(pc.potentials(X, radius, at=found.centers[:1])[0])


@pytest.mark.parametrize(("weighted", "few_centers"), [(False, 64), (True, 64), (True, 0)])
def test_quick_mountain_sorts_no_crowded_block_twice(monkeypatch, weighted, few_centers):
    monkeypatch.setattr("peakcore._peaks.crowded.FEW_CENTERS", few_centers)
    monkeypatch.setattr("peakcore._peaks.blocked.CROWDED", 1000)
    X = np.column_stack([sample("clustered", 200_000, 2), np.ones(200_000)]).astype(np.float32)
    weights = np.arange(len(X)) % 3.0 if weighted else None
    sorted_blocks = []
    monkeypatch.setattr("peakcore._kde.blocked.kde_of", sorted_blocks.append)
    found = distributed.quick_mountain(unevenly(X), 0.2, sample_weight=weights)
    exact = pc.subtractive(X, 0.2, sample_weight=weights)
    assert not sorted_blocks
    assert_allclose(found.centers, exact.centers, atol=0.01 * 0.2 * np.ptp(X, axis=0).max())
    assert_allclose(found.heights, exact.heights, rtol=1e-3)
    assert_array_equal(X[found.indices], found.centers)


def test_potentials_elsewhere():
    X, at = sample("heavy", 900, 3), sample("uniform", 300, 3)
    options = {"bounds": [[-3] * 3, [0.5] * 3], "sample_weight": np.arange(900) // 300}
    for points in (None, at, unevenly(at)):
        expected = pc.potentials(X, 0.4, at=None if points is None else at, **options)
        assert_allclose(distributed.potentials(unevenly(X), 0.4, at=points, **options), expected)


@pytest.mark.parametrize("spread", [unevenly, CHUNKINGS["frame"]])
def test_nanosecond_timestamps(spread):
    X = 1_700_000_000_000_000_000 + np.array([[0], [1], [2], [10], [11], [12]]).repeat(30, axis=0)
    fit = distributed.kmeans(spread(X), 2)
    assert fit.inertia == 120
    assert_array_equal(fit.predict(X), fit.labels.compute())
    assert_same_peaks(distributed.subtractive(spread(X), 0.5), pc.subtractive(X, 0.5))
    assert_allclose(distributed.potentials(spread(X), 0.5, at=X), pc.potentials(X, 0.5))


def test_labels_line_up_with_the_frame_and_results_pickle():
    X, truth = three_blobs(900)
    frame = dd.from_pandas(pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "w": 2}), npartitions=40)
    frame = frame[frame.a < 12]
    fit = pickle.loads(
        pickle.dumps(distributed.kmeans(frame[["a", "b"]], 2, sample_weight=frame.w))
    )
    table = frame.assign(label=fit.labels).compute()
    assert canonical(table.label) == canonical(truth[X[:, 0] < 12])
    assert_array_equal(fit.predict(table[["b", "a"]]), table.label)


def merged_frame():
    """The weights are 0 on the rows that lie far out."""
    X, truth = three_blobs(6000)
    left = pd.DataFrame({"key": np.arange(6000), "a": X[:, 0] + 500 * (np.arange(6000) % 7 == 0)})
    right = pd.DataFrame({"key": np.arange(6000), "b": X[:, 1], "w": np.arange(6000) % 7})
    left, right = left.assign(truth=truth), right.sample(frac=1, random_state=0)
    return dd.from_pandas(left, npartitions=9).merge(dd.from_pandas(right, 7, sort=False), on="key")


@pytest.mark.parametrize("reorder", [lambda f: f, lambda f: f.shuffle("b"), lambda f: f[f.key > 9]])
@pytest.mark.parametrize("function", ["kmeans", "subtractive", "quick_mountain"])
def test_rows_that_dask_reorders(function, reorder, keeping):
    frame = reorder(merged_frame())
    options = {"n_clusters": 3} | ({} if function == "kmeans" else {"radius": 0.5})
    fit = getattr(distributed, function)(frame[["a", "b"]] / 2, sample_weight=frame.w, **options)
    assert fit.centers.max() < 11
    labelled = frame.assign(cluster=fit.labels)
    for table in (labelled.compute(), labelled[labelled.w > 1][["a", "b", "cluster"]].compute()):
        assert_array_equal(table.cluster, fit.predict(table[["a", "b"]] / 2))
    table = labelled[["cluster", "truth", "w"]].compute().query("w > 0")
    assert canonical(table.cluster) == canonical(table.truth)
    assert_array_equal(pickle.loads(pickle.dumps(fit)).centers, fit.centers)


def test_an_order_that_cannot_be_held_is_refused():
    frame = merged_frame()
    rows = frame[["a", "b"]]
    for attempt in [
        lambda: distributed.kmeans(rows, 3).labels.compute(),
        lambda: frame.persist().assign(cluster=distributed.kmeans(rows, 3).labels),
        lambda: distributed.kmeans(rows, 3, sample_weight=np.ones(6000)),
        lambda: distributed.kmeans(rows.persist(), 3, sample_weight=frame.w),
        lambda: distributed.kmeans(rows.values, 3, sample_weight=frame.w.values),
        lambda: distributed.potentials(rows, 0.5).compute(),
    ]:
        with pytest.raises(ValueError, match=r"persist\(\)"):
            attempt()
    for held in (frame.persist(), frame.set_index("key")):
        fit = distributed.kmeans(held[["a", "b"]], 3, sample_weight=held.w)
        assert_array_equal(fit.labels.compute(), fit.predict(held.compute()))


@pytest.mark.parametrize("scaled", [lambda f: f, lambda f: f / 2])
def test_partitions_that_dask_fuses(tmp_path, scaled):
    table = pd.DataFrame(sample("clustered", 2000, 14)).add_prefix("x")
    dd.from_pandas(table, npartitions=10).to_parquet(tmp_path / "in")
    frame = dd.read_parquet(tmp_path / "in")
    rows = scaled(frame[["x0", "x1"]])
    fit = distributed.kmeans(rows, 4)
    labelled = frame.assign(cluster=fit.labels, height=distributed.potentials(rows, 0.3))
    assert_array_equal(labelled.compute().cluster, fit.predict(scaled(table)))
    assert_array_equal(labelled[["x3", "cluster"]].compute().cluster, fit.predict(scaled(table)))
    assert_allclose(labelled.height.compute(), pc.potentials(table[["x0", "x1"]], 0.3))


def test_a_pickle_holds_the_labels_and_not_the_input():
    X = sample("clustered", 20_000, 8)
    fit = distributed.kmeans(unevenly(X), 4)
    stored = pickle.dumps(fit)
    assert len(stored) < 1.2 * len(X)
    assert b"dask" not in stored
    assert_array_equal(pickle.loads(stored).labels.compute(), fit.labels.compute())
    assert len(pickle.dumps(fit.predict)) < 2000


def test_tables_as_they_arrive():
    X = sample("clustered", 900, 3)
    with dask.config.set({"dataframe.convert-string": False}):
        frame = dd.from_pandas(pd.DataFrame({"v": list(X[:, :2]), "z": X[:, 2]}), npartitions=3)
        found = distributed.subtractive(frame, {"z": 0.2, "v": 0.3})
        assert_same_peaks(found, pc.subtractive(X, [0.3, 0.3, 0.2]))
    with pytest.raises(ValueError, match="too large"):
        distributed.kmeans(unevenly(X * 1e140), 3, sample_weight=np.full(900, 1e140))


@every_function
@every_chunking
def test_first_bad_row_is_named(function, second, spread):
    X = sample("uniform", 900, 3)
    X[[701, 880], 2] = np.nan
    with pytest.raises(
        ValueError, match=r"X has a missing value \(NaN\) in row 701, column ('x)?2"
    ):
        getattr(distributed, function)(spread(X), second)


@every_function
def test_bad_input(function, second):
    X, call = unevenly(sample("uniform", 900, 3)), getattr(distributed, function)
    text = dd.from_pandas(pd.DataFrame({"a": range(99), "b": "z"}), npartitions=3)
    for error, message, data, weights in [
        (TypeError, "must be a Dask array", np.ones((5, 2)), None),
        (ValueError, "no rows", X[X[:, 0] > 2], None),
        (ValueError, "3 dimensions", X[None], None),
        (TypeError, "complex", X * 1j, None),
        (TypeError, "text.*row 0, column 'b'", text, None),
        (ValueError, "negative in row 801", X, 800 - np.arange(900)),
        (ValueError, "zero for all", X, np.zeros(900)),
        (ValueError, "each of the 900 rows", X, np.ones(9)),
    ]:
        with pytest.raises(error, match=message):
            call(data, second, sample_weight=weights)


def test_refusals():
    X = unevenly(np.arange(900) % 3)
    with pytest.raises(ValueError, match="refine=False"):
        distributed.quick_mountain(X, refine=False)
    for function in (distributed.kmeans, distributed.subtractive, distributed.quick_mountain):
        with pytest.raises(ValueError, match=r"5.*3 distinct"):
            function(X, n_clusters=5)
        assert function(X[:1], n_clusters=1).labels.compute().tolist() == [0]


@every_function
def test_progress_rises_to_its_total(function, second):
    reports, X = [], unevenly(sample("clustered", 900, 3))
    getattr(distributed, function)(X, second, progress=lambda *report: reports.append(report))
    assert reports == sorted(reports)
    assert reports[-1] == (1000, 1000)


def test_a_series_is_one_column_and_nullable_columns_are_numbers():
    table = pd.DataFrame({"a": [0, 1, 2, 10, 11, 12] * 20, "b": [True, False] * 60})
    frame = dd.from_pandas(table.convert_dtypes(), npartitions=5)
    assert_same_peaks(distributed.subtractive(frame.a, 0.5), pc.subtractive(table.a, 0.5))
    assert_same_peaks(distributed.subtractive(frame, 0.5), pc.subtractive(table, 0.5))


def test_the_callers_array_keeps_its_unknown_size():
    X = of_unknown_size(sample("clustered", 300, 2))
    weights = X[:, 0] * 0 + 1
    distributed.kmeans(X, 3, sample_weight=weights)
    assert np.isnan(X.shape[0]) and np.isnan(weights.shape[0])


def test_blocks_that_are_copied_between_tasks():
    """As with Dask's "processes" scheduler, or spilling: no memo survives."""
    X = sample("clustered", 900, 3)

    def copying(graph, keys, **options):
        return dask.get(pickle.loads(cloudpickle.dumps(graph)), keys)

    with dask.config.set(scheduler=copying):
        fit = distributed.kmeans(unevenly(X), 9, init=X[:9])
        peaks = distributed.subtractive(unevenly(X), 0.2)
    assert_same_centroids(fit, pc.kmeans(X, 9, init=X[:9]))
    assert_same_peaks(peaks, pc.subtractive(X, 0.2))


@pytest.mark.parametrize("kind", KINDS)
def test_a_wild_row_rules_out_one_mesh_for_all(kind):
    X = sample(kind, 12_000, 2)
    X = np.vstack([X[X[:, 1].argsort()], [[1e9, 0]]])
    assert_same_peaks(distributed.subtractive(unevenly(X), sigma=0.2), pc.subtractive(X, sigma=0.2))


def test_a_row_without_direction_gets_label_0():
    X = np.random.default_rng(0).normal(size=(300, 7))
    X[5::50] = 0
    options = {"init": X[6:26], "spherical": True}
    labels = distributed.kmeans(da.from_array(X, 100), 20, **options).labels.compute()
    assert_array_equal(labels, pc.kmeans(X, 20, **options).labels)
    assert not labels[5::50].any()
