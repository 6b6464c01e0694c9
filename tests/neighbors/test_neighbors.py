import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from samples import KINDS, METRICS, sample, suited

import peakcore as pc


def assert_first_of(found, D, k):
    order = D.argsort(axis=1, kind="stable")[:, :k]
    assert_array_equal(found[1], np.take_along_axis(D, order, axis=1))
    assert_array_equal(np.take_along_axis(D, found[0], axis=1), found[1])
    return order


@pytest.mark.parametrize("metric", METRICS, ids=str)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "d"), [(700, 2), (333, 9)])
def test_against_all_distances(level, metric, kind, n, d):
    X = suited(sample(kind, n, d), metric)
    D = pc.distances(X, metric=metric)
    assert_first_of(pc.neighbors(X, 7, at=X[:50], metric=metric), D[:50], 7)
    assert_first_of(pc.neighbors(X, 7, metric=metric), D + np.diag([np.inf] * n), 7)


@pytest.mark.parametrize("k", [1, 5, 10, 20, 40, 399])
@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_the_lower_index_wins_a_tie(k, metric, level):
    X = np.random.default_rng(0).integers(4, size=(400, 2))
    D = pc.distances(X)
    rows, at = (D, D[:9]) if metric == "precomputed" else (X, X[:9])
    found = pc.neighbors(rows, k, metric=metric)
    assert_array_equal(found[0], assert_first_of(found, D + np.diag([np.inf] * 400), k))
    found = pc.neighbors(rows, k, at=at, metric=metric)
    assert_array_equal(found[0], assert_first_of(found, D[:9], k))


def test_a_table_with_an_empty_row():
    table = pd.DataFrame({"x": [0, 1, None, 10], "kind": ["a", "a", None, "b"]})
    nearest, apart = pc.neighbors(table, 3)
    assert nearest.tolist() == [[1, 3, -1], [0, 3, -1], [-1, -1, -1], [1, 0, -1]]
    assert_array_equal(np.isnan(apart), nearest < 0)
    assert pc.neighbors(table.dropna(), 1, at=pd.DataFrame({"kind": ["b"], "x": [None]}))[0] == 2


def test_too_many():
    with pytest.raises(ValueError, match="k is 3, but X has only 2 rows"):
        pc.neighbors([[0], [1], [2]], 3)
