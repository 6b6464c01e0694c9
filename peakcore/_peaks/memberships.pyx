"""How strongly each row belongs to each centre."""

import numpy as np

from libc.float cimport DBL_MAX

from peakcore._base.rows cimport Rows, ceil_div, copy_row, round_up, rows_of
from peakcore._base.team cimport Job, Team
from peakcore._kde.cloud cimport bell_rate
from peakcore._simd.dispatch cimport F64_LINE, kernels

from peakcore._metrics.panels import pack

cdef enum:
    STEP = 128


cdef class Sharing(Job):
    cdef Rows X
    cdef const double[::1] panels, scale, present
    cdef double[:, ::1] out

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t row, j, k = self.out.shape[1], padded = self.present.shape[0]
        cdef double* terms = <double*>scratch
        cdef double least, total
        for row in range(index * STEP, min((index + 1) * STEP, self.X.n)):
            copy_row(&self.X, row, terms + padded)
            kernels.squares(terms + padded, 1, &self.panels[0], padded, self.X.d, &self.scale[0],
                            terms, 0)
            # Measured from the nearest centre, the largest bell is 1 however far the row is.
            least = DBL_MAX
            for j in range(k):
                least = min(least, terms[j])
            for j in range(padded):
                terms[j] = min(terms[j], DBL_MAX) - least
            total = kernels.bell(terms, &self.present[0], padded, bell_rate())
            for j in range(k):
                self.out[row, j] = terms[j] / total


def memberships(X, centers, scale, Team team):
    cdef Sharing job = Sharing()
    k, d = centers.shape
    job.X, job.panels, job.scale = rows_of(X), pack(centers, None, team), scale
    job.present = (np.arange(round_up(k, F64_LINE)) < k).astype(np.float64)
    job.out = out = np.empty((len(X), k))
    job.scratch_bytes = (job.present.shape[0] + d) * sizeof(double)
    team.run(job, ceil_div(len(X), STEP), len(X) * (15 + d + k * (1 + 0.1 * d)))
    return out
