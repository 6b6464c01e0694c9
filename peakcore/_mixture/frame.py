"""Between the data's own units and the standardised columns that mixtures are fitted in."""

from typing import NamedTuple

import numpy as np

from peakcore._base.samples import present_rows, thinned
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._inputs.moments import moments
from peakcore._mixture.em import FULL_COVARIANCE, Model
from peakcore._mixture.steps import EMPasses
from peakcore._neighbors.extent import extent

WILD_SHARE = 0.01


class Frame(NamedTuple):
    columns: Indices  # that take part in the fit
    origin: Floats  # of every column
    units: Floats  # of those that take part

    def steps(self, X: Matrix, weights: Floats | None, team: Team) -> EMPasses:
        return EMPasses(X, self.columns, self.origin[self.columns], 1 / self.units, weights, team)

    @property
    def log_volume(self) -> float:
        """What standardising adds to a log density."""
        return float(np.log(self.units).sum())

    def inward(self, means: Matrix) -> Floats:
        return np.ascontiguousarray((means - self.origin)[:, self.columns] / self.units)

    def outward(self, model: Model) -> tuple[Floats, Floats]:
        """The means and covariances of all columns, in scikit-learn's shapes."""
        k, d = len(model.means), len(self.origin)
        means = np.tile(self.origin, (k, 1))
        means[:, self.columns] += model.means * self.units
        if model.shape in FULL_COVARIANCE:
            spreads = np.zeros((k, d, d))
            spreads[:, self.columns[:, None], self.columns] = model.covariances * np.outer(
                self.units, self.units
            )
            return means, spreads[0] if model.shape == "tied" else spreads
        spreads = np.zeros((k, d))
        spreads[:, self.columns] = model.covariances[:, 0] * self.units**2
        return means, spreads if model.shape == "diag" else spreads[:, self.columns[0]]

    def model(
        self,
        shape: str,
        weights: Floats,
        means: Matrix,
        spreads: Floats,
        noise: float | None = None,
    ) -> Model:
        """The reverse of `outward`."""
        k, d = means.shape
        if shape in FULL_COVARIANCE:
            spreads = np.broadcast_to(spreads, (k, d, d))[:, self.columns[:, None], self.columns]
            spreads = spreads / np.outer(self.units, self.units)
        else:
            spreads = (
                np.broadcast_to(spreads.reshape(k, 1, -1), (k, 1, d))[:, :, self.columns]
                / self.units**2
            )
        return Model(shape, weights.astype(np.float64), self.inward(means), spreads, noise)


def frame_of(
    X: Matrix, weights: Floats | None, team: Team, keep_constant: bool
) -> tuple[Frame, float]:
    """The frame, and the log of the volume of the bounding box in it."""
    present = present_rows(weights)
    lo, hi = extent(X, present, team)
    varies = hi > lo
    span = np.where(varies, hi - lo, 1)
    mean, deviations = moments(X, weights, lo, team)
    middle = lo + mean
    some = np.sort(thinned(X, 32), axis=0)
    bulk = some[-1 - len(some) // 4] - some[len(some) // 4]
    for j in np.flatnonzero(varies & (bulk < 5 * WILD_SHARE * deviations)):
        middle[j], deviations[j] = _tamed(X[:, j], weights, middle[j], deviations[j])
    units = np.where(varies, deviations, 1)
    columns = np.flatnonzero(varies | keep_constant | (not varies.any()))
    return Frame(columns, middle, units[columns]), float(np.log(span / units).sum())


def _tamed(
    column: Matrix, weights: Floats | None, mean: float, deviation: float
) -> tuple[float, float]:
    """A column's mean and deviation, without the few wild values that may dwarf all the others."""
    column, weights = column.astype(float), np.ones(len(column)) if weights is None else weights
    while True:
        near = weights * (np.abs(column - mean) <= 2 * deviation)
        origin = column[near.argmax()]
        steps = (column - origin) * (near > 0) / deviation
        middle = np.average(steps, weights=near)
        share = np.sqrt(np.average((steps - middle) ** 2, weights=near))
        if not 0 < share < WILD_SHARE:
            return mean, deviation
        mean, deviation = origin + middle * deviation, share * deviation
