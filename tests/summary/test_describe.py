import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import sample
from sklearn.metrics import roc_auc_score

import peakcore as pc

NAME = "<b>$x_1$</b>"


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame])
def test_mixed_table(table):
    columns = {
        NAME: [1.5, 2.5, 3.5, 10.0, 12.0, None],
        "kind": ["a", "a", "<i>", "c", "c", "a"],
        "day": [dt.datetime(2020, 1, day) for day in (1, 9, 5, 2, 8, 3)],
    }
    summary = pc.describe(table(columns), [4, 4, 4, 7, 7, -1])
    assert (summary.clusters, summary.sizes.tolist()) == ((4, 7, "noise"), [3, 2, 1])
    assert summary.typical[0] == (2.5, "a", dt.datetime(2020, 1, 5))
    assert summary.typical[2][0] is None
    assert summary.traits[1] == ((NAME, "high"), ("kind", "c in 100%, elsewhere 0%"))
    assert f"4: {NAME} low" in str(summary)
    html = summary._repr_html_()
    assert "&lt;b&gt;$x_1$&lt;/b&gt;" in html
    assert "<b>" not in html
    assert "<i>" not in html


def test_contrasts_and_medians():
    X, labels = sample("lattice", 200, 30), np.arange(200) % 3
    summary = pc.describe(X, labels)
    expected = [[2 * roc_auc_score(labels == k, column) - 1 for column in X.T] for k in range(3)]
    assert_allclose(summary.contrasts, expected, atol=1e-12)
    assert_allclose(summary.typical[1], np.quantile(X[labels == 1], 0.5, axis=0, method="lower"))
    assert "10 columns that differ less" in str(summary)


def test_one_cluster():
    assert "nothing stands out" in str(pc.describe([[1, "a"], [2, "b"]], [0, 0]))
