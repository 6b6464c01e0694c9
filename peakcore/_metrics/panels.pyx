"""Packs rows in the layout that the kernels read."""

import numpy as np

from peakcore._base.rows cimport Rows, address, ceil_div, round_up, rows_of
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport GRAIN, MAX_LEAF, kernels

from peakcore._base.rows import aligned


cdef class Packing(Job):
    cdef Rows X
    cdef const Py_ssize_t* rows
    cdef Py_ssize_t count
    cdef double* panels

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t start = index * MAX_LEAF, count = min(self.count - start, MAX_LEAF)
        kernels.pack(&self.X, self.rows, start, count, round_up(count, GRAIN),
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
