"""Inputs that break other libraries, against every method."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from methods import MEASURES, METHODS, every, every_function, is_tree, predicts, with_metric
from numpy.testing import assert_allclose, assert_array_equal
from samples import POLARS, assert_identical, canonical, three_blobs
from scipy.spatial.distance import squareform

import peakcore as pc
from peakcore._base import resources

X, TRUTH = three_blobs()
HOLD_A_MATRIX = [METHODS[name] for name in ("complete", "average", "weighted")]
STEPS = np.array([0, 1, 2, 10, 11, 12])


@every()
def test_blobs(level, method):
    assert canonical(method(X).labels) == canonical(TRUTH)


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
    assert method([[1.0, 2.0]], 1).labels.tolist() == [0]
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


@every_function
def test_odd_arrays(function, tmp_path):
    single = X.astype(np.float32)
    plain = single.astype(float)
    read_only = plain.copy()
    read_only.flags.writeable = False
    np.save(tmp_path / "X.npy", plain)
    unaligned = np.frombuffer(b"_" + plain.tobytes(), offset=1).reshape(plain.shape)
    strided = plain.repeat(2, axis=1)[:, ::2]
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    fortran, big_endian = np.asfortranarray(plain), plain.astype(">f8")
    expected = function(plain.copy())
    for odd in [plain, single, read_only, fortran, strided, big_endian, mapped, unaligned]:
        assert_identical(function(odd), expected)
        assert_array_equal(odd, X.astype(np.float32))


@every()
@pytest.mark.parametrize("table", [pd.DataFrame, *POLARS, pa.table])
def test_tables_match_columns_by_name(method, table):
    result = method(table({"a": X[:, 0], "b": X[:, 1]}))
    assert_array_equal(result.labels, method(X).labels)
    if not predicts(method):
        return
    assert_array_equal(result.predict(table({"b": X[:, 1], "a": X[:, 0]})), result.labels)
    with pytest.raises(ValueError, match=r"lacks.*'a'"):
        result.predict(table({"b": X[:, 1], "c": X[:, 0]}))


@every()
def test_one_wild_row(method):
    """Where a column's range is its scale, by definition, the wild value gets its own column."""
    rows = np.vstack([np.column_stack([X, 0 * TRUTH]), np.roll([1e9, 0, 0], 2 * method.by_range)])
    assert canonical(method(rows, 4 - method.by_range).labels[:-1]) == canonical(TRUTH)


@pytest.mark.parametrize("find", [pc.subtractive, pc.quick_mountain, pc.mountain])
def test_one_wild_row_under_a_kernel_in_the_data_s_units(find):
    assert canonical(find(np.vstack([X, [1e9, 0]]), sigma=3).labels[:-1]) == canonical(TRUTH)


@every()
def test_copies_share_a_label(method):
    rows = np.random.default_rng(0).permutation(np.arange(600) % 150)
    labels = np.empty(150, int)
    labels[rows] = found = method(X[rows] * 0.1 + 1e3, unit=0.1).labels
    assert_array_equal(labels[rows], found)


@pytest.mark.parametrize("name", ["dbscan", "optics"])
def test_exactly_eps_apart(name):
    assert METHODS[name]([[0], [1], [2]], unit=0.25).labels.tolist() == [0, 0, 0]


@every(is_tree)
def test_tied_heights(method):
    for k in range(1, 11):
        assert len(set(method(np.arange(10)[:, None], k).labels)) == k


@with_metric
@pytest.mark.parametrize(
    ("columns", "condensed"),
    [
        ({"x": [1, None, 3], "y": ["a", "a", "b"]}, [0, 1, 1]),
        ({"x": [-4, -2, 0]}, [0.5, 1, 0.5]),
        ({"x": ["u", "v", "v"], "y": [True, None, False]}, [1, 1, 0]),
    ],
    ids=["gaps", "signs", "no numbers"],
)
@pytest.mark.parametrize(
    "table", [pd.DataFrame, lambda c: pd.DataFrame(c).convert_dtypes(), *POLARS]
)
def test_gower_cases(function, columns, condensed, table):
    options = {"k": 2, "unit": 0.1} if function in METHODS.values() else {}
    found = function(table(columns), metric="gower", **options)
    if function is MEASURES["nearest"]:
        assert not found[1].any()
        return
    expected = function(squareform(condensed), metric="precomputed", **options)
    if options:
        sizes = [
            sorted(np.unique(each.labels, return_counts=True)[1]) for each in (found, expected)
        ]
        assert sizes[0] == sizes[1]
    else:
        assert_allclose(found, expected)


@every(lambda method: method.metrics == "all" and predicts(method))
def test_gower_new_rows(method):
    table = pd.DataFrame({"x": X[:, 0], "kind": np.array(list("abc"))[TRUTH]})
    result = method(table, unit=0.02, metric="gower")
    new = pd.DataFrame({"x": [1, 1e3, 20, None], "kind": ["a", "b", "unseen", "c"]})
    assert_array_equal(result.predict(new), [result.predict(new[i : i + 1])[0] for i in range(4)])


@pytest.mark.large
@every(lambda method: method.takes_count)
def test_long_float32_sums(method):
    result = method(np.full((20_000_000, 1), 0.1, np.float32), 1)
    assert not result.labels.any()
    if isinstance(result, pc.Medoids):
        assert result.cost == 0
    else:
        assert (result.means if isinstance(result, pc.Mixture) else result.centers) == np.float32(
            0.1
        )
    if isinstance(result, pc.Peaks):  # As printed, a height counts the candidates.
        assert result.heights == (2**result.depth if method is METHODS["as_printed"] else 2e7)


@pytest.mark.large
@pytest.mark.parametrize("name", ["dbscan", "grid", "single"])
def test_dense_neighbourhoods(name):
    assert not METHODS[name](np.random.default_rng(0).random((200_000, 3)), 1).labels.any()


@pytest.mark.large
@every()
def test_past_32_bits(method, monkeypatch):
    monkeypatch.setattr(resources, "available_memory", lambda: 4 << 30)
    rows, truth = three_blobs(70_000)
    if method is METHODS["hdbscan"]:  # Clusters of three rows would be thousands, by definition.
        method = partial(pc.hdbscan, min_cluster_size=1000, min_samples=2)
    if method in HOLD_A_MATRIX:
        with pytest.raises(MemoryError, match="hold no matrix"):
            method(rows)
    else:
        assert canonical(method(rows).labels) == canonical(truth)
