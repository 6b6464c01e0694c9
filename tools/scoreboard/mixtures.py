"""Mixtures: iterations, whole fits, the search, and latent classes."""

import warnings
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from sklearn import mixture

import peakcore as pc
from asv_benchmarks.benchmarks.datasets import blobs, data_file
from peakcore import estimators
from tools.scoreboard.cells import Cell, on_sets, some_rows
from tools.scoreboard.jobs import (
    Job,
    close,
    count_for,
    few_cells,
    limits,
    mostly_equal,
    rows_of,
    training,
)
from tools.scoreboard.rows import Race, Row, peer
from tools.scoreboard.suites import judged, suite

SHAPES = ("full", "tied", "diag", "spherical")


def gaussians(module, X, cell: Cell, shape: str | None = None):
    """Ten iterations, since each side would stop elsewhere."""
    shape = shape or ("full" if X.shape[1] < 384 else "diag")
    options = {"covariance_type": shape, "max_iter": 10, "tol": 0, "reg_covar": 0.01}
    return module.GaussianMixture(count_for(X, cell), random_state=0, **options)


def iterations(shape: str | None):
    """From the same start."""

    def make(X, cell: Cell) -> Race:
        start = gaussians(estimators, X, cell, shape).set_params(max_iter=0).fit(X)
        given = {
            f"{key}_init": getattr(start, f"{key}_") for key in ("weights", "means", "precisions")
        }
        ours, theirs = (
            gaussians(module, X, cell, shape).set_params(init_params="random_from_data", **given)
            for module in (estimators, mixture)
        )
        return Race(
            lambda: ours.fit(X).lower_bound_,
            lambda: theirs.fit(X).lower_bound_,
            "scikit-learn",
            partial(close, tolerance=1e-4),
        )

    return make


def from_scratch(ours):
    """The starts and the floors of the variances differ, so the likelihoods may too."""

    def make(X, cell: Cell) -> Race:
        model = gaussians(mixture, X, cell)
        options = {"covariance": model.covariance_type, "max_iter": 10, "tol": 0}
        return Race(
            partial(ours, X, model.n_components, **options),
            lambda: model.fit(X).lower_bound_,
            "scikit-learn",
            lambda fit, theirs: f"mean log-likelihood {fit.log_likelihood / len(X) - theirs:+.2f}",
        )

    return make


def for_new_rows(method: str, of_estimator: bool = False):
    """The peer gets our model."""

    def make(X, cell: Cell) -> Race:
        theirs = gaussians(mixture, X, cell).fit(training(X))
        if of_estimator:
            ours = gaussians(estimators, X, cell).fit(training(X))
            terms = ours.weights_, ours.means_, ours.covariances_
        else:
            ours = pc.mixture(training(X), theirs.n_components, covariance=theirs.covariance_type)
            terms = ours.weights, ours.means, ours.covariances
        theirs.weights_, theirs.means_, spreads = terms
        theirs.precisions_cholesky_ = (
            spreads**-0.5 if spreads.ndim == 2 else np.linalg.inv(np.linalg.cholesky(spreads)).mT
        )
        ours, theirs = (partial(getattr(model, method), X) for model in (ours, theirs))
        compare = mostly_equal if method == "predict" else partial(close, tolerance=1e-3)
        return Race(ours, theirs, "scikit-learn", compare)

    return make


def whole_fit(name: str, shape: str) -> Race:
    X = some_rows(name, 20_000)
    return Race(
        lambda: pc.mixture(X, 10, covariance=shape).log_likelihood / len(X),
        lambda: mixture.GaussianMixture(10, covariance_type=shape, random_state=0).fit(X).score(X),
        "scikit-learn",
        lambda ours, theirs: f"mean log-likelihood {ours - theirs:+.3f}",
    )


def search(name: str) -> Race:
    X = next(each.X for each in suite("battery") if each.name == name)

    def theirs() -> float:
        models = (
            mixture.GaussianMixture(k, covariance_type=shape, n_init=5, random_state=0)
            for k, shape in product(range(1, 31), SHAPES)
        )
        with warnings.catch_warnings(action="ignore"):
            return min(model.fit(X).bic(X) for model in models)

    return Race(lambda: pc.mixture(X).bic, theirs, "scikit-learn", lambda a, b: f"BIC {a - b:+.1f}")


def large_search(name: str) -> Race:
    X = (
        peer("pandas").read_csv(data_file("mixed/adult.csv"))
        if name == "adult"
        else blobs(10**6, 10)
    )
    chosen = pc.mixture(X)
    return Race(
        lambda: pc.mixture(X),
        lambda: pc.mixture(X, len(chosen.means), covariance=chosen.covariance),
        "one fit of its choice",
        lambda ours, _: repr(ours),
    )


def latent_classes(name: str, k: int, n_init: int) -> Race:
    table = next(each.X for each in suite("tables") if each.name == name)
    numbers = list(table.select_dtypes("number"))
    texts = [column for column in table if column not in numbers]
    coded = table.assign(
        **{c: table[c].astype("category").cat.codes.replace(-1, np.nan) for c in texts}
    )
    kinds = {"continuous": numbers, "categorical": texts}
    kinds = {
        kind + "_nan" * bool(coded[cs].isna().any(axis=None)): cs
        for kind, cs in kinds.items()
        if cs
    }
    data, measurement = peer("stepmix.utils").get_mixed_descriptor(coded, **kinds)
    options = {"n_init": n_init, "random_state": 0, "progress_bar": 0}
    model = peer("stepmix.stepmix").StepMix(k, measurement=measurement, **options)
    return Race(
        lambda: pc.mixture(table, k, covariance="diag").log_likelihood,
        lambda: model.fit(data).score(data) * len(data),
        "StepMix",
        lambda ours, theirs: f"log-likelihood {ours - theirs:+.2f}",
    )


def groups(folder: str) -> Race:
    sets = suite(folder)
    return Race(
        lambda: [pc.mixture(each.X).groups for each in sets],
        lambda: [pc.mixture(each.X).labels for each in sets],
        "our labels",
        lambda ours, labels: f"{judged(sets, labels)}; groups {judged(sets, ours)}",
    )


FITTED, NEW = limits(200_000, 30_000, 3000, 3000), limits(10**6, 10**5, 10_000, 10_000)
SETS = on_sets(dict.fromkeys(("geonames", "letter", "fashion49"), 70_000))
JOBS = {
    "mixture": Job(from_scratch(pc.mixture), FITTED),
    "MixtureClustering": few_cells(
        from_scratch(lambda X, k, **o: estimators.MixtureClustering(k, **o).fit(X).result_), FITTED
    ),
    "GaussianMixture": few_cells(iterations(None), FITTED),
    **{f"GaussianMixture, {shape}": Job(iterations(shape), lambda d: 0, SETS) for shape in SHAPES},
    "Mixture.predict": Job(for_new_rows("predict"), NEW),
    "Mixture.predict_proba": few_cells(for_new_rows("predict_proba"), NEW),
    "Mixture.score_samples": few_cells(for_new_rows("score_samples"), NEW),
    "GaussianMixture.predict": few_cells(for_new_rows("predict", of_estimator=True), NEW),
}


def rows() -> Iterator[Row]:
    yield from rows_of(JOBS)
    for name, shape in product(("geonames", "letter", "fashion49"), SHAPES):
        yield Row("mixture to the maximum", f"{name} {shape}", partial(whole_fit, name, shape))
    for name in ("other_iris", "sipu_aggregation", "sipu_s4", "wut_trapped_lovers", "uci_wdbc"):
        yield Row("mixture search", name, partial(search, name))
    for name in ("1,000,000 x 10", "adult"):
        yield Row("mixture large search", name, partial(large_search, name))
    tables = [("housevotes", 2), ("housevotes", 4), ("penguins", 3), ("penguins", 5), ("splice", 3)]
    for (name, k), n_init in product(tables, (1, 5)):
        race = partial(latent_classes, name, k, n_init)
        yield Row(f"mixture beside StepMix, n_init={n_init}", f"{name} {k}", race)
    for folder in ("battery", "tables"):
        yield Row("mixture groups", folder, partial(groups, folder))
