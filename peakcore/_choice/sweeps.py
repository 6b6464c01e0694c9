"""Fits of one sample at many counts, each of which starts from its neighbour's."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from peakcore._base.grouping import packed
from peakcore._base.rows import means_by, taken
from peakcore._base.samples import distinct_rows, even_sample
from peakcore._base.sparse import dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arrays import read, read_rows
from peakcore._inputs.sparse import by_content
from peakcore._inputs.weights import read_summable_weights
from peakcore._kmeans.centroids import inertia_around
from peakcore._kmeans.fuzzy import fuzzy_centroids, fuzzy_run
from peakcore._kmeans.in_memory import InMemoryKMeans
from peakcore._kmeans.joins import merged
from peakcore._kmeans.kmeans import centroids, on_scale
from peakcore._kmeans.polishing import breathed
from peakcore._kmedoids.kmedoids import medoids_of
from peakcore._kmedoids.search import MedoidProblem, clara, fasterpam
from peakcore._metrics.axes import leading_coordinates
from peakcore._metrics.encoding import Encoded
from peakcore._metrics.pairwise import stored
from peakcore._metrics.space import Space
from peakcore._metrics.spaces import space_on
from peakcore._metrics.traits import EUCLIDEAN
from peakcore._neighbors.search import nearest_in, nearest_labels

SAMPLE_ROWS, SAMPLE_ROWS_A_CLUSTER = 2000, 20
MAX_ITER, TOL = 300, 1e-4
FUZZY_M, FUZZY_TOL, ROUGH_FUZZY_TOL = 2, 1e-5, 1e-3
MOST_TO_BREATHE, LEAST_AXES = 10, 12
MOST_ROWS_TO_SWAP, MOST_STORED_ROWS = 10_000, 4000


class Partition(NamedTuple):
    centers: Any  # points, or the sample's rows that are medoids
    labels: Indices  # of the sample


class Sweep(ABC):
    """It has the distinct rows and their weights; `sample` then sets the rest."""

    rows: Indices
    row_weights: Floats
    space: Space
    weights: Floats
    team: Team

    def sample(self, most_clusters: int) -> Indices:
        """Which rows of X it took. Each weighs as many of the draws as it won."""
        size, self.weights = SAMPLE_ROWS + SAMPLE_ROWS_A_CLUSTER * most_clusters, self.row_weights
        if len(self.rows) <= size:
            return self.rows
        places, shares = even_sample(self.row_weights, size)
        self.weights = np.rint(shares * (size / shares.sum()))
        # A few heavy rows may win nearly all draws, and each cluster needs a row.
        if len(places) <= most_clusters:
            places = np.argsort(-self.row_weights, kind="stable")[:size]
            self.weights = self.row_weights[places]
        return self.rows[places]

    @abstractmethod
    def partitions(
        self, ks: list[int], weights: Floats, rng: np.random.Generator
    ) -> Iterator[Partition]:
        """For counts that fall."""

    @abstractmethod
    def cost(self, partition: Partition) -> float:
        """On all the rows."""

    @abstractmethod
    def finish(self, partition: Partition, rng: np.random.Generator) -> tuple[Any, float]:
        """The fit of all the rows from there, and its cost."""


class KMeansSweep(Sweep):
    """A fit with a centre too many has one in every cluster, so merging down finds each count."""

    read = staticmethod(read_rows)

    def __init__(self, X: object, sample_weight: object, scale: object, team: Team) -> None:
        self.data, self.team = on_scale(self.read(X, team), sample_weight, scale, team), team
        self.X = by_content(self.data.values)
        self.given_weights = read_summable_weights(sample_weight, self.X, team)
        self.rows, self.row_weights = distinct_rows(self.X, self.given_weights, team)

    def sample(self, most_clusters: int) -> Indices:
        rows = super().sample(most_clusters)
        self.points = taken(self.X, rows, self.team)
        self.space, self.coordinates = space_on(self.points, EUCLIDEAN), self.points
        # k centres span fewer than k axes, so wide rows are fitted on their leading ones.
        n_axes = LEAST_AXES + 2 * most_clusters
        if min(self.points.shape) > 2 * n_axes:
            self.coordinates = leading_coordinates(self.points, self.weights, n_axes, self.team)
            if len(rows) <= MOST_STORED_ROWS:
                self.space = stored(self.space, self.team)
        return rows

    def partitions(
        self, ks: list[int], weights: Floats, rng: np.random.Generator
    ) -> Iterator[Partition]:
        problem = InMemoryKMeans(False, MAX_ITER, TOL, self.team, self.coordinates, weights)
        spare = min(ks[0] + ks[0] // 4 + 2, len(weights))
        fit = problem.solve(problem.starters(spare, rng)["k-means++"]())
        for k in ks:
            fit = problem.solve(merged(fit.centers, fit.sizes, k, self.team))
            # Among few centres, one merge changes much.
            fit = breathed(problem, fit) if k <= MOST_TO_BREATHE else fit
            yield Partition(fit.centers, fit.labels)

    def centers(self, partition: Partition, weights: Floats) -> Floats:
        """In the rows' own columns."""
        if self.coordinates is self.points:
            return np.asarray(partition.centers)
        means = means_by(packed(partition.labels), self.points, weights)
        return np.resize(means, (len(partition.centers), means.shape[1]))

    def cost(self, partition: Partition) -> float:
        centers = self.centers(partition, self.weights)
        return inertia_around(centers, self.X, self.given_weights, self.team)

    def finish(self, partition: Partition, rng: np.random.Generator) -> tuple[Any, float]:
        problem = InMemoryKMeans(False, MAX_ITER, TOL, self.team, self.X, self.given_weights)
        fit = problem.solve(self.centers(partition, self.weights))
        return centroids(fit, self.data, False), fit.inertia


class FuzzySweep(KMeansSweep):
    read = staticmethod(read)

    def __init__(self, X: object, sample_weight: object, scale: object, team: Team) -> None:
        super().__init__(X, sample_weight, scale, team)
        self.X = dense(self.data.values)

    def partitions(
        self, ks: list[int], weights: Floats, rng: np.random.Generator
    ) -> Iterator[Partition]:
        points, team = dense(self.points), self.team
        for partition in super().partitions(ks, weights, rng):
            start = self.centers(partition, weights)
            fit = fuzzy_run(points, weights, start, FUZZY_M, MAX_ITER, ROUGH_FUZZY_TOL, team)
            yield Partition(fit.centers, nearest_labels(points, fit.centers, None, team))

    def cost(self, partition: Partition) -> float:
        X, centers = dense(self.X), partition.centers
        return fuzzy_run(X, self.given_weights, centers, FUZZY_M, 0, 0, self.team).objective

    def finish(self, partition: Partition, rng: np.random.Generator) -> tuple[Any, float]:
        options = (FUZZY_M, MAX_ITER, FUZZY_TOL, self.team)
        fit = fuzzy_centroids(self.data, self.given_weights, partition.centers, *options)
        return fit, fit.objective


class MedoidSweep(Sweep):
    """All counts share one matrix of distances."""

    def __init__(self, encoded: Encoded, team: Team) -> None:
        encoded.require_comparable(team)
        self.encoded, self.team = encoded, team
        self.rows, self.row_weights, _ = encoded.distinct(team, encoded.informative())

    def sample(self, most_clusters: int) -> Indices:
        self.sampled = super().sample(most_clusters)
        self.space = stored(self.encoded.space.take(self.sampled, self.team), self.team)
        return self.sampled

    def partitions(
        self, ks: list[int], weights: Floats, rng: np.random.Generator
    ) -> Iterator[Partition]:
        space, team, medoids = self.space, self.team, None
        for k in ks:
            search = MedoidProblem(space, weights, np.ones(space.n, bool), k, MAX_ITER, team)
            medoids = fasterpam(search, medoids if medoids is None else medoids[:k], 1, rng).rows
            labels = nearest_in(space.points, space.take(medoids, team), team)[0]
            yield Partition(medoids, labels)
            # The lightest clusters are the first to go.
            medoids = medoids[np.argsort(-np.bincount(labels, weights, k), kind="stable")]

    def cost(self, partition: Partition) -> float:
        space, weights = self.encoded.space, self.encoded.weights
        medoids = space.take(self.sampled[partition.centers], self.team)
        apart = nearest_in(space.points, medoids, self.team)[1]
        return float(apart.sum() if weights is None else (apart * weights)[weights > 0].sum())

    def finish(self, partition: Partition, rng: np.random.Generator) -> tuple[Any, float]:
        solve = fasterpam if len(self.rows) <= MOST_ROWS_TO_SWAP else clara
        start = self.sampled[partition.centers]
        fit = medoids_of(self.encoded, len(start), solve, start, 1, MAX_ITER, rng, self.team)
        return fit, fit.cost
