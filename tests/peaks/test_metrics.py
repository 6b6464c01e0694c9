"""The peak methods in any metric."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import METRICS, all_distances, canonical, sample, suited, three_blobs
from sklearn.metrics.pairwise import haversine_distances

import peakcore as pc
from peakcore._base import costs

EARTH = 6371.0088


def naive_heights(D, weights, sigma):
    D = D / (sigma * 8**0.5)
    left, nearest, heights = np.exp(-4 * D**2) @ weights, np.full(len(D), np.inf), []
    while True:
        q = left / (heights or [left.max()])[0]
        if not (eligible := (q > 0.5) | ((q > 0.15) & (q + nearest >= 1))).any():
            return heights
        heights.append(left[row := np.where(eligible, left, -1).argmax()])
        left, nearest = (
            left - left[row] * np.exp(-4 * (D[row] / 1.25) ** 2),
            np.minimum(nearest, D[row]),
        )


@pytest.mark.parametrize("metric", [*METRICS, "precomputed"], ids=str)
def test_peaks_follow_the_definition(metric, level):
    X, weights = (
        suited(sample("clustered", 400, 9), metric),
        np.random.default_rng(0).uniform(1, 2, 400),
    )
    D = all_distances(X, "manhattan" if metric == "precomputed" else metric, weights)
    X, sigma = D if metric == "precomputed" else X, np.median(D) / 5
    options = {"sigma": sigma, "metric": metric, "sample_weight": weights}
    wanted = np.exp(-(D**2) / (2 * sigma**2)) @ weights
    assert_allclose(pc.potentials(X, **options), wanted, 1e-9)
    assert_allclose(pc.potentials(X, at=X[:5], **options), wanted[:5], 1e-9)
    fit = pc.subtractive(X, **options)
    assert_allclose(fit.heights, naive_heights(D, weights, sigma), 1e-9)
    assert_allclose(D[np.arange(400), fit.indices[fit.labels]], D[:, fit.indices].min(axis=1))
    assert_allclose(fit.memberships(X).sum(axis=1), 1)
    with costs.forced(estimates=True):
        assert_allclose(pc.quick_mountain(X, depth=7, **options).heights[:3], fit.heights[:3])


@pytest.mark.parametrize("sigma", [150, 2000, 4500])
def test_places_across_the_date_line_and_around_a_pole(sigma):
    rng = np.random.default_rng(0)
    line = np.column_stack([rng.normal(-17, 1, 900), (rng.normal(180, 1, 900) + 180) % 360 - 180])
    pole = np.column_stack([90 - np.abs(rng.normal(0, 1, 700)), rng.uniform(-180, 180, 700)])
    X = np.vstack([line, pole])
    with costs.forced(mesh=True):
        fit = pc.subtractive(X, sigma=sigma, metric=pc.Haversine())
    assert (
        fit.labels.tolist() == [0] * 900 + [1] * 700 or fit.labels.tolist() == [1] * 900 + [0] * 700
    )
    D = haversine_distances(np.radians(X)) * EARTH
    assert_allclose(fit.heights, naive_heights(D, np.ones(1600), sigma), 1e-9)
    assert fit.centers.tolist() == X[fit.indices].tolist()


def test_haversine_in_degrees():
    places = [[90, 10], [90, -70], [0, 180], [0, -180]]
    quarter = EARTH * np.pi / 2
    assert_allclose(
        pc.distances(places, metric=pc.Haversine(), condensed=True), [0, *[quarter] * 4, 0]
    )
    with pytest.raises(ValueError, match=r"latitude of 120\.0 in row 0.*degrees"):
        pc.distances([[120, 30]], metric=pc.Haversine())
    with pytest.raises(ValueError, match="no two places are over"):
        pc.dbscan(places, 50_000, metric=pc.Haversine())


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
def test_the_automatic_radius_finds_blobs(metric):
    X, labels = three_blobs()
    fit = pc.subtractive(X, metric=metric)
    assert canonical(fit.labels) == labels.tolist()
    assert pc.subtractive(X, fit.radius, metric=metric).indices.tolist() == fit.indices.tolist()


@pytest.mark.parametrize("function", [pc.subtractive, pc.quick_mountain])
def test_penguins_have_complete_rows_as_centres(function, data_file):
    table = pd.read_csv(data_file("mixed/penguins.csv"))
    fit = function(table)
    assert table.iloc[fit.indices].notna().all(axis=None)
    assert fit.centers.tolist() == table.iloc[fit.indices].to_numpy().tolist()


def test_what_needs_columns_is_refused():
    X = three_blobs()[0]
    with pytest.raises(ValueError, match="polish"):
        pc.subtractive(X, metric="manhattan", polish=True)
    with pytest.raises(ValueError, match="bounds"):
        pc.subtractive(X, metric="euclidean", bounds=[[0, 0], [1, 1]])
    with pytest.raises(ValueError, match="refine=False"):
        pc.quick_mountain(X, metric="euclidean", refine=False)
