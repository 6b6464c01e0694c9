"""Expectation-maximisation for one Gaussian mixture, in standardised columns."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from peakcore._base.resources import require_memory
from peakcore._base.types import Floats, Indices
from peakcore._mixture.steps import EMPasses

SHAPES = ("full", "tied", "diag", "spherical")
FULL_COVARIANCE = ("full", "tied")
FIRST_NOISE_SHARE = 0.1


def require_room(shapes: Iterable[str], k: int, d: int) -> None:
    if set(shapes) & set(FULL_COVARIANCE):
        require_memory(64 * k * d * d, f"{k} covariance matrices", "covariance='diag' would fit")


def count_parameters(shape: str, k: int, d: int) -> int:
    pairs = d * (d + 1) // 2
    spreads = {"full": k * pairs, "tied": pairs, "diag": k * d, "spherical": k}
    return k - 1 + k * d + spreads[shape]


@dataclass(frozen=True)
class Model:
    """`covariances` is (k, d, d) for the full_covariance shapes, and (k, 1, d) for the others."""

    shape: str
    weights: Floats  # with a further one for the noise, if there is any
    means: Floats
    covariances: Floats
    noise_log_density: float | None

    @cached_property
    def terms(self) -> tuple[Floats, Floats, Floats]:
        """The means, what whitens each component, and the log of each one's height."""
        if self.shape in FULL_COVARIANCE:
            shared = self.covariances[: 1 if self.shape == "tied" else None]
            whiteners = np.tril(np.linalg.inv(np.linalg.cholesky(shared)))
            whiteners = whiteners.repeat(len(self.means) // len(shared), axis=0)
            diagonals = whiteners.diagonal(axis1=1, axis2=2)
        else:
            if not self.covariances.min() > 0:
                raise np.linalg.LinAlgError("a variance is not positive")
            whiteners = self.covariances**-0.5
            diagonals = whiteners[:, 0]
        logs = np.log(diagonals).sum(axis=1) - self.means.shape[1] / 2 * math.log(2 * math.pi)
        if self.noise_log_density is not None:
            logs = np.append(logs, self.noise_log_density)
        return self.means, np.ascontiguousarray(whiteners), logs + np.log(self.weights.clip(1e-300))

    @property
    def n_parameters(self) -> int:
        has_noise = self.noise_log_density is not None
        return count_parameters(self.shape, *self.means.shape) + has_noise


class EMRun(NamedTuple):
    model: Model
    history: list[float]  # the mean log-likelihood before each iteration
    converged: bool


@dataclass(frozen=True)
class EM:
    steps: EMPasses
    total_weight: float
    units: Floats  # each column's length in the data's own units
    floor: Floats  # added to each column's variance
    noise_log_density: float | None
    max_iter: int
    tol: float

    def from_labels(self, shape: str, means: Floats, labels: Indices) -> Model:
        """`means` need only be near the clusters' own."""
        _, sizes, *moments = self.steps.gather_moments(
            means, None, None, shape in FULL_COVARIANCE, labels
        )
        sizes[-1] = self.total_weight * FIRST_NOISE_SHARE / (1 - FIRST_NOISE_SHARE)
        return self._maximise(shape, means, sizes, *moments)

    def solve(self, model: Model, previous: float = -math.inf) -> EMRun:
        history: list[float] = []
        converged = False
        while not converged and len(history) < self.max_iter:
            likelihood, *moments = self.steps.gather_moments(
                *model.terms, model.shape in FULL_COVARIANCE
            )
            model = self._maximise(model.shape, model.means, *moments)
            history.append(likelihood / self.total_weight)
            converged, previous = bool(abs(history[-1] - previous) < self.tol), history[-1]
        return EMRun(model, history, converged)

    def _maximise(
        self, shape: str, old_means: Floats, weights: Floats, firsts: Floats, seconds: Floats
    ) -> Model:
        sizes = weights[:-1, None].clip(1e-300)
        shifts = firsts / sizes
        if shape in FULL_COVARIANCE:
            spreads = seconds / sizes[:, None] - shifts[:, :, None] * shifts[:, None]
            if shape == "tied":
                spreads[:] = (spreads * sizes[:, None]).sum(axis=0) / sizes.sum()
            # A component with a wild row is so long that rounding would swallow the floor.
            spreads *= 1 + 1e-13 * len(self.floor) * np.eye(len(self.floor))
            spreads += np.diag(self.floor)
        else:
            spreads = (seconds / sizes[:, None] - shifts[:, None] ** 2).clip(0) + self.floor
            if shape == "spherical":
                squares = (self.units / self.units.max()) ** 2
                spreads = (spreads * squares).mean(axis=2, keepdims=True) / squares
        weights = weights[: -1 if self.noise_log_density is None else None]
        return Model(
            shape, weights / weights.sum(), old_means + shifts, spreads, self.noise_log_density
        )

    def flat_directions(self, model: Model) -> int:
        """The most directions in which any component has no spread but the floor."""
        if model.shape in FULL_COVARIANCE:
            spreads = np.linalg.eigvalsh(
                model.covariances / np.sqrt(np.outer(self.floor, self.floor))
            )
        elif model.shape == "diag":
            spreads = model.covariances[:, 0] / self.floor
        else:
            widest = self.units.argmax()
            least = (self.floor * (self.units / self.units[widest]) ** 2).mean()
            spreads = model.covariances[:, :, widest] / least
        return int((spreads < 1 + 1e-6).sum(axis=1).max())
