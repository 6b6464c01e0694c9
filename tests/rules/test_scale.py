"""`scale` is `standardize`, remembered."""

import numpy as np
import pandas as pd
import pytest
from methods import METHODS, predicts, table_of, with_metric
from numpy.testing import assert_allclose, assert_array_equal
from samples import canonical, three_blobs

import peakcore as pc

X, TRUTH = three_blobs()
RAW = X * [1, 1e4] + [5, -3e6]
SCALED = {
    name: method
    for name, method in METHODS.items()
    if name != "clara_gower"
    and (method.metrics != "none" or "kmeans" in name or name == "constrained")
}
every_scale = pytest.mark.parametrize("scale", ["zscore", "meanabs", "range"])


@every_scale
@table_of("method", SCALED)
def test_labels_and_predictions(method, scale):
    unit = 0.05 if scale == "range" else 0.12
    fit = method(RAW, unit=unit, scale=scale)
    assert canonical(fit.labels) == canonical(TRUTH)
    assert_array_equal(fit.labels, method(pc.standardize(RAW, scale), unit=unit).labels)
    if predicts(method):  # One cluster's rows have quite another spread.
        assert_array_equal(fit.predict(RAW[::3]), fit.labels[::3])


@every_scale
def test_distances_are_scaled_and_centres_are_not(scale):
    Z = pc.standardize(RAW, scale)
    assert_allclose(pc.distances(RAW, RAW[:4], scale=scale), pc.distances(Z, Z[:4]), atol=1e-9)
    assert_allclose(
        pc.neighbors(RAW, 3, at=RAW[:4], scale=scale)[1], pc.neighbors(Z, 3, at=Z[:4])[1], atol=1e-9
    )
    assert_allclose(pc.silhouette(RAW, TRUTH, scale=scale), pc.silhouette(Z, TRUTH))
    fit = pc.kmeans(RAW, 3, init=RAW[:3], scale=scale)
    assert_allclose(fit.centers, [RAW[j::3].mean(axis=0) for j in range(3)])
    assert_allclose(fit.inertia, pc.kmeans(Z, 3, init=Z[:3]).inertia)


@every_scale
def test_weights_are_copies(scale):
    counts = np.arange(150) % 4
    weighted = pc.kmeans(RAW, 3, init=RAW[:3], scale=scale, sample_weight=counts)
    assert_allclose(
        weighted.inertia, pc.kmeans(RAW.repeat(counts, 0), 3, init=RAW[:3], scale=scale).inertia
    )


@with_metric
def test_refusals(function):
    with pytest.raises(ValueError, match="metric='gower' takes no scale"):
        function(X, metric="gower", scale="zscore")
    with pytest.raises(ValueError, match="scale must be"):
        function(X, metric="euclidean", scale="unit")


def test_a_mixed_table_has_its_own_scale():
    with pytest.raises(ValueError, match="drop scale"):
        pc.kmedoids(pd.DataFrame({"x": X[:, 0], "kind": TRUTH == 1}), 2, scale="zscore")
