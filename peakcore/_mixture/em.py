"""Expectation-maximisation, accelerated."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from peakcore._base.resources import require_memory
from peakcore._base.types import Floats, Indices
from peakcore._mixture.density import Density
from peakcore._mixture.model import Family, Model
from peakcore._mixture.passes import Observations
from peakcore._mixture.shapes import MATRIX_SHAPES

FIRST_NOISE_SHARE = 0.1
# A cluster's first probabilities are this much those of all rows, since EM is slow to leave a 0.
FIRST_SMOOTHING = 0.05
# The bound on an extrapolation's length grows or shrinks by this factor.
LEAP_GROWTH = 4
# A run gives up if this many more cycles at its present pace would not reach what it needs.
HOPE = 20


class Fit(NamedTuple):
    model: Model
    log_likelihood: float
    n_iter: int
    converged: bool


def require_room(shapes: Iterable[str], k: int, d: int) -> None:
    if set(shapes) & set(MATRIX_SHAPES):
        require_memory(160 * k * d * d, f"{k} covariance matrices", "covariance='diag' would fit")


def step(data: Observations, model: Model, family: Family | None = None) -> tuple[float, Model]:
    """The model's log-likelihood, and the next model, by default of the same family."""
    family = family or model.family
    moments = data.moments(model.density, family.has_matrices)
    return moments.log_likelihood, family.maximize(moments)


def from_labels(data: Observations, family: Family, means: Floats, labels: Indices) -> Model:
    """The model of these clusters. `means` need only be near their own."""
    k, d = means.shape
    about = Density(np.ascontiguousarray(means), np.ones((k, 1, d)), np.zeros(k))
    model = family.maximize(data.moments_of_labels(about, labels, family.has_matrices))
    if not (family.has_noise or data.n_levels):
        return model
    overall = np.einsum("j,jl->l", model.weights[:k], model.probabilities)
    model.probabilities[:] += FIRST_SMOOTHING * overall
    model.weights[k:] = FIRST_NOISE_SHARE / (1 - FIRST_NOISE_SHARE)
    return Model(family, model.values)


def climb(
    data: Observations, start: Model, max_iter: int, tolerance: float, needed: float = -math.inf
) -> Fit:
    """EM with SQUAREM's leaps, until a cycle gains less than `tolerance` in log-likelihood.

    A cycle is three iterations: two to see where EM is heading, and one to land after the leap."""
    if not max_iter:
        return Fit(start, data.log_likelihood(start.density), 0, False)
    model = step(data, start)[1]
    likelihood, once = step(data, model)
    n_iter, longest = 1, float(LEAP_GROWTH)
    while n_iter < max_iter:
        reached, twice = step(data, once)
        if (is_still := abs(reached - likelihood) < tolerance / 1000) or n_iter + 3 > max_iter:
            model, likelihood, once, n_iter = once, reached, twice, n_iter + 1
            if is_still:
                return Fit(model, likelihood, n_iter, True)
            continue
        model, length = _leap(data, model, once, twice, reached, longest)
        last, (likelihood, once), n_iter = likelihood, step(data, model), n_iter + 3
        gain = likelihood - last
        if not length or gain < 0:
            longest = max(1, longest / LEAP_GROWTH)
        elif length == longest:
            longest *= LEAP_GROWTH
        if length and abs(gain) < tolerance:
            return Fit(model, likelihood, n_iter, True)
        if n_iter > 4 and likelihood + HOPE * abs(gain) < needed:
            break
    return Fit(model, likelihood, n_iter, False)


def _leap(
    data: Observations, model: Model, once: Model, twice: Model, reached: float, longest: float
) -> tuple[Model, float]:
    """Where the leap lands and its length; or `twice` and 0, if it falls below `reached`."""
    try:
        leap, length = model.extrapolated(once, twice, longest)
        likelihood, landed = step(data, leap)
    except np.linalg.LinAlgError:
        return twice, 0
    return (landed, length) if likelihood >= reached or length == 1 else (twice, 0)
