"""A space in a tree."""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div
from peakcore._base.team cimport Team
from peakcore._metrics.codes cimport CodedRows
from peakcore._metrics.space cimport BOUND, Space
from peakcore._neighbors.adjacency cimport Adjacency, adjacency_of
from peakcore._neighbors.tree cimport Tree
from peakcore._simd.dispatch cimport GRAIN, SQUARES, kernels

from peakcore._base.costs import shortlisting
from peakcore._base.samples import thinned_places
from peakcore._base.slices import counting, take
from peakcore._metrics.codes import MOST_COLUMNS, Trial
from peakcore._neighbors.tree import Runs

cdef enum:
    LEAST_CODED_COLUMNS = 12
    LEAST_CODED_QUERIES = 1000

# Bounds are rounded differently from distances, and must not hide a tie.
cdef double SLACK = 1e-12


cdef class Index:
    """Metrics that grow with each column's difference get bounds from boxes; the rest see all."""

    def __init__(self, Space space, Team team, Py_ssize_t leaf_size=0, kind=Tree):
        points, scale = space.points, np.ones(space.d)
        self.n, self.boxed = space.n, space.traits.boxes
        if space.scale is not None:  # Gower's weights, and perhaps its gaps.
            points, scale = np.nan_to_num(points), np.abs(space.scale)
        self.leaf_size = leaf_size or (32 if self.boxed and space.d <= 4 else GRAIN)
        self.order, self.scratch_bytes = counting(self.n, team), 9 * space.d * sizeof(double)
        depth = (ceil_div(self.n, self.leaf_size) - 1).bit_length()
        self.tree = kind(points, self.order, depth, scale, self.leaf_size, team)
        self.space, self.source = space.take(self.order, team).reduced(), space.reduced()

    def among(self, places, Team team):
        """An index of some of the places, and which place each of its own is. In few columns,
        rising places already lie close enough together."""
        cdef Index part = Index(self.space.take(places, team), team,
                                kind=Runs if self.space.d <= 4 else Tree)
        return part, take(places, part.order, team)

    cdef Adjacency adjacency(self):
        if self.known_adjacency is None:
            self.known_adjacency = adjacency_of(self.space)
        return self.known_adjacency

    def integer_trial(self, Index queries, double n_wanted, Team team):
        """None where integers cannot pay."""
        d = self.space.d
        if not self.space.screens or d > MOST_COLUMNS or self.leaf_size not in (32, GRAIN):
            return None
        if self.space.measure.tagged:  # Shortlists rest on upper bounds.
            return None
        # Shortlists spend time on each query, which only many pairs in tiles make up for.
        least_met = shortlisting(n_wanted) / self.space.pair_cost(BOUND)
        is_large = d >= LEAST_CODED_COLUMNS and queries.n >= LEAST_CODED_QUERIES
        if not costs.prefers("integers", kernels.fast_bytes and is_large and self.n > least_met):
            return None
        trial = Trial(queries.space.points, self.space.points, self.n, n_wanted, team)
        n_met = self.n * self.share_within(queries, trial.usual_square)
        return trial if costs.prefers("integers", n_met > least_met) else None

    def share_within(self, Index queries, double reach):
        """Of the leaves, that a leaf of queries cannot rule out."""
        cdef Py_ssize_t a, b, count = 0
        cdef const Py_ssize_t[::1] own = queries.some_leaves(16), others = self.some_leaves(128)
        for a in own:
            for b in others:
                count += self.tree.gap_to_box(b, &queries.tree.lo[a, 0],
                                              &queries.tree.hi[a, 0]) <= reach
        return count / (<double>own.shape[0] * others.shape[0])

    def some_leaves(self, Py_ssize_t most):
        stops = np.asarray(self.tree.stop)[self.tree.first_leaf:]
        return self.tree.first_leaf + stops.searchsorted(thinned_places(self.n, most), "right")

    cdef CodedRows codes_for(self, Index queries, Team team):
        """The rows in bytes, or None if those do not pay. The first queries decide."""
        if not self.is_tried and costs.prefers("integers", self.space.d >= 4 * LEAST_CODED_COLUMNS):
            self.is_tried, trial = True, self.integer_trial(queries, 1, team)
            if trial is not None and trial.bytes_pay:
                self.coded = CodedRows(trial.centring, self.n, True, False)
                self.coded.fill(self.space.points, None, team)
        return self.coded

    def search_cost(self, double n_kept):
        """For every row to be a query that keeps this many others."""
        if self.adjacency() is not None:
            return self.n * (20 * n_kept + self.known_adjacency.cost)
        return costs.neighbor_search(self.n, self.tree.d if self.boxed else INFINITY, n_kept,
                                     self.space.pair_cost(BOUND))

    cdef double lower_bound(self, const double* lo, const double* hi, Py_ssize_t node,
                            double* scratch) noexcept nogil:
        cdef Py_ssize_t j
        if self.tree.start[node] == self.tree.stop[node]:
            return INFINITY
        if not self.boxed:
            return 0
        if self.space.measure.combine == SQUARES:
            return self.tree.gap_to_box(node, lo, hi) * (1 - SLACK)
        for j in range(self.tree.d):
            scratch[j] = max(lo[j] - self.tree.hi[node, j], self.tree.lo[node, j] - hi[j], 0.0)
        return self.space.across(scratch) * (1 - SLACK)

    cdef double upper_bound(self, const double* lo, const double* hi, Py_ssize_t node,
                            double* scratch) noexcept nogil:
        cdef Py_ssize_t j
        cdef double square = 0
        if not self.boxed or (self.space.measure.tagged
                              and hi[self.tree.d - 1] + self.tree.hi[node, self.tree.d - 1]):
            return INFINITY
        for j in range(self.tree.d):
            scratch[j] = max(hi[j] - self.tree.lo[node, j], self.tree.hi[node, j] - lo[j])
            square += scratch[j] * scratch[j]
        if self.space.measure.combine == SQUARES:
            return square  # It is summed just as a distance is.
        return self.space.across(scratch) * (1 + SLACK)
