import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import three_blobs

import peakcore as pc
from peakcore import plot
from peakcore.estimators import SugenoRegressor

X, TRUTH = three_blobs()
TABLE = pd.DataFrame(X, columns=["a", "$b$"])


def test_the_curves_are_those_that_the_rules_predict_with():
    model = SugenoRegressor(0.4).fit(X[:, :1], X[:, 1])
    lines = plot.memberships(model).lines
    steps, curves = lines[0].get_xdata(), np.array([line.get_ydata() for line in lines])
    outputs = model.coef_[:, :1] * steps + model.coef_[:, 1:]
    assert_allclose(np.average(outputs, axis=0, weights=curves), model.predict(steps[:, None]))


@pytest.mark.parametrize(
    "model", [SugenoRegressor(0.4).fit(TABLE, TRUTH), pc.fuzzy_cmeans(TABLE, 3, scale="zscore")]
)
def test_each_curve_tops_at_its_centre(model):
    centers = model.centers_ if isinstance(model, SugenoRegressor) else model.centers
    for column in (1, -1, "$b$"):
        ax = plot.memberships(model, column)
        tops = [line.get_xydata()[line.get_ydata().argmax()] for line in ax.lines]
        assert_allclose(tops, [(center, 1) for center in centers[:, 1]])
        assert (ax.get_xlabel(), ax.xaxis.label.get_parse_math()) == ("$b$", False)
    for column in (2, "c"):
        with pytest.raises(ValueError, match="a number below 2 or one of"):
            plot.memberships(model, column)


def test_shares_along_the_only_column_sum_to_one():
    lines = plot.memberships(pc.fuzzy_cmeans(X[:, 0], 3)).lines
    assert_allclose(sum(line.get_ydata() for line in lines), 1)


@pytest.mark.parametrize("model", [SugenoRegressor(), pc.kmeans(X, 3)])
def test_other_models_are_refused(model):
    with pytest.raises(TypeError, match="a fitted SugenoRegressor or a result of fuzzy_cmeans"):
        plot.memberships(model)


def test_plots_need_neither_scikit_learn_nor_scipy():
    code = "import sys, peakcore.plot; print({'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
