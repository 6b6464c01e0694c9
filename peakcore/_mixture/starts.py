"""First partitions for EM, from k-means on a few views of the rows."""

from functools import cached_property

import numpy as np

from peakcore._base.samples import thinned
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._inputs.arguments import TooFewRows
from peakcore._kmeans.kmeans import kmeans
from peakcore._metrics.axes import principal_axes
from peakcore._metrics.projection import project
from peakcore._mixture.passes import Observations

# Beyond this many levels, k-means sees a random projection of their indicators.
MOST_INDICATORS = 256
LLOYD_ITERATIONS = 10
STRETCH = 0.4
ROWS_FOR_AXES = 4096


class Starts:
    def __init__(self, data: Observations, rng: np.random.Generator) -> None:
        self.data, self.rng = data, rng

    @cached_property
    def numbers(self) -> Floats:
        """With each gap at its column's mean."""
        return np.nan_to_num(self.data.numbers) if self.data.has_gaps else self.data.numbers

    @cached_property
    def plain(self) -> Matrix:
        """The numbers, and an indicator for each level."""
        if not (n_levels := self.data.n_levels):
            return self.numbers
        n, d = self.numbers.shape
        if n_levels <= MOST_INDICATORS:
            points = np.zeros((n, d + n_levels + 1), np.float32)
            points[np.arange(n)[:, None], d + self.data.codes] = 1
            points[:, -1] = 0  # A gap is no level.
        else:
            width = MOST_INDICATORS // 4
            places = self.rng.normal(size=(n_levels + 1, width)) / np.sqrt(width)
            points = np.zeros((n, d + width), np.float32)
            for codes in self.data.codes.T:
                points[:, d:] += places[codes]
        points[:, :d] = self.numbers.clip(-1e30, 1e30)
        return points

    @cached_property
    def whitened(self) -> Floats:
        """Here k-means cuts between long parallel groups, not across them."""
        team, d = self.data.team, self.data.d
        axes = principal_axes(thinned(self.numbers, ROWS_FOR_AXES), team)
        lengths = np.sqrt(axes.squares.clip(1e-10 * axes.squares[0] + 1e-300))
        scaled = axes.leading(len(lengths)) * (lengths[0] / lengths)
        return np.ascontiguousarray(project(self.numbers, np.zeros(d), np.ones(d), scaled, team)[0])

    def stretched(self) -> Matrix:
        """By a random factor for each column, since k-means finds few partitions in one view."""
        return self.plain * self.rng.lognormal(0, STRETCH, self.plain.shape[1])

    def partition(self, k: int, view: Matrix) -> tuple[Floats, Indices]:
        """Points near the clusters' means, and the labels. A cluster may be empty."""
        labels = np.zeros(self.data.n, np.intp)
        if k > 1:
            labels = self._kmeans(view, k)
        members = np.zeros(k, np.intp)
        members[labels] = np.arange(self.data.n)
        return self.numbers[members], labels

    def _kmeans(self, points: Matrix, k: int) -> Indices:
        try:
            return kmeans(
                points,
                k,
                max_iter=LLOYD_ITERATIONS,
                random_state=self.rng,
                sample_weight=None if self.data.total_weight == self.data.n else self.data.weights,
                n_threads=self.data.team.n_threads,
                progress=False,
            ).labels
        except TooFewRows as error:  # Rows that differed may be equal in this view.
            return self._kmeans(points, error.n_distinct)
