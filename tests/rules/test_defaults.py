"""Inputs on which exact arithmetic can still give a senseless answer, against every method."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from methods import METHODS, every, every_estimator, predicts, takes_gaps, with_metric
from numpy.testing import assert_allclose, assert_array_equal
from samples import assert_identical, canonical, three_blobs
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.linear_model import LinearRegression
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import KFold, cross_val_score

import peakcore as pc
from peakcore import estimators

X, TRUTH = three_blobs()
STEPS = np.array([0, 1, 2, 10, 11, 12])
every_peak_method = pytest.mark.parametrize(
    "find", [pc.subtractive, pc.quick_mountain, pc.mountain]
)


@every_peak_method
@pytest.mark.parametrize("step", [1, 0.5])
@pytest.mark.parametrize("middles", [[[0], [4], [8]], [[0, 0], [4, 0], [0, 4]], 4 * np.eye(3)])
def test_rounded_values(find, middles, step):
    rows = np.repeat(middles, 1000, axis=0)
    rows = ((rows + np.random.default_rng(0).normal(size=rows.shape)) / step).round() * step
    centers = find(rows).centers
    assert sorted(pc.nearest(centers, middles)[0]) == [0, 1, 2]
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    assert_array_equal(find(distinct, sample_weight=counts).centers, centers)


@every_peak_method
def test_ages_beside_years_of_schooling(find, data_file):
    assert len(find(pd.read_csv(data_file("mixed/adult.csv"), header=None)[[0, 4]]).centers) <= 4


def gain_over_a_line(rows, y):
    folds = KFold(5, shuffle=True, random_state=0)
    models = estimators.SugenoRegressor(), LinearRegression()
    ours, linear = (cross_val_score(model, rows, y, cv=folds).mean() for model in models)
    return ours - linear


def test_more_parameters_than_data(data_file):
    trips = np.loadtxt(data_file("matlab/trips.txt"))
    assert gain_over_a_line(trips[:, :5], trips[:, 5]) > -0.03


def test_sugeno_bends_only_where_the_target_does():
    assert gain_over_a_line(*load_diabetes(return_X_y=True)) > -0.03
    assert gain_over_a_line(*make_friedman1(500, noise=1, random_state=0)) > 0.08
    rows = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    assert gain_over_a_line(rows, rows.prod(axis=1)) > 0.95


@pytest.mark.parametrize("init", ["k-means++", "peaks", "random"])
def test_a_limit_for_each_cluster(init):
    for limits in ([2, 6], [6, 2]):
        fit = pc.constrained_kmeans([0, 1, 10, 11, 12, 13, 14, 15], 2, max_size=limits, init=init)
        assert (fit.inertia, np.bincount(fit.labels).tolist()) == (18, limits)


@pytest.mark.parametrize("limit", ["min_size", "max_size"])
def test_the_order_of_the_limits_changes_no_cost(limit):
    truth = np.repeat([0, 1, 2], [20, 80, 200])
    rows, costs = 50 * np.eye(3)[truth] + np.random.default_rng(0).normal(size=(300, 3)), set()
    for sizes in itertools.permutations([20, 80, 200]):
        fit = pc.constrained_kmeans(rows, 3, **{limit: sizes})
        assert canonical(fit.labels) == canonical(truth)
        assert tuple(np.bincount(fit.labels)) == sizes
        costs.add(pc.constrained_kmeans(rows % 1, 3, **{limit: sizes}).inertia)
    assert len(costs) == 1


def test_limits_that_enclose_each_other():
    rows = np.repeat([0, 100, 200], [10, 55, 90]) + np.arange(155) / 1000
    fit = pc.constrained_kmeans(rows, 3, min_size=[0, 50, 0], max_size=[100, 60, 12])
    assert np.bincount(fit.labels).tolist() == [90, 55, 10]


every_medoid_search = pytest.mark.parametrize("method", ["fasterpam", "pam", "clara"])


@pytest.mark.parametrize("method", ["fasterpam", "clara"])
def test_gaps_do_not_attract(data_file, method):
    table = pd.read_csv(data_file("mixed/adult.csv"), header=None, na_values=" ?")[:6000]
    assert table.iloc[pc.kmedoids(table, 5, method=method).indices].notna().all(axis=None)


@every_medoid_search
@pytest.mark.parametrize("seed", range(12))
def test_no_medoid_has_more_gaps_than_its_median_row(method, seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(0, 4, (10 + 20 * seed, 5)).astype(float)
    rows[:, 1:][rng.random((len(rows), 4)) < 0.35] = np.nan
    fit, gaps = pc.kmedoids(rows, 2 + seed, metric="gower", method=method), np.isnan(rows).sum(1)
    assert all(gaps[row] <= np.median(gaps[fit.labels == i]) for i, row in enumerate(fit.indices))
    assert_array_equal(fit.labels[fit.indices], range(2 + seed))
    assert_array_equal(fit.predict(rows), fit.labels)


@every_medoid_search
@pytest.mark.parametrize("n_lacking", [1, 4])
def test_a_far_group_that_lacks_columns_gets_its_medoid(method, n_lacking):
    rows = three_blobs(150, 6)[0]
    rows[TRUTH == 2, 6 - n_lacking :], rows[TRUTH == 2, :2] = np.nan, rows[TRUTH == 2, :2] + 60
    assert canonical(pc.kmedoids(rows, 3, metric="gower", method=method).labels) == canonical(TRUTH)


@every_medoid_search
def test_twins_keep_their_own_medoids(method):
    rows = [["a", "a", None], ["a", "a", "a"], [None, "b", None], ["a", "a", "b"]]
    fit = pc.kmedoids(rows, 3, metric="gower", method=method)
    assert fit.labels[fit.indices].tolist() == [0, 1, 2]
    assert_array_equal(fit.predict(rows), fit.labels)


@every(lambda method: takes_gaps(method) and predicts(method))
def test_gaps_make_twins(method):
    rows = three_blobs(600)[0].round()
    rows[np.random.default_rng(0).random(600) < 0.3, 1] = np.nan
    fit = method(rows, unit=0.01, metric="gower")
    assert_array_equal(fit.predict(rows), fit.labels)


@every(lambda method: method.metrics == "all")
@pytest.mark.parametrize("unit", [2000, 2e-6, 1e140, 1e-140])
@pytest.mark.parametrize("p", [100, 1e6])
def test_powers_do_not_overflow(method, p, unit):
    found = method(X * unit, unit=unit, metric=pc.Minkowski(p))
    assert canonical(found.labels) == canonical(TRUTH)


@with_metric
def test_roots_that_overflow_are_refused(function):
    with pytest.raises(ValueError, match=r"overflow with p=0\.001"):
        function(X, metric=pc.Minkowski(1e-3))


@every()
@pytest.mark.parametrize("unit", [1e140, 1, 1e-100, 1e-200])
@pytest.mark.parametrize("weight", [1e140, 1, 1e-140])
def test_extreme_rows_and_weights(method, unit, weight):
    counts = np.full(len(X), weight)
    try:
        found = method(X * unit, unit=unit, sample_weight=counts)
    except ValueError as error:
        assert (unit, weight) not in [(1e140, 1), (1e-100, 1), (1, 1e140)]
        assert any(cause in str(error) for cause in ("too large", "too small", "BIC counts"))
        return
    assert_array_equal(found.labels, method(X, sample_weight=counts).labels)
    numbers = [each for each in vars(found).values() if isinstance(each, float | np.ndarray)]
    assert method is METHODS["optics"] or all(np.isfinite(each).all() for each in numbers)


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("far", [[[300, 150]], [[300, 150], [305, 150], [900, 0]]])
def test_last_in_the_walk(mirror, far):
    blobs = np.random.default_rng(0).normal(0, 0.1, (30, 2)) + np.repeat([[0], [10]], 15, axis=0)
    rows = np.vstack([blobs, far]) * mirror
    for labels in (
        pc.optics(rows, 8).cut(xi=0.05),
        estimators.OPTICS(min_samples=8).fit_predict(rows),
    ):
        assert canonical(labels) == [0] * 15 + [1] * 15 + [-1] * len(far)


@pytest.mark.parametrize("rtol", [2e-12, 1e-11, 1e-9])
def test_a_tight_rtol(rtol):
    values = np.append([-0.37, 1], np.arange(1_000_000) * 1e-30)
    found = pc.potentials(values, sigma=0.2, rtol=rtol)
    expected = [math.fsum(np.exp(-0.5 * ((values - x) / 0.2) ** 2)) for x in values[:3]]
    assert_allclose(found[:3], expected, rtol=rtol)
    assert_allclose(found[3:], expected[2], rtol=rtol)


@every_estimator
@pytest.mark.parametrize(
    "form", [np.array, lambda rows: pd.DataFrame(rows).assign(x=0.5).rename(columns=str)]
)
def test_large_integers_in_estimators(estimator, form):
    rows = form(1_700_000_000_000_000_000 + STEPS[:, None])
    fit = estimator(rows, 2, 1)
    assert canonical(fit.labels) == [0, 0, 0, 1, 1, 1]
    if hasattr(fit.model, "predict"):
        assert_array_equal(fit.model.predict(rows[::-1]), fit.labels[::-1])
    if hasattr(fit.model, "transform"):
        assert fit.model.transform(rows).min(axis=1).tolist() == [1, 0, 1, 1, 0, 1]


def test_large_integers_in_sugeno_regression():
    rows = 1_700_000_000_000_000_000 + STEPS[:, None]
    assert_allclose(
        estimators.SugenoRegressor().fit(rows, 2.0 * STEPS).predict(rows), 2 * STEPS, atol=1e-9
    )


@every(lambda method: method.metrics != "none")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_matrix_from_float32(method, dtype):
    rows = (three_blobs(150, 64)[0] / 400 + np.linspace(1, 2, 64)).astype(np.float32)
    D = (1 - cosine_similarity(rows)).clip(0).astype(dtype)
    assert D.diagonal().max() > 1e-4 * D.max()
    found = method(D, unit=D[0, 3], metric="precomputed")
    assert canonical(found.labels) == canonical(TRUTH)


@pytest.mark.parametrize("covariance", ["full", "diag", "auto"])
def test_a_mixture_of_ratings_from_a_given_start(covariance):
    rng = np.random.default_rng(0)
    rows, start = rng.integers(1, 6, (500, 3)), [[2, 2, 2], [4, 4, 4], [2, 4, 2]]
    fit, shuffle = pc.mixture(rows, covariance=covariance, init=start), rng.permutation(500)
    shuffled = pc.mixture(rows[shuffle], covariance=covariance, init=start)
    assert_array_equal(shuffled.labels, fit.labels[shuffle])
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    weighted = pc.mixture(distinct, covariance=covariance, init=start, sample_weight=counts)
    for other in (shuffled, weighted):
        assert_identical(
            [other.means, other.covariances, other.bic], [fit.means, fit.covariances, fit.bic]
        )
