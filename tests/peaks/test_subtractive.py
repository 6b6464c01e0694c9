import naive_peaks as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, patches, sample, samples, three_blobs

import peakcore as pc


def assert_naive(X, radius, weights=None, **rules):
    scale = naive.scale_of(X, radius)
    rows, heights = naive.subtractive(X, scale, weights, **rules)
    peaks = pc.subtractive(X, radius, sample_weight=weights, **rules)
    assert_array_equal(peaks.indices[: len(rows)], rows)
    assert len(peaks.indices) == rules.get("n_clusters", len(rows))
    assert_allclose(peaks.heights[: len(rows)], heights, rtol=0, atol=1e-11 * heights[0])
    squares = naive.squares(X, peaks.centers, scale)
    assert_allclose(squares[np.arange(len(X)), peaks.labels], squares.min(axis=1), rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "radius", "rows"),
    [
        ("trips", 0.5, [20, 33, 16]),
        ("clusterdemo", 0.6, [144, 593, 360]),
        ("clusterdemo", [0.5, 0.25, 0.3], [214, 2, 528]),
    ],
)
def test_matlab_answers(level, data_file, name, radius, rows):
    peaks = pc.subtractive(np.loadtxt(data_file(f"matlab/{name}.txt")), radius)
    assert peaks.indices.tolist() == rows
    if name == "trips":
        assert_allclose(peaks.sigma, [1.1621, 0.4117, 0.6555, 7.6139, 2.8931, 1.4395], atol=5e-5)


@given(samples(), st.sampled_from([1e-5, 0.003, 0.05, 0.3, 1.0, 5.0]))
def test_naive_centres(level, X, radius):
    assert_naive(X, radius)


@given(samples(most_columns=5), st.floats(0.5, 3), st.floats(0.01, 1), st.floats(0.01, 1))
def test_naive_centres_with_other_rules_and_weights(X, squash, a, b):
    weights = np.random.default_rng(0).lognormal(0, 2, len(X))
    assert_naive(X, 0.2, weights, squash=squash, accept=max(a, b), reject=min(a, b))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("d", "radius"), [(1, 0.1), (2, 0.2), (2, 0.004), (3, 0.6), (8, 0.5)])
def test_naive_centres_on_the_paths_for_many_rows(kind, d, radius):
    assert_naive(sample(kind, 5000, d), radius)


@pytest.mark.parametrize("wild", [1e3, 1e6, 1e9])
def test_naive_centres_when_a_wild_row_makes_the_others_tie(wild):
    assert_naive(np.vstack([sample("clustered", 7000, 2), [[wild, wild]]]), 0.3)


def test_naive_centres_on_a_plateau():
    assert_naive(np.indices((80, 80)).reshape(2, -1).T.astype(float), 0.1)


def test_naive_centres_on_real_patches(level):
    assert_naive(patches()[::12], 0.3)


@given(samples(least_rows=100, kinds=KINDS[:3]), st.integers(1, 60))
def test_n_clusters(X, k):
    assert_naive(X, 0.3, n_clusters=k)


def test_farthest_rows_fill_up_once_potentials_run_out():
    peaks = pc.subtractive([0, 0, 0, 1, 4, 10], 50, squash=100, n_clusters=4)
    assert peaks.centers[:, 0].tolist() == [1, 10, 4, 0]
    assert peaks.heights[1:].tolist() == [0, 0, 0]


def test_first_of_equal_rows_is_named():
    assert pc.subtractive([9, 1, 9, 1, 1], 0.5).indices.tolist() == [1, 0]


def test_bounds_clip_for_picking_only():
    peaks = pc.subtractive([[-50, 0], [-60, 0], [9, 9], [0, 100]], 0.2, bounds=[[0, 0], [10, 10]])
    assert peaks.centers.tolist() == [[0, 0], [0, 10], [9, 9]]
    assert peaks.labels.tolist() == [0, 0, 2, 1]
    assert_allclose(peaks.sigma, 2 / np.sqrt(8))


def test_sigma_and_radius_are_two_names_for_one_width():
    X = sample("clustered", 300, 3)
    by_radius = pc.subtractive(X, 0.3)
    by_sigma = pc.subtractive(X, sigma=by_radius.sigma)
    assert_array_equal(by_sigma.indices, by_radius.indices)
    assert_allclose(by_sigma.radius, 0.3)


def test_constant_column_is_left_out_of_predict():
    peaks = pc.subtractive([[0, 5], [1, 5], [10, 5], [11, 5]], 0.5)
    assert_allclose(peaks.sigma[1], 0.5 * 12e-4 / np.sqrt(8))
    assert peaks.predict([[10, 1e12], [1, -1e12]]).tolist() == peaks.labels[[2, 1]].tolist()


def test_wild_row_leaves_the_others_exact(level):
    X = sample("clustered", 900, 3)
    tame = pc.subtractive(X, sigma=1)
    wild = pc.subtractive(np.vstack([X, [[1e9, -1e9, 0]]]), sigma=1)
    assert_array_equal(wild.indices, tame.indices)
    assert_allclose(wild.heights, tame.heights, rtol=1e-13)


def test_memberships(level):
    X = sample("clustered", 300, 3)
    peaks = pc.subtractive(X, 0.3)
    bells = np.exp(-4 * naive.squares(X, peaks.centers, naive.scale_of(X, 0.3)))
    assert_allclose(peaks.memberships(X), bells / bells.sum(axis=1, keepdims=True), rtol=1e-11)
    assert_allclose(peaks.memberships([[1e4, 0, 0], [1e149, 0, 0]]).sum(axis=1), 1)


@pytest.mark.parametrize("kind", ["clustered", "uniform"])
def test_polish_ends_on_summits(level, kind):
    X = sample(kind, 2000, 2)
    scale = naive.scale_of(X, 0.3)
    peaks = pc.subtractive(X, 0.3, polish=True)
    bells = np.exp(-4 * naive.squares(peaks.centers, X, scale))
    assert_allclose(bells @ X / bells.sum(axis=1, keepdims=True), peaks.centers, atol=1e-7)
    assert (bells.sum(axis=1) > naive.potentials(X, scale, at=X[peaks.indices])).all()


def test_polish_merges_centres_unless_their_number_is_given():
    X = three_blobs(3000)[0][::3]
    assert len(pc.subtractive(X, 0.25).centers) > 1
    assert len(pc.subtractive(X, 0.25, polish=True).centers) == 1
    assert len(pc.subtractive(X, 0.25, polish=True, n_clusters=3).centers) == 3


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"radius": 0}, ValueError, "radius must be positive"),
        ({"radius": np.nan}, ValueError, "radius must be positive"),
        ({"radius": [1, 2, 3]}, ValueError, "one per column"),
        ({"radius": 1e-200}, ValueError, "too small"),
        ({"radius": 0.5, "sigma": 1}, ValueError, "not both"),
        ({"sigma": "wide"}, TypeError, "sigma must be a number"),
        ({"squash": 0}, ValueError, "squash"),
        ({"accept": 0.1}, ValueError, "reject"),
        ({"accept": 2}, ValueError, "accept"),
        ({"n_clusters": 0}, ValueError, "n_clusters"),
        ({"n_clusters": 2.5}, TypeError, "n_clusters"),
        ({"polish": "yes"}, TypeError, "polish"),
        ({"bounds": [[0, 0]]}, ValueError, "bounds must have shape"),
        ({"bounds": [[0, 1], [1, 0]]}, ValueError, "column 1"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=message):
        pc.subtractive(three_blobs()[0], **options)
