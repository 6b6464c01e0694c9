import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from samples import canonical, three_blobs
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

import peakcore as pc

X, TRUTH = three_blobs(600)


@pytest.mark.parametrize(
    ("load", "least"), [(datasets.load_wine, 0.8), (datasets.load_breast_cancer, 0.7)]
)
def test_columns_in_unlike_units(load, least):
    rows, truth = load(return_X_y=True)
    fit = pc.cluster(rows)
    assert adjusted_rand_score(truth, fit.labels) > least
    assert_array_equal(fit.predict(rows[::7]), fit.labels[::7])


def test_later_rows_of_a_standardised_table_may_have_gaps():
    rows = datasets.load_wine().data
    fit, later = pc.cluster(rows), rows.copy()
    later[:, 2] = np.nan
    assert (fit.predict(later) == fit.labels).mean() > 0.9


def test_like_columns_keep_their_units():
    for rows in (datasets.load_digits().data, datasets.load_iris().data):
        assert_array_equal(pc.cluster(rows).labels, pc.cluster(rows, scale=None).labels)


@pytest.mark.parametrize("make", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_gaps_make_no_clusters(make):
    rows, truth = three_blobs(600, 4)
    rows[np.random.default_rng(0).random(rows.shape) < 0.15] = np.nan
    rows[5] = np.nan
    fit = pc.cluster(make(rows))
    assert fit.n_clusters == 3
    assert fit.labels[5] == -1
    assert adjusted_rand_score(truth, fit.labels) > 0.9
    assert_array_equal(fit.predict(make(rows)), fit.labels)


def test_categories_that_go_together():
    rng = np.random.default_rng(0)
    answers = np.where(rng.random((600, 12)) < 0.7, TRUTH[:, None], rng.integers(3, size=(600, 12)))
    table = pd.DataFrame(np.array(list("abc"))[answers])
    fit = pc.cluster(table)
    assert adjusted_rand_score(TRUTH, fit.labels) > 0.95
    later = table.iloc[:30].copy()
    later[0] = "unseen"
    assert_array_equal(fit.predict(later), fit.labels[:30])
    assert canonical(pc.cluster(table[[0]]).labels) == canonical(answers[:, 0])


def test_codes_names_and_row_numbers_change_nothing():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"grams": X[:, 0] * 1000, "metres": X[:, 1]})
    more = table.assign(
        year=rng.integers(2007, 2010, 600),
        id=rng.permutation(600) + 1000,
        name=[f"person {chr(0x4E00 + i)}" for i in range(600)],
        nothing=None,
    )
    assert adjusted_rand_score(TRUTH, pc.cluster(table).labels) > 0.99
    assert_array_equal(pc.cluster(more).labels, pc.cluster(table).labels)
    assert isinstance(pc.cluster(more.drop(columns="nothing"), scale=None).metric, pc.Gower)
