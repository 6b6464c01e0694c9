"""Rows scaled to unit length."""

import numpy as np

from libc.math cimport sqrt

from peakcore._base cimport costs
from peakcore._base.matrix cimport MatrixView, ceil_div, copy_row, view_of
from peakcore._base.sparse cimport SparseRows
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport kernels

cdef enum:
    STEP = 256


cdef class Scaling(Job):
    cdef MatrixView X, scaled
    cdef const double[::1] zero
    cdef double[:, ::1] out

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
                continue
            for j in range(d):
                row[j] /= length


cdef sparse_unit_rows(SparseRows X):
    cdef double[::1] values = X.values.copy()
    cdef Py_ssize_t i, at
    cdef double length, factor
    with nogil:
        for i in range(X.n):
            length = 0
            for at in range(X.view.starts[i], X.view.stops[i]):
                length = max(length, abs(values[at]))
            factor, length = 2.0 ** 600 if length < 1e-140 else 1, 0
            for at in range(X.view.starts[i], X.view.stops[i]):
                values[at] *= factor
                length += values[at] * values[at]
            length = sqrt(length) or 1
            for at in range(X.view.starts[i], X.view.stops[i]):
                values[at] /= length
    return X.with_values(values)


def unit_rows(X, Team team):
    """A float64 copy. A row of zeros stays one."""
    if isinstance(X, SparseRows):
        return sparse_unit_rows(X)
    cdef Scaling job = Scaling()
    job.out = out = np.empty(X.shape)
    job.X, job.scaled, job.zero = view_of(X), view_of(out), np.zeros(X.shape[1])
    team.run(job, ceil_div(len(X), STEP), costs.copy_rows(len(X), job.X.d))
    return out
