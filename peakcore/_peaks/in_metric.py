"""The peak methods in any metric, with one width in its units."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from peakcore._base.grouping import members_of
from peakcore._base.rows import gather
from peakcore._base.samples import even_sample
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask
from peakcore._inputs.arguments import real_number
from peakcore._inputs.arrays import Data, unshifted
from peakcore._inputs.cells import rows_as_given
from peakcore._inputs.scales import unscaled
from peakcore._kde.metric import MetricKDE
from peakcore._kde.paths import KDE, close_sums, upper_bounds
from peakcore._kde.weighted import WeightedKDE
from peakcore._metrics.encoding import Encoded, encode_beside
from peakcore._metrics.space import Space
from peakcore._metrics.spaces import kept_points
from peakcore._metrics.traits import EUCLIDEAN
from peakcore._neighbors.predicting import distances_fitted, nearest_or_equal
from peakcore._neighbors.search import nearest_in
from peakcore._peaks.driver import Selection
from peakcore._peaks.in_memory import InMemoryPeaks
from peakcore._peaks.picking import Rules, pick
from peakcore._peaks.radius import LEAST_SAMPLE, metric_reach
from peakcore._peaks.result import Peaks
from peakcore._peaks.scaling import RADIUS_IN_SIGMAS, Widths, is_automatic, require_wide_enough
from peakcore._simd.dispatch import Finish


class MetricPeaks(InMemoryPeaks):
    def __init__(
        self, X: object, encoded: Encoded, radius: object, sigma: object, rules: Rules, team: Team
    ) -> None:
        self.X, self.encoded, self.team, layout = X, encoded, team, encoded.layout
        self.data = Data(encoded.space.points, layout["names"], layout["shifts"], layout["scaling"])
        if rules.polish and (encoded.space.traits is not EUCLIDEAN):
            raise ValueError(
                "polish moves centres off the rows, which needs dense rows and Euclidean distances"
            )
        encoded.require_comparable(team)
        rows, weights, self.places = encoded.distinct(team)
        self.distinct, self.sites = (rows, weights), encoded.space.take(rows, team)
        self.n_present, spread = int(np.count_nonzero(self.places >= 0)), self._spread()
        if not is_automatic(radius, sigma):
            self.reach = real_number("radius", radius, strict=True) * spread
        elif sigma is not None:
            self.reach = real_number("sigma", sigma, strict=True) * RADIUS_IN_SIGMAS
        else:
            places = np.arange(len(rows))
            if len(rows) > LEAST_SAMPLE:
                places, weights = even_sample(weights, LEAST_SAMPLE)
            self.reach = metric_reach(self.sites.take(places, team), weights, rules, team) or 0.5
        radii, sigmas = np.array([[self.reach / spread], [self.reach / RADIUS_IN_SIGMAS]])
        require_wide_enough(radii, sigmas)
        self.widths = Widths(radii, sigmas, np.full(self.sites.d, 1 / self.reach))

    def _spread(self) -> float:
        """From the row that is farthest from the first to the row that is farthest from that."""
        row, points = 0, self.sites.points
        for _ in range(2):
            apart = nearest_in(points, self.sites.on(points[row, None]), self.team)[1]
            row = int(apart.argmax())
        return float(apart[row]) or 1

    @cached_property
    def kde(self) -> KDE:
        return self._kde_on(self.sites)

    def _kde_on(self, space: Space) -> KDE:
        weights, in_radii = self.distinct[1], space.in_radii(self.reach)
        if space.traits is EUCLIDEAN:
            return WeightedKDE(space.points, weights, self.scale, self.team)
        if space.traits.finish == Finish.ARC:
            chords = self.scale * space.traits.p
            return WeightedKDE(space.points, weights, chords, self.team, in_radii)
        return MetricKDE(in_radii, weights, self.team)

    def n_distinct(self, enough: int) -> int:
        return self.sites.n

    def select_exactly(self, rules: Rules) -> Selection:
        if self.encoded.gaps is None:
            return super().select_exactly(rules)
        bounds, tighteners = upper_bounds(self.kde, self.team)

        def select(barred: Mask) -> Selection:
            start = np.where(barred, -np.inf, bounds), tighteners
            return Selection(self.among_rows(pick(self.kde, rules, self.team, start)))

        return self._with_few_gaps(select)

    def select_quickly(self, rules: Rules, depth: int | None) -> Selection:
        if self.encoded.gaps is None:
            return super().select_quickly(rules, depth)
        return self._with_few_gaps(lambda barred: self.select_refined(rules, depth, barred))

    def _with_few_gaps(self, select: Callable[[Mask], Selection]) -> Selection:
        """Gaps bring a row close to all others, so no centre has more than its cluster's median."""
        assert self.encoded.gaps is not None
        (rows, weights), barred = self.distinct, np.zeros(self.sites.n, bool)
        gaps = self.encoded.gaps[rows]
        while True:
            selection, is_settled = select(barred), True
            centers = self.sites.on(selection.picks.centers)
            labels = nearest_or_equal(self.sites.points, centers, self.team)[0]
            clusters = members_of(labels, self.team)
            for row, members in zip(selection.picks.rows, clusters, strict=False):
                below = np.bincount(gaps[members], weights[members]).cumsum()
                if self.encoded.gaps[row] > (median := below.searchsorted(below[-1] / 2)):
                    barred[members[gaps[members] > median]], is_settled = True, False
            if is_settled:
                return selection

    def labels(self, centers: Floats) -> Indices:
        space = self.encoded.space
        return nearest_or_equal(space.points, space.on(centers), self.team)[0]

    def potentials(self, rtol: float) -> Floats:
        sums = np.append(close_sums(self.kde, None, rtol, self.team), np.nan)[self.places]
        if len(absent := np.setdiff1d(np.flatnonzero(self.places < 0), self.encoded.empty)):
            points = gather(self.encoded.space.points, absent, self.team)
            sums[absent] = close_sums(self.kde, points, rtol, self.team)
        return sums

    def potentials_at(self, at: object, rtol: float) -> Floats:
        fitted = self.encoded.metric, self.encoded.layout, kept_points(self.sites), self.team
        if self.encoded.metric == "precomputed":
            kernels = np.exp(-4 * (distances_fitted(at, *fitted) / self.reach) ** 2)
            return np.asarray(np.einsum("ij,j->i", kernels, self.distinct[1]))
        space, points = encode_beside(at, *fitted, "at")
        return close_sums(self._kde_on(space), points.astype(float, copy=False), rtol, self.team)

    def result(self, selection: Selection, is_polished: bool) -> Peaks:
        encoded, (rows, points, _) = self.encoded, selection.picks
        centers = None
        if is_polished:
            centers = unshifted(unscaled(points, self.data.scaling), self.data.shifts)
        elif encoded.metric != "precomputed":
            centers = rows_as_given(self.X, rows, encoded.layout["codings"] is not None, self.team)
        return replace(
            self.peaks(selection, centers),
            radius=self.widths.radius[0],
            sigma=self.widths.sigma[0],
            metric=encoded.metric,
            _layout=encoded.layout,
            _shifted_centers=kept_points(encoded.space.on(points)),
        )
