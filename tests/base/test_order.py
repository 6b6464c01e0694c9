import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal
from samples import sample, samples

from peakcore._base.order import sort_rows
from peakcore._base.team import Team


def assert_sorted(X):
    order, is_first = sort_rows(X, None, Team())
    assert_array_equal(order, np.lexsort(X.T[::-1]))
    assert_array_equal(is_first[1:], np.diff(X[order], axis=0).any(axis=1))


@given(samples(3000, 4))
def test_lexsort(X):
    assert_sorted(X)
    assert_sorted(X.astype(np.float32))


@pytest.mark.parametrize(
    "X",
    [
        np.eye(1500),
        2.0 ** np.arange(490, -1074, -1)[:, None],
        np.tile([[0.0, 1], [-0.0, 0]], (20, 1)),
        sample("lattice", 50_000, 3),
    ],
)
def test_awkward_rows(X):
    assert_sorted(X)
