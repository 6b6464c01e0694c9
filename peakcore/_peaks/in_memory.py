"""The peak methods on rows in memory."""

from functools import cached_property

import numpy as np

from peakcore._base.order import sort_rows
from peakcore._base.rows import gather
from peakcore._base.samples import even_sample, merge_equal, present_rows
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask, Rows
from peakcore._inputs.arrays import Data, rows_like
from peakcore._inputs.weights import read_weights
from peakcore._kde.paths import KDE, close_sums
from peakcore._kde.weighted import WeightedKDE
from peakcore._metrics.gaps import equal_points
from peakcore._neighbors.extent import extent
from peakcore._neighbors.search import nearest_in, nearest_labels
from peakcore._peaks.driver import PeakProblem, Selection
from peakcore._peaks.picking import Picks, Rules, pick
from peakcore._peaks.radius import sample_size
from peakcore._peaks.refined import pick_from_estimates
from peakcore._peaks.scaling import clipped, kernel_widths, read_bounds

MANY_CENTERS = 2000


class InMemoryPeaks(PeakProblem):
    def __init__(
        self,
        data: Data[Rows],
        radius: object,
        sigma: object,
        bounds: object,
        sample_weight: object,
        rules: Rules,
        team: Team,
    ) -> None:
        self.team, self.data = team, data
        self.weights = read_weights(sample_weight, len(self.data.values), team)
        present, self.clipped = present_rows(self.weights), self.data.values
        if bounds is None:
            self.lo, self.hi = extent(self.clipped, present, team)
        else:
            self.lo, self.hi = read_bounds(bounds, self.data, team)
            self.clipped = clipped(self.clipped, self.lo, self.hi)
        # The rows of positive weight in lexicographic order, and which differ from the one before.
        self.sorted_rows, self.is_first = sort_rows(self.clipped, present, team)
        self.n_present = len(self.sorted_rows)
        self.widths = kernel_widths(
            radius, sigma, (self.lo, self.hi), self.data, self._radius_sample, rules, team
        )

    @cached_property
    def distinct(self) -> tuple[Indices, Floats]:
        return merge_equal(self.sorted_rows, self.is_first, self.weights, self.team)

    @cached_property
    def kde(self) -> KDE:
        """Of the distinct rows."""
        rows, weights = self.distinct
        return WeightedKDE(gather(self.clipped, rows, self.team), weights, self.scale, self.team)

    def _radius_sample(self) -> tuple[Rows, Floats]:
        rows, weights = self.distinct
        if len(rows) > (size := sample_size(len(rows))):
            places, weights = even_sample(weights, size)
            rows = rows[places]
        return self.clipped.take(rows, axis=0), weights

    def n_distinct(self, enough: int) -> int:
        return int(np.count_nonzero(self.is_first))

    def among_rows(self, picks: Picks) -> Picks:
        """From picks among the KDE's points."""
        return picks.among(self.distinct[0])

    def select_exactly(self, rules: Rules) -> Selection:
        return Selection(self.among_rows(pick(self.kde, rules, self.team)))

    def select_quickly(self, rules: Rules, depth: int | None) -> Selection:
        return self.select_refined(rules, depth, None)

    def select_refined(self, rules: Rules, depth: int | None, barred: Mask | None) -> Selection:
        picks, summed, depth = pick_from_estimates(self.kde, depth, rules, self.team, barred)
        return Selection(self.among_rows(picks), candidates=self.distinct[0][summed], depth=depth)

    def farthest_first(self, centers: Floats, count: int) -> tuple[Indices, Floats]:
        places = self.farthest_places(self._squares_to(centers), count)
        return self.distinct[0][places], self.kde.points[places]

    def farthest_places(self, squares: Floats, count: int) -> Indices:
        places = np.empty(count, np.intp)
        for i in range(count):
            places[i] = place = squares.argmax()
            np.minimum(squares, self._squares_to(self.kde.points[place, None]), out=squares)
            squares[place] = -1
        return places

    def _squares_to(self, centers: Floats) -> Floats:
        return nearest_in(self.kde.points, self.kde.space.on(centers), self.team)[1]

    def shift_sums(self, targets: Floats) -> Floats:
        assert isinstance(self.kde, WeightedKDE)
        return self.kde.sums(targets, 1 + self.kde.d, self.team)

    def potentials(self, rtol: float) -> Floats:
        """At each row."""
        sums = np.empty(len(self.clipped))
        distinct = close_sums(self.kde, None, rtol, self.team)
        sums[self.sorted_rows] = distinct[self.is_first.cumsum() - 1]
        if len(self.sorted_rows) < len(sums):
            absent = np.flatnonzero(self.weights == 0)
            sums[absent] = self.potentials_of(self.clipped.take(absent, axis=0), rtol)
        return sums

    def potentials_at(self, at: object, rtol: float) -> Floats:
        rows = rows_like(at, len(self.scale), self.data.names, self.data.shifts, self.team, "at")
        return self.potentials_of(rows, rtol)

    def potentials_of(self, rows: Rows, rtol: float) -> Floats:
        return close_sums(self.kde, dense(rows).astype(float, copy=False), rtol, self.team)

    def labels(self, centers: Floats) -> Indices:
        rows = self.data.values
        if isinstance(rows, SparseRows) or len(centers) < max(len(rows) / 2, MANY_CENTERS):
            return nearest_labels(rows, centers, self.scale, self.team)
        # Most rows are centres, and need no search.
        labels = equal_points(rows, centers, self.team)
        if len(others := np.flatnonzero(labels < 0)):
            labels[others] = nearest_labels(rows[others], centers, self.scale, self.team)
        return labels
