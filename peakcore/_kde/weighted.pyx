"""A kernel density estimate on weighted points in a tree, summed by direct differences."""

import numpy as np

from libc.math cimport log2
from libc.string cimport memcpy

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._kde.sites cimport Sites, kernel_rate
from peakcore._metrics.panels cimport Panels
from peakcore._metrics.space cimport Space
from peakcore._neighbors.traversal cimport MOST_LEVELS, Traversal, level_of
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, MAX_LEAF, kernels

from peakcore._base.costs import ARC
from peakcore._base.slices import take
from peakcore._metrics.traits import SQUARED
from peakcore._neighbors.tree import search_tree

cdef enum:
    BATCH = 32  # targets that read a leaf while it is in cache
    ROUND = 4096  # targets whose partial sums are held at once
    LEAVES_A_PART = 64
    UNDERFLOW = 1100  # 2^-UNDERFLOW is 0 in float64


cdef class WeightedKDE(Sites):
    """Float64 points with positive weights. Site i is point order[i]. A `curved` space measures D²
    itself, and the scaled points then only bound that from below, as chords do arcs."""

    def __init__(self, points, weights, scale, Team team, Space curved=None):
        self.points, self.weights, self.scale = points, weights, scale
        self.is_curved, self.total_weight = curved is not None, weights.sum()
        self.space = curved if self.is_curved else Space(points, SQUARED, scale)
        self.n, self.d = points.shape
        self.tree = search_tree(points, scale, GRAIN, team)
        self.ranks = self.order = np.asarray(self.tree.order)
        self.n_leaves = self.tree.first_leaf + 1
        self.edges = np.append(self.tree.start[self.tree.first_leaf:], self.n)
        self.panels = Panels(self.space, self.order, team)
        self.site_weights = site_weights = np.empty(round_up(self.n, GRAIN))
        site_weights[self.n:] = 0
        take(weights, self.order, team, site_weights[:self.n])

    cdef double gap(self, Py_ssize_t leaf, const double* point) noexcept nogil:
        return self.tree.gap_to(self.tree.first_leaf + leaf, point)

    def potentials(self, targets, Team team, double reach=0):
        """The potential at each target. Its bits do not depend on the other targets. With a
        `reach`, points at a larger D² may be left out."""
        return self.sums(targets, 1, team, reach)[:, 0]

    def among(self, rows, weights, Team team):
        return WeightedKDE(self.points[rows], weights, self.scale, team)

    def pair_cost(self):
        return costs.direct_kernel(self.d) + ARC * self.is_curved

    def sums(self, const double[:, ::1] targets, Py_ssize_t width, Team team, double reach=0,
             double negligible=2.0 ** -54):
        """The potentials and, for a width of 1 + d, Σ kernel * (point - target) beside them.
        Points that together add a `negligible` share of a potential may be left out."""
        return DirectSums(self, False, negligible).run(targets, width, reach, team)

    def flat_sums(self, const double[:, ::1] targets, double reach, Team team):
        """The same for a kernel that is 1 up to this D², and 0 beyond."""
        return DirectSums(self, True, 0).run(targets, 1 + self.d, reach, team)


cdef inline void leaf_squares(WeightedKDE kde, Py_ssize_t leaf, const double* targets,
                              Py_ssize_t count, double* out) noexcept nogil:
    cdef Py_ssize_t start = kde.tree.start[leaf]
    kde.panels.distances(targets, count, start, kde.tree.stop[leaf] - start, out, MAX_LEAF)


cdef inline double leaf_kernels(WeightedKDE kde, Py_ssize_t leaf, double* squares) noexcept nogil:
    """Turn one target's squares into weighted kernels, and return their sum."""
    cdef Py_ssize_t start = kde.tree.start[leaf], count = kde.tree.stop[leaf] - start
    if not count:
        return 0
    return kernels.gaussian(squares, &kde.site_weights[start], round_up(count, F64_LINE),
                            kernel_rate())


cdef class Reaches(Job):
    """For each target, the D² beyond which all points together add a negligible share of its
    potential. That is at least what its own leaf adds."""
    cdef WeightedKDE kde
    cdef const double[:, ::1] targets
    cdef double[::1] reaches
    cdef double negligible

    cdef double[::1] find(self, WeightedKDE kde, const double[:, ::1] targets, double negligible,
                          Team team):
        cdef Py_ssize_t count = targets.shape[0]
        self.reaches = np.full(count, UNDERFLOW / kernel_rate())
        if kde.n_leaves > 4:
            self.kde, self.targets, self.negligible = kde, targets, negligible
            team.run(self, ceil_div(count, BATCH), costs.kernel_reach(count, kde.d))
        return self.reaches

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef double[MAX_LEAF] terms
        cdef Py_ssize_t i, leaf
        cdef double bits
        for i in range(index * BATCH, min((index + 1) * BATCH, self.targets.shape[0])):
            leaf = self.kde.tree.leaf_of(&self.targets[i, 0])
            leaf_squares(self.kde, leaf, &self.targets[i, 0], 1, terms)
            bits = (log2(self.kde.total_weight / leaf_kernels(self.kde, leaf, terms))
                    - log2(self.negligible))
            self.reaches[i] = min(bits / kernel_rate(), self.reaches[i])


# Targets on their way down one subtree: at each level, those that the node above can reach.
cdef struct Batch:
    Py_ssize_t part
    int counts[MOST_LEVELS]
    int targets[MOST_LEVELS][BATCH]
    double* scratch


cdef class DirectSums(Traversal):
    """A block is a batch of targets against one subtree."""
    cdef WeightedKDE kde
    cdef const double[:, ::1] targets
    cdef const double[::1] reaches
    cdef double[:, :, ::1] sums
    cdef Py_ssize_t n_parts
    cdef bint is_flat
    cdef double negligible

    def __init__(self, WeightedKDE kde, bint is_flat, double negligible):
        self.negligible = negligible
        self.kde, self.first_leaf, self.is_flat = kde, kde.tree.first_leaf, is_flat
        self.n_parts = ceil_div(kde.n_leaves, LEAVES_A_PART)
        self.scratch_bytes = BATCH * (MAX_LEAF + kde.d) * sizeof(double)

    def run(self, const double[:, ::1] targets, Py_ssize_t width, double reach, Team team):
        cdef Py_ssize_t first, count
        totals = np.empty((targets.shape[0], width))
        for first in range(0, targets.shape[0], ROUND):
            count = min(ROUND, targets.shape[0] - first)
            self.targets = targets[first:first + count]
            if reach or self.is_flat:
                self.reaches = np.full(count, reach)
            else:
                self.reaches = Reaches().find(self.kde, self.targets, self.negligible, team)
            self.sums = parts = np.zeros((count, self.n_parts, width))
            team.run(self, ceil_div(count, BATCH) * self.n_parts,
                     count * self.kde.n * self.kde.pair_cost())
            parts.sum(axis=1, out=totals[first:first + count])
        return totals

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Batch batch
        cdef Py_ssize_t root = self.n_parts - 1 + index % self.n_parts
        cdef int i, level = level_of(root), first = BATCH * (index // self.n_parts)
        batch.part, batch.scratch = index % self.n_parts, <double*>scratch
        batch.counts[level] = min(BATCH, self.targets.shape[0] - first)
        for i in range(BATCH):
            batch.targets[level][i] = first + i
        self.traverse(&batch, root)

    cdef bint prune(self, void* query, Py_ssize_t node) noexcept nogil:
        cdef Batch* batch = <Batch*>query
        cdef int i, target, n_near = 0, level = level_of(node)
        for i in range(batch.counts[level]):
            target = batch.targets[level + 1][n_near] = batch.targets[level][i]
            n_near += self.kde.tree.gap_to(node, &self.targets[target, 0]) <= self.reaches[target]
        batch.counts[level + 1] = n_near
        return not n_near

    cdef void base_case(self, void* query, Py_ssize_t leaf) noexcept nogil:
        cdef Batch* batch = <Batch*>query
        cdef const int* near = batch.targets[level_of(leaf) + 1]
        cdef Py_ssize_t i, d = self.kde.d, count = batch.counts[level_of(leaf) + 1]
        cdef Py_ssize_t start = self.kde.tree.start[leaf], size = self.kde.tree.stop[leaf] - start
        cdef double total
        cdef double* terms = batch.scratch
        cdef double* rows = terms + BATCH * MAX_LEAF
        for i in range(count):
            memcpy(rows + i * d, &self.targets[near[i], 0], d * sizeof(double))
        leaf_squares(self.kde, leaf, rows, count, terms)
        for i in range(count):
            if self.is_flat:
                total = kernels.flat(terms + i * MAX_LEAF, &self.kde.site_weights[0] + start,
                                     round_up(size, F64_LINE), self.reaches[near[i]])
            else:
                total = leaf_kernels(self.kde, leaf, terms + i * MAX_LEAF)
            self.sums[near[i], batch.part, 0] += total
            if total and self.sums.shape[2] > 1:
                kernels.mean_shift(rows + i * d, self.kde.panels.starting_at(start),
                                   terms + i * MAX_LEAF, round_up(size, F64_LINE), d,
                                   &self.sums[near[i], batch.part, 1])
