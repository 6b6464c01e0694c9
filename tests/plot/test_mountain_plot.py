import pickle

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from samples import three_blobs

import peakcore as pc
from peakcore import plot

X, TRUTH = three_blobs()
WEIGHTS = 1e6 * (1 + TRUTH)


def marked(ax):
    return np.vstack([each.get_offsets() for each in ax.collections[1:]])


@pytest.mark.parametrize(
    "options",
    [{"radius": 0.3}, {"sigma": 0.3, "scale": "zscore"}, {"sigma": 1, "metric": "manhattan"}],
)
def test_each_revision_leaves_the_next_centre_at_its_height(options):
    column, weights = X[:, :1], WEIGHTS.copy()
    peaks = pc.subtractive(column, squash=2, sample_weight=weights, **options)
    weights[:] = 0
    peaks = pickle.loads(pickle.dumps(peaks))
    assert len(peaks.heights) > 1
    for turn, height in enumerate(peaks.heights):
        cross = plot.mountain(column, peaks, turn).collections[-1].get_offsets()
        assert_allclose(cross, [[peaks.centers[turn, 0], height]], atol=2e-3 * peaks.heights[0])


@pytest.mark.parametrize("method", [pc.subtractive, pc.quick_mountain, pc.mountain])
def test_a_weighted_fit_has_its_heights_centres_and_colour_bar(method):
    peaks = method(X, 0.3, sample_weight=WEIGHTS)
    ax = plot.mountain(X, peaks, ax=pyplot.figure().add_subplot())
    bar = ax.collections[0].colorbar
    assert bar.vmax == pytest.approx(peaks.heights[0], rel=0.05)
    assert sorted(marked(ax).tolist()) == sorted(peaks.centers.tolist())
    assert plot.mountain(X, peaks).collections[0].colorbar.ax.get_ylabel() == "potential"


def test_given_weights_replace_those_of_the_fit():
    peaks = pc.subtractive(X[:, 0], 0.3, sample_weight=WEIGHTS)
    own, doubled = (plot.mountain(X[:, 0], peaks, sample_weight=w) for w in (None, 2 * WEIGHTS))
    assert doubled.get_ylim()[1] == pytest.approx(2 * own.get_ylim()[1], rel=1e-2)


def test_places_get_a_map():
    places = X + np.array([89 - X[:, 0].max(), 100])
    peaks = pc.subtractive(places, sigma=80, metric=pc.Haversine(), sample_weight=WEIGHTS)
    ax = plot.mountain(places, peaks, 1)
    assert (ax.name, ax.get_xlabel()) == ("rectilinear", "longitude")
    assert sorted(marked(ax).tolist()) == sorted(peaks.centers[:, ::-1].tolist())
    assert ax.collections[0].colorbar.vmax == pytest.approx(peaks.heights[0], rel=0.1)


def test_metrics_without_a_landscape_are_refused():
    with pytest.raises(ValueError, match="metric='cosine' the potential is no landscape"):
        plot.mountain(X, pc.subtractive(X, metric="cosine"))
    with pytest.raises(ValueError, match="does not split the columns"):
        plot.ptree(X, pc.quick_mountain(X, metric="cosine"))


def test_wide_fits_keep_no_weights():
    assert pc.subtractive(np.hstack([X, X]), 0.5, sample_weight=WEIGHTS)._weights is None
