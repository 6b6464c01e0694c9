"""A space in a tree, and the one traversal behind every neighbour query."""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memset

from peakcore._base.rows cimport ceil_div
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport F64_LINE, GOWER, GRAIN, SQUARES, kernels
from peakcore._metrics.space cimport EXACT, ROUGH, STRIP, Space
from peakcore._neighbors.tree cimport Tree


cdef class Index:
    """Metrics that grow with each column's difference get bounds from boxes; the rest see all."""

    def __init__(self, Space space, Team team, Py_ssize_t leaf_size=0):
        points, d = space.points, space.X.d
        self.boxed = space.traits.boxes
        scale = np.ones(d)
        if space.measure.combine == GOWER:
            points, scale = np.nan_to_num(points), np.abs(space.scale)
        self.n, self.leaf_size = space.n, leaf_size or (32 if self.boxed and d <= 4 else GRAIN)
        depth = (ceil_div(self.n, self.leaf_size) - 1).bit_length()
        self.order = np.arange(self.n)
        self.tree = Tree(points, self.order, depth, scale, self.leaf_size, team)
        self.space = space.take(self.order, team).unfinished()

    def among(self, places, Team team):
        """An index of some of the places, and which place each of its own is."""
        cdef Index part = Index(self.space.take(places, team), team)
        return part, places[part.order]

    def sweep_cost(self, double meetings):
        """Rough nanoseconds for every row to be a query that meets this many others."""
        seen = min(self.n, 100 * 2.0 ** min(self.tree.d, 40)) if self.boxed else self.n
        return self.n * (20 * meetings + seen * self.space.pair_cost(ROUGH))

    # Bounds are rounded differently from distances, and must not hide a tie.
    cdef double least(self, const double* lo, const double* hi, Py_ssize_t node,
                      double* scratch) noexcept nogil:
        cdef Py_ssize_t j
        if self.tree.start[node] == self.tree.stop[node]:
            return INFINITY
        if not self.boxed:
            return 0
        if self.space.measure.combine == SQUARES:
            return kernels.gap(lo, hi, &self.tree.lo[node, 0], &self.tree.hi[node, 0],
                               &self.tree.scale[0], self.tree.d) * (1 - 1e-12)
        for j in range(self.tree.d):
            scratch[j] = max(lo[j] - self.tree.hi[node, j], self.tree.lo[node, j] - hi[j], 0.0)
        return self.total(scratch) * (1 - 1e-12)

    cdef double most(self, const double* lo, const double* hi, Py_ssize_t node,
                     double* scratch) noexcept nogil:
        cdef Py_ssize_t j
        cdef double square = 0
        if not self.boxed:
            return INFINITY
        for j in range(self.tree.d):
            scratch[j] = max(hi[j] - self.tree.lo[node, j], self.tree.hi[node, j] - lo[j])
            square += scratch[j] * scratch[j]
        return square if self.space.measure.combine == SQUARES else (
            self.total(scratch) * (1 + 1e-12))

    cdef double total(self, double* steps) noexcept nogil:
        """For these differences in the columns."""
        cdef double[F64_LINE] out
        memset(steps + self.tree.d, 0, F64_LINE * self.tree.d * sizeof(double))
        kernels.distances(&self.space.measure, steps, 1, steps + self.tree.d, F64_LINE, out, 0)
        return out[0]


cdef class Sweep(Job):
    """Takes each leaf of queries through the targets, nearest nodes first."""

    cdef int sweep(self, Index queries, Index targets, double neighbours, Team team) except -1:
        self.queries, self.targets, self.team = queries, targets, team
        cdef Py_ssize_t d = targets.tree.d
        self.scratch_bytes = targets.space.probe_bytes(GRAIN) + 9 * d * sizeof(double)
        return team.run(self, queries.tree.first_leaf + 1,
                        targets.sweep_cost(neighbours) * queries.n / targets.n)

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Visit visit
        cdef Py_ssize_t i, leaf = self.queries.tree.first_leaf + index
        visit.leaf, visit.first, visit.reach = leaf, self.queries.tree.start[leaf], -1
        visit.count = self.queries.tree.stop[leaf] - visit.first
        for i in range(GRAIN):
            visit.limits[i] = self.limit(visit.first + i) if i < visit.count else -1
            visit.reach = max(visit.reach, visit.limits[i])
        visit.lo, visit.hi = &self.queries.tree.lo[leaf, 0], &self.queries.tree.hi[leaf, 0]
        visit.scratch = <double*>(scratch + self.targets.space.probe_bytes(GRAIN))
        visit.probe.count, visit.probe.out = 0, <double*>scratch
        # Its own leaf first, which usually brings the limits close to their final values.
        if self.queries is self.targets and visit.reach >= 0 and not self.handles(&visit, leaf):
            self.scan(&visit, leaf)
        self.descend(&visit, 0, 0)

    cdef void descend(self, Visit* visit, Py_ssize_t node, double least) noexcept nogil:
        cdef Py_ssize_t left = 2 * node + 1
        cdef double[2] gaps
        cdef bint right
        if least > visit.reach or (node == visit.leaf and self.queries is self.targets):
            return
        if least == INFINITY or self.handles(visit, node):
            return
        if node >= self.targets.tree.first_leaf:
            self.scan(visit, node)
        elif node & 0x3ff != 0x3ff or not self.team.stopped():
            gaps[0] = self.targets.least(visit.lo, visit.hi, left, visit.scratch)
            gaps[1] = self.targets.least(visit.lo, visit.hi, left + 1, visit.scratch)
            right = gaps[1] < gaps[0] or (gaps[1] == gaps[0] and self.queries is self.targets
                                          and visit.first >= self.targets.tree.start[left + 1])
            self.descend(visit, left + right, gaps[right])
            self.descend(visit, left + 1 - right, gaps[1 - right])

    cdef void scan(self, Visit* visit, Py_ssize_t node) noexcept nogil:
        cdef unsigned long long[STRIP] hits
        cdef Py_ssize_t start, stop = self.targets.tree.stop[node]
        cdef int i, count, width
        if not visit.probe.count:
            # Among few rows, most would have to be measured again.
            visit.probe = self.queries.space.probe(
                NULL, visit.first, visit.count, ROUGH if self.targets.n > 4 * GRAIN else EXACT,
                <char*>visit.probe.out)
        width = visit.probe.width
        for start from self.targets.tree.start[node] <= start < stop by STRIP:
            count = min(STRIP, stop - start)
            self.targets.space.strip(&visit.probe, NULL, start, count)
            kernels.within(visit.probe.out, count, width, visit.limits, hits)
            for i in range(count if visit.probe.precision != EXACT else 0):
                if hits[i] and self.passes_over(visit, start + i):
                    hits[i] = 0
                elif hits[i]:
                    self.targets.space.make_exact(&visit.probe, start + i, i)
                    kernels.within(visit.probe.out + i * width, 1, width, visit.limits, &hits[i])
            self.meet_all(visit, start, count, hits)
        visit.reach = -1
        for i in range(visit.count):
            visit.reach = max(visit.reach, visit.limits[i])

    cdef void meet_all(self, Visit* visit, Py_ssize_t start, int count,
                       const unsigned long long* hits) noexcept nogil:
        cdef unsigned long long bits
        cdef double total
        cdef int i, j
        for i in range(count):
            bits = hits[i]
            while bits:
                j = lowest_bit(bits)
                bits &= bits - 1
                total = visit.probe.out[i * visit.probe.width + j]
                if total <= visit.limits[j]:
                    visit.limits[j] = self.meet(visit.first + j, start + i, total)

    cdef bint passes_over(self, Visit* visit, Py_ssize_t row) noexcept nogil:
        return False

    cdef double limit(self, Py_ssize_t query) noexcept nogil:
        return INFINITY

    cdef bint handles(self, Visit* visit, Py_ssize_t node) noexcept nogil:
        return False

    cdef double meet(self, Py_ssize_t query, Py_ssize_t row, double total) noexcept nogil:
        return -1
