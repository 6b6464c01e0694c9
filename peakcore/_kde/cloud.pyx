"""Weighted points in a tree, and their exact potentials."""

import numpy as np

from libc.math cimport log2

from peakcore._base.rows cimport address, ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, MAX_LEAF, kernels

from peakcore._metrics.panels import pack
from peakcore._neighbors.tree import search_tree

cdef enum:
    BATCH = 32  # targets that read a leaf while it is in cache
    ROUND = 4096  # targets whose partial sums are held at once
    LEAVES_A_PART = 64


cdef class Sites:
    cdef double gap(self, Py_ssize_t leaf, const double* point) noexcept nogil:
        """A lower bound on D² from the point to the leaf."""
        return 0

    cdef const double* leaf_panels(self, Py_ssize_t leaf, double* scratch) noexcept nogil:
        return NULL


cdef class Cloud(Sites):
    """Float64 points with positive weights. Site i is point order[i]."""

    def __init__(self, points, weights, scale, Team team):
        self.points, self.weights, self.scale = points, weights, scale
        self.column_scale = <const double*>address(scale)
        self.n, self.d = points.shape
        self.total_weight = weights.sum()
        self.tree = search_tree(points, scale, GRAIN, team)
        self.ranks = self.order = np.asarray(self.tree.order)
        self.n_leaves = self.tree.first_leaf + 1
        self.edges = np.append(self.tree.start[self.tree.first_leaf:], self.n)
        self.panels = pack(points, self.order, team)
        # One column packs to a plain array.
        packed_weights = pack(weights[:, None], self.order, team)
        packed_weights[self.n:] = 0
        self.packed_weights = packed_weights

    cdef double gap(self, Py_ssize_t leaf, const double* point) noexcept nogil:
        return self.tree.gap_to(self.tree.first_leaf + leaf, point)

    cdef const double* leaf_panels(self, Py_ssize_t leaf, double* scratch) noexcept nogil:
        return &self.panels[self.edges[leaf] * self.d]

    def potentials(self, targets, Team team):
        """The potential at each target. Its bits do not depend on the other targets."""
        return self.sums(targets, 1, team)[:, 0]

    def pair_cost(self):
        """Rough nanoseconds for one target and one point."""
        return 0.3 + 0.04 * self.d

    def sums(self, const double[:, ::1] targets, Py_ssize_t width, Team team):
        """The potentials and, for a width of 1 + d, Σ bell * (point - target) beside them."""
        cdef Summing job = Summing()
        cdef Py_ssize_t first, count
        job.cloud, job.n_parts = self, ceil_div(self.n_leaves, LEAVES_A_PART)
        job.scratch_bytes = BATCH * (MAX_LEAF + self.d) * sizeof(double)
        totals = np.empty((targets.shape[0], width))
        for first in range(0, targets.shape[0], ROUND):
            count = min(ROUND, targets.shape[0] - first)
            job.targets, job.reaches = targets[first:first + count], np.empty(count)
            job.sums = partial = np.zeros((count, job.n_parts, width))
            job.scouting = True
            team.run(job, ceil_div(count, BATCH), count * (200 + 30.0 * self.d))
            job.scouting = False
            team.run(job, ceil_div(count, BATCH) * job.n_parts,
                     count * self.n * self.pair_cost())
            partial.sum(axis=1, out=totals[first:first + count])
        return totals


cdef class Summing(Job):
    """Sums by direct differences. A block is a batch of targets against one subtree."""
    cdef Cloud cloud
    cdef const double[:, ::1] targets
    cdef double[::1] reaches
    cdef double[:, :, ::1] sums
    cdef Py_ssize_t n_parts
    cdef bint scouting

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t[BATCH] batch
        cdef Py_ssize_t part = 0 if self.scouting else index % self.n_parts
        cdef Py_ssize_t first = BATCH * (index if self.scouting else index // self.n_parts)
        cdef Py_ssize_t i, count = min(BATCH, self.targets.shape[0] - first)
        for i in range(count):
            batch[i] = first + i
            if self.scouting:
                self.reaches[first + i] = self.reach(&self.targets[first + i, 0], <double*>scratch)
        if not self.scouting:
            self.visit(self.n_parts - 1 + part, part, batch, count, <double*>scratch)

    cdef double reach(self, const double* target, double* terms) noexcept nogil:
        """The D² beyond which all points together add under 2⁻⁵⁴ of the target's potential."""
        cdef Py_ssize_t node = 0
        if self.cloud.n_leaves <= 4:
            return 1100 / bell_rate()
        while node < self.cloud.tree.first_leaf:
            node = 2 * node + 1 + (
                target[self.cloud.tree.split_dims[node]] > self.cloud.tree.split_values[node])
        self.measure(node, target, 1, terms)
        cdef double at_least = self.weigh(node, terms)
        return min(54 + log2(self.cloud.total_weight / at_least), 1100.0) / bell_rate()

    cdef inline Py_ssize_t padded(self, Py_ssize_t node) noexcept nogil:
        return round_up(self.cloud.tree.stop[node] - self.cloud.tree.start[node], F64_LINE)

    cdef inline const double* panels(self, Py_ssize_t node) noexcept nogil:
        return &self.cloud.panels[self.cloud.tree.start[node] * self.cloud.d]

    cdef inline void measure(self, Py_ssize_t leaf, const double* targets, Py_ssize_t count,
                             double* out) noexcept nogil:
        kernels.squares(targets, count, self.panels(leaf), self.padded(leaf), self.cloud.d,
                        self.cloud.column_scale, out, MAX_LEAF)

    cdef inline double weigh(self, Py_ssize_t leaf, double* squares) noexcept nogil:
        return kernels.bell(squares, &self.cloud.packed_weights[self.cloud.tree.start[leaf]],
                            self.padded(leaf), bell_rate())

    cdef void visit(self, Py_ssize_t node, Py_ssize_t part, const Py_ssize_t* batch,
                    Py_ssize_t count, double* terms) noexcept nogil:
        cdef Py_ssize_t[BATCH] near
        cdef Py_ssize_t i, j, n_near = 0, d = self.cloud.d
        cdef double* rows = terms + BATCH * MAX_LEAF
        for i in range(count):
            near[n_near] = batch[i]
            n_near += (self.cloud.tree.gap_to(node, &self.targets[batch[i], 0])
                       <= self.reaches[batch[i]])
        if not n_near:
            return
        if node < self.cloud.tree.first_leaf:
            self.visit(2 * node + 1, part, near, n_near, terms)
            self.visit(2 * node + 2, part, near, n_near, terms)
            return
        for i in range(n_near):
            for j in range(d):
                rows[i * d + j] = self.targets[near[i], j]
        self.measure(node, rows, n_near, terms)
        for i in range(n_near):
            self.sums[near[i], part, 0] += self.weigh(node, terms + i * MAX_LEAF)
            if self.sums.shape[2] > 1:
                kernels.pull(rows + i * d, self.panels(node), terms + i * MAX_LEAF,
                             self.padded(node), d, &self.sums[near[i], part, 1])
