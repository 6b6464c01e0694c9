"""Costs choose among paths, so each path is forced in turn, and none may change a result."""

import naive_peaks as naive
import numpy as np
import pytest
from methods import FUNCTIONS, METHODS, every_function
from numpy.testing import assert_allclose
from samples import assert_identical, documents, sample

import peakcore as pc
from peakcore._base import costs

CROWD = sample("uniform", 1200, 20)


def rows_for(function, d, n=900):
    return sample("clustered", n, min(d, 3) if function is METHODS["mountain"] else d)


def answer(result):
    return getattr(result, "labels", getattr(result, "leaves", result))


@every_function
@pytest.mark.parametrize("d", [2, 24])
def test_every_path_gives_the_same_answer(function, d):
    rows = rows_for(function, d, 300)
    expected = answer(function(rows))
    for path in costs.PATHS:
        for taken in (True, False):
            with costs.forced(**{path: taken}):
                found = answer(function(rows))
            if isinstance(found, np.ndarray) and found.dtype.kind == "f":
                assert_allclose(found, expected, rtol=2e-9, atol=1e-13, err_msg=path)
            else:
                np.testing.assert_equal(found, expected, err_msg=path)


@every_function
@pytest.mark.parametrize("d", [3, 24])
def test_same_bits_when_every_job_is_shared(function, d):
    rows, count = rows_for(function, d), [30] * (function in METHODS.values())
    alone = function(rows, *count, n_threads=1)
    with costs.forced(threads=True):
        for n_threads in (2, 7, 64):
            assert_identical(function(rows, *count, n_threads=n_threads), alone)


def test_every_path_is_asked_about():
    asked = set()

    class Wish:
        def __init__(self, path):
            self.path = path

        def __bool__(self):
            asked.add(self.path)
            return False

    for path in costs.PATHS:
        with costs.forced(**{path: Wish(path)}):
            for function in FUNCTIONS.values():
                if path not in asked:
                    function(rows_for(function, 24, 600))
                    function(rows_for(function, 2, 600))
            pc.subtractive(CROWD, 0.3)
            pc.kmeans(sample("uniform", 5000, 64), 32, max_iter=1)
            pc.neighbors(documents(200)[0], 3, metric="cosine")
    assert asked == set(costs.PATHS)


def test_labels_when_most_rows_are_centres():
    X = sample("uniform", 2600, 20).astype(np.float32)
    X[:300] = X[300:600] + np.float32(1e-3) * (np.arange(300) % 2)[:, None]
    peaks = pc.subtractive(X, 0.3, reject=0.05)
    assert len(peaks.centers) > 2000
    np.testing.assert_equal(
        peaks.labels, naive.squares(X, peaks.centers, naive.scale_of(X, 0.3)).argmin(1)
    )


@pytest.mark.parametrize("path", ["dense_picking", "pca_bound", "float32_tiles"])
@pytest.mark.parametrize("radius", [0.3, 0.9, 1.3])
def test_paths_when_most_rows_are_centres(path, radius):
    scale = naive.scale_of(CROWD, radius)
    expected = naive.pick(CROWD, naive.potentials(CROWD, scale), scale)[0]
    for taken in (True, False):
        with costs.forced(**{path: taken}):
            np.testing.assert_equal(pc.subtractive(CROWD, radius).indices, expected)
