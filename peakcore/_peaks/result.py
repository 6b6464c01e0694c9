"""The result of the peak methods."""

from typing import Any

from peakcore._base.resources import require_memory
from peakcore._base.results import Result, result
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arrays import Shifts, read_like
from peakcore._inputs.names import Names
from peakcore._neighbors.predicting import nearest_centers
from peakcore._peaks.memberships import memberships


@result
class Peaks(Result):
    """Cluster centres found as peaks of density.

    Attributes
    ----------
    centers : (k, d) array, in the order found.
    indices : (k,) array of the centres' rows; None for `mountain`.
    heights : (k,) array of each centre's potential when it was picked.
    labels : (n,) array of each row's nearest centre.
    radius, sigma : (d,) arrays of the kernel's width, as a share of each range and in its units.
    candidates, depth : the rows that the leaves put forward, and the depth of the tree; None
        except for `quick_mountain`.
    """

    centers: Floats
    # Any stands for the None of the other methods, so that no caller has to rule it out.
    indices: Indices | Any
    heights: Floats
    labels: Indices
    radius: Floats
    sigma: Floats
    candidates: Indices | Any
    depth: int | Any
    _names: Names
    _shifts: Shifts
    _shifted_centers: Floats
    _scale: Floats

    def __repr__(self) -> str:
        k, d = self.centers.shape
        return f"Peaks({k} centres, {len(self.labels)} rows, {d} columns)"

    def predict(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Label each row with its nearest centre, measured in radii."""
        with Team(n_threads) as team:
            return nearest_centers(
                X, self._shifted_centers, self._scale, self._names, self._shifts, team
            )

    def memberships(self, X: object, *, n_threads: int | None = None) -> Floats:
        """The (n, k) heights of the centres' kernels at each row, scaled to sum to 1."""
        with Team(n_threads) as team:
            rows = read_like(X, len(self._scale), self._names, self._shifts, team)
            require_memory(8 * len(rows) * len(self.centers), "memberships", "predict would fit")
            return memberships(rows, self._shifted_centers, self._scale, team)
