"""The peak methods on sparse rows, with each column scaled as for dense ones."""

from functools import cached_property

import numpy as np

from peakcore._base.grouping import sums_by
from peakcore._base.rows import gather
from peakcore._base.sparse import SparseRows
from peakcore._base.types import Floats, Indices, Rows
from peakcore._kde.metric import MetricKDE
from peakcore._kde.paths import KDE, close_sums
from peakcore._metrics.spaces import beside, space_on
from peakcore._metrics.traits import SQUARED
from peakcore._neighbors.search import nearest_rows
from peakcore._peaks.in_memory import InMemoryPeaks
from peakcore._peaks.picking import Picks


class SparsePeaks(InMemoryPeaks):
    @cached_property
    def sites(self) -> SparseRows:
        return SparseRows.of(self.clipped).take(self.distinct[0])

    @cached_property
    def kde(self) -> KDE:
        space = space_on(self.sites.scaled(self.scale), SQUARED)
        return MetricKDE(space, self.distinct[1], self.team)

    def among_rows(self, picks: Picks) -> Picks:
        centers = gather(self.sites, picks.rows, self.team)
        return picks._replace(centers=centers).among(self.distinct[0])

    def farthest_first(self, centers: Floats, count: int) -> tuple[Indices, Floats]:
        squares = nearest_rows(self.sites, centers, self.scale, self.team)[1]
        places = self.farthest_places(squares, count)
        return self.distinct[0][places], gather(self.sites, places, self.team)

    def shift_sums(self, targets: Floats) -> Floats:
        sites, sums = self.sites, np.empty((len(targets), 1 + targets.shape[1]))
        for target, found in zip(targets, sums, strict=True):
            squares = nearest_rows(sites, target[None], self.scale, self.team)[1]
            kernels = self.distinct[1] * np.exp(-4 * squares)
            found[0] = kernels.sum()
            found[1:] = sums_by(sites.columns, sites.values * sites.spread(kernels), len(target))
            found[1:] -= found[0] * target
        return sums

    def potentials_of(self, rows: Rows, rtol: float) -> Floats:
        sites, targets = self.sites.scaled(self.scale), SparseRows.of(rows).scaled(self.scale)
        space, points = beside(sites, targets, SQUARED)
        kde = MetricKDE(space, self.distinct[1], self.team)
        return close_sums(kde, points.astype(np.float64, copy=False), rtol, self.team)
