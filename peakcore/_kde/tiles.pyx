"""Potentials from dot products, tile by tile: upper bounds in float32, close values in float64.

With z = (x - origin) * scale, scaled so that a bell is 2^(-|z - z'|² / 2), the exponent is
z·z' - |z|² / 2 - |z'|² / 2. Rounding z, the norms and d + 1 running sums moves it by at most
(d + 4) u (|z|² + |z'|²), for the unit roundoff u. In float32 each norm is shrunk by that much, so
no term comes out too small.
"""

import numpy as np

from libc.math cimport exp2, ldexp, log2, sqrt

from peakcore._base.rows cimport address, ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._kde.cloud cimport Cloud, bell_rate
from peakcore._simd.dispatch cimport F32_LINE, F64_LINE, GRAIN, MAX_LEAF, Bells, kernels
from peakcore._metrics.panels cimport packed_at

from peakcore._base.rows import aligned
from peakcore._metrics.panels import pack
from peakcore._neighbors.search import nearest_rows

cdef double U32 = 2.0 ** -24, U64 = 2.0 ** -53
# The float32 polynomial for 2^x, the rounded weights and a sum of MAX_LEAF terms.
cdef double SUM_ERROR = 8e-6 + (MAX_LEAF + 16) * U32
# Float32 weights are relative to the largest, and no less than this.
cdef double LEAST_WEIGHT = 2.0 ** -60

cdef enum:
    ROUND = 4096
    ROWS_A_PART = 16 * MAX_LEAF


cdef class Packed(Job):
    """One side of a sum, made from float64 panels."""
    cdef const double[::1] source, source_weights, origin, scale
    cdef object arrays
    cdef char* panels
    cdef char* offsets
    cdef char* weights
    cdef Py_ssize_t n, d, size
    cdef double weight_unit

    def __init__(self, panels, weights, Tiles tiles, Team team):
        self.source, self.source_weights = panels, weights
        self.origin, self.scale, self.weight_unit = tiles.origin, tiles.scale, tiles.weight_unit
        self.n, self.d, self.size = len(weights), tiles.cloud.d, 4 if tiles.single else 8
        self.arrays = aligned(self.n * (self.d + 2) * self.size, np.uint8)
        self.offsets = <char*>address(self.arrays)
        self.weights = self.offsets + self.n * self.size
        self.panels = self.weights + self.n * self.size
        team.run(self, ceil_div(self.n, MAX_LEAF), self.n * (2.0 + self.d))

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef double[F64_LINE] z, norms
        cdef Py_ssize_t first, i, j, d = self.d
        cdef bint single = self.size == 4
        cdef double weight, half = 0.5 - (d + 5) * U32 * single
        for first from index * MAX_LEAF <= first < min((index + 1) * MAX_LEAF, self.n) by F64_LINE:
            for i in range(F64_LINE):
                norms[i] = 0
            for j in range(d):
                for i in range(F64_LINE):
                    z[i] = (self.source[first * d + j * F64_LINE + i]
                            - self.origin[j]) * self.scale[j]
                    norms[i] += z[i] * z[i]
                for i in range(F64_LINE):
                    if single:
                        (<float*>self.panels)[
                            packed_at(first, d, F32_LINE) + j * F32_LINE + i] = z[i]
                    else:
                        (<double*>self.panels)[first * d + j * F64_LINE + i] = z[i]
            for i in range(F64_LINE):
                weight = self.source_weights[first + i] / self.weight_unit
                if single:
                    (<float*>self.offsets)[first + i] = -half * norms[i]
                    (<float*>self.weights)[first + i] = max(weight, LEAST_WEIGHT) if weight else 0
                else:
                    (<double*>self.offsets)[first + i] = -half * norms[i]
                    (<double*>self.weights)[first + i] = weight

    cdef inline Bells run(self, Py_ssize_t start, Py_ssize_t stop, double* sums) noexcept nogil:
        return Bells(self.panels + start * self.d * self.size, self.offsets + start * self.size,
                     self.weights + start * self.size, sums, round_up(stop - start, GRAIN))


cdef class Tiles:
    """A cloud's potentials: upper bounds if `single`, else close values."""
    cdef readonly Cloud cloud
    cdef readonly bint single
    cdef object origin, scale
    cdef double weight_unit
    cdef Packed packed

    def __init__(self, Cloud cloud, bint single):
        self.cloud, self.single = cloud, single
        self.origin = cloud.points[::max(1, cloud.n // 512)].mean(axis=0)
        self.scale = cloud.scale * sqrt(2 * bell_rate())
        self.weight_unit = cloud.weights.max() if single else 1

    def within(self, double tolerance, Team team, targets=None):
        """Whether the dot products move no term by more than this share of it."""
        cdef double limit = tolerance / (2 * (self.cloud.d + 5) * (U32 if self.single else U64))
        return all(
            nearest_rows(rows, self.origin[None], self.scale, team)[1].max() <= limit
            for rows in (self.cloud.points, targets) if rows is not None)

    cdef prepare(self, Team team):
        if self.packed is None:
            self.packed = Packed(self.cloud.panels, self.cloud.packed_weights, self, team)

    cdef finish(self, sums):
        if self.single:
            sums *= self.weight_unit * (1 + SUM_ERROR)
            sums += ldexp(self.cloud.n * self.weight_unit, -124)  # Terms that underflowed.
        return sums

    def at_sites(self, double slack, Team team):
        """At every site, visiting each pair once. Pairs of nodes are skipped, and replaced by a
        bound if `single`, when that moves no potential by more than `slack`."""
        self.prepare(team)
        cdef Pairs job = Pairs(self, slack, team)
        cdef double cost = self.cloud.n * (self.cloud.n + 64.0) * self.pair_cost() / 2
        for job.round in range(job.n_parts):
            team.run(job, job.n_parts, cost / job.n_parts)
        return self.finish(job.totals())

    def at(self, targets, Team team):
        self.prepare(team)
        cdef Crossing job = Crossing()
        totals = np.empty(len(targets))
        job.sources = self.packed
        for first in range(0, len(targets), ROUND):
            batch = targets[first:first + ROUND]
            padded = round_up(len(batch), GRAIN)
            job.targets = Packed(pack(batch, None, team), np.zeros(padded), self, team)
            job.sums = partial = np.zeros((ceil_div(self.packed.n, ROWS_A_PART), padded))
            team.run(job, len(partial) * ceil_div(padded, MAX_LEAF),
                     padded * self.cloud.n * self.pair_cost())
            totals[first:first + ROUND] = partial.sum(axis=0)[:len(batch)]
        return self.finish(totals)

    def pair_cost(self):
        """Rough nanoseconds for one pair of rows."""
        return (self.cloud.d + 8) * (0.009 if self.single else 0.02)


cdef class Crossing(Job):
    """A block is a run of targets against a longer run of sources."""
    cdef Packed sources, targets
    cdef double[:, ::1] sums

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t part = index % self.sums.shape[0]
        cdef Py_ssize_t start, first = index // self.sums.shape[0] * MAX_LEAF
        cdef Bells b, a = self.targets.run(first, min(first + MAX_LEAF, self.targets.n),
                                           &self.sums[part, first])
        cdef Py_ssize_t stop = min((part + 1) * ROWS_A_PART, self.sources.n)
        for start from part * ROWS_A_PART <= start < stop by MAX_LEAF:
            b = self.sources.run(start, min(start + MAX_LEAF, self.sources.n), NULL)
            kernels.bell_sums(&a, &b, self.sources.d, self.sources.size == 4)


cdef class Pairs(Job):
    """Round r joins the subtrees a and r - a. No two of its blocks touch the same rows, so the
    sums need no copies and their order is fixed."""
    cdef Cloud cloud
    cdef Packed packed
    cdef Team team
    cdef double[::1] sums, node_weights, skipped
    cdef double reach
    cdef Py_ssize_t n_parts, round

    def __init__(self, Tiles tiles, double slack, Team team):
        cdef Py_ssize_t node, i, first_leaf = tiles.cloud.tree.first_leaf
        self.cloud, self.packed, self.team = tiles.cloud, tiles.packed, team
        self.n_parts = min(self.cloud.n_leaves, 256)
        self.reach = log2(self.cloud.total_weight / slack) / bell_rate()
        self.sums = np.zeros(self.packed.n)
        self.node_weights, self.skipped = np.zeros((2, 2 * first_leaf + 1))
        for node in range(2 * first_leaf, -1, -1):
            if node < first_leaf:
                self.node_weights[node] = (self.node_weights[2 * node + 1]
                                           + self.node_weights[2 * node + 2])
            elif tiles.single:
                for i in range(self.cloud.tree.start[node], self.cloud.tree.stop[node]):
                    self.node_weights[node] += (<float*>self.packed.weights)[i]

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t other = (self.round + self.n_parts - index) % self.n_parts
        if index <= other:
            self.join(self.n_parts - 1 + index, self.n_parts - 1 + other)

    cdef inline Bells leaf(self, Py_ssize_t node) noexcept nogil:
        cdef Py_ssize_t start = self.cloud.tree.start[node]
        return self.packed.run(start, self.cloud.tree.stop[node], &self.sums[start])

    cdef void join(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        cdef Bells left, right
        cdef Py_ssize_t i, j
        cdef double gap = self.cloud.tree.gap_between(a, b)
        if a != b and gap > self.reach:
            self.skipped[a] += exp2(-bell_rate() * gap) * self.node_weights[b]
            self.skipped[b] += exp2(-bell_rate() * gap) * self.node_weights[a]
        elif a >= self.cloud.tree.first_leaf:
            left, right = self.leaf(a), self.leaf(b)
            if a == b:
                right.sums = NULL
            kernels.bell_sums(&left, &right, self.cloud.d, self.packed.size == 4)
        elif not self.team.stopped():
            for i in range(2):
                for j in range(i if a == b else 0, 2):
                    self.join(2 * a + 1 + i, 2 * b + 1 + j)

    cdef totals(self):
        cdef Py_ssize_t node, i
        for node in range(1, self.skipped.shape[0]):
            self.skipped[node] += self.skipped[(node - 1) // 2]
            if node >= self.cloud.tree.first_leaf:
                for i in range(self.cloud.tree.start[node], self.cloud.tree.stop[node]):
                    self.sums[i] += self.skipped[node]
        return np.asarray(self.sums)[:self.cloud.n]
