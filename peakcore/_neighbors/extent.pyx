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
    cdef MatrixView X
    cdef const Py_ssize_t[::1] rows
    cdef Py_ssize_t count
    cdef double[:, :, ::1] boxes

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, start = index * STEP, count = min(STEP, self.count - start)
        cdef Py_ssize_t* rows = <Py_ssize_t*>scratch
        for i in range(count):
            rows[i] = start + i if self.rows is None else self.rows[start + i]
        kernels.box(&self.X, rows, count, &self.boxes[0, index, 0], &self.boxes[1, index, 0])


def extent(X, rows, Team team):
    """The least and the greatest value of each column, among `rows` (None for all)."""
    if isinstance(X, SparseRows):
        return (X if rows is None else X.take(rows)).extent()
    cdef Boxing job = Boxing()
    job.X, job.rows, job.count = view_of(X), rows, len(X if rows is None else rows)
    job.scratch_bytes = STEP * sizeof(Py_ssize_t)
    job.boxes = boxes = np.empty((2, ceil_div(job.count, STEP), job.X.d))
    team.run(job, job.boxes.shape[1], costs.scan(2 * job.count * job.X.d))
    return boxes[0].min(axis=0), boxes[1].max(axis=0)
