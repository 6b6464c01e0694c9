"""Categories and gaps, against EM written from its definition."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score

import peakcore as pc

TRUTH = np.arange(330) % 3


def table(d, gaps=0.15):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(330, d)) @ (np.eye(d) + 0.3) + 3 * rng.normal(size=(3, d))[TRUTH]
    noisy = np.where(rng.random((3, 330)) < 0.8, TRUTH, rng.integers(3, size=(3, 330)))
    text = {"u": np.array(list("abc"))[noisy[0]], "v": np.array(list("ppq"))[noisy[1]]}
    whole = pd.DataFrame(X).assign(**text, w=pd.array(noisy[2] == 1, "boolean"))
    return whole.mask(rng.random(whole.shape) < gaps)


def matrices(fit):
    k, d = fit.means.shape
    if fit.covariance in ("diag", "spherical"):
        return fit.covariances.reshape(k, 1, -1) * np.eye(d)
    return np.broadcast_to(fit.covariances, (k, d, d))


def joint_densities(fit, rows):
    X = rows.select_dtypes(float).to_numpy()
    joint = np.tile(fit.weights, (len(rows), 1))
    for i, seen in enumerate(~np.isnan(X)):
        for j, spread in enumerate(matrices(fit) if seen.any() else ()):
            joint[i, j] *= multivariate_normal.pdf(
                X[i, seen], fit.means[j, seen], spread[seen][:, seen]
            )
    for name, (levels, shares) in fit.probabilities.items():
        for level, column in zip(levels, shares.T, strict=True):
            joint[(rows[name] == level).fillna(False).to_numpy(bool)] *= column
    return joint


@pytest.mark.parametrize("shape", ["full", "tied", "tied_correlation", "diag", "spherical"])
@pytest.mark.parametrize("d", [1, 3, 7])
def test_likelihood(level, shape, d):
    rows = table(d)
    fit = pc.mixture(rows, 3, covariance=shape)
    joint = joint_densities(fit, rows)
    assert_allclose(fit.score_samples(rows), np.log(joint.sum(axis=1)), rtol=1e-8, atol=1e-10)
    assert_allclose(fit.predict_proba(rows), joint / joint.sum(axis=1, keepdims=True), atol=1e-9)
    assert_allclose(fit.log_likelihood, np.log(joint.sum(axis=1)).sum())
    assert_array_equal(fit.labels, np.where(rows.isna().all(axis=1), -1, joint.argmax(axis=1)))


@pytest.mark.parametrize("shape", ["full", "diag"])
@pytest.mark.parametrize("d", [3, 7])
def test_an_iteration(level, shape, d):
    rows = table(d)
    start = pc.mixture(rows, 3, covariance=shape, max_iter=1)
    fit, X = pc.mixture(rows, init=start, max_iter=1), rows.select_dtypes(float).to_numpy()
    shares = joint_densities(start, rows)
    shares /= shares.sum(axis=1, keepdims=True)
    assert_allclose(fit.weights, shares.mean(axis=0))
    for j, (mean, spread) in enumerate(zip(start.means, matrices(start), strict=True)):
        filled, unsure = X.copy(), np.zeros((d, d))
        for i, gap in enumerate(np.isnan(X)):
            slopes = np.linalg.solve(spread[~gap][:, ~gap], spread[~gap][:, gap]).T
            filled[i, gap] = mean[gap] + slopes @ (X[i] - mean)[~gap]
            left = spread[gap][:, gap] - slopes @ spread[~gap][:, gap]
            unsure[np.ix_(gap, gap)] += shares[i, j] * left
        expected = np.cov(filled.T, aweights=shares[:, j], bias=True) + unsure / shares[:, j].sum()
        assert_allclose(fit.means[j], np.average(filled, 0, shares[:, j]), rtol=1e-8)
        assert_allclose(
            matrices(fit)[j], expected * (np.eye(d) if shape == "diag" else 1), rtol=1e-7
        )
    counts = pd.DataFrame(shares).groupby(rows["u"]).sum()
    assert fit.probabilities["u"][0] == ["a", "b", "c"]
    assert_allclose(fit.probabilities["u"][1], (counts / counts.sum()).T, atol=1e-8)


def test_the_search_on_a_table():
    fit = pc.mixture(table(3))
    assert adjusted_rand_score(TRUTH, fit.labels) > 0.9
    assert fit.covariance == "tied"
    assert_allclose(fit.bic + 2 * fit.log_likelihood, (2 + 9 + 6 + 3 * 4) * np.log(330))
    assert not fit.probabilities["w"][1].flags.writeable


@pytest.mark.parametrize("noise", [False, True])
def test_categories_alone(noise):
    rng = np.random.default_rng(0)
    answers = np.where(rng.random((330, 12)) < 0.7, TRUTH[:, None], rng.integers(3, size=(330, 12)))
    fit = pc.mixture(pd.DataFrame(answers).astype("category"), noise=noise)
    assert fit.means.shape == (3, 0)
    assert adjusted_rand_score(TRUTH, fit.groups) > 0.97


def test_an_empty_row_is_absent():
    rows = table(3)
    fit, longer = pc.mixture(rows), pc.mixture(rows.reindex(range(332)))
    assert longer.labels.tolist() == [*fit.labels, -1, -1]
    assert longer.bic == fit.bic


def test_an_unseen_category_is_a_gap():
    rows = table(3, gaps=0)
    fit = pc.mixture(rows, 3)
    assert_array_equal(
        fit.predict_proba(rows.assign(u="new")), fit.predict_proba(rows.assign(u=None))
    )


def test_a_model_of_whole_rows_takes_gaps_and_the_noise_integrates_them_out():
    X = table(2, gaps=0)[[0, 1]].to_numpy()
    fit = pc.mixture(X, 3, covariance="full", noise=True)
    share = 1 - fit.weights.sum()
    assert_allclose(fit.predict_proba([[np.nan, np.nan]]), [[*fit.weights, share]], atol=1e-12)
    assert_allclose(fit.score_samples([[1e3, np.nan]]), np.log(share / np.ptp(X[:, 0])), rtol=1e-4)


def test_dates_are_seconds_and_names_are_left_out():
    days = np.random.default_rng(0).normal(400 * TRUTH, 20)
    rows = pd.DataFrame({"day": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")})
    fit = pc.mixture(rows.assign(name=[f"person {chr(0x4E00 + i)}" for i in range(330)], none=None))
    assert fit.probabilities == {}
    assert_allclose(np.sort(fit.means[:, 0]), 1577836800 + 86400 * 400 * np.arange(3), atol=5e5)
    assert_array_equal(fit.labels, pc.mixture(rows).labels)
