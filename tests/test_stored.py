"""What earlier versions pickled still opens whole. `python tests/test_stored.py` adds a file."""

import pickle
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import three_blobs

import peakcore as pc
from peakcore import estimators

FOLDER = Path(__file__).parent / "stored"
X, TRUTH = three_blobs(45)
TABLE = pd.DataFrame({"x": X[:, 0], "kind": np.array(list("abc"))[TRUTH]})


def behaviour(thing):
    if isinstance(thing, pc.Reachability):
        return thing.cut(xi=0.1)
    if hasattr(thing, "predict"):
        return thing.predict(TABLE if isinstance(getattr(thing, "metric", None), pc.Gower) else X)
    return getattr(thing, "labels_", repr(thing))


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.pickle")), ids=lambda file: file.stem)
def test_stored_results_and_estimators(file):
    for thing, expected in pickle.loads(file.read_bytes()):
        names = (
            [field.name for field in fields(thing)] if is_dataclass(thing) else thing.get_params()
        )
        assert set(names) <= set(vars(thing))
        found = behaviour(thing)
        assert found == expected if isinstance(found, str) else np.allclose(found, expected)


if __name__ == "__main__":
    things = [pc.subtractive(X), pc.ptree(X, 2), pc.cluster(X), pc.kmeans(X, 3), pc.mixture(X)]
    things += [pc.kmedoids(TABLE, 3), pc.dbscan(X, 2, metric=pc.Minkowski(3)), pc.optics(X)]
    things += [pc.grid_clusters(X, 3, 2), pc.describe(TABLE, TRUTH)]
    things += [getattr(estimators, name)().fit(X, TRUTH) for name in estimators.__all__]
    stored = pickle.dumps([(thing, behaviour(thing)) for thing in things], protocol=4)
    (FOLDER / f"{pc.__version__}.pickle").write_bytes(stored)
