import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import canonical, sample, three_blobs
from sklearn import mixture
from sklearn.metrics import adjusted_rand_score, f1_score

import peakcore as pc
from peakcore.estimators import GaussianMixture

SHAPES = ("full", "tied", "diag", "spherical")


def sklearn_twin(fit, **options):
    crossed = fit.covariance in SHAPES[:2]
    precisions = np.linalg.inv(fit.covariances) if crossed else 1 / fit.covariances
    start = {"weights_init": fit.weights, "means_init": fit.means, "precisions_init": precisions}
    return mixture.GaussianMixture(
        len(fit.means), covariance_type=fit.covariance, **start, **options
    )


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("d", [1, 2, 7, 37])
def test_likelihood_and_bic_are_sklearns(level, shape, d):
    X = sample("clustered", 700, d) * np.geomspace(1, 30, d)
    ours = pc.mixture(X, 4, covariance=shape)
    theirs = sklearn_twin(ours, max_iter=2, tol=1e9).fit(X)
    theirs.weights_, theirs.means_, precisions = ours.weights, ours.means, theirs.precisions_init
    theirs.precisions_cholesky_ = (
        np.linalg.cholesky(precisions) if shape in SHAPES[:2] else precisions**0.5
    )
    assert_allclose(ours.score_samples(X), theirs.score_samples(X), rtol=1e-9)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)
    assert_array_equal(ours.labels, theirs.predict(X))
    assert_allclose([ours.log_likelihood, ours.bic], [theirs.score(X) * 700, theirs.bic(X)])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("d", [2, 7, 37])
def test_iterations_are_sklearns(level, shape, d):
    X = sample("uniform", 700, d) * np.geomspace(1, 30, d)
    theirs = sklearn_twin(
        pc.mixture(X, 3, covariance=shape, max_iter=0), max_iter=4, reg_covar=0.01
    )
    ours = GaussianMixture(**theirs.get_params()).fit(X)
    theirs.fit(X)
    for name in (
        "weights",
        "means",
        "covariances",
        "precisions",
        "precisions_cholesky",
        "lower_bound",
    ):
        assert_allclose(
            getattr(ours, name + "_"), getattr(theirs, name + "_"), rtol=1e-7, atol=1e-10
        )
    assert (ours.n_iter_, ours.converged_) == (theirs.n_iter_, theirs.converged_)
    assert_allclose([ours.bic(X), ours.aic(X)], [theirs.bic(X), theirs.aic(X)])
    rows = ours.set_params(random_state=0).sample(20_000)[0]
    reference = theirs.set_params(random_state=1).sample(20_000)[0]
    # In units of the standard error of the difference between two such samples.
    for power in (1, 2):
        a, b = ((each - X.mean(axis=0)) ** power for each in (rows, reference))
        assert (abs(a.mean(axis=0) - b.mean(axis=0)) < 4.5 * b.std(axis=0) / 100).all()


@pytest.mark.parametrize("shape", SHAPES[:2])
def test_a_model_set_by_hand(level, shape):
    X, rng = sample("clustered", 200, 20), np.random.default_rng(0)
    roots = np.linalg.cholesky([np.cov(rng.normal(size=(20, 60))) for _ in range(3)])
    ours, theirs = (
        make(3, covariance_type=shape) for make in (GaussianMixture, mixture.GaussianMixture)
    )
    for model in (ours, theirs):
        model.weights_, model.means_ = np.array([0.2, 0.3, 0.5]), X[:3]
        model.precisions_cholesky_ = roots if shape == "full" else roots[0]
    for name in ("score_samples", "predict_proba", "bic", "aic"):
        assert_allclose(getattr(ours, name)(X), getattr(theirs, name)(X), rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("make", [GaussianMixture, mixture.GaussianMixture])
@pytest.mark.parametrize("shape", SHAPES)
def test_impossible_models_are_refused(make, shape):
    X = np.column_stack([three_blobs()[0][:, 0] * (shape != "spherical"), np.zeros(150)])
    with pytest.raises(ValueError, match="ill-defined empirical covariance"):
        make(1, covariance_type=shape, reg_covar=0).fit(X)
    bad = {
        "full": [[[1, 2], [2, 1]]],
        "tied": [[1, 2], [0, 1]],
        "diag": [[1, 0]],
        "spherical": [-1],
    }
    with pytest.raises(ValueError, match=f"'{shape} precision' should be"):
        make(1, covariance_type=shape, precisions_init=bad[shape]).fit(X)


def test_the_estimator_takes_weights_and_checks_its_memory():
    X, counts = sample("uniform", 300, 3), np.arange(300) % 3
    start = {"weights_init": [0.5, 0.5], "means_init": X[:2], "precisions_init": [np.eye(3)] * 2}
    weighted = GaussianMixture(2, **start).fit(X, sample_weight=counts)
    repeated = GaussianMixture(2, **start).fit(X.repeat(counts, axis=0))
    assert_allclose(weighted.covariances_, repeated.covariances_, rtol=1e-9)
    assert weighted.converged_ is True
    with pytest.raises(MemoryError, match="diag"):
        GaussianMixture(2).fit(np.eye(2, 1_000_000))


def test_the_search_finds_the_count_and_looks_beyond_it():
    X, truth = three_blobs(600)
    fit = pc.mixture(X)
    assert canonical(fit.labels) == canonical(truth)
    assert {count for count, _ in fit.tried} >= set(range(1, 7))
    assert fit.bic == min(fit.tried.values())


@pytest.mark.parametrize("shape", [*SHAPES[:3], "tied_correlation"])
def test_units_change_no_label(shape):
    X = sample("clustered", 500, 3)
    labels = pc.mixture(X, 5, covariance=shape).labels
    assert_array_equal(pc.mixture(X * [1e-9, 1, 1e7], 5, covariance=shape).labels, labels)


def test_a_few_equal_rows_make_no_spike():
    X = np.vstack([three_blobs(300)[0], np.full((8, 2), 9.0)])
    fit = pc.mixture(X, covariance="full")
    assert np.linalg.eigvalsh(fit.covariances).min() > 1e-3


def test_noise_component():
    X, truth = three_blobs(1200)
    fit = pc.mixture(
        np.vstack([X, np.random.default_rng(0).uniform(-12, 32, (300, 2))]), noise=True
    )
    assert len(fit.means) == 3
    assert adjusted_rand_score(truth, fit.labels[:1200]) > 0.97
    assert f1_score(np.arange(1500) >= 1200, fit.labels < 0) > 0.9
    assert_allclose(1 - fit.weights.sum(), 0.2, atol=0.02)
    assert fit.predict_proba([[1e9, 0]]).tolist() == [[0, 0, 0, 1]]


@pytest.mark.parametrize("shape", SHAPES)
def test_weights_are_copies_and_a_fit_can_be_resumed(shape):
    X, counts = sample("uniform", 300, 7), np.arange(300) % 3
    weighted = pc.mixture(X, covariance=shape, init=X[:3], sample_weight=counts)
    repeated = pc.mixture(X.repeat(counts, axis=0), covariance=shape, init=X[:3])
    assert_allclose(weighted.covariances, repeated.covariances, rtol=1e-8, atol=1e-12)
    assert_allclose(weighted.bic, repeated.bic)
    assert_allclose(
        pc.mixture(X, init=weighted, max_iter=0, sample_weight=counts).bic, weighted.bic
    )


@pytest.mark.parametrize("seed", range(10))
def test_the_noise_may_take_every_row(seed):
    X = np.random.default_rng(seed).integers(2, size=(20, 7))
    assert np.isfinite(pc.mixture(X, 2, covariance="tied_correlation", noise=True).bic)


def test_the_search_refuses_weights_that_are_shares():
    with pytest.raises(ValueError, match="BIC counts weights as rows"):
        pc.mixture(three_blobs()[0], sample_weight=np.full(150, 1 / 150))
