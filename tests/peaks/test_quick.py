import naive_peaks as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import assert_identical, patches, sample, samples
from sklearn.metrics import adjusted_rand_score

import peakcore as pc


@given(samples(most_columns=9), st.integers(0, 8), st.booleans())
def test_ptree(level, X, depth, with_constant_column):
    X = np.column_stack([np.ones(len(X)), X]) if with_constant_column else X
    depth = min(depth, len(X).bit_length() - 1)
    leaves, dims, values = naive.ptree(X, depth)
    tree = pc.ptree(X, depth)
    assert [sorted(leaf) for leaf in tree.leaves] == [leaf.tolist() for leaf in leaves]
    assert tree.split_dims.tolist() == dims
    assert tree.split_values.tolist() == values


def test_more_leaves_than_rows():
    with pytest.raises(ValueError, match=r"2\^3 rows.*has 7"):
        pc.ptree(range(7), 3)


@given(samples(most_columns=6, least_rows=16), st.integers(0, 4))
def test_as_printed(level, X, depth):
    candidates, centers = naive.quick_mountain(X, naive.scale_of(X, 0.4), depth)
    peaks = pc.quick_mountain(X, 0.4, depth=depth, refine=False)
    assert_array_equal(peaks.candidates, candidates)
    assert_array_equal(peaks.centers, centers)
    assert_array_equal(X[peaks.indices], centers)


@pytest.mark.parametrize(("n", "depth"), [(1000, 0), (1001, 1), (4000, 2), (4001, 3)])
def test_default_depth_as_printed(n, depth):
    assert pc.quick_mountain(sample("uniform", n, 2), 0.5, refine=False).depth == depth


def test_refined_agrees_with_exact_and_gives_true_heights(level):
    X = patches()
    quick, scale = pc.quick_mountain(X, 0.3), naive.scale_of(X, 0.3)
    assert len(quick.indices) < len(quick.candidates) < len(X) / 3
    assert adjusted_rand_score(pc.subtractive(X, 0.3).labels, quick.labels) > 0.95
    cuts = np.exp(-4 * naive.squares(quick.centers, quick.centers, scale) / 1.25**2)
    revised = naive.potentials(X, scale, at=quick.centers) - np.tril(cuts, -1) @ quick.heights
    assert_allclose(quick.heights, revised, rtol=1e-10)


@pytest.mark.parametrize("depth", [3, None])
def test_refined_sums_more_rows_when_estimates_are_poor(depth):
    X = sample("uniform", 30_000, 6)
    quick = pc.quick_mountain(X, 0.5, depth=depth, n_clusters=8)
    assert_array_equal(quick.indices, pc.subtractive(X, 0.5, n_clusters=8).indices)


@pytest.mark.parametrize("seed", range(5))
def test_refined_ranks_peaks_that_nearly_tie(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(24_000, 8)) + 3 * np.eye(8)[np.arange(24_000) % 6]
    assert_array_equal(pc.quick_mountain(X, 0.5).indices, pc.subtractive(X, 0.5).indices)


def test_refined_depends_on_neither_row_order_nor_threads():
    X = patches()
    shuffle = np.random.default_rng(0).permutation(len(X))
    quick = pc.quick_mountain(X, 0.3, n_threads=1)
    assert_identical(pc.quick_mountain(X, 0.3, n_threads=3), quick)
    assert_array_equal(pc.quick_mountain(X[shuffle], 0.3).centers, quick.centers)
