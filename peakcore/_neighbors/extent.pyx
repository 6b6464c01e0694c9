"""The bounding box of some rows."""

import numpy as np

from peakcore._base cimport costs
from peakcore._base.matrix cimport MatrixView, ceil_div, view_of
from peakcore._base.sparse cimport SparseRows
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport kernels

cdef enum:
    STEP = 4096


cdef class Boxing(Job):
    """Each run of rows has as many blocks as any other."""
    cdef MatrixView X
    cdef const Py_ssize_t[::1] rows, edges
    cdef double[:, :, :, ::1] boxes

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, n_parts = self.boxes.shape[2], run = index // n_parts
        cdef Py_ssize_t part = index % n_parts, size = self.edges[run + 1] - self.edges[run]
        cdef Py_ssize_t start = self.edges[run] + part * size // n_parts
        cdef Py_ssize_t count = self.edges[run] + (part + 1) * size // n_parts - start
        cdef Py_ssize_t* rows = <Py_ssize_t*>scratch
        for i in range(count):
            rows[i] = start + i if self.rows is None else self.rows[start + i]
        kernels.box(&self.X, rows, count, &self.boxes[0, run, part, 0],
                    &self.boxes[1, run, part, 0])


def extents(X, rows, const Py_ssize_t[::1] edges, Team team):
    """Of each run of `rows` between two edges. The runs are about equally long."""
    cdef Boxing job = Boxing()
    cdef Py_ssize_t run, longest = 0, n_runs = edges.shape[0] - 1
    for run in range(n_runs):
        longest = max(longest, edges[run + 1] - edges[run])
    job.X, job.rows, job.edges = view_of(X), rows, edges
    job.scratch_bytes = STEP * sizeof(Py_ssize_t)
    job.boxes = boxes = np.empty((2, n_runs, ceil_div(longest, STEP), job.X.d))
    team.run(job, n_runs * job.boxes.shape[2], costs.scan(2 * edges[n_runs] * job.X.d))
    if job.boxes.shape[2] == 1:
        return boxes[0, :, 0], boxes[1, :, 0]
    return boxes[0].min(axis=1), boxes[1].max(axis=1)


def extent(X, rows, Team team):
    """The least and the greatest value of each column, among `rows` (None for all)."""
    if isinstance(X, SparseRows):
        return (X if rows is None else X.take(rows)).extent()
    lo, hi = extents(X, rows, np.array([0, len(X if rows is None else rows)], np.intp), team)
    return lo[0], hi[0]
