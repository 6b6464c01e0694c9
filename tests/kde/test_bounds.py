"""Every bound contains the true sum, and `potentials` keeps within its tolerance."""

import naive_peaks as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, patches, sample, samples

import peakcore as pc
from peakcore._base.team import Team
from peakcore._inputs.arrays import read
from peakcore._kde.mesh import MeshTransform
from peakcore._kde.paths import upper_bounds
from peakcore._kde.pca_bound import pca_points
from peakcore._kde.planner import USUAL_NODES, Planner
from peakcore._kde.tiles import IntegerTiles, Tiles
from peakcore._peaks.in_memory import InMemoryPeaks
from peakcore._peaks.picking import USUAL_RULES
from peakcore._simd import dispatch

radii = st.sampled_from([0.05, 0.3, 1.0, 3.0])


def kde_of(X, radius):
    weights = np.random.default_rng(0).lognormal(0, 2, len(X))
    options = {"sigma": None, "bounds": None, "rules": USUAL_RULES, "team": Team()}
    return InMemoryPeaks(read(X, Team()), radius=radius, sample_weight=weights, **options).kde


def truth(kde):
    return naive.potentials(kde.points, kde.scale, kde.weights)


@given(samples(900), radii, st.sampled_from([1e-9, 1.0, 1e3]))
def test_float32_tiles_bound_from_above(level, X, radius, slack):
    kde = kde_of(X, radius)
    tiles, P = Tiles(kde, single=True), truth(kde)
    bounds = tiles.at_sites(slack, Team())
    assert (bounds >= P[kde.order]).all()
    assert (bounds <= 1.5 * (P[kde.order] + slack)).all()
    assert (tiles.at(kde.points, Team()) >= P).all()


@given(samples(900), st.sampled_from([0.001, 0.05, 0.3, 1.0, 3.0]), st.booleans())
def test_integer_tiles_bound_from_above(level, X, radius, vnni):
    dispatch.use(level, vnni)
    kde = kde_of(X, radius)
    tiles, P = IntegerTiles(kde, Team()), truth(kde)
    bounds = tiles.at_sites(1e-9, Team())
    assert (bounds >= P[kde.order]).all()
    assert (tiles.at(kde.points, Team()) >= P).all()
    assert not tiles.are_close or np.median(bounds / P[kde.order]) < 1.1


@given(
    samples(300, 3, least_rows=30),
    st.sampled_from([0.4, 1.0]),
    st.sampled_from([0.7, 0.3, 0.12]),
    st.sampled_from([8, 16]),
)
def test_mesh_error_bound(level, X, radius, spacing, order):
    kde = kde_of(X, radius)
    mesh = MeshTransform(X.min(axis=0), X.max(axis=0), kde.scale, spacing, order)
    sums, P = mesh.potentials(kde.points, kde.weights, kde.points, Team()), truth(kde)
    allowed = mesh.error_per_weight * kde.total_weight + mesh.relative_error(kde.n) * P
    assert (abs(sums - P) <= allowed).all()


@pytest.mark.parametrize("kind", KINDS)
def test_mesh_in_four_columns(level, kind):
    kde = kde_of(sample(kind, 300, 4), 0.7)
    mesh = MeshTransform(kde.points.min(axis=0), kde.points.max(axis=0), kde.scale, 0.3, 8)
    sums = mesh.potentials(kde.points, kde.weights, kde.points, Team())
    assert abs(sums - truth(kde)).max() <= mesh.error_per_weight * kde.total_weight


@given(samples(least_rows=2), radii)
def test_pca_points_are_no_farther_apart(X, radius):
    scale, d = naive.scale_of(X, radius), X.shape[1]
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(d, d)))[0][:, : d // 2 + 1]
    projections = pca_points(X, X.mean(axis=0), scale, axes, Team())
    apart = naive.squares(projections, projections, np.ones(projections.shape[1]))
    assert (apart <= naive.squares(X, X, scale) * (1 + 1e-12) + 1e-9).all()


def test_pca_path_bounds_real_patches():
    kde = kde_of(patches(), 0.3)
    bounds, tighteners = upper_bounds(kde, Team())
    assert len(tighteners) == 2
    assert (bounds >= kde.potentials(kde.points[kde.order], Team())).all()


@given(samples(), st.sampled_from([1e-4, 0.05, 0.5, 3.0]), st.sampled_from([1e-3, 1e-9, 1e-12]))
def test_potentials(level, X, radius, rtol):
    scale = naive.scale_of(X, radius)
    assert_allclose(pc.potentials(X, radius, rtol=rtol), naive.potentials(X, scale), rtol=rtol)
    at = X * 1.3 + 0.1
    found = pc.potentials(X, radius, at=at, rtol=rtol)
    assert_allclose(found, naive.potentials(X, scale, at=at), rtol=rtol, atol=1e-300)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("d", "rtol"), [(1, 1e-9), (2, 1e-9), (2, 1e-3), (3, 1e-6), (9, 1e-9)])
def test_potentials_of_many_rows(kind, d, rtol):
    X = sample(kind, 12_000, d)
    scale, at = naive.scale_of(X, 0.3), X * 1.1
    expected = naive.potentials(X, scale, at=X[::30])
    assert_allclose(pc.potentials(X, 0.3, rtol=rtol)[::30], expected, rtol=rtol)
    expected = naive.potentials(X, scale, at=at[::30])
    assert_allclose(pc.potentials(X, 0.3, at=at, rtol=rtol)[::30], expected, rtol=rtol)


@pytest.mark.large
def test_potentials_on_a_fine_mesh_in_four_columns(monkeypatch):
    X, plans, sums = sample("clustered", 700_000, 4), [], Planner._sums
    monkeypatch.setattr(Planner, "_sums", lambda self, plan: plans.append(plan) or sums(self, plan))
    found = pc.potentials(X, 0.3, rtol=1e-6)
    assert [plan.mesh.n_nodes > USUAL_NODES + X.size / 2 for plan in plans] == [True]
    rows = np.append(found.argsort()[:30], np.arange(0, len(X), 7000))
    assert_allclose(found[rows], naive.potentials(X, naive.scale_of(X, 0.3), at=X[rows]), rtol=1e-6)


def test_potentials_at_rows_of_weight_zero():
    X, weights = sample("uniform", 200, 2), np.arange(200) % 3.0
    expected = naive.potentials(X, naive.scale_of(X, 0.2, weights), weights)
    assert_allclose(pc.potentials(X, 0.2, sample_weight=weights), expected, rtol=1e-9)


@pytest.mark.parametrize("d", [2, 9])
def test_same_bits_on_any_number_of_threads(d):
    X = sample("clustered", 12_000, d)
    assert_array_equal(pc.potentials(X, 0.2, n_threads=1), pc.potentials(X, 0.2, n_threads=5))
