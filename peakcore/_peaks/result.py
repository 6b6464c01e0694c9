"""The result of the peak methods."""

from typing import Any

import numpy as np

from peakcore._base.resources import require_memory
from peakcore._base.results import Result, result
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Rows
from peakcore._inputs.arrays import rows_like
from peakcore._metrics.encoding import Layout
from peakcore._metrics.metrics import Metric
from peakcore._metrics.spaces import beside
from peakcore._metrics.traits import SQUARED
from peakcore._neighbors.predicting import distances_fitted, nearest_centers, nearest_fitted
from peakcore._peaks.memberships import memberships, memberships_in
from peakcore._peaks.scaling import RADIUS_IN_SIGMAS


@result
class Peaks(Result):
    """Cluster centres found as peaks of density.

    Attributes
    ----------
    centers : (k, d) array, in the order found; of objects for a mixed table, and None for
        "precomputed".
    indices : (k,) array of the centres' rows; None for `mountain`.
    heights : (k,) array of each centre's potential when it was picked.
    labels : (n,) array of each row's nearest centre.
    radius, sigma : (d,) arrays of the kernel's width, as a share of each range and in its units.
        With a metric, one number each: a share of the spread, and in the metric's units.
    candidates, depth : the rows that the leaves put forward, and the depth of the tree; None
        except for `quick_mountain`.
    metric : the metric used, with Gower's kinds filled in; None if each column was scaled.
    """

    # Any stands for what only some calls give, so that no caller has to rule it out.
    centers: Floats | Any
    indices: Indices | Any
    heights: Floats
    labels: Indices
    radius: Floats
    sigma: Floats
    candidates: Indices | Any
    depth: int | Any
    metric: Metric | None
    _layout: Layout
    _shifted_centers: Rows
    _scale: Floats
    # What it takes to draw the potential again. Only fits of one or two columns keep weights.
    _squash: float = 1.25
    _weights: Floats | None = None

    def __repr__(self) -> str:
        sizes = f"{len(self.heights)} centres, {len(self.labels)} rows"
        shown = "" if self.metric is None else f", metric={self.metric!r}"
        return f"Peaks({sizes}, {self._layout['n_columns']} columns{shown})"

    def predict(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Label each row with its nearest centre, measured in radii."""
        centers, layout = self._shifted_centers, self._layout
        with Team(n_threads) as team:
            if self.metric is not None:
                return nearest_fitted(X, self.metric, layout, centers, team)[0]
            return nearest_centers(X, centers, self._scale, layout["names"], layout["shifts"], team)

    def memberships(self, X: object, *, n_threads: int | None = None) -> Floats:
        """The (n, k) heights of the centres' kernels at each row, scaled to sum to 1."""
        centers, layout = self._shifted_centers, self._layout
        with Team(n_threads) as team:
            if self.metric is not None:
                squares = (
                    distances_fitted(X, self.metric, layout, centers, team) / self.sigma
                ) ** 2
                kernels = np.exp((squares.min(axis=1, keepdims=True) - squares) / 2)
                return np.asarray(kernels / kernels.sum(axis=1, keepdims=True))
            rows = rows_like(X, len(self._scale), layout["names"], layout["shifts"], team)
            require_memory(8 * len(rows) * len(centers), "memberships", "predict would fit")
            if not isinstance(rows, SparseRows):
                return memberships(rows, dense(centers), self._scale, team)
            scale = self._scale * RADIUS_IN_SIGMAS
            space, points = beside(
                rows.scaled(scale), SparseRows.of(centers).scaled(scale), SQUARED
            )
            return memberships_in(space, points, team)
