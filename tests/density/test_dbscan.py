import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, METRICS, all_distances, canonical, sample, samples, suited
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import DBSCAN, OPTICS, cluster_optics_dbscan, cluster_optics_xi

import peakcore as pc
from peakcore import estimators


def assert_same_but_for_a_far_end(ours, theirs, ordering, reachability):
    """Where the labels differ, ours are noise, and no later step is half as low as those before."""
    ours, theirs, plot = ours[ordering], theirs[ordering], reachability[ordering]
    end = min(np.flatnonzero((ours < 0) & (theirs >= 0)), default=len(plot))
    assert canonical(ours[:end]) == canonical(theirs[:end])
    assert (ours[end:] == -1).all()
    if end < len(plot):
        assert plot[end:].min() > 2 * plot[:end][theirs[:end] == theirs[end]][1:].max()


def naive_dbscan(D, eps, min_samples, weights, ranks):
    core = (eps >= D) @ weights >= min_samples
    components = connected_components((eps >= D) & core & core[:, None])[1]
    order = ranks.argsort()
    to_cores = np.where(core, D, np.inf)[:, order]
    labels = components[order[to_cores.argmin(axis=1)]]
    return canonical(np.where(to_cores.min(axis=1) <= eps, labels, -1)), core


@pytest.mark.parametrize("metric", [*METRICS, "precomputed"], ids=str)
@given(
    X=samples(500, 9, least_rows=5),
    share=st.sampled_from([0.004, 0.03, 0.3, 0.9]),
    weighted=st.booleans(),
)
def test_naive_dbscan(level, metric, X, share, weighted):
    X = pc.distances(X, metric="euclidean") if metric == "precomputed" else suited(X, metric)
    weights = np.arange(len(X)) % 3 + 0.5 if weighted else None
    D = all_distances(X, metric, weights)
    eps = np.quantile(D, share, method="lower")
    min_samples = 3 + round(share * len(X))
    result = pc.dbscan(X, eps, min_samples, metric=metric, sample_weight=weights)
    ranks = np.arange(len(X)) if metric == "precomputed" else np.lexsort(X.T[::-1]).argsort()
    labels, core = naive_dbscan(
        D, eps, min_samples, weights if weighted else np.ones(len(X)), ranks
    )
    assert_array_equal(result.core, core)
    if metric in ("cosine", "jaccard", "haversine"):  # Their ties follow the encoded rows.
        assert canonical(result.labels[core]) == canonical(np.array(labels)[core])
        assert_array_equal(result.labels < 0, np.array(labels) < 0)
    else:
        assert result.labels.tolist() == labels
    assert_array_equal(result.predict(X), result.labels)


@pytest.mark.parametrize(("d", "eps"), [(2, 0.03), (2, 0.12), (2, 1.5), (12, 2.6)])
def test_sklearn_on_many_rows(d, eps):
    X = sample("clustered", 9000, d)
    ours, theirs = pc.dbscan(X, eps, n_threads=4), DBSCAN(eps).fit(X)
    assert_array_equal(np.flatnonzero(ours.core), theirs.core_sample_indices_)
    assert canonical(ours.labels[ours.core]) == canonical(theirs.labels_[ours.core])
    assert_array_equal(ours.labels < 0, theirs.labels_ < 0)


def test_exactly_eps_apart_and_kilometres():
    assert pc.dbscan([[0], [1], [2]], 1, 2).labels.tolist() == [0, 0, 0]
    with pytest.raises(ValueError, match="radians"):
        pc.dbscan([[0, 0]], 50, metric="haversine")


@pytest.mark.large
def test_dense_neighbourhoods():
    assert not pc.dbscan(sample("uniform", 200_000, 3), 2).labels.any()


@pytest.mark.filterwarnings("ignore")
@given(
    samples(150, 6, least_rows=12, kinds=KINDS[:3]),
    st.integers(2, 9),
    st.sampled_from([0.5, 3, np.inf]),
)
def test_optics_agrees_with_sklearn(level, X, min_samples, max_eps):
    X = np.unique(X, axis=0)
    ours, theirs = (
        pc.optics(X, min_samples, max_eps=max_eps),
        OPTICS(min_samples=min_samples, max_eps=max_eps).fit(X),
    )
    assert_allclose(ours.core_distances, theirs.core_distances_, atol=1e-13)
    arrays = {"reachability": ours.reachability, "ordering": ours.ordering}
    for xi in (0, 0.01, 0.05, 0.3):
        expected = cluster_optics_xi(
            **arrays, predecessor=ours.predecessor, min_samples=min_samples, xi=xi
        )
        assert_same_but_for_a_far_end(
            ours.cut(xi=xi), expected[0], ours.ordering, ours.reachability
        )
    expected = cluster_optics_dbscan(**arrays, core_distances=ours.core_distances, eps=0.4)
    assert ours.cut(eps=0.4).tolist() == canonical(expected)


@pytest.mark.parametrize("metric", METRICS, ids=str)
@pytest.mark.parametrize("kind", ["lattice", "clustered"])
def test_optics_replay(level, metric, kind):
    X, weights = suited(sample(kind, 250, 3), metric), np.arange(250) % 3 + 0.5
    D = all_distances(X, metric, weights)
    max_eps = np.quantile(D, 0.1)
    result = pc.optics(X, 6, max_eps=max_eps, metric=metric, sample_weight=weights)
    order = D.argsort(axis=1)
    cores = np.take_along_axis(D, order, 1)[
        range(250), (weights[order].cumsum(axis=1) >= 6).argmax(1)
    ]
    assert_array_equal(result.core_distances, np.where(cores <= max_eps, cores, np.inf))
    offers = np.where(max_eps >= D, np.maximum(D, result.core_distances[:, None]), np.inf)
    reach, waiting = np.full(250, np.inf), np.ones(250, bool)
    for row in result.ordering:
        assert waiting[row]
        assert result.reachability[row] == reach[row] == reach[waiting].min()
        assert reach[row] == (
            np.inf if result.predecessor[row] < 0 else offers[result.predecessor[row], row]
        )
        waiting[row], reach = False, np.minimum(reach, offers[row])


@pytest.mark.parametrize("min_samples", [2, 5, 0.02])
@pytest.mark.parametrize("xi", [0, 0.05])
@pytest.mark.parametrize(("kind", "d"), [("clustered", 2), ("heavy", 3), ("uniform", 8)])
def test_the_optics_estimator_is_sklearns_in_the_order_given(kind, d, min_samples, xi):
    X = sample(kind, 400, d)
    ours, theirs = (
        make(min_samples=min_samples, xi=xi).fit(X) for make in (estimators.OPTICS, OPTICS)
    )
    assert_array_equal(ours.ordering_, theirs.ordering_)
    assert_same_but_for_a_far_end(ours.labels_, theirs.labels_, ours.ordering_, ours.reachability_)


@pytest.mark.parametrize("make", [estimators.OPTICS, OPTICS])
def test_one_sample_is_refused_and_one_as_a_share_is_all(make):
    X = sample("uniform", 20, 2)
    with pytest.raises(ValueError, match="min_samples"):
        make(min_samples=1).fit(X)
    assert_allclose(make(min_samples=1.0).fit(X).core_distances_, pc.distances(X).max(axis=1))


def test_optics_walk_is_sklearns_on_sorted_rows():
    X = np.unique(sample("clustered", 300, 2), axis=0)
    ours, theirs = pc.optics(X, 2), OPTICS(min_samples=2).fit(X)
    assert_array_equal(ours.ordering, theirs.ordering_)
    assert_array_equal(ours.predecessor, theirs.predecessor_)


@given(samples(400, 7), st.sampled_from([0.1, 0.9, 3]), st.integers(1, 4))
def test_naive_grid(X, size, min_count):
    cells, owners, counts = np.unique((X - X.min(axis=0)) / size // 1, False, True, True, axis=0)
    dense = counts >= min_count
    touching = (abs(cells[:, None] - cells).max(axis=2) <= 1) & dense & dense[:, None]
    labels = np.where(dense, connected_components(touching)[1], -1)[owners.ravel()]
    result = pc.grid_clusters(X, size, min_count)
    assert result.labels.tolist() == canonical(labels)
    assert_array_equal(result.cells, cells[dense])
    assert_array_equal(result.predict(X), result.labels)
    assert (result.predict(X - 1e9) == -1).all()


def test_grid_too_fine():
    with pytest.raises(ValueError, match="column 1"):
        pc.grid_clusters([[0, 0], [1, 1e20]], 1, 1)
