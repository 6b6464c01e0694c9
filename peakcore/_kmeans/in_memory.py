"""k-means on rows in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peakcore._base.order import count_distinct, sort_rows
from peakcore._base.rows import gather, taken
from peakcore._base.samples import distinct_rows, even_offsets, present_rows, thinned
from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Rows
from peakcore._kmeans.coreset import coreset
from peakcore._kmeans.driver import KMeansProblem, LloydRun, LloydSteps, Members
from peakcore._kmeans.lloyd import lloyd_steps
from peakcore._kmeans.means import inertia
from peakcore._kmeans.peak_start import peak_starts
from peakcore._kmeans.polishing import polished
from peakcore._kmeans.top_down import divided
from peakcore._metrics.spaces import space_on
from peakcore._metrics.traits import SQUARED
from peakcore._neighbors.batch_seeding import batches_pay, plus_plus_in_batches
from peakcore._neighbors.extent import extent
from peakcore._neighbors.seeding import plus_plus

# Documents hardly leave the seed that they start with, so among many seeds more trials pay.
MANY_TOPICS, TRIALS_FOR_TOPICS = 100, 16


def seed_rows(
    X: Rows,
    weights: Floats | None,
    k: int,
    rng: np.random.Generator,
    team: Team,
    n_trials: int = 0,
) -> Indices:
    """By greedy k-means++, with the usual number of trials for 0."""
    if not n_trials and not isinstance(X, SparseRows) and batches_pay(len(X), X.shape[1], k):
        return plus_plus_in_batches(X, weights, k, rng, team)
    if isinstance(X, SparseRows) and k >= MANY_TOPICS:
        n_trials = n_trials or TRIALS_FOR_TOPICS
    return plus_plus(space_on(X, SQUARED), weights, k, rng, team, n_trials)


@dataclass
class InMemoryKMeans(KMeansProblem):
    X: Rows
    weights: Floats | None

    @classmethod
    def like(cls, other: KMeansProblem, X: Rows, weights: Floats | None) -> InMemoryKMeans:
        return cls(other.spherical, other.max_iter, other.tol, other.team, X, weights)

    @property
    def n_values(self) -> int:
        return self.X.size

    @cached_property
    def total_weight(self) -> float:
        return len(self.X) if self.weights is None else float(self.weights.sum())

    def n_varying(self) -> int:
        if (rows := present_rows(self.weights)) is None and not isinstance(self.X, SparseRows):
            some = thinned(self.X, 64)
            if (some != some[0]).any(axis=0).all():
                return self.X.shape[1]
        return int(np.less(*extent(self.X, rows, self.team)).sum())

    def n_distinct(self, enough: int) -> int:
        return count_distinct(self.X, present_rows(self.weights), enough, self.team)

    def starters(self, k: int, rng: np.random.Generator) -> dict[str, Callable[[], Rows]]:
        def at_random() -> Rows:
            shares = None if self.weights is None else self.weights / self.total_weight
            return taken(self.X, rng.choice(len(self.X), k, replace=False, p=shares), self.team)

        def plus_plus_rows() -> Rows:
            return taken(self.X, seed_rows(self.X, self.weights, k, rng, self.team), self.team)

        return {
            "k-means++": plus_plus_rows,
            "peaks": lambda: self._from_peaks(k).centers,
            "random": at_random,
            "divide": lambda: self._divided(k, rng),
        }

    def steps(self, centers: Rows) -> LloydSteps:
        return lloyd_steps(self.X, self.weights, centers, self.team)

    def inertia(self, centers: Floats, labels: Indices | None) -> float:
        return inertia(self.X, self.weights, centers, labels, self.team)

    def farthest(self, centers: Floats, labels: Indices) -> Members:
        squares, count = self._squares(centers, labels), min(len(centers), len(self.X))
        least = max(np.partition(squares, -count)[-count], 0)
        rows = sort_rows(self.X, np.flatnonzero(squares >= least), self.team)[0]
        return self._members(rows[np.argsort(-squares[rows], kind="stable")[:count]], labels)

    def strains(self, centers: Floats, labels: Indices) -> tuple[Floats, Members]:
        squares, most = self._squares(centers, labels), np.full(len(centers), 5e-324)
        costs = squares if self.weights is None else squares * self.weights
        np.maximum.at(most, labels, squares)
        rows = np.flatnonzero(squares == most[labels])
        rows = sort_rows(self.X, rows, self.team)[0] if len(rows) else rows
        rows = rows[np.unique(labels[rows], return_index=True)[1]]
        return np.asarray(np.bincount(labels, costs, len(centers)), float), self._members(
            rows, labels
        )

    def coreset(self, fit: LloydRun, size: int) -> KMeansProblem:
        rows, weights = distinct_rows(self.X, self.weights, self.team)
        if len(rows) > size:
            # By cluster, so that each gets its share of the sample.
            order = fit.labels[rows].argsort(kind="stable")
            rows, squares = rows[order], self._squares(fit.centers, fit.labels)
            places, weights = coreset(
                fit.labels[rows], squares[rows], weights[order], even_offsets(size)
            )
            rows = rows[places]
        return InMemoryKMeans.like(self, self.X.take(rows, axis=0), weights)

    def _squares(self, centers: Floats, labels: Indices) -> Floats:
        """From each row to its centre; -1 for a row of weight 0."""
        squares = np.empty(len(self.X))
        inertia(self.X, None, centers, labels, self.team, squares)
        if self.weights is not None:
            squares[self.weights == 0] = -1
        return squares

    def _members(self, rows: Indices, labels: Indices) -> Members:
        weights = np.ones(len(rows)) if self.weights is None else self.weights[rows]
        return Members(gather(self.X, rows, self.team), weights, labels[rows])

    def _divided(self, k: int, rng: np.random.Generator) -> Floats:
        X, weights = self.X, self.weights
        if weights is not None and (rows := present_rows(weights)) is not None:
            X, weights = X.take(rows, axis=0), weights[rows]
        centers = divided(X, weights, k, int(rng.integers(2**63)), self.team)
        if not self.spherical:
            return centers
        return centers / np.sqrt(np.einsum("ij,ij->i", centers, centers)).clip(1e-300)[:, None]

    def _from_peaks(self, k: int) -> LloydRun:
        points, weights, starts = peak_starts(self.X, self.weights, k, self.team)
        sample = InMemoryKMeans.like(self, points, weights)
        # Peaks crowd where rows are dense, more than the inertia would have them.
        return polished(sample, min(map(sample.solve, starts), key=lambda fit: fit.inertia))
