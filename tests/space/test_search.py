import naive_peaks as naive
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import KINDS, sample

from peakcore._base.team import Team
from peakcore._space.search import nearest_rows


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("k", "d"), [(1, 1), (9, 3), (70, 40), (1100, 2), (600, 1)])
def test_nearest_rows_and_ties(level, kind, k, d):
    X, Y, scale = sample(kind, 1201, d) + 0.5, sample(kind, k, d, 1), np.linspace(1, 2, d)
    squares = naive.squares(X, Y, scale)
    nearest, least = nearest_rows(X, Y, scale, Team())
    assert_array_equal(nearest, squares.argmin(axis=1))
    assert_array_equal(least, squares.min(axis=1))
