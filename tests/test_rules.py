"""The rules that every method follows, and inputs that break other libraries."""

import multiprocessing
import pickle
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError, dataclass

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from samples import assert_identical, canonical, sample, three_blobs

import peakcore as pc


@dataclass
class Method:
    """`fit(X, k, unit)` should find k groups that are several units apart and a few wide."""

    fit: Callable
    takes_count: bool = True
    draws: bool = False
    needs_cut: bool = False

    def __call__(self, X, k=3, unit=1, **options):
        return self.fit(X, k, unit, **options)


def peaks(function, **fixed):
    def fit(X, k, unit, **options):
        return function(X, 0.5, n_clusters=k, **fixed, **options)

    return Method(fit)


def counted(function, draws=False, **fixed):
    return Method(lambda X, k, unit, **options: function(X, k, **fixed, **options), draws=draws)


def tree(function, *method):
    def fit(X, k, unit, **options):
        Z = function(X, *method, **options)
        return Cut(Z, pc.cut(Z, k))

    return Method(fit, takes_count=False, needs_cut=True)


@dataclass
class Cut:
    Z: np.ndarray
    labels: np.ndarray


def cut_walk(X, k, unit, **options):
    walk = pc.optics(X, 1, **options)
    return Cut(walk.reachability, walk.cut(eps=4 * unit))


METHODS = {
    "optics": Method(cut_walk, takes_count=False, needs_cut=True),
    "dbscan": Method(lambda X, k, unit, **options: pc.dbscan(X, 4 * unit, 1, **options), False),
    "grid": Method(
        lambda X, k, unit, **options: pc.grid_clusters(X, 2.5 * unit, 1, **options), False
    ),
    "mixture": counted(pc.mixture, draws=True),
    **{
        method: tree(pc.linkage, method)
        for method in ("single", "average", "ward", "median", "medoid")
    },
    "diana": tree(pc.diana),
    "subtractive": peaks(pc.subtractive),
    "polished": peaks(pc.subtractive, polish=True),
    "quick_mountain": peaks(pc.quick_mountain),
    "as_printed": peaks(pc.quick_mountain, refine=False),
    "mountain": peaks(pc.mountain),
    "kmeans": counted(pc.kmeans, draws=True),
    "kmeans_from_peaks": counted(pc.kmeans, init="peaks", polish=True),
    "constrained": counted(pc.constrained_kmeans, init="peaks", min_size=1),
    "kmedoids": counted(pc.kmedoids, draws=True),
    "pam": counted(pc.kmedoids, method="pam", metric="manhattan"),
    "clara_gower": counted(pc.kmedoids, draws=True, method="clara", metric="gower"),
    "automatic": Method(lambda X, k, unit, **options: pc.subtractive(X, **options), False),
    "cluster": Method(lambda X, k, unit, **options: pc.cluster(X, **options), False),
}


def every(condition=lambda method: True):
    chosen = {name: method for name, method in METHODS.items() if condition(method)}
    return pytest.mark.parametrize("method", chosen.values(), ids=chosen)


def predicts(method):
    return not method.needs_cut


X, TRUTH = three_blobs()
STEPS = np.array([0, 1, 2, 10, 11, 12])


@every()
def test_blobs(level, method):
    assert canonical(method(X).labels) == canonical(TRUTH)


@every(predicts)
def test_predict(method):
    result = method(X)
    assert_array_equal(result.predict(X), result.labels)
    assert result.predict(X[4:5]) == result.labels[4]
    with pytest.raises(ValueError, match="3 columns, but 2"):
        result.predict(np.ones((2, 3)))
    with pytest.raises(ValueError, match="row 1, column 0"):
        result.predict([[0, 0], [np.inf, 0]])


@every()
@pytest.mark.parametrize("start", [1.7e9, 1_700_000_000_000_000_000])
def test_far_from_zero(method, start):
    column = (start + STEPS)[:, None]
    result = method(column, 2)
    assert canonical(result.labels) == [0, 0, 0, 1, 1, 1]
    if predicts(method):
        assert_array_equal(result.predict(column[::-1]), result.labels[::-1])


@every()
@pytest.mark.parametrize("unit", [2.0**-40, 2.0**40])
def test_units(method, unit):
    assert_array_equal(method(X * unit, unit=unit).labels, method(X).labels)


@every()
def test_unsigned_input(method):
    rows = np.array([[0], [1], [254], [255]], np.uint8)
    assert canonical(method(rows, 2).labels) == [0, 0, 1, 1]


@every(lambda method: method.takes_count)
def test_few_distinct_rows(method):
    rows = np.arange(100)[:, None] % 3 * 10
    with pytest.raises(ValueError, match=r"5.*3 distinct"):
        method(rows, 5)
    assert canonical(method(rows, 3).labels) == canonical(rows[:, 0])


@every()
def test_degenerate_shapes(method):
    assert method([[1.0, 2.0]], 1, sample_weight=[9]).labels.tolist() == [0]
    assert not method(np.full((40, 3), 0.1), 1).labels.any()
    assert_array_equal(method(np.column_stack([X, np.full(len(X), 7.7)])).labels, method(X).labels)
    wide = np.repeat([[0], [0.01], [9], [9.01]], 5, axis=1)
    assert canonical(method(wide, 2).labels) == [0, 0, 1, 1]


@every(lambda method: not method.draws)
@pytest.mark.parametrize("seed", range(3))
def test_lattice_in_any_order(method, seed):
    lattice = np.indices((10, 10)).reshape(2, -1).T
    shuffle = np.random.default_rng(seed).permutation(100)
    expected = method(lattice, 5).labels[shuffle]
    assert canonical(method(lattice[shuffle], 5).labels) == canonical(expected)


@every()
def test_weights_are_copies(method):
    counts = np.arange(len(X)) % 4 + 1
    weighted, repeated = method(X, sample_weight=counts), method(X.repeat(counts, axis=0))
    assert canonical(weighted.labels.repeat(counts)) == canonical(repeated.labels)
    if hasattr(weighted, "centers"):
        np.testing.assert_allclose(np.sort(weighted.centers, 0), np.sort(repeated.centers, 0))


@every(predicts)
def test_row_of_weight_zero_is_absent(method):
    far = [[1e6, 3]]
    result = method(np.vstack([far, X]), sample_weight=np.append(0, np.ones(len(X))))
    assert canonical(result.labels[1:]) == canonical(method(X).labels)
    assert result.labels[0] == result.predict(far)


@every()
def test_odd_arrays(method, tmp_path):
    single = X.astype(np.float32)
    plain = single.astype(float)
    read_only = plain.copy()
    read_only.flags.writeable = False
    np.save(tmp_path / "X.npy", plain)
    unaligned = np.frombuffer(b"_" + plain.tobytes(), offset=1).reshape(plain.shape)
    strided = plain.repeat(2, axis=1)[:, ::2]
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    fortran, big_endian = np.asfortranarray(plain), plain.astype(">f8")
    expected = method(plain.copy())
    for odd in [plain, single, read_only, fortran, strided, big_endian, mapped, unaligned]:
        assert_identical(method(odd), expected)
        assert_array_equal(odd, X.astype(np.float32))


@every()
@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_tables_match_columns_by_name(method, table):
    result = method(table({"a": X[:, 0], "b": X[:, 1]}))
    assert_array_equal(result.labels, method(X).labels)
    if not predicts(method):
        return
    assert_array_equal(result.predict(table({"b": X[:, 1], "a": X[:, 0]})), result.labels)
    with pytest.raises(ValueError, match=r"lacks.*'a'"):
        result.predict(table({"b": X[:, 1], "c": X[:, 0]}))


@every()
def test_bad_input(method):
    with pytest.raises(ValueError, match="row 1, column 0"):
        method([[1, 2], [np.inf, 3], [4, 5]], 1)
    with pytest.raises(ValueError, match="sample_weight"):
        method(X, sample_weight=-np.ones(len(X)))
    with pytest.raises(ValueError, match="n_threads"):
        method(X, n_threads=0)


@every(predicts)
def test_results_are_frozen_and_pickle_by_public_name(method):
    result = method(X)
    stored = pickle.dumps(result)
    assert b"peakcore._" not in stored
    assert_identical(pickle.loads(stored), result)
    assert "\n" not in repr(result)
    with pytest.raises(FrozenInstanceError):
        result.labels = None


@every()
def test_progress_rises_to_its_total(method):
    reports = []
    method(X, progress=lambda *report: reports.append(report))
    assert reports == sorted(reports)
    assert reports[-1][0] == reports[-1][1]


MANY = sample("clustered", 3500, 3)


@every()
def test_same_bits_from_any_threads(method):
    alone = method(MANY, 6, n_threads=1)
    with ThreadPoolExecutor(8) as pool:
        for result in pool.map(lambda n: method(MANY, 6, n_threads=n), range(1, 9)):
            assert_identical(result, alone)


def labels_in_child(name):
    return METHODS[name](MANY, 6, n_threads=2).labels


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("name", METHODS)
def test_call_after_fork(name):
    expected = labels_in_child(name)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(labels_in_child, (name,)).get(120), expected)


@pytest.mark.large
@every(lambda method: method not in (METHODS["pam"], METHODS["average"]))
def test_past_32_bits(method):
    rows, truth = three_blobs(70_000)
    labels = np.array(canonical(method(rows).labels))
    # Of a Gaussian, 2 % lies below the density at which `cluster` sees noise.
    excused = (labels < 0) & (method is METHODS["cluster"])
    assert excused.mean() < 0.025
    assert np.mean((labels == truth)[~excused]) > 0.999
