"""Every method in one table, for the suites that hold them all to the same rules."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest

import peakcore as pc
from peakcore import estimators


@dataclass
class Method:
    """`fit(X, k, unit)` should find k groups that are several units apart and a few wide."""

    fit: Callable
    takes_count: bool = False
    draws: bool = False
    needs_cut: bool = False
    metrics: str = "none"  # or "all", or "euclidean" where the definition needs means
    models_gaps: bool = False  # It takes mixed tables and gaps without a metric.
    takes_sparse: bool = True
    by_range: bool = False  # One wild row sets its scale, by definition.

    def __call__(self, X, k=3, unit=1, **options):
        return self.fit(X, k, unit, **options)


@dataclass
class Cut:
    Z: np.ndarray
    labels: np.ndarray


@dataclass
class Fitted:
    model: object
    labels: np.ndarray


def peaks(function, takes_sparse=True, **fixed):
    def fit(X, k, unit, **options):
        return function(X, 0.5, n_clusters=k, **fixed, **options)

    return Method(fit, takes_count=True, by_range=True, takes_sparse=takes_sparse)


def counted(function, traits, **fixed):
    def fit(X, k, unit, **options):
        return function(X, k, **fixed | options)

    return Method(fit, takes_count=True, **traits)


def tree(function, *method, metrics="all"):
    def fit(X, k, unit, **options):
        Z = function(X, *method, **options)
        return Cut(Z, pc.cut(Z, k))

    return Method(fit, needs_cut=True, metrics=metrics)


def cut_walk(X, k, unit, **options):
    walk = pc.optics(X, 1, **options)
    return Cut(walk.reachability, walk.cut(eps=4 * unit))


DRAWS, ANY_METRIC, DENSE = {"draws": True}, {"metrics": "all"}, {"takes_sparse": False}
METHODS = {
    "optics": Method(cut_walk, needs_cut=True, **ANY_METRIC),
    "dbscan": Method(
        lambda X, k, unit, **options: pc.dbscan(X, 4 * unit, 1, **options), **ANY_METRIC
    ),
    "grid": Method(
        lambda X, k, unit, **options: pc.grid_clusters(X, 2.5 * unit, 1, **options), **DENSE
    ),
    "mixture": counted(pc.mixture, DRAWS | DENSE | {"models_gaps": True}),
    **{
        name: tree(pc.linkage, name)
        for name in ("single", "complete", "average", "weighted", "medoid")
    },
    **{
        name: tree(pc.linkage, name, metrics="euclidean") for name in ("ward", "centroid", "median")
    },
    "diana": tree(pc.diana),
    "subtractive": peaks(pc.subtractive),
    "polished": peaks(pc.subtractive, polish=True),
    "quick_mountain": peaks(pc.quick_mountain),
    "as_printed": peaks(pc.quick_mountain, refine=False, **DENSE),
    "mountain": peaks(pc.mountain, **DENSE),
    "kmeans": counted(pc.kmeans, DRAWS),
    "kmeans_from_peaks": counted(pc.kmeans, {}, init="peaks", polish=True),
    "constrained": counted(pc.constrained_kmeans, DENSE, init="peaks", min_size=1),
    "kmedoids": counted(pc.kmedoids, DRAWS | ANY_METRIC),
    "pam": counted(pc.kmedoids, ANY_METRIC, method="pam", metric="manhattan"),
    "clara_gower": counted(
        pc.kmedoids, DRAWS | ANY_METRIC | {"by_range": True}, method="clara", metric="gower"
    ),
    "fuzzy": counted(pc.fuzzy_cmeans, DENSE, m=1.05),
    "mean_shift": Method(
        lambda X, k, unit, **options: pc.mean_shift(X, sigma=2.5 * unit, **options), **DENSE
    ),
    "hdbscan": Method(
        lambda X, k, unit, **options: pc.hdbscan(X, 2 + (k > 2), 2, **options), **ANY_METRIC
    ),
    "peaks_in_metric": Method(
        lambda X, k, unit, **options: pc.subtractive(
            X, sigma=3 * unit, n_clusters=k, **{"metric": "manhattan"} | options
        ),
        takes_count=True,
        by_range=True,  # Like the other peak methods, it gives a wild row no centre.
        **ANY_METRIC,
    ),
    "choose_k": Method(lambda X, k, unit, **options: pc.choose_k(X, [k], **options).fit, **DRAWS),
    "automatic": Method(lambda X, k, unit, **options: pc.subtractive(X, **options)),
    "cluster": Method(
        lambda X, k, unit, **options: pc.cluster(X, **options), models_gaps=True, **ANY_METRIC
    ),
}


def stripes(X):
    """Data of absurd length is refused before its labels are read."""
    return np.arange(min(X.shape[0] if hasattr(X, "shape") else len(X), 10**7)) % 3


# The functions that compute, but label nothing.
MEASURES = {
    "distances": lambda X, **options: pc.distances(X, **options),
    "nearest": lambda X, **options: pc.nearest(X, X, **options),
    "silhouette": lambda X, **options: pc.silhouette(X, stripes(X), **options),
}
FUNCTIONS = (
    METHODS
    | MEASURES
    | {
        "potentials": lambda X, **options: pc.potentials(X, 0.5, **options),
        "ptree": lambda X, **options: pc.ptree(X, 1, **options),
        "standardize": pc.standardize,
    }
)


def estimator(name, **settings):
    def fit(X, k, unit, **options):
        model = getattr(estimators, name)(**settings, **options)
        given = {"n_clusters": k, "n_components": k, "eps": 4 * unit, "cell_size": 2.5 * unit}
        given |= {"random_state": 0, "bandwidth": 4 * unit}
        model.set_params(**{key: given[key] for key in given.keys() & model.get_params().keys()})
        return Fitted(model, model.fit_predict(X))

    return fit


ESTIMATORS = {
    **{name: estimator(name) for name in estimators.__all__ if name != "SugenoRegressor"},
    **{name: estimator(name, radius=0.5) for name in estimators.__all__ if "Mountain" in name},
    "SubtractiveClustering": estimator("SubtractiveClustering", radius=0.5),
    "DBSCAN": estimator("DBSCAN", min_samples=1),
    "OPTICS": estimator("OPTICS", min_samples=2, cluster_method="dbscan"),
    "HDBSCAN": estimator("HDBSCAN", min_cluster_size=3, min_samples=2),
    "GridClustering": estimator("GridClustering", min_count=1),
}


def table_of(name, chosen):
    return pytest.mark.parametrize(name, chosen.values(), ids=chosen)


def every(condition=lambda method: True):
    return table_of("method", {name: each for name, each in METHODS.items() if condition(each)})


def predicts(method):
    return not method.needs_cut


def reads_gaps(function):
    """As it is called here, with no further argument."""
    return function is METHODS["clara_gower"] or getattr(function, "models_gaps", False)


ESTIMATORS_OF_GAPS = ["MixtureClustering", "PeakClustering"]


def takes_gaps(method):
    return method.metrics == "all"


def is_tree(method):
    return method.needs_cut and method is not METHODS["optics"]


every_estimator = table_of("estimator", ESTIMATORS)
every_function = table_of("function", FUNCTIONS)
with_metric = table_of(
    "function", {name: each for name, each in METHODS.items() if each.metrics == "all"} | MEASURES
)
