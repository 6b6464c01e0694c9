"""The one driver of Lloyd's iteration."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from peakcore._base.arguments import Floats, Indices, Matrix
from peakcore._base.inputs import present_rows
from peakcore._base.order import sort_rows
from peakcore._base.team import Team
from peakcore._partition.lloyd import Lloyd, inertia
from peakcore._space.tree import extent

# With a wild row the variance is huge, so small movement alone does not show convergence.
SETTLED_SHARE = 0.005


class Fit(NamedTuple):
    centers: Floats
    labels: Indices
    sizes: Floats
    inertia: float
    n_iter: int
    converged: bool

    def beats(self, other: "Fit") -> bool:
        return self.inertia < other.inertia * (1 - 1e-12)


@dataclass
class Problem:
    X: Matrix
    weights: Floats | None
    spherical: bool
    max_iter: int
    tol: float
    team: Team
    variance: float | None = None

    @cached_property
    def total_weight(self) -> float:
        return len(self.X) if self.weights is None else float(self.weights.sum())

    def solve(self, centers: Floats, haste: float = 1) -> Fit:
        """Iterate from `centers`. `haste` loosens both tests of convergence."""
        steps, converged, n_iter = self.steps(centers), False, 0
        moved = steps.assign()
        while not converged and n_iter < self.max_iter:
            settled = moved < haste * SETTLED_SHARE * self.total_weight
            movement = steps.move_to(self._next_centers(steps))
            converged = not movement or (
                settled and movement <= haste * self.tol * self._mean_variance(steps)
            )
            n_iter += 1
            if movement:
                moved = steps.assign()
                converged = converged and bool(steps.sizes.all())
        cost = inertia(self.X, self.weights, steps.centers, steps.labels, self.team)
        return Fit(steps.centers, steps.labels, steps.sizes, cost, n_iter, converged)

    def steps(self, centers: Floats) -> Lloyd:
        return Lloyd(self.X, self.weights, centers, self.team)

    def squares(self, centers: Floats, labels: Indices) -> Floats:
        """From each row to its centre."""
        squares = np.empty(len(self.X))
        inertia(self.X, None, centers, labels, self.team, squares)
        return squares

    def _next_centers(self, steps: Lloyd) -> Floats:
        means = steps.means if steps.sizes.all() else self._refilled(steps)
        if not self.spherical:
            return means
        lengths = np.sqrt(np.einsum("ij,ij->i", means, means))[:, None]
        # Directions that cancel leave the centre where it was.
        return np.divide(means, lengths, out=steps.centers.copy(), where=lengths > 0)

    def _refilled(self, steps: Lloyd) -> Floats:
        """The means, once each empty cluster has taken a far row that is not its cluster's last."""
        means, sizes = steps.means.copy(), steps.sizes.copy()
        empty = np.flatnonzero(sizes == 0).tolist()
        means[empty] = steps.centers[empty]
        for row in self._farthest_rows(steps, len(means)):
            donor, left = steps.labels[row], 1.0 if self.weights is None else self.weights[row]
            # A whole-number weight is that many rows, of which a cluster takes one.
            taken = left if left % 1 else 1
            while empty and left and sizes[donor] > taken * (1 + 1e-12):
                means[empty.pop(0)] = self.X[row]
                sizes[donor], left = sizes[donor] - taken, left - taken
                means[donor] += (means[donor] - self.X[row]) * (taken / sizes[donor])
            if not empty:
                break
        return means

    def _farthest_rows(self, steps: Lloyd, count: int) -> Indices:
        squares = self.squares(steps.centers, steps.labels)
        if self.weights is not None:
            squares[self.weights == 0] = -1
        least = max(np.partition(squares, -count)[-count], 0)
        rows = sort_rows(self.X, np.flatnonzero(squares >= least), self.team)[0]
        return rows[np.argsort(-squares[rows], kind="stable")]

    def _mean_variance(self, steps: Lloyd) -> float:
        """Of the columns that vary. It takes a pass over the rows, so it waits until needed."""
        if self.variance is None:
            mean = (steps.means * (steps.sizes / self.total_weight)[:, None]).sum(axis=0)
            total = inertia(self.X, self.weights, mean[None], None, self.team)
            rows = present_rows(self.weights)
            some = self.X[:: len(self.X) // 64 + 1]
            varies = (some != some[0]).any(axis=0)
            if rows is not None or not varies.all():
                varies = np.less(*extent(self.X, rows, self.team))
            self.variance = total / self.total_weight / max(1, int(varies.sum()))
        return self.variance
