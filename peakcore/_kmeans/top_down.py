"""Starts k-means from the top down: about √k clusters, and then each one's share of the centres."""

import math

import numpy as np

from peakcore._base import costs
from peakcore._base.grouping import members_of, sums_by
from peakcore._base.rows import gather
from peakcore._base.samples import typical_row
from peakcore._base.sparse import dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Rows
from peakcore._kmeans.coreset import coreset
from peakcore._kmeans.lloyd import lloyd_steps
from peakcore._kmeans.means import inertia
from peakcore._metrics.spaces import space_on
from peakcore._metrics.traits import SQUARED
from peakcore._neighbors.search import nearest_labels
from peakcore._neighbors.seeding import plus_plus

MOST_BRANCHES = 96
# A split takes this many steps on so many rows for each branch, and is seeded from fewer.
STEPS, ROWS_A_BRANCH, SEEDING_ROWS_A_BRANCH = 2, 16, 2
LEAST_ROWS = 8192


def divided(X: Rows, weights: Floats | None, k: int, seed: int, team: Team) -> Floats:
    rng = np.random.default_rng(seed)
    X, weights = _sample(X, weights, LEAST_ROWS + ROWS_A_BRANCH * k, rng, team)
    if k <= MOST_BRANCHES:
        return _split(X, weights, k, rng, team)
    count = min(math.isqrt(k), MOST_BRANCHES)
    centers = divided(X, weights, count, int(rng.integers(2**63)), team)
    labels, squares = nearest_labels(X, centers, None, team), np.empty(len(X))
    inertia(X, None, centers, labels, team, squares)
    parts = [rows for rows in members_of(labels, team) if len(rows)]
    if len(parts) == 1:  # The sample has too few distinct rows to divide.
        return np.resize(centers, (k, X.shape[1]))
    errors = squares if weights is None else squares * weights
    counts = _apportioned(sums_by(labels, errors)[np.unique(labels)], k)
    seeds = rng.integers(2**63, size=len(parts))

    def divide(i: int) -> Floats:
        own = None if weights is None else weights[parts[i]]
        return divided(X.take(parts[i], axis=0), own, int(counts[i]), int(seeds[i]), Team(1))

    return np.vstack(team.map(divide, len(parts), costs.lloyd_run(X.size, count)))


def _sample(
    X: Rows, weights: Floats | None, size: int, rng: np.random.Generator, team: Team
) -> tuple[Rows, Floats | None]:
    if len(X) <= size:
        return X, weights
    squares = np.empty(len(X))
    inertia(X, None, typical_row(X)[None], None, team, squares)
    weights = np.ones(len(X)) if weights is None else weights
    rows, shares = coreset(np.zeros(len(X), np.intp), squares, weights, rng.random(size))
    return X.take(rows, axis=0), shares


def _split(X: Rows, weights: Floats | None, k: int, rng: np.random.Generator, team: Team) -> Floats:
    few, shares = _sample(X, weights, SEEDING_ROWS_A_BRANCH * k + 64, rng, team)
    centers = gather(few, plus_plus(space_on(few, SQUARED), shares, k, rng, team), team)
    lloyd = lloyd_steps(X, weights, centers, team)
    for _ in range(STEPS - 1):
        lloyd.assign()
        lloyd.move_to(lloyd.means)
    lloyd.assign()
    return dense(lloyd.means)


def _apportioned(errors: Floats, k: int) -> Indices:
    """One centre each, and the rest in proportion to the errors."""
    shares = errors.cumsum() / errors.sum() if errors.any() else np.ones(len(errors))
    return np.diff(np.rint(shares * (k - len(errors))), prepend=0).astype(np.intp) + 1
