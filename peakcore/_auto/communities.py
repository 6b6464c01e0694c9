"""Clusters in many dimensions: communities of the graph, at the resolution that parts them best."""

import math

import numpy as np

from peakcore._auto import tuning
from peakcore._auto.coordinates import Coordinates
from peakcore._auto.leiden import communities
from peakcore._auto.neighbourhoods import Neighbourhoods
from peakcore._auto.view import lengths
from peakcore._auto.weighted_graph import Graph
from peakcore._base import costs
from peakcore._base.grouping import crossed, medians_by, sums_by
from peakcore._base.rows import means_by
from peakcore._base.samples import thinned
from peakcore._base.slices import mapped
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask
from peakcore._metrics.pairwise import pairwise
from peakcore._metrics.space import Space
from peakcore._metrics.traits import SQUARED

# Below these, a few groups of groups can have the best silhouette: shoes, bags and clothes.
RESOLUTIONS = 0.12 * 1.5 ** np.arange(14)
ROWS_JUDGED, PAIRS_JUDGED = 2000, 2_000_000


class Communities:
    def __init__(self, near: Neighbourhoods, team: Team) -> None:
        self.near, self.team = near, team
        self.graph = Graph.of_neighbours(near.graph, near.weights, team)
        team.expect(0.95, costs.leiden(4 * near.graph.size))
        # Small communities stand in for their rows while resolutions are compared.
        self.atom_resolution = max(tuning.ATOM_RESOLUTION * RESOLUTIONS[-1], math.sqrt(near.n))
        self.atoms = communities(self.graph, self.atom_resolution, team)

    def best(self, points: Coordinates) -> tuple[Indices, float]:
        """The partition of highest silhouette, less a price for an unusual resolution; and that
        resolution. Partitions of embeddings differ little in silhouette, so the price decides."""
        team, atoms = self.team, self.atoms
        graph, judge = (
            self.graph.aggregated(atoms, team),
            Silhouettes(points, self.near.weights, atoms, team),
        )

        def solve(i: int) -> tuple[Indices, float]:
            labels = communities(graph, RESOLUTIONS[i], Team(1))
            return labels, judge.of(labels) + tuning.MODULARITY_WORTH * graph.modularity(labels)

        cost = costs.leiden(self.near.graph.size * 4)
        found, scores = zip(*team.map(solve, len(RESOLUTIONS), cost), strict=True)
        price = tuning.RESOLUTION_PRICE + tuning.RESOLUTION_SHARE * max(*scores, 0)
        best = int(
            np.argmax(np.array(scores) - price * np.log(RESOLUTIONS / tuning.USUAL_RESOLUTION) ** 2)
        )
        resolution = float(RESOLUTIONS[best])
        return communities(self.graph, resolution, team, found[best][atoms]), resolution

    def at(self, resolution: float) -> tuple[Indices, float]:
        labels = communities(self.graph.aggregated(self.atoms, self.team), resolution, self.team)
        return communities(self.graph, resolution, self.team, labels[self.atoms]), resolution

    def within(self, labels: Indices, resolution: float) -> Indices:
        """The communities inside each cluster."""
        start = None if resolution > self.atom_resolution else crossed(self.atoms, labels)
        return communities(self.graph.within(labels, self.team), resolution, self.team, start)


class Silhouettes:
    """Of partitions of atoms. They are on squared distances, whose mean to an atom follows from its
    centre and variance."""

    def __init__(self, points: Coordinates, weights: Floats, atoms: Indices, team: Team) -> None:
        centers, self.sizes = points.means(atoms, weights), sums_by(atoms, weights)
        places = np.arange(len(atoms))

        def to_center(some: Indices) -> Floats:
            return lengths(points.at(some, Team(1)) - centers.take(atoms[some], axis=0))

        radii = mapped(to_center, team, places, width=centers.shape[1])
        variances = sums_by(atoms, weights * radii**2) / self.sizes
        judged = thinned(places, min(ROWS_JUDGED, PAIRS_JUDGED // len(centers) + 256))
        self.atoms, self.weights = atoms[judged], weights[judged]
        self.sums = pairwise(centers, Space(points.at(judged, team), SQUARED), team)
        self.sums += variances[:, None]
        self.sums *= self.sizes[:, None]

    def of(self, labels: Indices) -> float:
        if not labels.any():
            return -1
        sizes, own_labels = sums_by(labels, self.sizes), labels[self.atoms]
        means = means_by(labels, self.sums, np.ones(len(labels)))
        means *= (np.bincount(labels) / sizes)[:, None]
        own_places = own_labels, np.arange(len(own_labels))
        others_share = 1 - self.weights / sizes[own_labels]
        own, means[own_places] = means[own_places] / others_share.clip(1e-9), np.inf
        other = means.min(axis=0)
        scores = (other - own) / np.maximum(own, other).clip(1e-300) * (others_share > 1e-9)
        return float(np.average(scores, weights=self.weights))


def outlying_rows(apart: Floats, labels: Indices, team: Team) -> Mask:
    """From each row's distance to one of its neighbours."""
    usual = np.maximum(medians_by(labels, apart, team), np.median(apart))
    return apart > tuning.OUTLIER_DISTANCE * usual[labels]
