from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import assert_identical, canonical, sample, three_blobs
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

import peakcore as pc
from peakcore._auto.leiden import communities
from peakcore._auto.weighted_graph import Graph
from peakcore._base.team import Team
from peakcore.estimators import PeakClustering

DIGITS, DIGIT = datasets.load_digits(return_X_y=True)


def topics(seed=0, n=1800):
    """Three topics of four subtopics each, as directions in 200 columns."""
    rng, fine = np.random.default_rng(seed), np.arange(n) % 12
    X = rng.normal(size=(3, 200))[fine // 4] + 0.6 * rng.normal(size=(12, 200))[fine]
    X += 1.5 * rng.normal(size=(n, 200))
    return X / np.linalg.norm(X, axis=1, keepdims=True), fine


def assert_nested(fit):
    assert 1 <= len(fit.levels) <= 6
    assert any(np.array_equal(level, fit.labels) for level in fit.levels)
    assert all(level.tolist() == canonical(level) for level in fit.levels)
    for coarse, fine in pairwise(fit.levels):
        assert coarse.max() < fine.max()
        assert len(set(zip(coarse, fine, strict=True))) == len(set(fine))


@pytest.mark.parametrize("metric", [None, "cosine", "manhattan", "precomputed"])
def test_digits(metric):
    X = pc.distances(DIGITS) if metric == "precomputed" else DIGITS
    fit = pc.cluster(X, metric=metric)
    assert adjusted_rand_score(DIGIT, fit.labels) > 0.65
    assert max(adjusted_rand_score(DIGIT, level) for level in fit.levels) > 0.8
    assert_array_equal(fit.predict(X), fit.labels)
    assert_nested(fit)


def test_row_order_and_threads_change_nothing():
    fit, order = pc.cluster(DIGITS, n_threads=1), np.random.default_rng(0).permutation(len(DIGITS))
    assert_identical(pc.cluster(DIGITS, n_threads=5), fit)
    shuffled = pc.cluster(DIGITS[order])
    assert [canonical(level) for level in fit.levels[:, order]] == shuffled.levels.tolist()
    assert_array_equal(shuffled.strengths, fit.strengths[order])


def test_levels_hold_topics_within_topics():
    X, fine = topics()
    fit = pc.cluster(X)
    assert_nested(fit)
    for truth in (fine, fine // 4):
        assert max(adjusted_rand_score(truth, level) for level in fit.levels) > 0.95


def test_held_out_rows_and_far_ones():
    X, held = topics()[0], np.arange(1800) % 5 == 0
    fit = pc.cluster(np.vstack([X[~held], np.full(200, 1e4)]))
    assert adjusted_rand_score(pc.cluster(X).labels[held], fit.predict(X[held])) > 0.97
    assert fit.labels[-1] == -1
    assert fit.predict(X[:3] * 50).tolist() == [-1] * 3


def test_strong_rows_are_more_often_right():
    fit = pc.cluster(DIGITS)
    strong = fit.strengths > np.median(fit.strengths)
    assert 0 < fit.strengths.min() <= fit.strengths.max() <= 1
    scores = [adjusted_rand_score(DIGIT[rows], fit.labels[rows]) for rows in (strong, ~strong)]
    assert scores[0] > scores[1] + 0.05


@pytest.mark.parametrize("count", [1, 2, 3, 7, 10, 40, 150])
@pytest.mark.parametrize("X", [DIGITS, three_blobs()[0]], ids=["digits", "blobs"])
def test_a_given_count(X, count):
    fit = pc.cluster(X, n_clusters=count)
    assert fit.n_clusters == count == len(set(fit.labels) - {-1}) == len(fit.indices)
    assert_nested(fit)


def test_a_given_count_follows_the_structure():
    X, fine = topics()
    for truth in (fine, fine // 4):
        model = PeakClustering(n_clusters=truth.max() + 1).fit(X)
        assert adjusted_rand_score(truth, model.labels_) > 0.95
    assert adjusted_rand_score(DIGIT, pc.cluster(DIGITS, n_clusters=10).labels) > 0.8
    with pytest.raises(ValueError, match="n_clusters is 4"):
        pc.cluster([[0], [0], [1], [2]], n_clusters=4)


def test_min_cluster_size():
    assert np.bincount(pc.cluster(DIGITS, min_cluster_size=170).labels + 1)[1:].min() >= 170


@pytest.mark.parametrize("resolution", [0.3, 1, 6])
def test_no_two_communities_would_gain_by_joining(resolution):
    """With the graph and its modularity written from their definitions."""
    nearest = pc.neighbors(DIGITS[:500], 10)[0]
    around = np.eye(500)
    np.put_along_axis(around, nearest, 1, axis=1)
    shared = around @ around.T
    weights = (around - np.eye(500)) * shared / (22 - shared)
    weights /= weights.sum(axis=1, keepdims=True)
    weights = (weights + weights.T) / 1000
    with Team() as team:
        graph = Graph.of_neighbours(nearest.astype(np.intc), np.ones(500), team)
        members = np.eye(500)[communities(graph, resolution, team)]
    gains = members.T @ (weights - resolution * np.outer(*[weights.sum(axis=1)] * 2)) @ members
    assert gains.trace() > 0.5
    plain = members.T @ (weights - np.outer(*[weights.sum(axis=1)] * 2)) @ members
    assert_allclose(graph.modularity(members.argmax(axis=1)), plain.trace(), rtol=1e-6)
    assert_allclose((gains - np.diag(gains.diagonal())).clip(0), 0, atol=1e-6)


def test_a_large_graph_moves_in_batches_and_leaves_no_gain():
    X = sample("uniform", 30_000, 4)
    nearest = pc.neighbors(X, 10)[0].astype(np.intc)
    found = []
    for n_threads in (1, 7):
        with Team(n_threads) as team:
            graph = Graph.of_neighbours(nearest, np.ones(len(X)), team)
            found.append(communities(graph, 1, team))
            again = communities(graph, 1, team, found[0])
    np.testing.assert_array_equal(*found)
    slabs = pc.kmeans(X, found[0].max() + 1).labels
    assert graph.modularity(found[0]) > graph.modularity(slabs)
    assert graph.modularity(again) - graph.modularity(found[0]) < 0.015


@pytest.mark.large
@pytest.mark.parametrize("n_rows", [10_000, 40_000, 70_000])
def test_fashion_has_about_ten_kinds_at_any_size(n_rows, data_file):
    stored = np.load(data_file("large/fashion_mnist_49.npz"))
    assert 8 <= pc.cluster(stored["X"][:n_rows]).n_clusters <= 14
