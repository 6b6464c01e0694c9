"""Integers only shortlist: in every precision and instruction set, float64 decides."""

import naive_peaks as naive
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import KINDS, sample

import peakcore as pc
from peakcore._base import costs
from peakcore._base.team import Team
from peakcore._neighbors.search import nearest_labels
from peakcore._simd import dispatch


@pytest.fixture(params=["bytes", "bytes with VNNI", "shorts", "shorts with VNNI"])
def integers(request, level):
    dispatch.use(level, vnni="VNNI" in request.param)
    with costs.forced(integers=True, bytes="bytes" in request.param):
        yield


def awkward(kind, n, d, seed=0):
    X = sample(kind if kind in KINDS else "clustered", n, d, seed)
    if kind == "wild":
        X[::41] *= np.resize([1e9, 1e30, 1e100, 1e-100], len(X[::41]))[:, None]
    if kind == "saturating":  # Every product of codes is as large as it can be.
        X = np.sign(X[:, :1]) * np.ones(d) + X * 1e-3
    return X * {"tiny": 1e-120, "huge": 1e120}.get(kind, 1) + 1e9 * (kind == "far")


every_kind = pytest.mark.parametrize("kind", [*KINDS, "wild", "saturating", "tiny", "huge", "far"])


@every_kind
@pytest.mark.parametrize(("k", "d"), [(40, 5), (150, 67)])
def test_nearest_centres(integers, kind, k, d):
    X, Y = awkward(kind, 1100, d), awkward(kind, k, d, 1)
    Y[-9:] = X[:9]
    Y[:3] = Y[-3:]
    expected = naive.squares(X, Y, np.ones(d)).argmin(axis=1)
    with costs.forced(nearest_by_screen=True, nearest_in_lanes=False):
        assert_array_equal(nearest_labels(X, Y, None, Team()), expected)


@every_kind
def test_lloyd(integers, kind):
    X = awkward(kind, 1500, 35)
    found = pc.kmeans(X, 100, init=X[:100], max_iter=12)
    with costs.forced(integers=False):
        expected = pc.kmeans(X, 100, init=X[:100], max_iter=12)
    assert_array_equal(found.labels, expected.labels)
    assert_array_equal(found.centers, expected.centers)


@every_kind
@pytest.mark.parametrize(("k", "d", "dtype"), [(1, 7, "f8"), (20, 50, "f8"), (5, 33, "f4")])
def test_neighbours(integers, kind, k, d, dtype):
    X = awkward(kind, 700, d)
    X = X if kind in ("wild", "tiny", "huge") else X.astype(dtype)
    D = pc.distances(X, metric="sqeuclidean")
    for at, all_squares in ((None, D + np.diag([np.inf] * 700)), (X[:150], D[:150])):
        nearest, squares = pc.neighbors(X, k, at=at, metric="sqeuclidean")
        assert_array_equal(nearest, all_squares.argsort(axis=1, kind="stable")[:, :k])
        assert_array_equal(squares, np.sort(all_squares, axis=1)[:, :k])


@every_kind
def test_close_pairs(integers, kind):
    X = awkward(kind, 600, 21)
    eps = float(np.median(pc.neighbors(X, 4)[1][:, -1]))
    found = pc.dbscan(X, eps).labels, pc.linkage(X, "single"), pc.optics(X, max_eps=eps).ordering
    with costs.forced(integers=False):
        assert_array_equal(found[0], pc.dbscan(X, eps).labels)
        assert_array_equal(found[1], pc.linkage(X, "single"))
        assert_array_equal(found[2], pc.optics(X, max_eps=eps).ordering)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1e200])
def test_bad_rows_are_noticed(integers, bad):
    X, Y, calls = sample("uniform", 2000, 40), sample("uniform", 70, 40, 1), []
    nearest_labels(X, Y, None, Team(), lambda: calls.append("clean"))
    X[1234, -1] = bad
    nearest_labels(X, Y, None, Team(), lambda: calls.append("bad"))
    assert calls == ["bad"]
