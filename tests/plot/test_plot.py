import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from samples import three_blobs

import peakcore as pc
from peakcore import plot

X, TRUTH = three_blobs()
NAME = "<b>$x_1$</b>"
TABLE = pd.DataFrame({NAME: X[:, 0], r"$\bad{$": X[:, 1]})
PEAKS = pc.quick_mountain(TABLE, 0.5, depth=2, refine=False)
WORDS = np.array([NAME, "_b", "c"])[TRUTH]


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax: plot.clusters(TABLE, PEAKS, ax=ax),
        lambda ax: plot.clusters(X, WORDS, ax=ax),
        lambda ax: plot.mountain(TABLE, PEAKS, 1, ax=ax),
        lambda ax: plot.ptree(TABLE, PEAKS, ax=ax),
        lambda ax: plot.dendrogram(pc.linkage(X[:9]), 3, names=WORDS[:9], ax=ax),
        lambda ax: plot.silhouette(X, WORDS, ax=ax),
    ],
)
def test_names_stay_text_on_given_and_new_axes(draw):
    given = pyplot.figure().add_subplot()
    assert draw(given) is given
    for ax in (given, draw(None)):
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            ax.figure.savefig(picture := io.StringIO(), format="svg")
        assert "&lt;b&gt;$x_1$&lt;/b&gt;</text>" in picture.getvalue()


def test_projection_keeps_distances_within_a_plane():
    wide = X @ np.linalg.qr(np.random.default_rng(0).normal(size=(7, 2)))[0].T
    dots, centers = plot.clusters(wide, pc.kmeans(wide, 3)).collections
    assert_allclose(pc.distances(np.asarray(dots.get_offsets())), pc.distances(X), atol=1e-9)
    assert len(centers.get_offsets()) == 3


def test_mixed_tables_one_column_and_many_rows():
    table = TABLE.assign(word=WORDS)
    assert len(plot.clusters(table, pc.kmedoids(table, 3)).collections) == 2
    assert plot.clusters(X[:, 0], TRUTH).get_ylabel() == "cluster"
    ax = plot.clusters(*three_blobs(30_000))
    assert (len(ax.images), len(ax.collections)) == (1, 0)


def test_revisions_flatten_the_mountain():
    peaks = pc.subtractive(X[:, 0], 0.2)
    fills = (plot.mountain(X[:, 0], peaks, r).collections[0] for r in (0, len(peaks.centers)))
    before, after = (fill.get_paths()[0].vertices[:, 1].max() for fill in fills)
    assert after < 0.1 * before
    with pytest.raises(ValueError, match="1 or 2 columns, not 3"):
        plot.mountain(np.eye(3), peaks)


def test_ptree_draws_each_split():
    assert len(plot.ptree(X, pc.ptree(X, 3)).collections[1].get_segments()) == 7


def test_dendrogram_shows_the_last_merges():
    Z = pc.linkage(X, "ward")
    ax = plot.dendrogram(Z, 3, max_leaves=3)
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["(50)"] * 3
    assert [line[1, 1] for line in ax.collections[0].get_segments()] == Z[-2:, 2].tolist()


def test_reachability_and_bic():
    walk, fit = pc.optics(X), pc.mixture(X)
    bars = plot.reachability(walk, walk.cut(eps=3)).collections[0]
    assert [bar.vertices[1, 1] for bar in bars.get_paths()][1:] == walk.reachability[
        walk.ordering[1:]
    ].tolist()
    *curves, chosen = plot.bic(fit).lines
    assert chosen.get_ydata() == min(min(curve.get_ydata()) for curve in curves)
