"""Packs rows in the layout that the kernels read."""

import numpy as np

from peakcore._base.rows cimport Rows, address, ceil_div, round_up, rows_of, value
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, MAX_LEAF

from peakcore._base.rows import aligned


cdef void pack_rows(const Rows* X, const Py_ssize_t* rows, Py_ssize_t start, Py_ssize_t count,
                    Py_ssize_t padded, double* panels) noexcept nogil:
    cdef Rows local = X[0]
    cdef Py_ssize_t line[F64_LINE]
    cdef Py_ssize_t first, i, j
    for first from 0 <= first < padded by F64_LINE:
        for i in range(F64_LINE):
            line[i] = start + min(first + i, count - 1)
            if rows != NULL:
                line[i] = rows[line[i]]
        for j in range(local.d):
            for i in range(F64_LINE):
                panels[first * local.d + j * F64_LINE + i] = value(&local, line[i], j)


cdef class Packing(Job):
    cdef Rows X
    cdef const Py_ssize_t* rows
    cdef Py_ssize_t count
    cdef double* panels

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t start = index * MAX_LEAF, count = min(self.count - start, MAX_LEAF)
        pack_rows(&self.X, self.rows, start, count, round_up(count, GRAIN),
                  self.panels + start * self.X.d)


def pack(X, rows, Team team):
    """Float64 panels of X[rows], or of all rows for None, padded to a multiple of GRAIN."""
    cdef Packing job = Packing()
    job.X, job.rows = rows_of(X), <const Py_ssize_t*>address(rows)
    job.count = len(X if rows is None else rows)
    panels = aligned(round_up(job.count, GRAIN) * job.X.d, np.float64)
    job.panels = <double*>address(panels)
    team.run(job, ceil_div(job.count, MAX_LEAF), job.count * (2.0 + job.X.d))
    return panels
