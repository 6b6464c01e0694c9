from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import canonical, sample
from scipy import sparse
from scipy.cluster.hierarchy import dendrogram, is_valid_linkage
from sklearn import cluster
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.neighbors import kneighbors_graph

import peakcore as pc
from peakcore.estimators import AgglomerativeClustering

METHODS = ("single", "complete", "average", "weighted", "centroid", "median", "ward")


def replay(Z, X, graph, method, weights=None):
    """Each merge must be a closest pair of adjacent clusters, or of any once none are adjacent."""
    n, D = len(X), pc.distances(X)
    weights = np.ones(n) if weights is None else weights
    linked, members = (graph + graph.T) != 0, {i: [i] for i in range(n)}
    halves = np.ones(n)

    def apart(a, b, is_last):
        shares = halves if method in ("weighted", "median") else weights
        wa, wb, block = shares[a], shares[b], np.ix_(a, b)
        if method == "single":
            return D[block].min() if is_last else D[block][linked[block]].min()
        if method == "complete":
            return D[block].max()
        if method in ("average", "weighted"):
            return wa @ D[block] @ wb / wa.sum() / wb.sum()
        gap = np.linalg.norm(wa @ X[a] / wa.sum() - wb @ X[b] / wb.sum())
        return gap * np.sqrt(2 / (1 / wa.sum() + 1 / wb.sum())) if method == "ward" else gap

    for step, (first, second, height, _) in enumerate(Z):
        pairs = list(combinations(members, 2))
        adjacent = [(a, b) for a, b in pairs if linked[np.ix_(members[a], members[b])].any()]
        found = {(a, b): apart(members[a], members[b], not adjacent) for a, b in adjacent or pairs}
        assert_allclose([found[first, second], height], min(found.values()), rtol=1e-9)
        members[n + step] = members.pop(first) + members.pop(second)
        halves[members[n + step]] /= 2


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("density", [0, 0.02, 0.1, 1])
@pytest.mark.parametrize("weighted", [False, True])
def test_against_a_replay(level, method, density, weighted):
    rng, X = np.random.default_rng(0), sample("clustered", 30, 3)
    graph, weights = rng.random((30, 30)) < density, rng.integers(1, 5, 30) if weighted else None
    Z = pc.linkage(X, method, connectivity=graph, sample_weight=weights)
    replay(Z, X, graph, method, weights)


@pytest.mark.parametrize("method", ["ward", "single"])
def test_scikit_learns_trees(method):
    X = sample("uniform", 1500, 3)
    options = {"linkage": method, "connectivity": kneighbors_graph(X, 8)}
    ours = AgglomerativeClustering(7, **options).fit(X)
    theirs = cluster.AgglomerativeClustering(7, compute_distances=True, **options)
    theirs.set_params(compute_full_tree=True).fit(X)
    assert_allclose(ours.distances_, theirs.distances_)
    assert_array_equal(ours.children_, np.sort(theirs.children_))
    assert canonical(ours.labels_) == canonical(theirs.labels_)


@pytest.mark.parametrize("method", METHODS)
def test_many_rows_on_a_full_graph(method):
    X = sample("clustered", 300, 4)
    assert_allclose(pc.linkage(X, method, connectivity=np.ones((300, 300))), pc.linkage(X, method))


def test_a_threshold_bounds_the_diameters():
    X = sample("uniform", 2500, 2)
    options = {"linkage": "complete", "connectivity": lambda rows: kneighbors_graph(rows, 6)}
    model = AgglomerativeClustering(None, distance_threshold=0.4, **options).fit(pd.DataFrame(X))
    diameters = [pc.distances(X[model.labels_ == each]).max() for each in range(model.n_clusters_)]
    assert 0.3 < max(diameters) < 0.4 and model.distances_[-1] == pc.distances(X).max()


@pytest.mark.parametrize("method", METHODS)
def test_equal_pixels_merge_only_where_they_touch(method):
    image = np.zeros((40, 90))
    image[:, 30:60] = 1
    Z = pc.linkage(image.reshape(-1, 1), method, connectivity=grid_to_graph(40, 90))
    assert is_valid_linkage(Z)
    assert_array_equal(pc.cut(Z, 3).reshape(40, 90), np.tile(np.arange(90) // 30, (40, 1)))


@pytest.mark.parametrize("build", [pc.linkage, pc.diana])
def test_equal_rows_make_a_shallow_tree(build):
    Z = build(np.append(np.zeros(3000), [1, 1, 1, 5])[:, None])
    assert len(dendrogram(Z, no_plot=True)["leaves"]) == 3004
    assert np.bincount(pc.cut(Z, 3)).tolist() == [3000, 3, 1]


def test_forms_of_a_graph():
    X, graph = sample("uniform", 50, 2), np.eye(50, k=1)
    expected = pc.linkage(X, "average", connectivity=graph)
    stored_zero = sparse.coo_array(
        (np.r_[np.ones(49), 0], (np.r_[:49, 0], np.r_[1:50, 30])), (50, 50)
    )
    for form in (graph.T, graph.tolist(), sparse.lil_matrix(graph), stored_zero):
        assert_array_equal(pc.linkage(X, "average", connectivity=form), expected)
    D = pc.distances(X)
    assert_allclose(pc.linkage(D, "average", metric="precomputed", connectivity=graph), expected)
    graph[20, 21] = 0
    assert AgglomerativeClustering(connectivity=graph).fit(X).n_connected_components_ == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"connectivity": np.ones((3, 4))}, r"shape \(4, 4\)"),
        ({"connectivity": np.full((4, 4), np.nan)}, "missing value"),
        ({"connectivity": "grid"}, "square matrix of numbers"),
        ({"connectivity": np.ones((4, 4)), "method": "medoid"}, "medoid linkage takes no"),
    ],
)
def test_bad_graphs(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pc.linkage(sample("uniform", 4, 2), **options)
