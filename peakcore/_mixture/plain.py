"""One Gaussian mixture in the data's own units, fitted by scikit-learn's rules."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._metrics.records import Records
from peakcore._mixture.density import Density
from peakcore._mixture.em import from_labels, require_room, step
from peakcore._mixture.frame import Frame, frame_of
from peakcore._mixture.mixture import probabilities_of
from peakcore._mixture.model import Family, Model

type Measure = Literal["winners", "probabilities", "log_densities"]


class Gaussians(NamedTuple):
    weights: Floats
    means: Floats
    covariances: Floats


class Run(NamedTuple):
    model: Gaussians
    history: list[float]  # the mean log-likelihood before each iteration
    converged: bool


class PlainEM:
    """Every column takes part, and `ridge` is added to each variance."""

    def __init__(
        self, X: Matrix, weights: Floats | None, shape: str, k: int, ridge: float, team: Team
    ) -> None:
        require_room([shape], k, X.shape[1])
        records = Records.of_numbers(X)
        self.frame = frame_of(records, weights, team, keep_constant=True)[0]
        self.data = self.frame.observations(records, weights, team)
        self.family = Family(shape, self.frame.units, team, ridge=ridge / self.frame.units**2)

    def from_labels(self, centers: Floats, labels: Indices) -> Gaussians:
        return self._outward(
            from_labels(self.data, self.family, self.frame.inward(centers), labels)
        )

    def run(self, start: Gaussians, max_iter: int, tol: float, previous: float = -math.inf) -> Run:
        """Until an iteration changes the mean log-likelihood by less than `tol`."""
        model, log_volume = self.frame.model(self.family, *start), self.frame.log_volumes(self.data)
        history: list[float] = []
        converged = False
        while not converged and len(history) < max_iter:
            likelihood, model = step(self.data, model)
            history.append(float(likelihood / self.data.total_weight - log_volume))
            converged, previous = bool(abs(history[-1] - previous) < tol), history[-1]
        return Run(self._outward(model), history, converged)

    def _outward(self, model: Model) -> Gaussians:
        return Gaussians(model.weights.copy(), *self.frame.outward(model))


def evaluate(
    X: Matrix, weights: Floats, means: Floats, roots: Floats, measure: Measure, team: Team
) -> Any:
    """`roots` are those of the precisions: (k, d, d) matrices, or (k, 1, d) diagonals."""
    d = means.shape[1]
    diagonals = roots[:, 0] if roots.shape[1] == 1 else roots.diagonal(axis1=1, axis2=2)
    whiteners = roots if roots.shape[1] == 1 else _lower_triangular(np.swapaxes(roots, 1, 2))
    offsets = np.log(diagonals).sum(axis=1) + np.log(weights.clip(1e-300))
    density = Density(
        means, np.ascontiguousarray(whiteners), offsets - d / 2 * math.log(2 * math.pi)
    )
    data = Frame(np.arange(d), np.zeros(d), np.ones(d)).observations(
        Records.of_numbers(X), None, team
    )
    if measure == "probabilities":
        return probabilities_of(data, density)
    return data.winners(density) if measure == "winners" else data.log_densities(density)


def _lower_triangular(whiteners: Floats) -> Floats:
    """Matrices that give every vector the same length, in the form that the kernel takes."""
    if not np.triu(whiteners, 1).any():
        return whiteners
    return np.asarray(np.linalg.qr(whiteners[..., ::-1], mode="r"))[..., ::-1, ::-1]
