"""Each row's nearest among other rows; the first wins a tie."""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memcpy

from peakcore._base.rows cimport Rows, address, ceil_div, copy_row, round_up, rows_of, value
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport (
    F32_LINE, F64_LINE, MAX_LEAF, NOTHING, SQUARES, Measure, kernels,
)
from peakcore._metrics.screen cimport MOST_ROWS, Block, Screen
from peakcore._metrics.space cimport Space
from peakcore._neighbors.tree cimport Tree

from peakcore._metrics.panels import pack
from peakcore._neighbors.tree import search_tree

cdef enum:
    BATCH = 8


cdef class Search(Job):
    cdef Rows X
    cdef Team team
    cdef const double[:, ::1] Y
    cdef Measure measure
    cdef Py_ssize_t step
    cdef Py_ssize_t[::1] nearest
    cdef double* squares
    cdef bint suspicious


cdef class Scan(Search):
    """Packs a block of rows, and measures it against every row of Y."""

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef double[MAX_LEAF] least, owners
        cdef double[BATCH * MAX_LEAF] found
        cdef Py_ssize_t start = index * self.step, count = min(self.step, self.X.n - start)
        cdef Py_ssize_t i, first, batch, padded = round_up(count, F64_LINE)
        kernels.pack(&self.X, NULL, start, count, padded, <double*>scratch)
        for i in range(padded):
            least[i], owners[i] = INFINITY, 0
        for first from 0 <= first < self.Y.shape[0] by BATCH:
            batch = min(BATCH, self.Y.shape[0] - first)
            kernels.distances(&self.measure, &self.Y[first, 0], batch, <double*>scratch, padded,
                              found, padded)
            for i in range(batch):
                kernels.keep_least(found + i * padded, padded, first + i, least, owners)
            if first % 4096 == 4096 - BATCH and self.team.stopped():
                return
        for i in range(count):
            self.nearest[start + i] = <int>owners[i]
        for i in range(count):
            if not least[i] < 1e300:
                self.suspicious = True
        if self.squares != NULL:
            memcpy(self.squares + start, least, count * sizeof(double))


cdef class Descent(Search):
    """Takes each row down a tree on Y."""
    cdef Tree tree
    cdef const double[::1] panels

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t row
        cdef double least
        for row in range(index * self.step, min((index + 1) * self.step, self.X.n)):
            copy_row(&self.X, row, <double*>scratch)
            self.nearest[row], least = 0, INFINITY
            self.visit(0, <double*>scratch, &self.nearest[row], &least)
            if not least < 1e300:
                self.suspicious = True
            if self.squares != NULL:
                self.squares[row] = least

    cdef void visit(self, Py_ssize_t node, const double* point, Py_ssize_t* nearest,
                    double* least) noexcept nogil:
        cdef double[4 * F64_LINE] found
        cdef Py_ssize_t i, row, near, start = self.tree.start[node]
        cdef Py_ssize_t count = self.tree.stop[node] - start
        if node < self.tree.first_leaf:
            near = point[self.tree.split_dims[node]] > self.tree.split_values[node]
            self.visit(2 * node + 1 + near, point, nearest, least)
            # The gap is rounded differently from the distances, and must not hide a tie.
            if self.tree.gap_to(2 * node + 2 - near, point) <= least[0] * (1 + 1e-12):
                self.visit(2 * node + 2 - near, point, nearest, least)
            return
        kernels.squares(point, 1, &self.panels[start * self.X.d], round_up(count, F64_LINE),
                        self.X.d, self.measure.scale, found, 0)
        for i in range(count):
            if found[i] <= least[0]:
                row = self.tree.order[start + i]
                if found[i] < least[0] or row < nearest[0]:
                    nearest[0], least[0] = row, found[i]


cdef class Screening(Search):
    """Shortlists by float32 dot products."""
    cdef Screen screen

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef int[MOST_ROWS] rows
        cdef float[MOST_ROWS] upper
        cdef Py_ssize_t i, start = index * self.step, count = min(self.step, self.X.n - start)
        cdef Block block = Block(start, self.step, &self.nearest[start], &upper[0],
                                 <float*>(scratch + self.screen.scratch_bytes))
        for i in range(MOST_ROWS):
            rows[i] = i
        self.screen.assign(&self.X, &block, rows, count, True, scratch)
        for i in range(count):
            if not upper[i] < 1e13:
                self.suspicious = True
        if self.squares != NULL:
            for i from start <= i < start + count by 4:
                self.remeasure(i, start + count - 1)

    cdef inline void remeasure(self, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        """Four rows at a time, since each sum must run in column order."""
        cdef double[4] total = [0, 0, 0, 0]
        cdef const double* centers[4]
        cdef Rows X = self.X
        cdef Py_ssize_t i, j
        cdef double step
        for i in range(4):
            centers[i] = &self.Y[self.nearest[min(first + i, last)], 0]
        for j in range(X.d):
            for i in range(4):
                step = value(&X, min(first + i, last), j) - centers[i][j]
                if self.measure.scale != NULL:
                    step *= self.measure.scale[j]
                total[i] += step * step
        for i in range(4):
            self.squares[min(first + i, last)] = total[i]


cdef search(X, Y, Measure measure, scale, squares, check, Team team):
    cdef Py_ssize_t n = len(X), k = len(Y), d = Y.shape[1]
    cdef Search job
    cdef Descent descent
    cdef Screening screening
    cdef double cost = 1 + 0.2 * d + 0.04 * k * (d + 1)
    cdef double screen_cost = 12 + 0.15 * d + 0.009 * round_up(k, F32_LINE) * (d + 3)
    cdef bint euclidean = measure.combine == SQUARES
    if euclidean and d < 12 and min(k, n) > 256 << d:
        job = descent = Descent()
        descent.tree = search_tree(Y, np.ones(d) if scale is None else scale, F64_LINE, team)
        descent.panels = pack(Y, descent.tree.order, team)
        job.step, job.scratch_bytes, cost = MAX_LEAF, d * sizeof(double), 40 << d
    elif euclidean and d < 100_000 and n * (cost - screen_cost) > 30e3 + 4 * k * d:
        job = screening = Screening()
        # A group of centres fills at most 256 kB, and a close call measures all of it.
        width = min(round_up(k, F32_LINE if k <= 48 else 64), round_up(ceil_div(1 << 16, d), 64),
                    256)
        order = np.arange(k)
        if k > 2 * width and n > 500:  # Close calls then fall within few groups.
            tree = search_tree(Y, np.ones(d) if scale is None else scale, F32_LINE, team)
            order = np.asarray(tree.order)
        screening.screen = screen = Screen(Y, scale, order, width)
        job.step, cost = screen.block_size, screen_cost
        job.scratch_bytes = screen.scratch_bytes + 4 * job.step * screen.n_groups
    else:
        job = Scan()
        job.step = min(MAX_LEAF, round_up(ceil_div(2048, d), 32))
        job.scratch_bytes = min(job.step, round_up(n, F64_LINE)) * d * sizeof(double)
    job.X, job.Y, job.measure, job.team = rows_of(X), Y, measure, team
    nearest = np.empty(n, np.intp)
    job.nearest, job.squares = nearest, <double*>address(squares)
    team.run(job, ceil_div(n, job.step), n * cost)
    if job.suspicious and check is not None:
        check()
    return nearest


cdef Measure squares_of(Y, scale) except *:
    return Measure(SQUARES, NOTHING, Y.shape[1], 0, <const double*>address(scale), rows_of(Y))


def nearest_labels(X, Y, scale, Team team, check=None):
    """For each row of X, the nearest row of float64 Y, by scaled Euclidean distance.

    X need not have been checked, which saves a pass: `check` is called if a row may not be finite.
    """
    return search(X, Y, squares_of(Y, scale), scale, None, check, team)


def nearest_rows(X, Y, scale, Team team):
    """The same, and the squared distances to them."""
    squares = np.empty(len(X))
    return search(X, Y, squares_of(Y, scale), scale, squares, None, team), squares


def nearest_in(X, Space space, Team team):
    """For each encoded row of X, the nearest row of the space and the distance to it."""
    cdef Space totals = space.unfinished()
    found = np.empty(len(X))
    return search(X, space.points, totals.measure, None, found, None, team), space.finished(found)
