"""What the ways to place rows under constraints share."""

import numpy as np

from peakcore._base.types import Floats, Indices, Matrix
from peakcore._kmeans.means import Means


class PlacingSteps:
    """Lloyd's steps, but for `assign`, which labels the rows and has `clusters` adopt that."""

    def __init__(self, X: Matrix, weights: Floats | None, centers: Floats) -> None:
        self.centers, self.clusters = centers.copy(), Means(X, weights, centers)
        self.labels, self.means = self.clusters.labels, self.clusters.means
        self.sizes = self.clusters.sizes

    def move_to(self, centers: Floats) -> float:
        movement, self.centers = float(((centers - self.centers) ** 2).sum()), centers.copy()
        return movement


def rival_lists(cannot: Indices, n_groups: int) -> tuple[Indices, Indices]:
    """Where each group's rivals start, and those rivals."""
    both = np.vstack([cannot, cannot[:, ::-1]])
    both = both[both[:, 0].argsort(kind="stable")]
    return both[:, 0].searchsorted(np.arange(n_groups + 1)), both[:, 1].copy()
