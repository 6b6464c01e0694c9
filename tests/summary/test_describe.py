import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import sample
from scipy import sparse
from sklearn.metrics import roc_auc_score

import peakcore as pc
from peakcore._base import costs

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


@pytest.mark.parametrize(("kind", "n"), [("lattice", 200), ("lattice", 5000), ("heavy", 700)])
def test_contrasts_and_medians(kind, n):
    X, labels = sample(kind, n, 30), np.arange(n) % 3
    summary = pc.describe(X, labels)
    expected = [[2 * roc_auc_score(labels == k, column) - 1 for column in X.T] for k in range(3)]
    assert_allclose(summary.contrasts, expected, atol=1e-12)
    assert_allclose(summary.typical[1], np.quantile(X[labels == 1], 0.5, axis=0, method="lower"))
    assert "10 columns that differ less" in str(summary)


def test_one_cluster():
    assert "nothing stands out" in str(pc.describe([[1, "a"], [2, "b"]], [0, 0]))


@pytest.fixture
def kept_sparse():
    """A small matrix would be unpacked."""
    with costs.forced(sparse_rows=True):
        yield


def passengers(n=300):
    rng, labels = np.random.default_rng(0), np.arange(n) % 3
    table = {
        "age": np.where(rng.random(n) < 0.2, np.nan, rng.integers(20, size=n) + 9 * labels),
        "sex": np.where(rng.random(n) < 0.1 + 0.4 * labels, "m", "f"),
        "saved": (rng.random(n) < 0.8 - 0.3 * labels).astype(int),
        "alone": rng.random(n) < 0.3,
        "port": np.array(list("ABCDE"))[rng.binomial(4, 0.2 + 0.3 * labels)],
        "deck": pd.Categorical.from_codes(rng.integers(-1, 3, n), list("zyx"), ordered=True),
        "cabin": [f"C{i // 6}" if i % 3 == 0 or i in (1, 4) else None for i in range(n)],
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(50, size=n), "D"),
    }
    return pd.DataFrame(table), labels


def counts(d, filled):
    rng = np.random.default_rng(0)
    X = rng.integers(-2, 4, (300, d)) * (rng.random((300, d)) < filled)
    X[:, :3] = (X[:, :3] > 0) * [1, -4, 7]
    return X


def assert_alike(found, wanted):
    for name in ("clusters", "columns", "typical", "kinds", "levels"):
        assert getattr(found, name) == getattr(wanted, name), name
    for name in ("contrasts", "gaps", "rates"):
        assert_allclose(getattr(found, name), getattr(wanted, name), atol=1e-12, err_msg=name)


@pytest.mark.parametrize("unit", [1, 0.1, 1e140, 1e-140])
@pytest.mark.parametrize("form", ["table", "sparse", "documents"])
def test_whole_weights_are_repeated_rows(form, unit, kept_sparse):
    X, labels = passengers()
    labels[:20] = [-1, 1, 7, -1] * 5
    weights = np.random.default_rng(1).integers(4, size=300) * (labels != 1)
    rows = np.arange(300).repeat(weights)
    if form != "table":
        X = sparse.csr_array(counts(30, 0.6) if form == "sparse" else counts(600, 0.02))
    found = pc.describe(X, labels, sample_weight=weights * unit)
    wanted = pc.describe(X.iloc[rows] if form == "table" else X[rows], labels[rows])
    assert found.clusters == (0, 2, 7, "noise")
    assert_alike(found, wanted)
    assert_allclose(found.sizes, wanted.sizes * unit)
    assert unit != 1 or found.traits == wanted.traits
    assert str(found).splitlines()[1].startswith("weight")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_weighted_definitions(form, kept_sparse):
    X, labels = counts(12, 0.8), np.arange(300) % 3
    weights = np.random.default_rng(2).random(300) * np.array([1, 1, 1e-20])[labels]
    summary = pc.describe(form(X), labels, sample_weight=weights)
    for i in range(3):
        own = labels == i
        medians = np.quantile(X[own], 0.5, axis=0, weights=weights[own], method="inverted_cdf")
        assert_array_equal(summary.typical[i], medians)
        signs = np.sign(X[own, None] - X[~own])
        shares = [weights[rows] / weights[rows].sum() for rows in (own, ~own)]
        assert_allclose(summary.contrasts[i], np.einsum("a,b,abj", *shares, signs), atol=1e-12)


def test_rates_and_gaps_against_pandas():
    table, labels = passengers()
    summary = pc.describe(table, labels)
    assert_allclose(summary.gaps, table.isna().groupby(labels).mean())
    assert summary.levels[:4] == ((1, "m"), (2, True), (3, True), (4, "A"))
    for (j, value), rates in zip(summary.levels, summary.rates.T, strict=True):
        column = table.iloc[:, j]
        assert_allclose(rates, (column == value)[column.notna()].groupby(labels).mean())
    lines = [line.split() for line in str(summary).splitlines()]
    assert ["saved", *(f"{x:.0%}" for x in table.saved.groupby(labels).mean())] in lines
    assert ["cabin", "missing", "0%", "98%", "100%"] in lines
    assert ["cabin", "varied", "varied", "missing"] in lines


def test_no_typical_value_is_invented():
    table, labels = passengers()
    table = table[["cabin"]].assign(name=[f"p{i}" for i in range(300)], tie=list("aabbcc") * 50)
    labels[[2, 5]] = 3
    summary = pc.describe(table, labels)
    assert [row[:2] for row in summary.typical] == [(None, None)] * 4
    assert summary.typical[0][2] is None
    assert ("cabin", "missing in 0%, elsewhere 99%") in summary.traits[0]
    for traits in summary.traits:
        assert all(name == "tie" or "missing" in remark for name, remark in traits)


def test_rare_gaps_are_a_note():
    X = pd.DataFrame({"x": [np.nan, *np.linspace(0, 1, 299)]})
    assert str(pc.describe(X, np.arange(300) % 2)).endswith("Seldom missing: x <1%.")


def test_sparse_columns_of_two_values(kept_sparse):
    X, labels = counts(30, 0.6), np.arange(300) % 3
    X[:, 3:7] = np.where(X[:, 3:7] > 0, [1, 2, -1, 300], [-1, 5, -3, 300])
    X[:, 7], X[:, 8] = np.sign(X[:, 7]), np.arange(300)
    found, wanted = pc.describe(sparse.csr_array(X), labels), pc.describe(X, labels)
    assert_alike(found, wanted)
    assert found.kinds[:8] == ("two-valued",) * 6 + ("ordered",) * 2
    assert found.cautions == wanted.cautions
    assert [j for j, _ in found.cautions] == [8]


def test_documents_show_the_words_that_they_have():
    X, labels = abs(counts(600, 0.02)), np.arange(300) % 3
    X[labels == 0, 9] = 2
    summary = pc.describe(sparse.csr_array(X), labels)
    assert_allclose(summary.rates, pd.DataFrame(X > 0).groupby(labels).mean())
    assert summary.traits[0][0] == (9, "high")
    assert {remark for traits in summary.traits for _, remark in traits} == {"high"}


def test_row_numbers_and_names_are_pointed_out():
    table, labels = passengers()
    assert pc.describe(table, labels).cautions == ()
    ids = np.random.default_rng(0).permutation(300) + 1000
    summary = pc.describe(table.assign(id=ids, price=ids * 7, name=[f"p{i}" for i in ids]), labels)
    assert [name for name, _ in summary.cautions] == ["id", "name"]
    assert "Caution: id only numbers the rows" in str(summary)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_swamping_units_are_pointed_out_where_they_made_the_clusters(form, kept_sparse):
    X = np.random.default_rng(0).normal(size=(300, 3)) + np.arange(300)[:, None] % 2 * [9, 0, 9]
    X[:, 1] *= 1000
    ((column, remark),) = pc.describe(form(X), pc.kmeans(X, 2)).cautions
    assert (column, remark.split()[0]) == (1, "swamps")
    assert pc.describe(form(X), pc.kmeans(X, 2, scale="zscore")).cautions == ()
    X[:, 1:] /= [1000, 4]
    assert pc.describe(form(X), X[:, 0] > 4).cautions == ()


@pytest.mark.parametrize("n", [30, 900])
def test_extreme_numbers(n):
    X = np.tile([[np.inf, 1e308, 1], [-np.inf, -1e308, 2], [0, 0, 3]], (n // 3, 1))
    assert_array_equal(pc.describe(X, labels := np.arange(n) % 3).typical, X[:3])
    assert pc.describe(2**62 + labels, labels).contrasts[:, 0].tolist() == [-1, 0, 1]


def test_tables():
    table, labels = passengers()
    labels[:9] = -1
    summary, groups = pc.describe(table, labels), labels % 4
    frame, other = summary.to_pandas(), summary.to_polars()
    assert (frame.index.name, frame.index.tolist()) == ("cluster", [0, 1, 2, "noise"])
    assert frame.columns[:5].tolist() == ["rows", "age", "age missing", "sex = m", "saved"]
    assert_array_equal(frame["rows"], np.bincount(groups))
    assert_array_equal(frame["age"], table.age.groupby(groups).quantile(interpolation="lower"))
    assert_allclose(frame["sex = m"], (table.sex == "m").groupby(groups).mean())
    assert_allclose(frame["age missing"], table.age.isna().groupby(groups).mean())
    assert other.columns == ["cluster", *frame.columns]
    assert other["cluster"].to_list() == ["0", "1", "2", "noise"]
    for name in ("rows", "age", "saved", "day", "traits"):
        assert other[name].to_list() == frame[name].tolist()


def test_titles_in_tables_never_clash():
    X = pd.DataFrame({"rows": [5, 6, 9], "cluster": [1, 2, 3], 0: [1, 2, 4], "0": ["a", 1, 1.5]})
    summary = pc.describe(X, [0, 0, 1])
    assert summary.to_pandas()[["rows", "rows_"]].to_numpy().tolist() == [[5, 2], [9, 1]]
    titles = ["cluster_", "rows_", "rows", "cluster", "0", "0_", "traits"]
    assert summary.to_polars().columns == titles


def test_values_and_cautions_stay_text():
    X = pd.DataFrame({NAME: range(30), "<u>": ["<i>", "<s>"] * 15, "<p>": [None] + [1] * 29})
    html = pc.describe(X, ["<a>"] * 30)._repr_html_()
    assert "&lt;u&gt; = &lt;s&gt;" in html
    assert not any(tag in html for tag in ("<a>", "<b>", "<p>", "<s>", "<u>"))


def test_a_summary_pickles():
    summary = pc.describe(*passengers(), sample_weight=np.arange(300))
    assert str(pickle.loads(pickle.dumps(summary))) == str(summary)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1], "one value for each of the 3 rows"),
        ([1, -1, 1], "negative in row 1"),
        ([0, 0, 0], "zero for all rows"),
        ([1, np.nan, 1], "sample_weight.*row 1"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        pc.describe([1, 2, 3], [0, 0, 1], sample_weight=weights)
