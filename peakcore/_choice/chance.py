"""Whether a partition is better than those of rows that have no clusters.

k-means cuts any cloud into pieces with fair silhouettes: 0.55 for a long bell, and 0.63 for an even
line. So the rows are compared with bells and boxes of their own principal variances, much as the
gap statistic does (Tibshirani, Walther and Hastie, 2001).
"""

import numpy as np

from peakcore._base.grouping import members_of, packed
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._kmeans.in_memory import InMemoryKMeans, seed_rows
from peakcore._kmeans.polishing import breathed
from peakcore._metrics.pairwise import square_matrix
from peakcore._metrics.space import Space
from peakcore._metrics.traits import EUCLIDEAN
from peakcore._summary.dissimilarities import silhouettes

N_DRAWS = 6
# A silhouette must be so many standard deviations of the draws above their mean, and a share more.
DEVIATIONS, MARGIN = 3, 0.015


def principal_coordinates(space: Space, team: Team) -> Floats:
    """Points whose Euclidean distances are as near as can be to the space's (Gower, 1966)."""
    apart = square_matrix(space, space.n, team)
    np.fill_diagonal(apart, 0)
    products = -((apart / (apart.max() or 1)) ** 2)
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    squares, vectors = np.linalg.eigh(products)
    kept = squares >= 1e-4 * squares[-1]
    return np.ascontiguousarray(vectors[:, kept] * np.sqrt(squares[kept]))


def beats_chance(points: Floats, labels: Indices, rng: np.random.Generator, team: Team) -> bool:
    """The points are principal coordinates. They are fitted afresh, as the clouds will be."""
    if (k := int((labels := packed(labels)).max()) + 1) == 1:
        return False
    means = np.array([points[rows].mean(axis=0) for rows in members_of(labels, team)])
    found, spreads = _silhouette_from(points, means, team), points.std(axis=0)
    for draw in (lambda shape: rng.uniform(-1, 1, shape), rng.standard_normal):
        scores = []
        for _ in range(N_DRAWS):
            cloud = np.asarray(draw(points.shape))
            cloud *= spreads / cloud.std(axis=0)
            start = cloud[seed_rows(cloud, None, k, rng, team)]
            scores.append(_silhouette_from(cloud, start, team))
        if found <= np.mean(scores) * (1 + MARGIN) + DEVIATIONS * np.std(scores, ddof=1):
            return False
    return True


def _silhouette_from(points: Floats, start: Floats, team: Team) -> float:
    problem = InMemoryKMeans(False, 100, 1e-4, team, points, None)
    labels = packed(breathed(problem, problem.solve(start)).labels)
    return float(silhouettes(Space(points, EUCLIDEAN), labels, None, team).mean())
