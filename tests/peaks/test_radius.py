import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import three_blobs
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import peakcore as pc


@pytest.mark.parametrize(("name", "count"), [("a2", 35), ("d31", 31), ("r15", 15), ("birch1", 100)])
def test_true_count_on_published_sets(data_file, name, count):
    X = np.load(data_file(f"battery/sipu_{name}.npz"))["X"]
    assert abs(len(pc.subtractive(X).centers) - count) <= count / 10


def test_blobs_in_many_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 384)) + 3 * rng.normal(size=(20, 384))[np.arange(1000) % 20]
    assert abs(len(pc.subtractive(X).centers) - 20) <= 2


@pytest.mark.parametrize("wild", [[1e9, 1e9], [-1e6, 0]])
def test_a_wild_row_changes_no_count(wild):
    assert len(pc.subtractive(np.vstack([three_blobs(900)[0], wild])).centers) == 3


@pytest.mark.parametrize("method", [pc.subtractive, pc.quick_mountain, pc.mountain])
def test_the_reported_radius_repeats_the_result(method):
    X = three_blobs(900)[0]
    peaks = method(X)
    assert_array_equal(method(X, peaks.radius).centers, peaks.centers)
    assert_array_equal(pc.potentials(X), pc.potentials(X, peaks.radius))


def test_many_like_columns_share_one_width():
    X, truth = load_digits(return_X_y=True)
    fit = pc.subtractive(X)
    assert_allclose(fit.sigma, fit.sigma[0])
    assert adjusted_rand_score(truth, fit.labels) > 0.45
