"""Results and estimators that reach every branch of what is stored, and the questions put to them.

`python tests/stored/catalogue.py NAME` stores them, with their answers, as NAME.pickle.gz. It uses
public names only, so that it runs on any version, and never overwrites a file.
"""

import datetime as dt
import gzip
import pickle
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import peakcore as pc
from peakcore import distributed, estimators

FOLDER = Path(__file__).parent
QUESTIONS = ("predict", "memberships", "distances", "predict_proba", "score_samples", "transform")
NUMERIC_METRICS = ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine")
SHAPES = ("full", "tied", "diag", "spherical")
N_FITTED = 90


def datasets():
    """Three blobs and three strays in many forms. Rows from N_FITTED on are never fitted."""
    rng, truth = np.random.default_rng(0), np.arange(120) % 3
    X = np.array([[1, 1], [20, 3], [6, 20]])[truth] + rng.normal(size=(120, 2))
    X[[40, 100, 101]] = [[12, 45], [-30, 9], [11, 9]]
    mixed = {
        "x": [None if i % 11 == 5 else x for i, x in enumerate(X[:, 0].tolist())],
        "money": np.exp(X[:, 1] / 9).tolist(),
        "grade": (truth * 2 + rng.integers(2, size=120)).tolist(),
        "kind": [["a", "b ", "c"][t] if i % 17 else "b" for i, t in enumerate(truth)],
        "flag": (truth == 1).tolist(),
        "rare": (truth == 2).astype(int).tolist(),
        "day": [dt.datetime(2020, 1, 1) + dt.timedelta(days=int(x)) for x in X[:, 0]],
        "dropped": rng.random(120).tolist(),
    }
    mixed["kind"][95], mixed["kind"][96], mixed["kind"][7] = "unseen", " a", ""
    return {
        "plain": X.tolist(),
        "single": X.astype(np.float32),
        "constant": np.column_stack([X, np.full(120, 7.0)]),
        "wide": X @ rng.normal(size=(2, 12)) + 0.05 * rng.normal(size=(120, 12)),
        "shifted": (X * 4).astype(np.int64) + np.array([1_700_000_000_000_000_000, 0]),
        "places": X / 40,
        "flags": (rng.random((3, 24))[truth] + 0.3 * rng.random((120, 24)) > 0.6).astype(int),
        "matrix": np.linalg.norm(X[:, None] - X[:N_FITTED], axis=2),
        "named": {"a": X[:, 0].tolist(), "b": X[:, 1].tolist()},
        "by month": {dt.datetime(2020, j + 1, 1): X[:, j].tolist() for j in range(2)},
        "mixed": mixed,
        "polars": mixed,
        "banded": {"x": X[:, 0].tolist(), "band": X[:, 1].tolist()},
        "words": np.eye(400)[truth[:, None] * 9 + rng.integers(9, size=(120, 4))].sum(axis=1),
    }


def loaded(name, data):
    if name == "polars":
        return pl.DataFrame(data)
    if name == "words":
        return sparse.csr_array(data)
    if name == "banded":
        return pd.DataFrame(data).assign(band=lambda table: pd.cut(table.band, [-9, 2, 9, 99]))
    return pd.DataFrame(data) if isinstance(data, dict) else data


def on_dask(X):
    return dd.from_pandas(X, npartitions=3) if hasattr(X, "columns") else da.from_array(X, 40)


def recipes():
    """(name, data set, how to fit it)"""
    for data in ("plain", "single", "constant", "shifted", "named", "by month"):
        yield "subtractive", data, lambda X: pc.subtractive(X, 0.3)
        yield "kmeans", data, lambda X: pc.kmeans(X, 3)
        yield "mixture", data, lambda X: pc.mixture(X, 3)
        yield "grid", data, lambda X: pc.grid_clusters(X, 5, 2)
        yield "fuzzy", data, lambda X: pc.fuzzy_cmeans(X, 3)
        yield "mean shift", data, lambda X: pc.mean_shift(X, 0.3)
        yield "ptree", data, lambda X: pc.ptree(X, 2)
    yield "polished", "plain", lambda X: pc.subtractive(X, polish=True, bounds=[[0, 0], [20, 20]])
    yield "mountain", "plain", lambda X: pc.mountain(X, 0.3)
    yield "as printed", "plain", lambda X: pc.quick_mountain(X, 0.3, depth=2, refine=False)
    yield "spherical", "wide", lambda X: pc.kmeans(X, 3, spherical=True)
    yield "constrained", "plain", lambda X: pc.constrained_kmeans(X, 3, max_size=31)
    yield "choice", "named", lambda X: pc.choose_k(X, range(1, 5))
    yield "choice", "mixed", lambda X: pc.choose_k(X, range(1, 5), method="kmedoids")
    yield (
        "weighted peaks",
        "plain",
        lambda X: pc.subtractive(X, sample_weight=1 + np.arange(len(X))),
    )
    yield "no core", "plain", lambda X: pc.dbscan(X, 1e-3)
    yield "bounded walk", "plain", lambda X: pc.optics(X, max_eps=3)
    for shape in SHAPES:
        yield f"{shape} noise", "plain", lambda X, s=shape: pc.mixture(X, covariance=s, noise=True)
        yield shape, "wide", lambda X, s=shape: pc.mixture(X, 2, covariance=s)

    for data in ("mixed", "polars", "banded"):
        yield "latent classes", data, lambda X: pc.mixture(X, noise=True)
    yield "tied correlation", "wide", lambda X: pc.mixture(X, 2, covariance="tied_correlation")

    kinds = {"money": "ratio", "grade": "ordinal", "rare": "asymmetric"}
    gower = pc.Gower(kinds, {"dropped": 0, "x": 2})
    metrics = [(data, None) for data in ("shifted", "named", "wide", "banded", "polars")]
    metrics += [("plain", each) for each in (*NUMERIC_METRICS, pc.Minkowski(3), "gower")]
    metrics += [("wide", "cosine"), ("places", "haversine"), ("matrix", "precomputed")]
    metrics += [("flags", "hamming"), ("flags", "jaccard"), ("mixed", gower)]
    metrics += [("plain", each) for each in ("canberra", "braycurtis", "seuclidean", "mahalanobis")]
    metrics += [("flags", "dice"), ("words", "cosine"), ("plain", pc.Haversine())]
    for data, metric in metrics:

        def dbscan(X, metric=metric):
            eps = np.quantile(pc.distances(X, metric=metric, condensed=True), 0.15)
            fit = pc.dbscan(X, 1.0001 * eps, metric=metric)
            fit.predict(X)  # What a first call has worked out may be stored too.
            return fit

        yield f"dbscan {metric}", data, dbscan
        yield f"kmedoids {metric}", data, lambda X, m=metric: pc.kmedoids(X, 3, metric=m)
        yield f"cluster {metric}", data, lambda X, m=metric: pc.cluster(X, metric=m)
        yield f"hdbscan {metric}", data, lambda X, m=metric: pc.hdbscan(X, metric=m)
        yield f"peaks {metric}", data, lambda X, m=metric: pc.subtractive(X, 0.5, metric=m)
        yield f"optics {metric}", data, lambda X, m=metric: pc.optics(X, metric=m)
    yield "placed", "mixed", pc.cluster
    yield "communities", "flags", lambda X: pc.cluster(X, n_clusters=3)
    for scale, data in [("zscore", "named"), ("range", "shifted")]:
        yield f"kmeans {scale}", data, lambda X, s=scale: pc.kmeans(X, 3, scale=s)
        yield f"kmedoids {scale}", data, lambda X, s=scale: pc.kmedoids(X, 3, scale=s)
        yield f"cluster {scale}", data, lambda X, s=scale: pc.cluster(X, scale=s)
    for data in ("plain", "mixed", "banded", "by month"):
        yield "describe", data, lambda X: pc.describe(X, np.arange(N_FITTED) % 4 - 1)

    target = np.sin(np.arange(N_FITTED) % 3)
    settings = {"GaussianMixture": {"n_components": 3}, "DBSCAN": {"eps": 2}}
    for name in estimators.__all__:
        make, options = getattr(estimators, name), settings.get(name, {})
        for data in ("plain", "single", "named"):
            yield name, data, lambda X, m=make, o=options: m(**o).fit(X, target)
    for shape in SHAPES:
        model = estimators.GaussianMixture(2, covariance_type=shape)
        yield f"GaussianMixture {shape}", "wide", model.fit
    yield "stream", "plain", estimators.MiniBatchKMeans(3, random_state=0).partial_fit
    yield "stream", "words", estimators.MiniBatchKMeans(3, random_state=0).partial_fit
    yield "two outputs", "plain", lambda X: estimators.SugenoRegressor().fit(X, np.square(X))
    for data, metric in [("mixed", gower), ("polars", "gower"), ("matrix", "precomputed")]:
        yield "KMedoids", data, estimators.KMedoids(3, metric=metric).fit
        yield "DBSCAN", data, estimators.DBSCAN(0.2, metric=metric).fit
    yield "KMedoids in another metric", "plain", estimators.KMedoids(3, metric="nan_euclidean").fit
    yield "DBSCAN in another metric", "named", estimators.DBSCAN(2, metric="nan_euclidean").fit
    for data in ("shifted", "named"):
        yield "dask kmeans", data, lambda X: distributed.kmeans(on_dask(X), 3)
        yield "dask peaks", data, lambda X: distributed.subtractive(on_dask(X), 0.3)


def attributes(thing):
    """The public ones, as arrays of numbers or as text."""
    names = [each.name for each in fields(thing)] if is_dataclass(thing) else list(vars(thing))
    found = {name: getattr(thing, name) for name in names if not name.startswith("_")}
    return {name: _comparable(value) for name, value in found.items() if name != "result_"}


def _comparable(value):
    if hasattr(value, "shape") and (array := np.asarray(value)).dtype.kind in "biuf":
        return array
    if hasattr(value, "shape"):
        return _comparable(np.asarray(value).tolist())
    if isinstance(value, list | tuple):
        return [_comparable(each) for each in value]
    return value if isinstance(value, int | float) else str(value)


def answers(thing, X):
    found = {name: getattr(thing, name)(X) for name in QUESTIONS if hasattr(thing, name)}
    if isinstance(thing, pc.Reachability):
        level = np.median(thing.core_distances)
        found |= {"xi": thing.cut(xi=0.1), "eps": thing.cut(eps=level)}
    if hasattr(thing, "ks"):
        found |= answers(thing.fit, X)
    if isinstance(thing, pc.Summary):
        found |= {"sizes": thing.sizes}
    return found


def catalogue():
    """The data sets, and for each recipe its pickle, attributes and answers on all rows."""
    sets, entries = datasets(), {}
    for name, data, fit in recipes():
        X = loaded(data, sets[data])
        thing = fit(X[:N_FITTED])
        name = f"{name.split('(kinds')[0]} on {data}"
        entries[name] = data, pickle.dumps(thing, 4), attributes(thing), answers(thing, X)
    return sets, entries


if __name__ == "__main__":
    stored = gzip.compress(pickle.dumps(catalogue(), 4), mtime=0)
    with (FOLDER / f"{sys.argv[1]}.pickle.gz").open("xb") as file:
        file.write(stored)
