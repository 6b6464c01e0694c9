import numpy as np
import pandas as pd
import pytest
from counts import COUNTS_OF_CLUSTER, assert_counts
from numpy.testing import assert_array_equal
from samples import canonical, three_blobs
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score, f1_score

import peakcore as pc


def unequal(seed=0):
    rng, sizes = np.random.default_rng(seed), (1500, 60, 300)
    parts = zip(sizes, (2, 0.1, 0.7), ([0, 0], [11, 0], [0, 13]), strict=True)
    return np.vstack([rng.normal(c, s, (n, 2)) for n, s, c in parts]), np.repeat([0, 1, 2], sizes)


def among_noisy_columns(seed):
    X, labels = make_moons(2000, noise=0.05, random_state=seed)
    return np.hstack([X, np.random.default_rng(seed).normal(0, [0.02, 0.06], (2000, 2))]), labels


def overlapping_in_many_columns(seed):
    labels = np.arange(2000) % 2
    return np.random.default_rng(seed).normal(size=(2000, 64)) + labels[:, None] * 0.6, labels


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: make_moons(1000, noise=0.06, random_state=seed),
        lambda seed: make_circles(1000, noise=0.04, factor=0.5, random_state=seed),
        among_noisy_columns,
        unequal,
        overlapping_in_many_columns,
    ],
)
def test_shapes(make):
    samples = [make(seed) for seed in range(10)]
    assert all(adjusted_rand_score(y, pc.cluster(X).labels) > 0.9 for X, y in samples)
    result = pc.cluster(X := samples[0][0])
    assert result.labels[result.indices].tolist() == list(range(result.n_clusters))
    assert result.labels.tolist() == canonical(result.labels)
    assert_array_equal(result.predict(X), result.labels)
    assert_array_equal(pc.cluster(X + 1000).labels, result.labels)


@pytest.mark.parametrize(("n", "noise"), [(5000, 0.1), (40_000, 0.15), (100_000, 0.06)])
def test_thick_arcs_of_many_rows_stay_whole(n, noise):
    X, y = make_moons(n, noise=noise, random_state=7)
    found = pc.cluster(X)
    kept = found.labels >= 0
    assert found.n_clusters == 2 and adjusted_rand_score(y[kept], found.labels[kept]) > 0.9


@pytest.mark.parametrize("d", [2, 20])
@pytest.mark.parametrize("draw", ["standard_normal", "random"])
@pytest.mark.parametrize("seed", range(3))
def test_no_structure_is_one_cluster(d, draw, seed):
    assert pc.cluster(getattr(np.random.default_rng(seed), draw)((1500, d))).n_clusters == 1


@pytest.mark.parametrize("case", COUNTS_OF_CLUSTER)
def test_counts(case):
    assert_counts(lambda X: pc.cluster(X).n_clusters, *COUNTS_OF_CLUSTER[case])


def test_a_dense_crescent_beside_a_sparse_one(data_file):
    """Without the test for cliffs, one of these twenty samples comes out right."""
    X, y = np.load(data_file("battery/sipu_jain.npz")).values()
    kept = [np.random.default_rng(seed).random(len(X)) < 0.8 for seed in range(20)]
    assert sum(adjusted_rand_score(y[s], pc.cluster(X[s]).labels) > 0.9 for s in kept) >= 10


def test_a_pile_and_a_stray():
    assert pc.cluster(np.append(np.zeros(300), 1e6)[:, None]).labels.tolist() == [0] * 300 + [-1]


def test_noise_and_far_new_rows():
    X = make_moons(2000, noise=0.04, random_state=0)[0]
    result = pc.cluster(np.vstack([X, np.random.default_rng(0).uniform(-2, 3, (150, 2))]))
    assert f1_score(np.arange(2150) >= 2000, result.labels < 0) > 0.75
    assert result.predict([[50, 50]]) == -1


def test_min_cluster_size():
    X, truth = unequal()
    result = pc.cluster(X, min_cluster_size=100)
    assert result.n_clusters == 2
    assert (result.labels[truth == 1] == -1).all()


def test_equal_rows_wild_rows_and_other_metrics():
    assert canonical(pc.cluster(np.arange(99)[:, None] % 3).labels) == [0, 1, 2] * 33
    X, truth = three_blobs(600, 6)
    assert (
        adjusted_rand_score(truth, pc.cluster(np.vstack([X, np.full(6, 1e9)])).labels[:-1]) > 0.97
    )
    table = pd.DataFrame({"x": X[:, 0], "y": X[:, 5], "kind": np.array(list("abc"))[truth]})
    for result in (pc.cluster(table), pc.cluster(pc.distances(X), metric="precomputed")):
        assert adjusted_rand_score(truth, result.labels) > 0.9
