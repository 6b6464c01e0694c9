"""The peak methods on rows in memory."""

from functools import cached_property

import numpy as np

from peakcore._base.order import sort_rows
from peakcore._base.rows import gather
from peakcore._base.samples import even_sample, merge_equal, present_rows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arrays import read
from peakcore._inputs.weights import read_weights
from peakcore._kde.weighted import WeightedKDE
from peakcore._metrics.gaps import equal_points
from peakcore._neighbors.extent import extent
from peakcore._neighbors.search import nearest_labels, nearest_rows
from peakcore._peaks.driver import PeakProblem, Selection
from peakcore._peaks.picking import Rules, pick
from peakcore._peaks.radius import sample_size
from peakcore._peaks.refined import pick_from_estimates
from peakcore._peaks.scaling import kernel_widths, read_bounds

MANY_CENTERS = 2000


class InMemoryPeaks(PeakProblem):
    def __init__(
        self,
        X: object,
        *,
        radius: object,
        sigma: object,
        bounds: object,
        sample_weight: object,
        rules: Rules,
        team: Team,
    ) -> None:
        self.team, self.data = team, read(X, team)
        self.weights = read_weights(sample_weight, len(self.data.values), team)
        present, self.clipped = present_rows(self.weights), self.data.values
        if bounds is None:
            self.lo, self.hi = extent(self.clipped, present, team)
        else:
            self.lo, self.hi = read_bounds(bounds, self.data, team)
            self.clipped = np.clip(self.clipped, self.lo, self.hi)
        # The rows of positive weight in lexicographic order, and which differ from the one before.
        self.sorted_rows, self.is_first = sort_rows(self.clipped, present, team)
        self.widths = kernel_widths(
            radius, sigma, (self.lo, self.hi), self.data, self._radius_sample, rules, team
        )

    @cached_property
    def distinct(self) -> tuple[Indices, Floats]:
        return merge_equal(self.sorted_rows, self.is_first, self.weights)

    @cached_property
    def kde(self) -> WeightedKDE:
        """Of the distinct rows."""
        rows, weights = self.distinct
        return WeightedKDE(gather(self.clipped, rows, self.team), weights, self.scale, self.team)

    def _radius_sample(self) -> tuple[Floats, Floats]:
        rows, weights = self.distinct
        if len(rows) > (size := sample_size(len(rows))):
            places, weights = even_sample(weights, size)
            rows = rows[places]
        return gather(self.clipped, rows, self.team), weights

    def n_distinct(self, enough: int) -> int:
        return int(np.count_nonzero(self.is_first))

    def select_exactly(self, rules: Rules) -> Selection:
        return Selection(pick(self.kde, rules, self.team).among(self.distinct[0]))

    def select_quickly(self, rules: Rules, depth: int | None) -> Selection:
        picks, summed, depth = pick_from_estimates(self.kde, depth, rules, self.team)
        rows = self.distinct[0]
        return Selection(picks.among(rows), candidates=rows[summed], depth=depth)

    def farthest_first(self, centers: Floats, count: int) -> tuple[Indices, Floats]:
        points, places = self.kde.points, np.empty(count, np.intp)
        squares = nearest_rows(points, centers, self.scale, self.team)[1]
        for i in range(count):
            places[i] = place = squares.argmax()
            to_newest = nearest_rows(points, points[place, None], self.scale, self.team)[1]
            np.minimum(squares, to_newest, out=squares)
            squares[place] = -1
        return self.distinct[0][places], points[places]

    def shift_sums(self, targets: Floats) -> Floats:
        return self.kde.sums(targets, 1 + self.kde.d, self.team)

    def labels(self, centers: Floats) -> Indices:
        rows = self.data.values
        if 2 * len(centers) < len(rows) or len(centers) < MANY_CENTERS:
            return nearest_labels(rows, centers, self.scale, self.team)
        # Most rows are centres, and need no search.
        labels = equal_points(rows, centers, self.team)
        if len(others := np.flatnonzero(labels < 0)):
            labels[others] = nearest_labels(rows[others], centers, self.scale, self.team)
        return labels
