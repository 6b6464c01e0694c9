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
from tools.scoreboard.distances import some_rows
from tools.scoreboard.rows import Race, Row, agree, peer
from tools.scoreboard.suites import judged, suite

SHAPES = ("full", "tied", "diag", "spherical")


def iterations(name: str, shape: str) -> Race:
    """Twenty iterations from the same start, so that the start is a small part of the time."""
    X = some_rows(name, 70_000)
    options = {"covariance_type": shape, "tol": 0, "max_iter": 20, "warm_start": False}
    start = estimators.GaussianMixture(10, covariance_type=shape, max_iter=0, random_state=0).fit(X)
    options |= {
        f"{key}_init": getattr(start, f"{key}_") for key in ("weights", "means", "precisions")
    }

    def fit(make):
        with warnings.catch_warnings(action="ignore"):
            return make(10, init_params="random_from_data", **options).fit(X).lower_bound_

    return Race(
        partial(fit, estimators.GaussianMixture),
        partial(fit, mixture.GaussianMixture),
        "scikit-learn",
        lambda a, b: agree(abs(a - b) < 1e-4 * abs(b), "same likelihood"),
    )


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


def rows() -> Iterator[Row]:
    for name, shape in product(("geonames", "letter", "fashion49"), SHAPES):
        case = f"{name} {shape}"
        yield Row("mixture iterations", case, partial(iterations, name, shape), name == "letter")
        yield Row("mixture fit", case, partial(whole_fit, name, shape))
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
