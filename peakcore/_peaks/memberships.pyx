"""How strongly each row belongs to each centre."""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport Space
from peakcore._simd.dispatch cimport F64_LINE, kernels

from peakcore._metrics.traits import SQUARED

cdef enum:
    STEP = 64


cdef class Sharing(Job):
    cdef Space rows
    cdef const double[:, ::1] centers
    cdef const double[::1] offsets
    cdef double[:, ::1] out

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, j, start = index * STEP, k = self.centers.shape[0]
        cdef Py_ssize_t count = min(STEP, self.rows.n - start), padded = round_up(count, F64_LINE)
        cdef double* shares = <double*>scratch
        cdef double* panels = shares + (k + 1) * STEP
        self.rows.pack(NULL, start, count, padded, panels)
        self.rows.distances(&self.centers[0, 0], k, panels, padded, shares, padded)
        kernels.softmax(shares, k, padded, &self.offsets[0], -INFINITY, shares + k * STEP)
        for i in range(count):
            for j in range(k):
                self.out[start + i, j] = shares[j * padded + i]


def memberships(X, centers, scale, Team team):
    return memberships_in(Space(X, SQUARED, scale * 8 ** 0.5), centers, team)  # A radius is √8 σ.


def memberships_in(Space rows, centers, Team team):
    """The space measures in σ, squared."""
    cdef Sharing job = Sharing()
    k, d = centers.shape
    job.rows, job.centers, job.offsets = rows, centers, np.zeros(k)
    job.out = out = np.empty((rows.n, k))
    job.scratch_bytes = (k + 1 + d) * STEP * sizeof(double)
    team.run(job, ceil_div(rows.n, STEP), costs.memberships(rows.n, k, d))
    return out
