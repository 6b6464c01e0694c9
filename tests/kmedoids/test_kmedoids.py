import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, METRICS, all_distances, sample, samples, suited
from scipy.spatial.distance import squareform

import peakcore as pc


def swap_costs(D, medoids, weights):
    """The cost after each swap: slots by candidates."""
    others = (np.delete(medoids, slot) for slot in range(len(medoids)))
    return np.array(
        [np.minimum(D, D[rest].min(axis=0, initial=np.inf)) @ weights for rest in others]
    )


def assert_locally_optimal(result, D, weights):
    assert result.converged
    assert_allclose(result.cost, D[result.indices].min(axis=0) @ weights, rtol=1e-12)
    assert_array_equal(
        D[result.indices[result.labels], range(len(D))], D[result.indices].min(axis=0)
    )
    assert swap_costs(D, result.indices, weights).min() >= result.cost * (1 - 2e-12)


def naive_pam(D, k, weights):
    medoids = []
    for _ in range(k):
        medoids.append((np.minimum(D, D[medoids].min(axis=0, initial=np.inf)) @ weights).argmin())
    while (costs := swap_costs(D, medoids, weights)).min() < D[medoids].min(
        axis=0
    ) @ weights - 1e-9:
        slot, medoids[slot] = np.unravel_index(costs.argmin(), costs.shape)
    return sorted(medoids)


def test_r_pam(level, flower):
    table, metric, condensed = flower
    for X, given_metric in [(table, metric), (condensed, "precomputed")]:
        result = pc.kmedoids(X, 3, metric=given_metric, method="pam")
        assert sorted(result.indices) == [8, 13, 16]
        assert_allclose(result.cost, 5.1374474789915956, atol=1e-12)
        scores = pc.silhouette(X, result.labels, metric=given_metric)
        assert_allclose(scores.mean(), 0.17558562786995907, atol=1e-12)


@given(samples(300, 12, least_rows=20, kinds=KINDS[:3]), st.integers(1, 9))
def test_naive_pam(level, X, k):
    weights = np.random.default_rng(0).random(len(X)) + 0.1
    result = pc.kmedoids(X, k, method="pam", sample_weight=weights)
    assert sorted(result.indices) == naive_pam(pc.distances(X), k, weights)


@pytest.mark.parametrize("metric", METRICS, ids=str)
@pytest.mark.parametrize("method", ["fasterpam", "pam"])
@pytest.mark.parametrize("kind", KINDS)
def test_no_swap_helps(level, metric, method, kind):
    X, weights = suited(sample(kind, 600, 7), metric), np.arange(600) % 3 + 0.5
    result = pc.kmedoids(X, 8, metric=metric, method=method, sample_weight=weights, n_init=2)
    assert_locally_optimal(result, all_distances(X, metric, weights), weights)
    assert_array_equal(result.predict(X), result.labels)


@pytest.mark.parametrize(("d", "k", "wild"), [(2, 40, 0), (9, 1, 0), (9, 12, 1e9), (9, 5, 1e30)])
def test_no_swap_helps_after_a_start_from_a_sample(d, k, wild):
    X = sample("clustered", 3000, d)
    X[0] += wild
    assert_locally_optimal(pc.kmedoids(X, k), pc.distances(X), np.ones(3000))


@pytest.mark.parametrize("form", [np.float32, np.float64, squareform])
def test_precomputed(level, form):
    D = pc.distances(sample("clustered", 300, 3)).astype(np.float32).astype(float)
    result = pc.kmedoids(form(D), 7, metric="precomputed")
    assert_locally_optimal(result, D, np.ones(300))
    assert_array_equal(result.predict(D[:9]), result.labels[:9])
    with pytest.raises(ValueError, match="300 are expected"):
        result.predict(D[:9, :7])


def test_rows_at_distance_zero_are_not_distinct():
    with pytest.raises(ValueError, match=r"5.*3 distinct"):
        pc.kmedoids(pc.distances(np.arange(100)[:, None] % 3), 5, metric="precomputed")


def test_every_row_a_medoid():
    assert pc.kmedoids(sample("uniform", 70, 2), 70, n_init=3).cost == 0


def test_restarts_reach_a_proven_optimum(data_file):
    problem = np.load(data_file("pmed/pmed5.npz"))
    result = pc.kmedoids(problem["X"], int(problem["k"]), metric="precomputed", n_init=40)
    assert result.cost == problem["optimum"]


def test_init_and_max_iter():
    X = sample("clustered", 200, 2)
    kept = pc.kmedoids(X, 3, init=[5, 0, 9], max_iter=0)
    assert (sorted(kept.indices), kept.n_iter, kept.converged) == ([0, 5, 9], 0, False)
    once = pc.kmedoids(X, 3, init=[5, 0, 9], max_iter=1, method="pam")
    assert_allclose(once.cost, swap_costs(pc.distances(X), [5, 0, 9], np.ones(200)).min())
    for init in ([0, 1], [0, 1, 200], [0, 1, 1], [0.0, 1, 2]):
        with pytest.raises(ValueError, match="init"):
            pc.kmedoids(X, 3, init=init)


def test_clara_comes_close():
    X = sample("clustered", 9000, 4)
    assert pc.kmedoids(X, 6, method="clara").cost < 1.02 * pc.kmedoids(X, 6).cost
