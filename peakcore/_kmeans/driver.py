"""The one driver of Lloyd's iteration, wherever the rows are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from peakcore._base.grouping import sums_by
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Rows
from peakcore._metrics.directions import unit_rows

# With a wild row the variance is huge, so small movement alone does not show convergence.
SETTLED_SHARE = 0.005


class LloydSteps(Protocol):
    labels: Indices
    sizes: Floats

    @property
    def centers(self) -> Rows: ...

    @property
    def means(self) -> Rows: ...

    def assign(self) -> float:
        """Label the rows, renew `means` and `sizes`, and return the weight that changed cluster."""

    def move_to(self, centers: Any) -> float:
        """Return the summed squared movement."""


class LloydRun(NamedTuple):
    centers: Floats
    labels: Indices
    sizes: Floats
    inertia: float
    n_iter: int
    converged: bool

    def beats(self, other: LloydRun) -> bool:
        return self.inertia < other.inertia * (1 - 1e-12)


class Members(NamedTuple):
    """A few rows, with their weights and clusters."""

    points: Floats
    weights: Floats
    labels: Indices


@dataclass
class KMeansProblem(ABC):
    """It sees the rows only through the abstract methods, each of which is a pass over them."""

    spherical: bool
    max_iter: int
    tol: float
    team: Team

    def __post_init__(self) -> None:
        self.variance: float | None = None

    @property
    @abstractmethod
    def n_values(self) -> int: ...

    @property
    @abstractmethod
    def total_weight(self) -> float: ...

    @abstractmethod
    def n_varying(self) -> int: ...

    @abstractmethod
    def n_distinct(self, enough: int) -> int:
        """How many rows of positive weight differ, or any number from `enough` up."""

    @abstractmethod
    def starters(self, k: int, rng: np.random.Generator) -> Mapping[str, Callable[[], Rows]]:
        """What each name that `init` takes does."""

    @abstractmethod
    def steps(self, centers: Any) -> LloydSteps: ...

    @abstractmethod
    def inertia(self, centers: Floats, labels: Indices | None) -> float:
        """One centre needs no labels."""

    @abstractmethod
    def farthest(self, centers: Floats, labels: Indices) -> Members:
        """As many rows as there are centres, by falling distance from their own."""

    @abstractmethod
    def strains(self, centers: Floats, labels: Indices) -> tuple[Floats, Members]:
        """Each cluster's inertia, and the farthest row of those that have any."""

    @abstractmethod
    def coreset(self, fit: LloydRun, size: int) -> KMeansProblem:
        """The same problem on about so many weighted rows, which stand for all near this fit."""

    def solve(self, centers: Rows, haste: float = 1) -> LloydRun:
        """Iterate from `centers`. `haste` loosens both tests of convergence."""
        steps = self.steps(centers)
        del centers  # They may be as large as the rows.
        return self.iterate(steps, haste, self.max_iter)

    def iterate(self, steps: LloydSteps, haste: float, max_iter: int) -> LloydRun:
        moved, converged, n_iter = steps.assign(), False, 0
        while not converged and n_iter < max_iter:
            settled = moved < haste * SETTLED_SHARE * self.total_weight
            movement = steps.move_to(self._next_centers(steps))
            converged = not movement or (
                settled and movement <= haste * self.tol * self._mean_variance(steps)
            )
            n_iter += 1
            if movement:
                moved = steps.assign()
                converged = converged and bool(steps.sizes.all())
        found = dense(steps.centers)
        cost = self.inertia(found, steps.labels)
        return LloydRun(found, steps.labels, steps.sizes, cost, n_iter, converged)

    def _next_centers(self, steps: LloydSteps) -> Rows:
        means = steps.means if steps.sizes.all() else self._refilled(steps)
        if not self.spherical:
            return means
        if isinstance(means, SparseRows) and means.norms().all():
            return unit_rows(means, self.team)
        means, centers = dense(means), dense(steps.centers)
        lengths = np.sqrt(np.einsum("ij,ij->i", means, means))[:, None]
        # Directions that cancel leave the centre where it was.
        return np.divide(means, lengths, out=centers.copy(), where=lengths > 0)

    def _refilled(self, steps: LloydSteps) -> Floats:
        """The means, once each empty cluster has taken a far row that is not its cluster's last."""
        means, sizes, centers = dense(steps.means).copy(), steps.sizes.copy(), dense(steps.centers)
        empty = np.flatnonzero(sizes == 0).tolist()
        means[empty] = centers[empty]
        for point, left, donor in zip(*self.farthest(centers, steps.labels), strict=True):
            # A whole-number weight is that many rows, of which a cluster takes one.
            taken = left if left % 1 else 1
            while empty and left and sizes[donor] > taken * (1 + 1e-12):
                means[empty.pop(0)] = point
                sizes[donor], left = sizes[donor] - taken, left - taken
                means[donor] += (means[donor] - point) * (taken / sizes[donor])
            if not empty:
                break
        return means

    def _mean_variance(self, steps: LloydSteps) -> float:
        """Of the columns that vary. It takes a pass over the rows, so it waits until needed."""
        if self.variance is None:
            means, shares = steps.means, steps.sizes / self.total_weight
            if isinstance(means, SparseRows):
                mean = sums_by(means.columns, means.values * means.spread(shares), means.shape[1])
            else:
                mean = (means * shares[:, None]).sum(axis=0, dtype=np.float64)
            total = self.inertia(mean[None], None)
            self.variance = total / self.total_weight / max(1, self.n_varying())
        return self.variance
