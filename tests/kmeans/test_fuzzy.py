import re
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import sample, three_blobs
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

import peakcore as pc
from peakcore.estimators import SugenoRegressor


def naive_memberships(X, centers, m):
    shares = cdist(X, centers) ** (-2 / (m - 1))
    return shares / shares.sum(axis=1, keepdims=True)


@pytest.mark.filterwarnings("ignore:.*fallen together")
@pytest.mark.parametrize("m", [1.3, 2, 3.5])
@pytest.mark.parametrize("shape", [(30, 1), (1500, 3), (200, 20)])
def test_it_is_bezdeks_iteration(shape, m, level):
    X, weights = sample("clustered", *shape), np.arange(shape[0]) % 3
    centers = start = X[:3] + 0.1
    for _ in range(4):
        terms = naive_memberships(X, centers, m) ** m * weights[:, None]
        centers = terms.T @ X / terms.sum(axis=0)[:, None]
    fit = pc.fuzzy_cmeans(X, m=m, init=start, max_iter=4, tol=0, sample_weight=weights)
    shares = naive_memberships(X, centers, m)
    assert_allclose(fit.centers, centers, 1e-10)
    assert_allclose(fit.memberships(X), shares, 1e-9)
    assert_allclose(fit.objective, weights @ (shares**m * cdist(X, centers) ** 2).sum(axis=1))
    assert (fit.labels.tolist(), fit.n_iter) == (shares.argmax(axis=1).tolist(), 4)


def test_a_row_on_a_centre_belongs_to_it_wholly():
    fit = pc.fuzzy_cmeans(three_blobs()[0])
    assert fit.converged
    assert fit.memberships(fit.centers).tolist() == np.eye(3).tolist()


def test_centres_that_fall_together_name_an_m_that_keeps_them_apart():
    X = load_digits().data
    with pytest.warns(UserWarning, match="of the 10 centres have fallen together") as caught:
        pc.fuzzy_cmeans(X, 10)
    fit = pc.fuzzy_cmeans(X, 10, m=float(re.findall(r"use m=(\S+)", str(caught[0].message))[0]))
    assert pc.distances(fit.centers, condensed=True).min() > 2


def test_it_holds_no_memberships():
    X = sample("uniform", 50_000, 2)
    tracemalloc.start()
    pc.fuzzy_cmeans(X, init=X[:200], max_iter=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000 * 200


def test_sugeno_takes_its_rules_from_it():
    x = np.linspace(0, 6, 200)[:, None]
    both = np.column_stack([x, np.sin(x)])
    model = SugenoRegressor(0.3, method="fuzzy_cmeans").fit(x, both[:, 1])
    wanted = pc.fuzzy_cmeans(both, init=pc.subtractive(both, 0.3).centers, scale="range")
    assert_allclose(model.centers_, wanted.centers)
    assert model.score(x, both[:, 1]) > 0.99
