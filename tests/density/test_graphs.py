"""A sparse precomputed X, in which an absent pair is infinitely far."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import canonical, samples, three_blobs
from scipy import sparse
from sklearn.datasets import load_digits, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import peakcore as pc

GIVEN, FAR = {"metric": "precomputed"}, 1e9


def filled_in(graph):
    entries, D = graph.tocoo(), np.full(graph.shape, FAR)
    D[entries.row, entries.col] = entries.data
    return np.minimum(D, D.T) * (1 - np.eye(len(D)))


@given(samples(least_rows=12), st.integers(1, 8), st.floats(0, 1))
def test_a_graph_is_a_matrix_with_far_gaps(X, k, share):
    graph = kneighbors_graph(X, k, mode="distance")
    D, eps = filled_in(graph), np.quantile(graph.data, share, method="lower")
    weights = np.arange(len(X)) % 3
    fit, wanted = (pc.dbscan(each, eps, 3, sample_weight=weights, **GIVEN) for each in (graph, D))
    assert fit.labels.tolist() == wanted.labels.tolist()
    fit, wanted = (pc.optics(each, 3, max_eps=FAR / 2, **GIVEN) for each in (graph, D))
    np.testing.assert_array_equal(fit.ordering, wanted.ordering)
    np.testing.assert_array_equal(pc.optics(graph, 3, **GIVEN).reachability, wanted.reachability)
    Z, wanted = (pc.linkage(each, **GIVEN) for each in (graph, D))
    np.testing.assert_array_equal(Z[:, 2].clip(max=FAR), wanted[:, 2])
    assert canonical(pc.cut(Z, height=eps)) == canonical(pc.cut(wanted, height=eps))
    apart, wanted = (pc.neighbors(each, 5, **GIVEN)[1] for each in (graph, D))
    np.testing.assert_array_equal(np.nan_to_num(apart, nan=FAR), wanted)


def test_new_rows_follow_their_edges():
    X, labels = three_blobs(300)
    graph, edges = kneighbors_graph(X, 10, mode="distance"), pc.distances(X[:30] + 0.1, X)
    edges[edges > 1], edges[-1] = 0, 0
    for fit in (pc.dbscan(graph, 2, **GIVEN), pc.cluster(graph, **GIVEN)):
        assert fit.predict(sparse.csr_array(edges)).tolist() == [*labels[:29], -1]


def test_cluster_finds_shapes_and_communities_in_a_graph():
    for (X, labels), least in [
        (make_moons(1000, noise=0.06, random_state=0), 0.97),
        (load_digits(return_X_y=True), 0.75),
    ]:
        graph = sparse.block_diag(
            [kneighbors_graph(X, 12, mode="distance"), sparse.csr_array((1, 1))]
        )
        found = pc.cluster(graph, **GIVEN).labels
        assert found[-1] == -1
        assert adjusted_rand_score(labels, found[:-1]) > least


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([[0, -1], [0, 0]], "negative distance in row 0, column 1"),
        ([[1, 1], [0, 0]], "similarities"),
        ([[0, np.nan], [0, 0]], "row 0, column 1"),
        ([[0, 1]], "square"),
    ],
)
def test_a_bad_graph_is_refused(cells, cause):
    with pytest.raises(ValueError, match=cause):
        pc.dbscan(sparse.csr_array(np.array(cells, float)), 1, **GIVEN)


def test_methods_that_need_every_distance_say_so():
    graph = sparse.csr_array([[0, 1], [1, 0]])
    for call in (
        lambda: pc.linkage(graph, "average", **GIVEN),
        lambda: pc.kmedoids(graph, 1, **GIVEN),
    ):
        with pytest.raises(TypeError, match="needs every distance"):
            call()
