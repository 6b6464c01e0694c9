"""What earlier versions pickled still opens whole, and answers as it did."""

import gzip
import io
import pickle
import subprocess
import sys
from dataclasses import fields, is_dataclass
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import three_blobs
from stored.catalogue import FOLDER, answers, attributes, catalogue, loaded

import peakcore as pc
from peakcore import estimators
from peakcore._base.stored import FORMAT

CATALOGUES = {
    file.name.split(".")[0]: pickle.loads(gzip.decompress(file.read_bytes()))
    for file in sorted(FOLDER.glob("format-*.pickle.gz"))
}
ENTRIES = [(file, name) for file, (_, entries) in CATALOGUES.items() for name in entries]
PUBLIC = {"peakcore", "peakcore.estimators", "builtins", "datetime", "polars.dataframe.frame"}

current = cache(catalogue)


def assert_same(found, expected):
    """Newer versions may know more."""
    for name, value in expected.items():
        if isinstance(value, np.ndarray):
            tolerance = 1e-5 if value.dtype == np.float32 else 1e-11
            assert_allclose(found[name], value, rtol=tolerance, atol=tolerance, err_msg=name)
        else:
            np.testing.assert_equal(found[name], value, err_msg=name)


def assert_whole(thing):
    names = [each.name for each in fields(thing)] if is_dataclass(thing) else thing.get_params()
    assert set(names) <= set(vars(thing))


def modules_in(stored):
    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            modules.add(module)
            return super().find_class(module, name)

    modules = set()
    Recorder(io.BytesIO(stored)).load()
    return {module for module in modules if not module.startswith("numpy")}


@pytest.mark.parametrize(("file", "name"), ENTRIES)
def test_stored_things_answer_as_they_did(file, name):
    sets, entries = CATALOGUES[file]
    data, stored, expected_attributes, expected_answers = entries[name]
    first = pickle.loads(stored)
    again = pickle.dumps(first)
    assert modules_in(again) <= PUBLIC
    for thing in (first, pickle.loads(again)):
        assert_whole(thing)
        assert_same(attributes(thing), expected_attributes)
        assert_same(answers(thing, loaded(data, sets[data])), expected_answers)


def test_the_first_release():
    X, truth = three_blobs(45)
    table = pd.DataFrame({"x": X[:, 0], "kind": np.array(list("abc"))[truth]})
    for thing, expected in pickle.loads((FOLDER / "0.1.0.pickle").read_bytes()):
        assert_whole(thing)
        if isinstance(expected, str):
            assert repr(thing) == expected
        elif isinstance(thing, pc.Reachability):
            assert_allclose(thing.cut(xi=0.1), expected)
        elif hasattr(thing, "predict"):
            mixed = isinstance(getattr(thing, "metric", None), pc.Gower)
            assert_allclose(thing.predict(table if mixed else X), expected)
        else:
            assert_allclose(thing.labels_, expected)


def test_the_current_format_has_its_catalogue():
    """If this fails, what is stored has changed: add a migration, and store a new catalogue."""
    stored, now = CATALOGUES[f"format-{FORMAT}"][1], current()[1]
    for name in stored.keys() & now.keys():
        old, new = (vars(pickle.loads(each[name][1])) for each in (stored, now))
        assert old.keys() == new.keys(), name
        assert old.get("_layout", {}).keys() == new.get("_layout", {}).keys(), name


def test_new_pickles_hold_only_plain_state():
    for name, (_, stored, *_) in current()[1].items():
        assert modules_in(stored) <= PUBLIC, name
    fit = pc.dbscan(three_blobs()[0], 2)
    before = pickle.dumps(fit)
    fit.predict([[0, 0]])
    assert pickle.dumps(fit) == before


@pytest.mark.parametrize("thing", [pc.kmeans([1, 2], 1), pc.Gower(), estimators.KMeans()], ids=type)
def test_a_newer_format_is_refused(thing):
    make, arguments, state = thing.__reduce_ex__(4)[:3]
    with pytest.raises(ValueError, match=f"newer version of peakcore, in format {FORMAT + 1}"):
        make(*arguments).__setstate__(state | {"_format": FORMAT + 1})


TABLE = pd.DataFrame(
    {
        "x": pd.array([1, 2, None, 9, 10, 11], "Int64"),
        "size": pd.Categorical(list("ssslll"), ["s", "m", "l"], ordered=True),
        "month": pd.period_range("2020-01", periods=6, freq="M"),
        "moment": pd.date_range("2020-01-01", periods=6, tz="UTC"),
        "name": list("aaabbb"),
    },
    index=list("uvwxyz"),
)


def test_pandas_objects_come_back():
    weights = pd.Series({"name": 2.0, "x": 1.0})
    model = estimators.KMedoids(2, metric=pc.Gower(weights=weights)).fit(TABLE)
    stored = pickle.dumps(model)
    assert b"pandas" not in stored
    pd.testing.assert_frame_equal(pickle.loads(stored).cluster_centers_, model.cluster_centers_)
    pd.testing.assert_series_equal(pickle.loads(stored).metric.weights, weights)


def test_a_model_of_a_table_opens_without_pandas():
    code = "import sys, pickle; sys.modules['pandas'] = None"
    code += "; print(*pickle.load(sys.stdin.buffer).cluster_centers_['name'])"
    stored = pickle.dumps(estimators.KMedoids(2, metric="gower").fit(TABLE))
    run = subprocess.run([sys.executable, "-c", code], input=stored, capture_output=True)
    assert run.stdout.split() == [b"a", b"b"], run.stderr
