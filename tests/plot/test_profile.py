import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import sparse

import peakcore as pc
from peakcore import plot

LABELS = np.arange(90) % 3
TABLE = pd.DataFrame(
    {
        "alike": np.arange(90) // 3,
        "size": LABELS * 10 + np.arange(90) % 2,
        "kind": np.where(np.arange(90) < 72, np.array(list("abc"))[LABELS], "a"),
        "note": np.where((LABELS == 1) & (np.arange(90) < 45), np.nan, 1),
    }
)


@pytest.fixture(autouse=True)
def offscreen():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


def titles(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_lines_cells_and_colours():
    ax = plot.profile(pc.describe(TABLE, LABELS))
    assert titles(ax) == ["size", "kind = a", "kind = b", "kind = c", "note missing"]
    assert [each.get_text() for each in ax.texts[:6]] == ["0", "10", "20", "100%", "20%", "20%"]
    flags = [*(TABLE.kind == kind for kind in "abc"), TABLE.note.isna()]
    excess = [[x[i == LABELS].mean() - x[i != LABELS].mean() for i in range(3)] for x in flags]
    assert_allclose(ax.images[0].get_array(), [[-1, 0, 1], *excess], atol=1e-12)


def test_every_topic_gets_a_word():
    rng = np.random.default_rng(0)
    X = 1.0 * (rng.random((90, 500)) < 0.005)
    X[LABELS == 2, :9] = 1
    X[:45:3, 300], X[1:30:3, 200] = 0.5, 0.7
    ax = plot.profile(pc.describe(sparse.csr_array(X), LABELS), max_columns=3)
    assert titles(ax)[:2] == ["column 300", "column 200"]
    assert ax.images[0].get_array().argmax(axis=1).tolist() == [0, 1, 2]


def test_names_stay_text_on_given_and_new_axes():
    X = pd.DataFrame({"<b>$x$": ["$a$", r"$\bad{$"] * 3})
    summary = pc.describe(X, ["$u$", "$v$"] * 3)
    given = pyplot.figure().add_subplot()
    assert plot.profile(summary, ax=given) is given
    for ax in (given, plot.profile(summary)):
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            ax.figure.savefig(picture := io.StringIO(), format="svg")
        assert "&lt;b&gt;$x$ = $a$</text>" in picture.getvalue()
        assert "$u$</text>" in picture.getvalue()


@pytest.mark.parametrize(
    ("X", "labels"),
    [(TABLE, [0] * 90), (TABLE, range(90)), (list("abc"), [0, 0, -1]), ([None, None], [0, 1])],
)
def test_odd_summaries_draw(X, labels):
    summary = pc.describe(X, labels)
    ax = plot.profile(summary)
    ax.figure.canvas.draw()
    assert ax.images[0].get_array().shape == (len(titles(ax)), len(summary.clusters))


def test_bad_arguments():
    with pytest.raises(TypeError, match=r"describe\(X, labels\)"):
        plot.profile(pc.kmeans([1, 2], 1))
    with pytest.raises(ValueError, match="max_columns must be at least 1"):
        plot.profile(pc.describe(TABLE, LABELS), max_columns=0)
