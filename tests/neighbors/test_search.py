import naive_peaks as naive
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import KINDS, sample

from peakcore._base import costs
from peakcore._base.team import Team
from peakcore._neighbors.search import nearest_labels, nearest_rows


@pytest.fixture(params=["in lanes", "by rows"])
def screen(request):
    """Without lanes, costs choose between the other screen and a plain scan."""
    with costs.forced(nearest_in_lanes=request.param == "in lanes"):
        yield


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("k", "d"), [(1, 1), (9, 3), (70, 40), (40, 9), (300, 300), (1100, 2), (600, 1)]
)
def test_nearest_rows_and_ties(level, screen, kind, k, d):
    X, Y, scale = sample(kind, 1201, d) + 0.5, sample(kind, k, d, 1), np.linspace(1, 2, d)
    squares = naive.squares(X, Y, scale)
    nearest, least = nearest_rows(X, Y, scale, Team())
    assert_array_equal(nearest, squares.argmin(axis=1))
    assert_array_equal(least, squares.min(axis=1))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "k", "d"), [(500, 1, 2), (500, 33, 1), (500, 777, 3), (9, 4001, 2)])
def test_the_tree_keeps_ties(level, kind, n, k, d):
    """With few queries, equal targets stay in the tree."""
    X, Y, scale = sample(kind, n, d) + 0.5, sample(kind, k, d, 1), np.linspace(0.1, 2, d)
    squares = naive.squares(X, Y, scale)
    with costs.forced(nearest_by_tree=True):
        nearest, least = nearest_rows(X, Y, scale, Team())
    assert_array_equal(nearest, squares.argmin(axis=1))
    assert_array_equal(least, squares.min(axis=1))


@pytest.mark.parametrize("wild", [1e9, 1e20, 1e100, 1e-100])
def test_wild_rows_and_centres(level, screen, wild):
    X, Y = sample("clustered", 3000, 12), sample("clustered", 50, 12, 1)
    X[::7] *= wild
    Y[:3] *= wild
    expected = naive.squares(X, Y, np.ones(12)).argmin(axis=1)
    assert_array_equal(nearest_labels(X, Y, None, Team()), expected)


@pytest.mark.parametrize(("k", "d"), [(3, 2), (70, 40), (1100, 1)])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -1e200])
def test_bad_rows_are_noticed(level, screen, k, d, bad):
    X, Y, calls = sample("uniform", 2000, d), sample("uniform", k, d, 1), []
    nearest_labels(X, Y, None, Team(), lambda: calls.append("clean"))
    X[1234, -1] = bad
    nearest_labels(X, Y, None, Team(), lambda: calls.append("bad"))
    assert calls == ["bad"]


@pytest.mark.parametrize("by_tree", [False, True])
def test_the_first_of_equal_targets_wins(by_tree):
    X, Y = sample("uniform", 30_000, 8), sample("uniform", 20, 8, 1)[np.arange(200) * 7 % 60 // 3]
    squares = naive.squares(X, Y, np.ones(8))
    with costs.forced(nearest_by_tree=by_tree):
        nearest, least = nearest_rows(X, Y, None, Team())
    assert_array_equal(nearest, squares.argmin(axis=1))
    assert_array_equal(least, squares.min(axis=1))
