"""Metrics that only scikit-learn knows go through its matrix."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import canonical, three_blobs
from scipy.spatial.distance import cdist
from sklearn.base import clone

from peakcore import estimators as es

X, TRUTH = three_blobs(90)
MODELS = [
    es.DBSCAN(2.5),
    es.OPTICS(cluster_method="dbscan", eps=2.5),
    es.KMedoids(3),
    es.KMedoids(3, init=X[:3]),
    es.AgglomerativeClustering(3, linkage="average"),
    es.DivisiveClustering(3),
    es.PeakClustering(),
]


def straight(a, b):
    return np.sqrt(((a - b) ** 2).sum())


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize("metric", [straight, "nan_euclidean"])
def test_the_answer_of_the_same_built_in_metric(model, metric):
    expected = clone(model).set_params(metric="euclidean").fit(X)
    found = pickle.loads(pickle.dumps(clone(model).set_params(metric=metric).fit(X)))
    assert canonical(found.labels_) == canonical(expected.labels_)
    if hasattr(model, "predict"):
        assert_array_equal(found.predict(X[:20] + 0.01), found.labels_[:20])
    if hasattr(model, "transform"):
        assert_allclose(found.transform(X + 0.1), cdist(X + 0.1, found.cluster_centers_))
        assert set(found.medoid_indices_) == set(expected.medoid_indices_)


def test_parameters_of_a_metric():
    found = es.DBSCAN(1, metric="seuclidean", metric_params={"V": [4, 9]}).fit(X)
    assert_array_equal(found.labels_, es.DBSCAN(1).fit(X / [2, 3]).labels_)
    assert_array_equal(found.components_, X[found.core_sample_indices_])


def test_what_cannot_be_measured():
    with pytest.raises(ValueError, match="'nonsense'"):
        es.DBSCAN(metric="nonsense").fit(X)
    with pytest.raises(ValueError, match="ward linkage needs Euclidean"):
        es.AgglomerativeClustering(metric=straight).fit(X)
