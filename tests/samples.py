"""Data of many shapes, and comparisons of results."""

import sysconfig
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import import_module

import numpy as np
from hypothesis import strategies as st

import peakcore as pc
from peakcore._base.team import Team
from peakcore._metrics.encoding import encode

# Polars has no build for free-threaded Python.
pl = None if sysconfig.get_config_var("Py_GIL_DISABLED") else import_module("polars")
POLARS = [pl.DataFrame] if pl else []
KINDS = ("clustered", "uniform", "heavy", "lattice")


def sample(kind, n, d, seed=0):
    rng = np.random.default_rng(seed)
    if kind == "clustered":
        return rng.uniform(-10, 10, (6, d))[rng.integers(6, size=n)] + rng.normal(size=(n, d))
    if kind == "uniform":
        return rng.random((n, d))
    if kind == "heavy":
        return rng.standard_t(1.5, (n, d))
    return rng.integers(0, 7, (n, d)).astype(float)


def samples(most_rows=400, most_columns=20, least_rows=1, kinds=KINDS):
    sizes = st.integers(least_rows, most_rows), st.integers(1, most_columns)
    return st.builds(sample, st.sampled_from(kinds), *sizes, st.integers(0, 999))


def three_blobs(n=150, d=2):
    """Rows and their true labels."""
    labels = np.arange(n) % 3
    centers = np.resize([[0, 0], [20, 3], [6, 20]], (3, 2)).repeat(-(-d // 2), axis=1)[:, :d]
    return centers[labels] + np.random.default_rng(0).normal(size=(n, d)), labels


@cache
def patches():
    from sklearn.datasets import load_sample_image

    grey = load_sample_image("china.jpg").mean(axis=2)
    windows = np.lib.stride_tricks.sliding_window_view(grey, (4, 6))[::3, ::3]
    return windows.reshape(-1, 24)


def canonical(labels):
    """Labels renumbered in order of first appearance, so that equal partitions are equal."""
    numbers = {-1: -1}
    return [numbers.setdefault(label, len(numbers) - 1) for label in np.asarray(labels).tolist()]


def assert_identical(a, b):
    if is_dataclass(a):
        a, b = ({field.name: getattr(x, field.name) for field in fields(x)} for x in (a, b))
    np.testing.assert_equal(a, b)


METRICS = ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "hamming", "jaccard")
METRICS += ("dice", "braycurtis", "canberra", "seuclidean", "mahalanobis")
METRICS += ("correlation", "haversine", "gower", pc.Minkowski(3), pc.Minkowski(0.5))


def suited(X, metric):
    """X, changed so that the metric takes it and finds some structure in it."""
    if metric == "haversine":
        return np.column_stack([np.sin(X[:, 0] / 7), np.sin(X[:, -1] / 5) * 3])
    if metric in ("hamming", "jaccard", "dice"):
        return X.round() % 3
    if metric == "correlation":
        return np.column_stack([X, np.full((len(X), 2), [-0.5, 3.25])])
    return X + 0.25


def all_distances(X, metric, weights):
    """`pc.distances`, which takes no weights, for metrics whose scale depends on them too."""
    if metric not in ("seuclidean", "mahalanobis"):
        return pc.distances(X, metric=metric)
    return pc.distances(
        encode(X, metric, Team(), sample_weight=weights).space.points, metric="euclidean"
    )


def documents(n, n_columns=1000, seed=0):
    """Unit rows of a few words each, mostly from one of six topics; and those topics."""
    from scipy import sparse

    rng, topics = np.random.default_rng(seed), np.arange(n) % 6
    own = topics[:, None] * 20 + rng.integers(20, size=(n, 5))
    words = np.hstack([own * (n_columns // 120), rng.integers(n_columns, size=(n, 2))])
    cells = np.arange(n).repeat(7), words.ravel()
    X = sparse.csr_array((rng.uniform(1, 2, words.size), cells), (n, n_columns))
    return sparse.csr_array(X / np.sqrt((X**2).sum(axis=1))[:, None]), topics
