"""How far a square matrix is from being one of distances."""

import numpy as np

from peakcore._base cimport costs
from peakcore._base.matrix cimport MatrixView, ceil_div, view_of
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport kernels

cdef enum:
    SIDE = 256


cdef class Comparing(Job):
    """A block is a band of rows, from the diagonal on, against its mirror image."""
    cdef MatrixView D
    cdef double[:, ::1] found

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t left, top = index * SIDE
        for left from top <= left < self.D.n by SIDE:
            kernels.mirror(&self.D, top, min(top + SIDE, self.D.n), left,
                           min(left + SIDE, self.D.n), &self.found[index, 0])


def asymmetry(D, Team team):
    """The largest difference between mirrored values (NaN if any is not finite), the least value
    and the greatest."""
    cdef Comparing job = Comparing()
    if len(D) < 8:
        D = np.pad(D, (0, 8))
    job.D = view_of(D)
    job.found = found = np.zeros((ceil_div(len(D), SIDE), 3))
    team.run(job, len(found), costs.scan(D.size))
    return found[:, 0].max(), found[:, 1].min(), found[:, 2].max()
