"""Between the data's own units and the standardised columns that mixtures are fitted in."""

import math
from typing import NamedTuple

import numpy as np

from peakcore._base.rounding import LEAST_LEVELS
from peakcore._base.samples import present_rows, thinned
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._inputs.moments import moments, rescaled
from peakcore._metrics.records import Records
from peakcore._mixture.model import Family, Model
from peakcore._mixture.passes import Observations, blank_numbers
from peakcore._neighbors.extent import extent

WILD_SHARE = 0.01
RELATIVE_FLOOR = 1e-10
ROWS_FOR_STEPS = 4096
# With no more distinct rows than this, a column's two or three values are places, not a scale.
FEW_ROWS = 16


class Frame(NamedTuple):
    columns: Indices  # of the numbers, that take part in the fit
    origin: Floats  # of every column of numbers
    units: Floats  # of those that take part

    def standardized(self, numbers: Matrix, team: Team) -> Floats:
        out = blank_numbers(len(numbers), len(self.columns))
        if len(self.columns) < numbers.shape[1]:
            numbers = numbers.take(self.columns, axis=1)
        if len(self.columns):
            rescaled(numbers, self.origin[self.columns], 0, 1 / self.units, team, out)
        return out

    def observations(self, records: Records, weights: Floats | None, team: Team) -> Observations:
        numbers = self.standardized(records.numbers, team)
        if records.are_complete_numbers:
            return Observations(
                numbers, np.empty((len(numbers), 0), np.intc), 0, weights, False, team
            )
        starts = level_starts(records)
        levels = records.categories + starts[:-1]
        codes = np.nan_to_num(levels, nan=starts[-1]).astype(np.intc, order="C")
        has_gaps = bool(np.isnan(numbers).any())
        return Observations(numbers, codes, starts[-1], weights, has_gaps, team)

    def log_volumes(self, data: Observations) -> Floats | float:
        """What standardising adds to each row's log density."""
        if data.has_gaps:
            return np.einsum("ij,j->i", ~np.isnan(data.numbers), np.log(self.units))
        return float(np.log(self.units).sum())

    def inward(self, means: Matrix) -> Floats:
        return np.ascontiguousarray((means - self.origin)[:, self.columns] / self.units)

    def outward(self, model: Model) -> tuple[Floats, Floats]:
        """The means and covariances of all columns, in scikit-learn's shapes."""
        k, d, shape = model.k, len(self.origin), model.family.shape
        means = np.tile(self.origin, (k, 1))
        means[:, self.columns] += model.means * self.units
        if model.family.has_matrices:
            spreads = np.zeros((k, d, d))
            areas = np.outer(self.units, self.units)
            spreads[:, self.columns[:, None], self.columns] = model.covariances * areas
            return means, spreads[0] if shape == "tied" else spreads
        spreads = np.zeros((k, d))
        spreads[:, self.columns] = model.covariances[:, 0] * self.units**2
        return means, spreads if shape == "diag" else spreads.max(axis=1, initial=0)

    def model(
        self,
        family: Family,
        weights: Floats,
        means: Matrix,
        spreads: Floats,
        probabilities: Floats | None = None,
    ) -> Model:
        """The reverse of `outward`."""
        k, d = means.shape
        if family.has_matrices:
            spreads = np.broadcast_to(spreads, (k, d, d))[:, self.columns[:, None], self.columns]
            spreads = spreads / np.outer(self.units, self.units)
        else:
            spreads = spreads[:, self.columns] if spreads.ndim == 2 else spreads[:, None]
            spreads = spreads / self.units**2
        return family.model(weights, self.inward(means), spreads, probabilities)


def level_starts(records: Records) -> Indices:
    """Where each categorical column's levels begin among all, and where the last ones end."""
    return np.cumsum([0, *map(len, records.levels.values())], dtype=np.intp)


def frame_of(
    records: Records, weights: Floats | None, team: Team, keep_constant: bool
) -> tuple[Frame, Floats]:
    """The frame, and the logs of the sides of the bounding box in it."""
    if records.are_complete_numbers:
        origin, units, spans = _measure(records.values, weights, team)
    else:
        found = [_measure_present(column, weights, team) for column in records.numbers.T]
        origin, units, spans = np.reshape(found, (-1, 3)).T.copy()
    # Something must take part.
    keep_constant |= not (spans.any() or records.levels)
    columns = np.flatnonzero((spans > 0) | (keep_constant & ~np.isnan(origin)))
    log_widths = np.log(np.where(spans > 0, spans / units, 1))
    return Frame(columns, origin, units[columns]), log_widths[columns]


def _measure_present(column: Matrix, weights: Floats | None, team: Team) -> Floats:
    if not (present := ~np.isnan(column)).any():
        return np.array([np.nan, 1, 0])
    weights = None if weights is None else weights[present]
    return np.concatenate(_measure(column[present, None], weights, team))


def _measure(X: Matrix, weights: Floats | None, team: Team) -> tuple[Floats, Floats, Floats]:
    """Each column's middle, unit and span."""
    lo, hi = extent(X, present_rows(weights), team)
    mean, deviations = moments(X, weights, lo, team)
    middle = lo + mean
    some = np.sort(thinned(X, 32), axis=0)
    bulk = some[-1 - len(some) // 4] - some[len(some) // 4]
    for j in np.flatnonzero((hi > lo) & (bulk < 5 * WILD_SHARE * deviations)):
        middle[j], deviations[j] = _tamed(X[:, j], weights, middle[j], deviations[j])
    return middle, np.where(hi > lo, deviations, 1), hi - lo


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


def variance_floor(data: Observations) -> Floats:
    """From the step at which each column was recorded.

    A comb of Gaussians of deviation σ, one on each step, has a density 1 + 2 exp(−2π²σ²) times too
    high there. At this floor, all rows together gain less from that than BIC charges for one
    parameter. It is never more than the column's own variance."""
    n = max(data.total_weight, 10)
    steps, n_levels = _usual_steps(thinned(data.numbers, ROWS_FOR_STEPS))
    if data.n > ROWS_FOR_STEPS and (missed := n_levels < 2).any():
        steps[missed] = _usual_steps(data.numbers[:, missed])[0]
    if data.n <= FEW_ROWS:
        steps[n_levels < LEAST_LEVELS] = 0
    return (steps**2 * math.log(4 * n / math.log(n)) / (2 * math.pi**2)).clip(RELATIVE_FLOOR, 1)


def _usual_steps(numbers: Floats) -> tuple[Floats, Indices]:
    """Each column's lower quartile of the steps between its distinct values, and their number."""
    steps = np.diff(np.sort(numbers, axis=0), axis=0, append=np.inf)
    steps = np.sort(np.where(steps > RELATIVE_FLOOR, steps, np.inf), axis=0)
    counts = (steps < np.inf).sum(axis=0)
    return np.where(counts, steps[counts // 4, np.arange(len(counts))], 0), counts + 1
