import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import METRICS, all_distances, canonical, sample, samples, suited, three_blobs
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import peakcore as pc
from peakcore.estimators import HDBSCAN


def reachability_tree(D, min_samples):
    cores = np.sort(D)[:, min(min_samples, len(D)) - 1]
    reach = np.maximum(D, np.maximum.outer(cores, cores))
    return hierarchy.linkage(squareform(reach, checks=False))


@given(samples(least_rows=3), st.sampled_from(METRICS), st.integers(1, 20))
def test_the_tree_is_single_linkage_on_mutual_reachability(X, metric, min_samples):
    X = suited(X, metric)
    Z = pc.hdbscan(X, 5, min_samples, metric=metric).linkage
    wanted = reachability_tree(all_distances(X, metric, None), min_samples)
    assert hierarchy.is_valid_linkage(Z)
    assert_allclose(hierarchy.cophenet(Z), hierarchy.cophenet(wanted), 1e-12, 1e-15)


@pytest.mark.parametrize("d", [2, 20])
def test_the_tree_of_many_rows(d, level):
    X = sample("clustered", 2500, d)
    assert_allclose(pc.hdbscan(X, 15).linkage[:, 2], reachability_tree(pc.distances(X), 15)[:, 2])


OPTIONS = [
    {},
    {"cluster_selection_method": "leaf"},
    {"max_cluster_size": 40},
    {"allow_single_cluster": True},
    {"metric": "manhattan"},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("kind", ["clustered", "uniform", "heavy"])
def test_without_ties_it_is_scikit_learn(kind, options):
    X, options = sample(kind, 400, 2), options | {"min_samples": 1, "store_centers": "both"}
    ours, theirs = HDBSCAN(8, **options).fit(X), cluster.HDBSCAN(8, copy=True, **options).fit(X)
    assert theirs.get_params().keys() <= ours.get_params().keys()
    assert canonical(ours.labels_) == canonical(theirs.labels_)
    assert_allclose(ours.probabilities_, theirs.probabilities_)
    for name in ("centroids_", "medoids_"):
        assert_allclose(*(np.sort(getattr(each, name), axis=0) for each in (ours, theirs)))
    assert canonical(ours.dbscan_clustering(0.5)) == canonical(theirs.dbscan_clustering(0.5))


@pytest.mark.parametrize("alpha", [1.0, 1.4])
def test_with_ties_it_differs_from_scikit_learn_in_few_rows(alpha):
    X = sample("clustered", 1500, 3)
    ours, theirs = (
        HDBSCAN(15, alpha=alpha).fit(X),
        cluster.HDBSCAN(15, alpha=alpha, copy=True).fit(X),
    )
    assert_allclose(ours.result_.linkage[:, 2], theirs._single_linkage_tree_["value"])
    assert adjusted_rand_score(ours.labels_, theirs.labels_) > 0.99


@pytest.mark.parametrize("method", ["eom", "leaf"])
@pytest.mark.parametrize("epsilon", [0.5, 0.8])
def test_only_clusters_that_part_below_epsilon_stay_together(method, epsilon):
    X, options = sample("clustered", 600, 2), {"min_samples": 1, "cluster_selection_method": method}
    plain = HDBSCAN(5, **options).fit(X)
    labels = HDBSCAN(5, cluster_selection_epsilon=epsilon, **options).fit_predict(X)
    rows = np.flatnonzero(plain.labels_ >= 0)
    heights = squareform(hierarchy.cophenet(plain.result_.linkage))[np.ix_(rows, rows)]
    were_together = np.equal.outer(plain.labels_[rows], plain.labels_[rows])
    together = np.equal.outer(labels[rows], labels[rows])
    assert (together == (were_together | (heights < epsilon))).all()


def test_one_blob_is_a_cluster_only_if_that_is_allowed():
    X = np.random.default_rng(0).normal(size=(100, 2))
    assert HDBSCAN(60).fit_predict(X).max() == -1
    model = HDBSCAN(60, allow_single_cluster=True, cluster_selection_epsilon=9.0)
    assert model.fit_predict(X).tolist() == [0] * 100


def test_weights_are_copies():
    X, weights = sample("clustered", 300, 2), np.arange(300) % 4
    fit, copied = (
        pc.hdbscan(X, 12, sample_weight=weights),
        pc.hdbscan(X.repeat(weights, axis=0), 12),
    )
    assert canonical(fit.labels.repeat(weights)) == canonical(copied.labels)
    assert_allclose(fit.strengths.repeat(weights), copied.strengths)
    assert fit.predict(X).tolist() == fit.labels.tolist()
    assert np.isinf(fit.linkage[:, 2]).sum() == 75


def test_a_far_new_row_is_noise():
    assert pc.hdbscan(three_blobs()[0]).predict([[20, 3.1], [90, 90]]).tolist() == [1, -1]


def test_a_graph_gives_the_clusters_of_its_rows():
    X, labels = three_blobs()
    graph = kneighbors_graph(X, 20, mode="distance")
    assert pc.hdbscan(graph, 10, metric="precomputed").labels.tolist() == labels.tolist()


def test_the_estimator_marks_rows_that_cannot_be_measured():
    X, labels = three_blobs()
    X[3, 0], X[4, 1] = np.inf, np.nan
    model = HDBSCAN(10).fit(X)
    assert model.labels_.tolist() == model.predict(X).tolist() == [0, 1, 2, -2, -3, *labels[5:]]
