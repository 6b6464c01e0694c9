"""Each row's nearest among other rows, by scaled Euclidean distance; the first wins a tie."""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.rows cimport Rows, address, ceil_div, copy_row, round_up, rows_of
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport F64_LINE, MAX_LEAF, kernels
from peakcore._space.panels cimport pack_rows
from peakcore._space.tree cimport Tree

from peakcore._space.panels import pack
from peakcore._space.tree import search_tree

cdef enum:
    BATCH = 8


cdef class Search(Job):
    cdef Rows X
    cdef Team team
    cdef const double[:, ::1] Y
    cdef const double* scale
    cdef Py_ssize_t step
    cdef Py_ssize_t[::1] nearest
    cdef double[::1] squares


cdef class Scan(Search):
    """Packs a block of rows, and measures it against every row of Y."""

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef double[MAX_LEAF] least, owners
        cdef double[BATCH * MAX_LEAF] found
        cdef Py_ssize_t start = index * self.step, count = min(self.step, self.X.n - start)
        cdef Py_ssize_t i, first, batch, padded = round_up(count, F64_LINE)
        pack_rows(&self.X, NULL, start, count, padded, <double*>scratch)
        for i in range(padded):
            least[i], owners[i] = INFINITY, 0
        for first from 0 <= first < self.Y.shape[0] by BATCH:
            batch = min(BATCH, self.Y.shape[0] - first)
            kernels.squares(&self.Y[first, 0], batch, <double*>scratch, padded, self.X.d,
                            self.scale, found, padded)
            for i in range(batch):
                kernels.keep_least(found + i * padded, padded, first + i, least, owners)
            if first % 4096 == 4096 - BATCH and self.team.stopped():
                return
        for i in range(count):
            self.nearest[start + i], self.squares[start + i] = <Py_ssize_t>owners[i], least[i]


cdef class Descent(Search):
    """Takes each row down a tree on Y."""
    cdef Tree tree
    cdef const double[::1] panels

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(index * self.step, min((index + 1) * self.step, self.X.n)):
            copy_row(&self.X, row, <double*>scratch)
            self.nearest[row], self.squares[row] = 0, INFINITY
            self.visit(0, <double*>scratch, &self.nearest[row], &self.squares[row])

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
                        self.X.d, self.scale, found, 0)
        for i in range(count):
            if found[i] <= least[0]:
                row = self.tree.order[start + i]
                if found[i] < least[0] or row < nearest[0]:
                    nearest[0], least[0] = row, found[i]


def nearest_rows(X, Y, scale, Team team):
    """For each row of X, the nearest row of float64 Y and its squared distance."""
    cdef Py_ssize_t n = len(X), k = len(Y), d = Y.shape[1]
    cdef Search job
    cdef Descent descent
    cdef double cost = 2 + d + 0.05 * k * (d + 1)
    if d < 12 and min(k, n) > 256 << d:
        job = descent = Descent()
        descent.tree = search_tree(Y, np.ones(d) if scale is None else scale, F64_LINE, team)
        descent.panels = pack(Y, descent.tree.order, team)
        cost = 40 << d
    else:
        job = Scan()
    nearest, squares = np.empty(n, np.intp), np.empty(n)
    job.X, job.Y, job.scale, job.team = rows_of(X), Y, <const double*>address(scale), team
    job.nearest, job.squares = nearest, squares
    job.step = min(MAX_LEAF, round_up(ceil_div(2048, d), 32))
    job.scratch_bytes = job.step * d * sizeof(double)
    team.run(job, ceil_div(n, job.step), n * cost)
    return nearest, squares
