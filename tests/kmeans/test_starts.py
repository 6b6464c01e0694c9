"""Starts for many centres, and for long tails."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import assert_identical, patches, sample
from sklearn.cluster import KMeans

import peakcore as pc
from peakcore._base.samples import even_offsets
from peakcore._base.team import Team
from peakcore._kmeans.coreset import coreset
from peakcore._metrics.space import Space
from peakcore._metrics.traits import SQUARED
from peakcore._neighbors.batch_seeding import plus_plus_in_batches
from peakcore._neighbors.seeding import plus_plus


def blobs(k, n, d):
    rng = np.random.default_rng(0)
    return rng.uniform(-30, 30, (k, d))[np.arange(n) % k] + rng.normal(size=(n, d))


def sensors():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(20_000, 6)) + 3 * rng.integers(0, 3, (20_000, 1))
    X[rng.choice(len(X), 40), rng.integers(0, 6, 40)] = rng.lognormal(6, 1.5, 40)
    return X


TAILS = {
    "sensors": sensors(),
    "log-normal": np.random.default_rng(0).lognormal(0, 1.5, (10_000, 5)),
    "Student": np.random.default_rng(0).standard_t(2, (10_000, 4)),
}


def cost(X, rows, weights=1):
    return (pc.nearest(X, X[rows])[1] ** 2 * weights).sum()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "X", [patches()[::4], blobs(120, 6000, 20), sensors()], ids=["patches", "blobs", "sensors"]
)
def test_seeding_in_batches_is_as_good_as_one_by_one(level, X, weighted):
    X, found = np.ascontiguousarray(X), []
    weights = np.arange(len(X)) % 4.0 if weighted else None
    for seed in range(5):
        rng = np.random.default_rng(seed)
        rows = plus_plus_in_batches(X, weights, 120, rng, Team())
        assert len(np.unique(X[rows], axis=0)) == 120 and (weights is None or weights[rows].all())
        both = rows, plus_plus(Space(X, SQUARED), weights, 120, rng, Team())
        found.append([cost(X, each, 1 if weights is None else weights) for each in both])
    batches, singly = np.median(found, axis=0)
    assert batches < 1.02 * singly


def test_as_many_centres_as_distinct_rows():
    X = np.tile(sample("uniform", 100, 30), (50, 1))
    for init in ("k-means++", "divide"):
        assert pc.kmeans(X, 100, init=init).inertia == 0


@pytest.mark.parametrize("init", ["k-means++", "divide"])
def test_threads_change_nothing(init):
    X = patches()[::3]
    options = {"init": init, "max_iter": 3}
    assert_identical(*(pc.kmeans(X, 300, n_threads=n, **options) for n in (1, 3)))


@pytest.mark.parametrize("k", [1, 8, 97, 400])
@pytest.mark.parametrize("spherical", [False, True])
def test_dividing_needs_few_iterations(k, spherical):
    X = patches()[::2] + 1
    fit = pc.kmeans(X, k, init="divide", max_iter=2, spherical=spherical)
    assert len(np.unique(fit.centers, axis=0)) == k
    assert fit.inertia < 1.1 * pc.kmeans(X, k, spherical=spherical).inertia


def test_dividing_follows_the_weights():
    X = np.vstack([patches()[::6], patches()[::6] + 1000])
    weights = np.repeat([1, 0], len(X) // 2)
    fit = pc.kmeans(X, 150, init="divide", max_iter=1, sample_weight=weights)
    assert fit.centers.max() < 256


@pytest.mark.parametrize("name", TAILS)
def test_a_coreset_keeps_weights_and_costs(name):
    X = TAILS[name]
    labels, apart = pc.nearest(X, pc.kmeans(X, 20).centers)
    rows, weights = coreset(labels, apart**2, np.ones(len(X)), even_offsets(2000))
    assert len(rows) < 3000 and len(np.unique(labels[rows])) == 20
    assert_allclose(weights.sum(), len(X), rtol=0.03)
    other = pc.nearest(X, pc.kmeans(X, 20, random_state=1).centers)[1] ** 2
    assert_allclose(other[rows] @ weights, other.sum(), rtol=0.03)


@pytest.mark.parametrize("name", TAILS)
@pytest.mark.parametrize("k", [5, 20])
def test_long_tails(name, k):
    X = TAILS[name]
    theirs = [KMeans(k, n_init=1, random_state=seed).fit(X).inertia_ for seed in range(10)]
    assert pc.kmeans(X, k, init="peaks").inertia < 1.05 * np.mean(theirs)
    for seed in range(3):
        assert pc.kmeans(X, k, polish=True, random_state=seed).inertia < 1.005 * min(theirs)
