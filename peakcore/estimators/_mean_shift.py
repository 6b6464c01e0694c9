"""Mean shift with scikit-learn's flat kernel."""

from typing import Any, Self

import numpy as np

from peakcore._base.docstrings import documented
from peakcore._base.team import Team
from peakcore._base.types import Indices
from peakcore._inputs.arguments import flag, real_number, whole_limit, whole_number
from peakcore._inputs.arrays import read, read_like, unshifted
from peakcore._neighbors.predicting import nearest_centers
from peakcore._neighbors.search import nearest_rows
from peakcore._peaks.flat_shift import bin_seeds, flat_modes, usual_bandwidth
from peakcore.estimators._common import (
    Clusterer,
    float_dtype,
    unrounded,
)


@documented()
class MeanShift(Clusterer):
    """Mean shift with a flat kernel, as a replacement for scikit-learn's MeanShift.

    Parameters
    ----------
    bandwidth : float
        The kernel's radius. By default the mean distance within which a row has 30 % of the rows,
        from a sample if there are over 20,000.
    seeds : (m, d) array
        Where to start; by default at every row.
    bin_seeding, min_bin_freq : bool, int
        Start at the nodes of a grid that so many rows are nearest to.
    cluster_all : bool
        False labels a row -1 if no centre is within the bandwidth.
    max_iter : int
        The most steps from a seed.
    n_jobs : int
        It changes nothing.

    Attributes
    ----------
    cluster_centers_ : (k, d) array, the most crowded first
    labels_ : (n,) array of each row's nearest centre
    n_iter_ : the most steps that any seed took

    References
    ----------
    Comaniciu and Meer (2002). Mean shift: a robust approach toward feature space analysis. IEEE
    TPAMI 24(5).

    Examples
    --------
    >>> from peakcore.estimators import MeanShift
    >>> MeanShift(bandwidth=3).fit([[0], [1], [2], [10], [11]]).cluster_centers_.tolist()
    [[1.0], [10.5]]
    """

    def __init__(
        self,
        *,
        bandwidth: float | None = None,
        seeds: Any = None,
        bin_seeding: bool = False,
        min_bin_freq: int = 1,
        cluster_all: bool = True,
        n_jobs: int | None = None,
        max_iter: int = 300,
        verbose: int = 0,
        n_threads: int | None = None,
    ) -> None:
        self.bandwidth, self.seeds, self.bin_seeding = bandwidth, seeds, bin_seeding
        self.min_bin_freq, self.cluster_all, self.n_jobs = min_bin_freq, cluster_all, n_jobs
        self.max_iter, self.verbose, self.n_threads = max_iter, verbose, n_threads

    def fit(self, X: Any, y: object = None) -> Self:
        X, max_iter = self._read(X, True), whole_limit("max_iter", self.max_iter, 0)
        with Team(self.n_threads, bool(self.verbose), "mean shift") as team:
            data = read(X, team)
            rows = seeds = data.values
            if self.bandwidth is None:
                bandwidth = usual_bandwidth(rows, team)
            else:
                bandwidth = real_number("bandwidth", self.bandwidth, strict=True)
            if self.seeds is not None:
                seeds = read_like(self.seeds, rows.shape[1], data.names, data.shifts, team, "seeds")
            elif flag("bin_seeding", self.bin_seeding):
                least = whole_number("min_bin_freq", self.min_bin_freq)
                seeds = bin_seeds(rows, bandwidth, least, team)
            centers, self.n_iter_ = flat_modes(rows, seeds, bandwidth, max_iter, team)
            self.labels_, squares = nearest_rows(rows, centers, None, team)
        if not flag("cluster_all", self.cluster_all):
            self.labels_[np.sqrt(squares) > bandwidth] = -1
        self._centers, self._shifts = centers, data.shifts
        self.cluster_centers_ = unshifted(centers, data.shifts).astype(float_dtype(X))
        return self

    def predict(self, X: Any) -> Indices:
        X = self._read(X, False)
        centers, shifts = unrounded(self.cluster_centers_, self._centers, self._shifts)
        with Team(self.n_threads) as team:
            return nearest_centers(X, centers, None, None, shifts, team)
