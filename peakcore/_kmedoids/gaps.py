"""Medoids among rows with gaps.

A gap drops a column from each of the row's distances, so rows with gaps lie close to all others and
would become the medoids. A medoid may therefore have no more gaps than the median row of its own
cluster. That depends on the clusters, so rows are barred round by round.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from peakcore._base.samples import thinned
from peakcore._base.types import Floats, Indices, Mask
from peakcore._kmedoids.search import CLARA_ROWS, Found, MedoidProblem, fasterpam, pam
from peakcore._metrics.pairwise import pairwise
from peakcore._neighbors.predicting import nearest_or_equal

type Solver = Callable[[MedoidProblem, Indices | None, int, np.random.Generator], Found]

# Candidates that are weighed to replace a barred medoid, and the members that weigh them.
MOST_SUBSTITUTES, MOST_JUDGES = 256, 2048
MOST_ROUNDS = 50


def with_few_gaps(
    solve: Solver,
    search: MedoidProblem,
    gaps: Indices,
    start: Indices | None,
    n_init: int,
    rng: np.random.Generator,
) -> Found:
    eligible = search.eligible
    if start is None and solve is not pam and search.space.n > 2 * CLARA_ROWS:
        # A sample shows most of the rows to bar, at a small part of the cost.
        rows, smaller = search.sample(CLARA_ROWS, np.empty(0, np.intp), rng)
        medoids = rows[with_few_gaps(fasterpam, smaller, gaps[rows], None, 1, rng).rows]
        eligible = _admissible(search, gaps, medoids)[0]
        eligible[medoids] = True
    for _ in range(MOST_ROUNDS):
        found = solve(replace(search, eligible=eligible), start, n_init, rng)
        admissible = _admissible(search, gaps, found.rows)[0]
        if admissible[found.rows].all():
            return found
        start, n_init = _made_admissible(search, gaps, found.rows), 1
        eligible = eligible & admissible
        eligible[start] = True
    assert start is not None
    return found._replace(rows=start, converged=False)


def _admissible(search: MedoidProblem, gaps: Indices, medoids: Indices) -> tuple[Mask, Indices]:
    """Which rows have no more gaps than the median row of their cluster, and the clusters."""
    order, space = medoids.argsort(), search.space  # Ties go to the medoid that sorts first.
    labels = order[
        nearest_or_equal(space.points, space.take(medoids[order], search.team), search.team)[0]
    ]
    width = gaps.max() + 1
    counts = np.bincount(labels * width + gaps, search.weights, len(medoids) * width)
    below = counts.reshape(-1, width).cumsum(axis=1)
    medians = (2 * below >= below[:, -1:] * (1 - 1e-12)).argmax(axis=1)
    return gaps <= medians[labels], labels


def _substitute(search: MedoidProblem, members: Mask, admissible: Mask) -> int:
    """About the best admissible medoid of one cluster."""
    candidates, judges = np.flatnonzero(members & admissible), np.flatnonzero(members)
    candidates = thinned(candidates, MOST_SUBSTITUTES)
    judges = thinned(judges, MOST_JUDGES)
    space, team = search.space, search.team
    distances: Floats = pairwise(space.points[candidates], space.take(judges, team), team)
    return int(candidates[(distances * search.weights[judges]).sum(axis=1).argmin()])


def _made_admissible(search: MedoidProblem, gaps: Indices, medoids: Indices) -> Indices:
    """This ends, since each substitute has fewer gaps than the medoid that it replaces."""
    medoids = medoids.copy()
    while True:
        admissible, labels = _admissible(search, gaps, medoids)
        if admissible[medoids].all():
            return medoids
        for cluster in np.flatnonzero(~admissible[medoids]):
            medoids[cluster] = _substitute(search, labels == cluster, admissible)
