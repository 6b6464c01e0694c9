import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import canonical, sample, three_blobs
from scipy import sparse
from sklearn import cluster
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import peakcore as pc
from peakcore import estimators

X, TRUTH = three_blobs()
SETTINGS = {"GaussianMixture": {"n_components": 2}, "ConstrainedKMeans": {"n_clusters": 2}}
SETTINGS |= {"MountainClustering": {"grid": 4}}  # The default grid is too large in ten columns.
EVERY = [getattr(estimators, name)(**SETTINGS.get(name, {})) for name in estimators.__all__]
RANDOM_START = "the random start depends on the order of the rows, which the check shuffles"
WEIGHT_CHECKS = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
NO_ZERO_WEIGHTS = dict.fromkeys(WEIGHT_CHECKS, "every row is in the result")
EXPECTED_FAILURES = {
    "AgglomerativeClustering": NO_ZERO_WEIGHTS,
    "DivisiveClustering": NO_ZERO_WEIGHTS,
    "HDBSCAN": dict.fromkeys(WEIGHT_CHECKS, "the check shuffles rows, whose order numbers labels"),
    "KMeans": dict.fromkeys(WEIGHT_CHECKS, RANDOM_START),
    "MiniBatchKMeans": dict.fromkeys(WEIGHT_CHECKS, RANDOM_START),
    "MountainClustering": {
        "check_sample_weight_equivalence_on_dense_data": "no grid fits 30 columns"
    },
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    EVERY, expected_failed_checks=lambda model: EXPECTED_FAILURES.get(type(model).__name__, {})
)
def test_sklearn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", EVERY, ids=repr)
def test_pipeline_search_and_pickle(model):
    def n_distinct(model, X, y):
        return len(
            np.unique(model.predict(X) if hasattr(model, "predict") else model.fit_predict(X))
        )

    pipeline = make_pipeline(StandardScaler(), clone(model))
    grid = {f"{pipeline.steps[-1][0]}__n_threads": [1, 2]}
    search = GridSearchCV(pipeline, grid, scoring=n_distinct, cv=2, n_jobs=2, error_score="raise")
    fitted = search.fit(X, TRUTH).best_estimator_
    stored = pickle.dumps(fitted)
    assert b"peakcore._" not in stored
    assert b"peakcore.estimators._" not in stored
    assert n_distinct(pickle.loads(stored), X, TRUTH) == n_distinct(fitted, X, TRUTH) > 1
    if not model.__sklearn_tags__().input_tags.sparse:
        with pytest.raises(TypeError, match=r"[Ss]parse"):
            clone(model).fit(sparse.csr_array(X), TRUTH)


def test_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    monkeypatch.delitem(sys.modules, "peakcore.estimators")
    with pytest.raises(ImportError, match="'sklearn' extra"):
        __import__("peakcore.estimators")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_kmeans_is_its_namesake(dtype):
    rows = sample("clustered", 500, 4).astype(dtype)
    ours, theirs = (
        make(6, init=rows[:6]).fit(rows) for make in (estimators.KMeans, cluster.KMeans)
    )
    assert theirs.get_params().keys() <= ours.get_params().keys()
    for name in ("cluster_centers_", "labels_", "inertia_", "n_iter_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-4)
        assert np.asarray(getattr(ours, name)).dtype == np.asarray(getattr(theirs, name)).dtype
    assert_allclose(ours.transform(rows), theirs.transform(rows), rtol=1e-4)
    assert_allclose(ours.score(rows), theirs.score(rows), rtol=1e-5)
    ours.cluster_centers_ = ours.cluster_centers_[::-1]
    assert_array_equal(ours.predict(rows), 5 - ours.labels_)


def test_kmeans_warns_and_fits_on_few_distinct_rows(capsys):
    with pytest.warns(ConvergenceWarning, match=r"\(3\).*\(5\)"):
        model = estimators.KMeans(5).fit(TRUTH[:, None])
    assert (model.cluster_centers_.shape, model.inertia_) == ((5, 1), 0)
    assert not capsys.readouterr().err
    estimators.KMeans(3, verbose=1).fit(X)
    assert "kmeans" in capsys.readouterr().err


def test_a_given_init_keeps_its_order():
    for order in ([0, 1, 2], [2, 0, 1], [1, 0, 2]):
        model = estimators.KMedoids(3, init=X[order]).fit(X)
        assert TRUTH[model.medoid_indices_].tolist() == order
        assert_array_equal(model.labels_, model.transform(X).argmin(axis=1))
    with pytest.warns(ConvergenceWarning):
        model = estimators.KMeans(5, init=[[9], [2.2], [7], [0.1], [1.1]]).fit(TRUTH[:, None])
    assert model.cluster_centers_.ravel().tolist() == [9, 2, 7, 0, 1]
    assert model.labels_[:3].tolist() == [3, 4, 1]


@pytest.mark.parametrize("model", EVERY, ids=repr)
def test_attributes_are_the_users_to_change(model):
    for name, each in vars(clone(model).fit(X, TRUTH)).items():
        assert name.startswith("_") or not isinstance(each, np.ndarray) or each.flags.writeable


@pytest.mark.parametrize("init", ["heuristic", "random", "k-medoids++", "build", X[:3]])
@pytest.mark.parametrize("method", ["alternate", "pam"])
def test_kmedoids(init, method):
    model = estimators.KMedoids(3, "l1", method, init, random_state=0).fit(X)
    assert canonical(model.labels_) == canonical(TRUTH)
    assert_array_equal(model.cluster_centers_, X[model.medoid_indices_])
    assert_allclose(model.transform(X).min(axis=1).sum(), model.inertia_)


def test_kmedoids_on_a_mixed_table_and_on_distances():
    table = pd.DataFrame({"x": X[:, 0], "kind": np.array(list("abc"))[TRUTH]})
    model = estimators.KMedoids(3, metric="gower").fit(table)
    assert sorted(model.cluster_centers_["kind"]) == ["a", "b", "c"]
    D = pc.distances(table)
    stored = estimators.KMedoids(3, metric="precomputed").fit(D)
    assert_array_equal(stored.transform(D), D[:, stored.medoid_indices_])
    assert_array_equal(model.transform(table), D[:, model.medoid_indices_])


def test_sugeno_matlab_answer(data_file):
    trips = np.loadtxt(data_file("matlab/trips.txt"))
    model = estimators.SugenoRegressor(0.5, alpha=0).fit(trips[:, :5], trips[:, 5])
    assert model.coef_.shape == (3, 6)
    assert_allclose(np.std(model.predict(trips[:, :5]) - trips[:, 5]), 0.5276, atol=5e-5)


def test_sugeno_predicts_by_its_rules_in_any_units():
    rows = sample("uniform", 300, 2)
    y = np.column_stack([np.sin(5 * rows[:, 0]), rows.prod(axis=1)])
    model = estimators.SugenoRegressor().fit(rows, y)
    bells = np.exp(
        -0.5 * (((rows[:, None] - model.centers_[:, :2]) / model.sigma_[:2]) ** 2).sum(2)
    )
    outputs = model.coef_[:, :, :2] @ rows.T + model.coef_[:, :, 2:]
    assert_allclose(model.predict(rows).T, (outputs * bells.T).sum(1) / bells.sum(1), atol=1e-9)
    assert model.score(rows, y) > 0.98
    other = rows * [1e-9, 1e6] + [0, 1.7e9]
    assert_allclose(clone(model).fit(other, y).predict(other), model.predict(rows), atol=1e-6)
    assert model.rules().count("then y1 = ") == len(model.centers_)


@pytest.mark.parametrize("linkage", ["ward", "single", "average", "complete"])
def test_agglomerative_is_its_namesake(linkage):
    options = {"linkage": linkage, "distance_threshold": 0}
    options["distance_threshold"] = pc.linkage(X.round(), linkage)[-2, 2] * (
        1 - 1e-12 * (linkage != "single")
    )
    makers = estimators.AgglomerativeClustering, cluster.AgglomerativeClustering
    ours, theirs = (make(None, **options).fit(X.round()) for make in makers)
    assert theirs.get_params().keys() <= ours.get_params().keys()
    assert canonical(ours.labels_) == canonical(theirs.labels_) == canonical(TRUTH)
