import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, METRICS, all_distances, canonical, sample, samples, suited
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import peakcore as pc
from peakcore._hierarchy import unconstrained


@pytest.fixture(autouse=True, params=["square", "lean"])
def path(request, monkeypatch):
    """Small inputs would otherwise all be merged on a square matrix, or by Prim's method."""
    if request.param == "lean":
        monkeypatch.setattr(unconstrained, "_square_pays", lambda *_: False)
        monkeypatch.setattr(unconstrained, "_prim_pays", lambda *_: False)


SCIPY = ("single", "complete", "average", "weighted", "centroid", "median", "ward")


def assert_same_tree(Z, expected):
    assert_array_equal(Z[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    assert_allclose(Z[:, 2], expected[:, 2], rtol=1e-9)


@pytest.mark.parametrize("method", SCIPY)
@given(X=samples(300, 12, least_rows=2, kinds=KINDS[:3]))
def test_scipy(level, method, X):
    expected = hierarchy.linkage(X, method)
    assert_same_tree(pc.linkage(X, method), expected)
    assert_same_tree(pc.linkage(pdist(X), method, metric="precomputed"), expected)


@pytest.mark.parametrize("method", SCIPY)
@pytest.mark.parametrize("d", [2, 20])
def test_scipy_on_many_rows(method, d):
    X = sample("clustered", 2500, d)
    assert_same_tree(pc.linkage(X, method, n_threads=3), hierarchy.linkage(X, method))


def replay(Z, X, D, method, weights):
    """Each merge joined a closest pair, by the definitions."""
    members = {i: np.array([i]) for i in range(len(D))}
    shares = {i: np.ones(1) for i in members}  # of each member in the cluster's mean
    ranks = np.lexsort(X.T[::-1]).argsort()

    def medoid(rows):
        sums = D[np.ix_(rows, rows)] @ weights[rows]
        return min(rows[sums <= sums.min() * (1 + 1e-12)], key=ranks.__getitem__)

    def apart(a, b):
        block, (u, v) = D[np.ix_(members[a], members[b])], (shares[a], shares[b])
        if method in ("single", "complete"):
            return block.min() if method == "single" else block.max()
        if method in ("average", "weighted", "medoid"):
            return (
                D[medoid(members[a]), medoid(members[b])] if method == "medoid" else u @ block @ v
            )
        size = 2 / sum(1 / weights[members[c]].sum() for c in (a, b)) if method == "ward" else 1
        return np.sqrt(size) * np.linalg.norm(u @ X[members[a]] - v @ X[members[b]])

    known = {(a, b): apart(a, b) for a in members for b in range(a)}
    for new, (a, b, height, size) in enumerate(Z.tolist(), len(D)):
        assert_allclose([known[b, a], min(known.values())], height, rtol=1e-9, atol=1e-12)
        rows, halves = (
            np.append(members.pop(a), members.pop(b)),
            np.append(shares[a], shares[b]) / 2,
        )
        assert size == len(rows)
        members[new] = rows
        shares[new] = (
            halves if method in ("weighted", "median") else weights[rows] / weights[rows].sum()
        )
        known = {pair: value for pair, value in known.items() if not {a, b} & set(pair)}
        known |= {(new, other): apart(new, other) for other in members if other != new}


@pytest.mark.parametrize("method", [*SCIPY, "medoid"])
@pytest.mark.parametrize("kind", ["lattice", "heavy"])
def test_replay_with_ties_and_weights(level, method, kind):
    X, weights = sample(kind, 90, 2), np.arange(90) % 4 + 0.5
    replay(pc.linkage(X, method, sample_weight=weights), X, pc.distances(X), method, weights)


@pytest.mark.parametrize("method", ["single", "average", "medoid"])
@pytest.mark.parametrize("metric", METRICS, ids=str)
def test_replay_in_every_metric(method, metric):
    X = suited(sample("clustered", 80, 6), metric)
    weights = 1 + np.random.default_rng(0).random(80)
    if method == "medoid" and metric == "jaccard":
        X = X != 0
    Z = pc.linkage(X, method, metric=metric, sample_weight=weights)
    replay(Z, X, all_distances(X, metric, weights), method, weights)


def test_single_linkage_of_a_lattice_on_any_threads():
    X = sample("lattice", 6000, 5)
    Z = pc.linkage(X, n_threads=1)
    assert_array_equal(Z[:, 2], hierarchy.linkage(X)[:, 2])
    assert_array_equal(pc.linkage(X, n_threads=4), Z)


def naive_diana(D, rows):
    """Each split's height and the rows that it divides."""
    if len(rows) < 2 or not (block := D[np.ix_(rows, rows)]).any():
        return []
    gone = np.arange(len(rows)) == block.sum(axis=1).argmax()
    while (~gone).sum() > 1:
        gains = block[:, ~gone].sum(axis=1) / ((~gone).sum() - 1) - block[:, gone].mean(axis=1)
        if (gains := np.where(gone, 0, gains)).max() <= 0:
            break
        gone[gains.argmax()] = True
    return [(block.max(), len(rows)), *naive_diana(D, rows[gone]), *naive_diana(D, rows[~gone])]


@given(samples(150, 8, least_rows=2, kinds=KINDS[:3]), st.sampled_from([0, 1e9]))
def test_naive_diana(level, X, wild):
    X[0] += wild
    Z = pc.diana(X, metric="euclidean")
    expected = naive_diana(pc.distances(X, metric="euclidean"), np.arange(len(X)))
    assert sorted(map(tuple, Z[:, 2:])) == sorted(expected)
    assert hierarchy.is_valid_linkage(Z)


def test_naive_diana_over_several_blocks():
    X = sample("clustered", 1100, 3)
    assert sorted(map(tuple, pc.diana(X)[:, 2:])) == sorted(
        naive_diana(pc.distances(X), np.arange(1100))
    )


def test_r_diana(flower):
    Z = pc.diana(flower[0], metric=flower[1])
    assert_allclose(Z[:-4:-1, 2], [0.88754085, 0.80575980, 0.71111111], atol=1e-8)


@pytest.mark.parametrize("method", [*SCIPY, "medoid", "diana"])
def test_a_chain_of_wider_gaps(method):
    X = np.arange(3000.0)[:, None] ** 2
    assert hierarchy.is_valid_linkage(pc.diana(X) if method == "diana" else pc.linkage(X, method))


def test_cut_gives_exact_counts_with_tied_heights():
    Z = pc.linkage(np.arange(10)[:, None])
    assert [pc.cut(Z, k).max() + 1 for k in range(1, 11)] == list(range(1, 11))


def test_cut_by_height_with_inversions():
    Z = pc.linkage(sample("uniform", 200, 5), "centroid")
    assert (np.diff(Z[:, 2]) < 0).any()
    for height in Z[::7, 2]:
        assert pc.cut(Z, height=height).tolist() == canonical(
            hierarchy.fcluster(Z, height, "distance")
        )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pc.linkage(np.eye(3), "ward", metric="cosine"), "needs Euclidean"),
        (lambda: pc.linkage(np.eye(3), "best"), "method must be"),
        (lambda: pc.diana(np.eye(3), sample_weight=[1, 0, 1]), "0 in row 1"),
        (lambda: pc.cut([[0, 1, 1, 2]]), "either"),
        (lambda: pc.cut([[0, 1, 1, 2]], 3), "only 2 rows"),
        (lambda: pc.cut([[0, 2, 1, 2]], 1), "row 0 names no"),
        (lambda: pc.cut([[0, 1, 1, 2], [0, 3, 1, 3]], 1), "cluster 0 twice"),
        (lambda: pc.cut(np.eye(3), 1), "4 columns"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_matrix_too_large_is_refused_at_once():
    with pytest.raises(MemoryError, match=r"16,000,000,000,000 bytes.*ward"):
        pc.linkage(np.arange(2e6)[:, None], "average")


@pytest.mark.parametrize("method", ["ward", "centroid", "median"])
@given(samples(60, 4, least_rows=5, kinds=["clustered", "uniform"]))
def test_weighted_matrix_acts_as_its_rows(method, X):
    weights = np.arange(len(X)) % 4 + 1
    found = pc.linkage(pc.distances(X), method, metric="precomputed", sample_weight=weights)
    np.testing.assert_allclose(found, pc.linkage(X, method, sample_weight=weights), rtol=1e-7)
    if method == "ward":
        repeated = hierarchy.linkage(X.repeat(weights, axis=0), method)
        np.testing.assert_allclose(found[:, 2], repeated[-len(found) :, 2])
