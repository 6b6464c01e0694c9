import naive_peaks as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import sample, samples

import peakcore as pc


@given(samples(most_columns=4, least_rows=30), st.lists(st.integers(2, 7), min_size=4, max_size=4))
def test_naive_centres(level, X, grid):
    grid = grid[: X.shape[1]]
    centers, heights = naive.mountain(X, naive.scale_of(X, 0.4), grid)
    peaks = pc.mountain(X, 0.4, grid=grid)
    assert_array_equal(peaks.centers, centers)
    assert_allclose(peaks.heights, heights, rtol=1e-10)
    assert peaks.indices is None


@pytest.mark.parametrize("grid", [[700], [270, 261]])
def test_grid_of_several_tiles(grid):
    X = sample("clustered", 520, len(grid))
    centers = naive.mountain(X, naive.scale_of(X, 0.2), grid)[0]
    assert_array_equal(pc.mountain(X, 0.2, grid=grid).centers, centers)


def test_default_nodes_are_at_most_half_a_sigma_apart():
    X = sample("clustered", 200, 2)
    assert_array_equal(pc.mountain(X, 0.5).centers, pc.mountain(X, 0.5, grid=13).centers)


def test_rows_fill_up_when_nodes_run_out():
    assert pc.mountain([0, 4, 10], 0.5, grid=2, n_clusters=3).centers[:, 0].tolist() == [0, 10, 4]


def test_oversized_grid_is_refused():
    with pytest.raises(ValueError, match=r"137,858,491,849 nodes.*subtractive"):
        pc.mountain(np.eye(10), 0.5)


@pytest.mark.parametrize("grid", [1, 2.5, [3, 3, 3]])
def test_bad_grid(grid):
    with pytest.raises(ValueError, match="grid must be"):
        pc.mountain(np.eye(2), 0.5, grid=grid)


def test_grid_that_misses_every_row_is_refused():
    with pytest.raises(ValueError, match="finer grid"):
        pc.mountain([[0, 5], [5, 0], [10, 5], [5, 10]], 0.001, grid=2)
