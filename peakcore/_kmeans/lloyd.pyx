"""The assignment step of Lloyd's iteration, on rows in memory.

It skips a row, or a group of centres, when bounds carried over from earlier steps rule it out
(Yinyang k-means; with one group, Hamerly's).
"""

import numpy as np

from libc.math cimport INFINITY, sqrt

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, MatrixView, ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._kmeans.means cimport Means
from peakcore._metrics.space cimport squared_error
from peakcore._neighbors.centers cimport MOST_ROWS, CenterScreen, RowBounds
from peakcore._simd.dispatch cimport F32_LINE, GRAIN, kernels

from peakcore._base.sparse import SparseRows
from peakcore._kmeans.sparse_lloyd import SparseLloyd
from peakcore._neighbors.centers import FloatCenters
from peakcore._neighbors.coded_centers import CodedCenters, integers_pay
from peakcore._neighbors.halving import halving_order
from peakcore._neighbors.tree import search_tree

# Group bounds may take half the size of the input, and this much more.
cdef Py_ssize_t SPARE_BYTES = 20_000_000
# In so many, no one column parts the centres into compact groups.
cdef Py_ssize_t MANY_COLUMNS = 32


cdef class Lloyd(Job):
    """`assign` labels the rows and brings `means` up to date; `move_to` moves the centres."""
    cdef readonly object centers, labels, means, sizes
    cdef readonly Means clusters
    cdef public Team team
    cdef CenterScreen screen
    cdef double[:, ::1] current
    cdef Py_ssize_t[::1] n_active
    cdef Buffer bound_buffer
    cdef float* upper
    cdef float* lower
    # How far each centre, and the farthest of each group, has moved since the last assignment.
    cdef float[::1] drifts, group_drifts

    def __init__(self, X, weights, centers, Team team):
        cdef Py_ssize_t n = len(X), k = len(centers), d = X.shape[1]
        is_coded = integers_pay(n, k, d)
        width, order = group_width(X, k, is_coded), np.arange(k)
        if k > width and d >= MANY_COLUMNS:
            order = halving_order(centers, width, team)
        elif k > width:
            order = np.asarray(search_tree(centers, np.ones(d), 2, team).order)
        self.current = self.centers = centers.copy()
        self.team = team
        if is_coded:
            self.screen = CodedCenters(X, self.centers, order, width, team).keep_rows(X, team)
        else:
            self.screen = FloatCenters(self.centers, None, order, width)
        self.clusters = Means(X, weights, centers, min(self.screen.block_size, round_up(n, GRAIN)))
        self.labels, self.means, self.sizes = (
            self.clusters.labels, self.clusters.means, self.clusters.sizes)
        cdef Py_ssize_t padded = round_up(n, self.clusters.block_size)
        self.bound_buffer = Buffer(padded * (1 + self.screen.n_groups) * sizeof(float))
        self.upper = <float*>self.bound_buffer.data
        self.lower = self.upper + padded
        self.n_active = np.zeros(self.clusters.n_blocks, np.intp)
        self.drifts = np.zeros(k, np.float32)
        self.group_drifts = np.zeros(self.screen.n_groups, np.float32)
        self.scratch_bytes = self.screen.scratch_bytes

    def assign(self):
        """Return the weight that changed cluster."""
        cdef Py_ssize_t block, n_active = 0, n = self.clusters.X.n, d = self.clusters.X.d
        cdef double cost = costs.lloyd_search(n, self.clusters.k, d)
        if not self.clusters.fresh:
            for block in range(self.clusters.n_blocks):
                n_active += self.n_active[block]
            cost = costs.lloyd_search(n_active, 2 * self.screen.width, d)
        self.team.run(self, self.clusters.n_blocks,
                      cost + costs.lloyd_bounds(n, self.screen.n_groups))
        self.drifts[:], self.group_drifts[:] = 0, 0
        return self.clusters.update(self.team)

    def move_to(self, const double[:, ::1] centers):
        """Return the summed squared movement."""
        cdef MatrixView old = MatrixView(&self.current[0, 0], centers.shape[0], centers.shape[1],
                                         False)
        cdef Py_ssize_t center, group
        cdef double square, total = 0
        with nogil:
            for center in range(old.n):
                square = squared_error(&old, center, &centers[center, 0])
                if square > 0:
                    total += square
                    self.current[center, :] = centers[center, :]
                    self.screen.place(center, &centers[center, 0])
                    self.drifts[center] += sqrt(square) / self.screen.unit * (1 + 1e-6) + 1e-37
                    group = self.screen.slots[center] // self.screen.width
                    self.group_drifts[group] = max(self.group_drifts[group], self.drifts[center])
            self.screen.refresh()
        return total

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef int[MOST_ROWS] active, old
        cdef Py_ssize_t size = self.clusters.block_size, start = index * size
        cdef RowBounds bounds = RowBounds(
            start=start, size=size, labels=&self.clusters.label_of[start], upper=self.upper + start,
            lower=self.lower + start * self.screen.n_groups)
        cdef int i, n_active, count = min(size, self.clusters.X.n - start)
        if self.clusters.fresh:
            n_active = self.start_bounds(&bounds, count, active)
        else:
            n_active = self.loosen_bounds(&bounds, count, active)
        for i in range(n_active):
            old[i] = bounds.labels[active[i]]
        if n_active:
            self.screen.assign(&self.clusters.X, &bounds, active, n_active, self.clusters.fresh,
                               scratch)
        self.clusters.log_moves(index, active, old, n_active)
        self.n_active[index] = n_active

    cdef inline int start_bounds(self, const RowBounds* bounds, int count,
                                 int* active) noexcept nogil:
        """Every row is active, and no place past the last ever is."""
        cdef int i, group
        for i in range(count):
            active[i], bounds.labels[i] = i, -1
        for i in range(count, bounds.size):
            bounds.upper[i] = -INFINITY
            for group in range(self.screen.n_groups):
                bounds.lower[group * bounds.size + i] = INFINITY
        return count

    cdef inline int loosen_bounds(self, const RowBounds* bounds, int count,
                                  int* active) noexcept nogil:
        """By the centres' drifts. List the rows whose bounds now overlap."""
        cdef float[MOST_ROWS] least
        cdef const float* drifts = &self.drifts[0]
        cdef const Py_ssize_t* labels = bounds.labels
        cdef float* upper = bounds.upper
        cdef int i, group, size = bounds.size
        for i in range(count):
            upper[i] = (upper[i] + drifts[labels[i]]) * <float>(1 + 2e-7)
        for i in range(size):
            least[i] = INFINITY
        for group in range(self.screen.n_groups):
            kernels.loosen(bounds.lower + group * size, min(self.group_drifts[group], 1e38), least,
                           size)
        return kernels.overlaps(least, upper, size, active)


def lloyd_steps(X, weights, centers, Team team):
    return (SparseLloyd if isinstance(X, SparseRows) else Lloyd)(X, weights, centers, team)


cdef Py_ssize_t group_width(X, Py_ssize_t k, bint is_coded) except -1:
    """In few columns a bound costs as much as several centres, so groups are wider."""
    cdef Py_ssize_t most_groups = max(1, (X.nbytes // 2 + SPARE_BYTES) // (4 * len(X)))
    cdef Py_ssize_t width = max(64 if X.shape[1] < 8 else 16, ceil_div(k, most_groups))
    if is_coded:
        return round_up(width, kernels.least_code_width if width <= 32 else 64)
    return min(round_up(width, F32_LINE if width <= 32 else 64), round_up(k, F32_LINE))
