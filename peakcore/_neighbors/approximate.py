"""Approximate nearest neighbours: the exact ones among the rows of each query's nearest cells."""

import math

import numpy as np
from numpy.typing import NDArray

from peakcore._base import costs
from peakcore._base.grouping import packed
from peakcore._base.rows import gather, means_by
from peakcore._base.samples import thinned, thinned_places
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._metrics.codes import MOST_COLUMNS, TRIED_TARGETS, Trial
from peakcore._metrics.space import Space
from peakcore._neighbors.halving import halving_order
from peakcore._neighbors.probing import add_reverse_edges, probe
from peakcore._neighbors.search import nearest_labels
from peakcore._neighbors.shortlists import Shortlists, Side

type Names = NDArray[np.intc]

ROWS_A_CELL, PROBES = 256, 24
# The cells' centres take this many steps of k-means, on so many rows for each.
STEPS, SAMPLE_A_CELL = 2, 32
# With fewer rows or columns, the exact neighbours are found about as fast.
LEAST_CELLS, LEAST_ROWS, LEAST_COLUMNS = 6 * PROBES, 6 * PROBES * ROWS_A_CELL, 12
# Panels of codes are read this many rows at a time.
ALIGNMENT = 32


def approximation_pays(space: Space, k: int, n_rows: int) -> bool:
    if space.traits.tagged or not (
        space.traits.screens and LEAST_COLUMNS <= space.d <= MOST_COLUMNS
    ):
        return False
    return n_rows >= LEAST_ROWS * max(1, 8 * k / ROWS_A_CELL)


def inverted_file(space: Space, rows: Indices, k: int, team: Team) -> InvertedFile | None:
    """None if the exact search is about as fast, or if rows lie closer than integers can tell."""
    if not approximation_pays(space, k, len(rows)):
        return None
    # From the list, so that the screen is as free of the rows' order as that is.
    some = space.points[thinned(rows, TRIED_TARGETS)]
    trial = Trial(some, some, PROBES * ROWS_A_CELL, k, team)
    return InvertedFile(space, rows, k, trial, team) if trial.shorts_pay else None


class InvertedFile:
    """Cells of the listed rows of a space. They depend on the order of that list."""

    def __init__(self, space: Space, rows: Indices, k: int, trial: Trial, team: Team) -> None:
        self.space, self.rows, self.k, self.trial, self.team = space, rows, k, trial, team
        # Beyond a few million rows, ranking the cells would otherwise outweigh searching them.
        size = max(ROWS_A_CELL, 8 * k, math.isqrt(len(rows) // PROBES))
        count = max(len(rows) // size, min(LEAST_CELLS, len(rows)))
        self.centers = _cell_centers(space.points, rows, count, team)
        self.cells = nearest_labels(space.points, self.centers, None, team)

    def order(self, queries: Space, rows: Indices) -> Indices:
        """These rows by cell, in which order they are searched fastest."""
        cells = self.cells
        if queries is not self.space:
            cells = nearest_labels(queries.points, self.centers, None, self.team)
        return rows[cells[rows].argsort(kind="stable")]

    def search(self, queries: Space, order: Indices, names: Names) -> tuple[Names, Floats]:
        """For each query in this order, the `names` of k rows and the reduced distances to them.
        If the queries are the space itself, none is its own neighbour."""
        k, n_cells, cells = self.k, len(self.centers), self.cells[self.rows]
        sizes = np.bincount(cells, minlength=n_cells)
        # So many of the smallest cells still hold k rows besides the query.
        n_probes = min(max(PROBES, int(np.sort(sizes).cumsum().searchsorted(k + 1)) + 1), n_cells)
        padding, n_met = -sizes % ALIGNMENT, n_probes * len(cells) / n_cells
        members = self.rows[cells.argsort(kind="stable")]
        members = np.insert(members, sizes.cumsum().repeat(padding), -1)
        own = names[order] if queries is self.space else np.full(len(order), -1, np.intc)
        lists = Shortlists(
            Side(queries.reduced(), order, own),
            Side(self.space.reduced(), members, names[members]),
            k,
            math.inf,
            self.trial,
            self.team,
        )
        lists.take_chances()
        self.team.expect(0.8, len(order) * n_met * costs.coded_pair(queries.d))
        probe(lists, self.centers, np.append(0, (sizes + padding).cumsum()), n_probes, self.team)
        found, distances = lists.names, lists.distances
        del lists
        if queries is self.space:
            add_reverse_edges(own, found, distances, self.team)
        return found, distances


def _cell_centers(X: Matrix, rows: Indices, count: int, team: Team) -> Floats:
    """Close ones follow each other."""
    sample = X.take(rows[thinned_places(len(rows), SAMPLE_A_CELL * count)], axis=0)
    centers = gather(sample, np.arange(count) * len(sample) // count, team)
    for _ in range(STEPS):
        labels = packed(nearest_labels(sample, centers, None, team))
        centers = means_by(labels, sample, np.ones(len(sample)))
    return centers[halving_order(centers, 2, team)]
