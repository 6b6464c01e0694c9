import numpy as np
import pytest
from counts import COUNTS, assert_counts, blobs, grid
from numpy.testing import assert_allclose, assert_array_equal
from samples import canonical, sample
from scipy.optimize import minimize
from scipy.stats import norm
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import peakcore as pc
from peakcore.estimators import MixtureClustering


@pytest.mark.parametrize("case", COUNTS)
def test_counts(case):
    assert_counts(lambda X: len(pc.mixture(X).means), *COUNTS[case])


def test_a_given_count_is_not_stranded():
    fit = pc.mixture(grid(np.random.default_rng(0)), 64, covariance="full")
    assert canonical(fit.labels) == canonical(np.arange(64).repeat(50))


@pytest.mark.parametrize("seed", range(10))
def test_slow_convergence(seed):
    rng = np.random.default_rng(seed)
    x = np.append(rng.normal(0, 1, 4000), rng.normal(2.5, 1, 1000))

    def loss(p):
        return -np.log((1 - p[0]) * norm.pdf(x, p[1], p[2]) + p[0] * norm.pdf(x, p[3], p[4])).sum()

    limits = [(0.05, 0.5), (-1, 1), (0.5, 2), (1, 4), (0.5, 2)]
    best = minimize(loss, [0.2, 0, 1, 2.5, 1], bounds=limits, tol=1e-13)
    fit = pc.mixture(x, 2, covariance="full")
    assert fit.converged
    assert_allclose(fit.weights.min(), best.x[0], atol=0.003)


def test_no_model_of_sklearns_has_a_lower_bic():
    X = datasets.make_moons(400, noise=0.1, random_state=0)[0]
    models = (
        GaussianMixture(k, covariance_type=shape, n_init=2, random_state=0)
        for k in range(1, 11)
        for shape in ("full", "tied", "diag", "spherical")
    )
    assert pc.mixture(X).bic <= min(model.fit(X).bic(X) for model in models)


def test_tied_correlation_is_at_a_maximum_of_its_family(level):
    X = sample("clustered", 600, 3) * [1, 5, 20]
    fit = pc.mixture(X, 3, covariance="tied_correlation", tol=1e-12)
    deviations = np.sqrt(fit.covariances.diagonal(axis1=1, axis2=2))
    correlations = fit.covariances / deviations[:, :, None] / deviations[:, None]
    assert_allclose(correlations, correlations[[0, 0, 0]], atol=1e-9)
    assert_allclose(fit.bic + 2 * fit.log_likelihood, (2 + 9 + 9 + 3) * np.log(600))

    def loss(p):
        scales, shared = deviations * np.exp(p[:9].reshape(3, 3)), correlations[0].copy()
        shared[np.triu_indices(3, 1)] += p[9:]
        shared = np.triu(shared) + np.triu(shared, 1).T
        model = GaussianMixture(3)
        model.weights_, model.means_ = fit.weights, fit.means
        precisions = np.linalg.inv(shared * scales[:, :, None] * scales[:, None])
        model.precisions_cholesky_ = np.linalg.cholesky(precisions)
        return -model.score(X) * 600

    assert_allclose(loss(np.zeros(12)), -fit.log_likelihood)
    assert all(loss(step) > -fit.log_likelihood for step in 1e-3 * np.r_[np.eye(12), -np.eye(12)])


def test_wine():
    X, truth = datasets.load_wine(return_X_y=True)
    assert adjusted_rand_score(truth, pc.mixture(X, 3).labels) > 0.9


def test_more_rows_than_the_first_sample_show_a_small_cluster():
    rng = np.random.default_rng(0)
    X = np.vstack([blobs(rng, 15_000), rng.normal(size=(12, 2)) + 30])
    fit = pc.mixture(X)
    assert np.sort(np.bincount(fit.labels))[0] == 12
    assert len(fit.means) == 4
    assert fit.tried[1, "full"] == pytest.approx(pc.mixture(X, 1, covariance="full").bic, rel=1e-3)


def test_many_columns(level):
    X = np.random.default_rng(0).normal(size=(500, 300)) + np.repeat([[0], [1]], 250, axis=0)
    assert canonical(pc.mixture(X).labels) == canonical(np.repeat([0, 1], 250))


def test_groups_join_the_pieces_of_a_curve_but_not_overlapping_blobs():
    X, truth = datasets.make_moons(1500, noise=0.06, random_state=0)
    fit = pc.mixture(X)
    assert len(fit.means) > 5
    assert adjusted_rand_score(truth, fit.groups) > 0.99
    assert_array_equal(fit.predict_groups(X), fit.groups)
    model = MixtureClustering(join=True).fit(X)
    assert_array_equal(model.labels_, fit.groups)
    assert_array_equal(model.predict_proba(X).argmax(axis=1), model.predict(X))
    pair = np.random.default_rng(0).normal(size=(4000, 2)) + np.repeat([[0, 0], [3.3, 0]], 2000, 0)
    assert pc.mixture(pair).groups.max() == 1


def test_groups_join_the_pieces_of_a_skewed_cluster():
    rng = np.random.default_rng(0)
    fit = pc.mixture(rng.gamma(2, size=(3000, 2)) + np.repeat([[0, 0], [25, 0]], 1500, axis=0))
    assert len(fit.means) > 2
    assert adjusted_rand_score(np.arange(3000) < 1500, fit.groups) > 0.95
