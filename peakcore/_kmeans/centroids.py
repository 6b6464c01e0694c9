"""The result of k-means."""

import numpy as np

from peakcore._base.results import Result, result
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Rows
from peakcore._inputs.arrays import Shifts, rows_like
from peakcore._inputs.names import Names
from peakcore._inputs.scales import Scaling, scaled
from peakcore._inputs.sparse import by_content
from peakcore._kmeans.means import inertia
from peakcore._metrics.directions import unit_rows
from peakcore._metrics.spaces import zero_rows
from peakcore._neighbors.predicting import nearest_centers
from peakcore._neighbors.search import nearest_labels


@result
class Centroids(Result):
    """A partition of the rows around their means.

    Attributes
    ----------
    centers : (k, d) array.
    labels : (n,) array of each row's centre.
    inertia : the weighted sum of squared distances from the rows to their centres.
    n_iter : how many times the centres were moved, in the run that gave this result.
    converged : False if `max_iter` ended that run.
    """

    centers: Floats
    labels: Indices
    inertia: float
    n_iter: int
    converged: bool
    _names: Names
    _shifts: Shifts
    _shifted_centers: Floats
    _spherical: bool
    _scaling: Scaling

    def __repr__(self) -> str:
        k, n = len(self.centers), len(self.labels)
        return f"Centroids({k} centres, {n} rows, inertia {self.inertia:.6g})"

    def predict(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Label each row with its nearest centre, the first of them on a tie."""
        with Team(n_threads) as team:
            centers, names, shifts = self._shifted_centers, self._names, self._shifts
            if not self._spherical and self._scaling is None:
                return nearest_centers(X, centers, None, names, shifts, team)
            rows = scaled(rows_like(X, centers.shape[1], names, shifts, team), self._scaling, team)
            rows = by_content(rows)
            if not self._spherical:
                return nearest_labels(rows, centers, None, team)
            labels = nearest_labels(unit_rows(rows, team), centers, None, team)
            return np.where(zero_rows(rows), 0, labels)


def inertia_around(centers: Floats, X: Rows, weights: Floats | None, team: Team) -> float:
    return inertia(X, weights, centers, nearest_labels(X, centers, None, team), team)
