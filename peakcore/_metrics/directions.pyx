"""Rows scaled to unit length."""

import numpy as np

from libc.math cimport sqrt

from peakcore._base cimport costs
from peakcore._base.atomics cimport Flag, raise_flag
from peakcore._base.matrix cimport MatrixView, ceil_div, copy_row, view_of
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport kernels

from peakcore._base.errors import at_row

cdef enum:
    STEP = 256


cdef class Scaling(Job):
    cdef MatrixView X, scaled
    cdef const double[::1] zero
    cdef double[:, ::1] out
    cdef Flag found_zeros

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, j, d = self.X.d
        cdef double* row
        cdef double length
        for i in range(index * STEP, min((index + 1) * STEP, self.X.n)):
            row = &self.out[i, 0]
            copy_row(&self.X, i, row)
            length = sqrt(kernels.square_to(&self.scaled, i, &self.zero[0]))
            if length < 1e-140:  # Its squares may have underflowed.
                for j in range(d):
                    row[j] *= 2.0 ** 600
                length = sqrt(kernels.square_to(&self.scaled, i, &self.zero[0]))
            if length == 0:
                raise_flag(&self.found_zeros)
                continue
            for j in range(d):
                row[j] /= length


def unit_rows(X, Team team, name="X", weights=None):
    """A float64 copy. A row of zeros has no direction, and is refused unless its weight is 0."""
    cdef Scaling job = Scaling()
    job.out = out = np.empty(X.shape)
    job.X, job.scaled, job.zero = view_of(X), view_of(out), np.zeros(X.shape[1])
    team.run(job, ceil_div(len(X), STEP), costs.copy_rows(len(X), job.X.d))
    if job.found_zeros:
        refused = ~out.any(axis=1) & (True if weights is None else weights > 0)
        if refused.any():
            row = int(refused.argmax())
            raise ValueError(at_row(f"{name} has only zeros", row, ", so no direction"))
    return out
