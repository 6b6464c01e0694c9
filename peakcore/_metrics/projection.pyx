"""Matrix products on the team's threads. BLAS would bring its own, and its own rounding."""

import numpy as np

from peakcore._base cimport costs
from peakcore._base.matrix cimport MatrixView, ceil_div, copy_row, round_up, view_of
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport F64_LINE, Strided, kernels

cdef enum:
    STEP = 48
    DEPTH = 96  # A strip of this many rows of the axes stays in the first cache.


cdef class Projection(Job):
    cdef MatrixView X
    cdef Team team
    cdef const double[::1] origin, scale
    cdef const double[:, ::1] axes
    cdef double[:, ::1] out
    cdef double[::1] lengths

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, j, d = self.X.d, width = self.out.shape[1], start = index * STEP
        cdef Py_ssize_t count = min(STEP, self.X.n - start)
        cdef double* row
        cdef double length
        for i in range(count):
            row, length = <double*>scratch + i * d, 0
            copy_row(&self.X, start + i, row)
            for j in range(d):
                row[j] = (row[j] - self.origin[j]) * self.scale[j]
                length += row[j] * row[j]
            self.lengths[start + i] = length
        for j from 0 <= j < d by DEPTH:
            if j and width > DEPTH and self.team.stopped():
                return
            kernels.multiply(Strided(<double*>scratch + j, d, 1),
                             Strided(&self.axes[j, 0], width, 1), count, min(DEPTH, d - j), width,
                             &self.out[start, 0], width)


def project(X, origin, scale, axes, Team team):
    """Z @ axes and the squared length of each row of Z, where Z = (X - origin) * scale."""
    cdef Projection job = Projection()
    n, (d, width) = len(X), axes.shape
    padded = np.zeros((d, round_up(width, F64_LINE)))
    padded[:, :width] = axes
    out, lengths = np.zeros((n, padded.shape[1])), np.empty(n)
    job.X, job.origin, job.scale, job.axes = view_of(X), origin, scale, padded
    job.out, job.lengths, job.team = out, lengths, team
    job.scratch_bytes = STEP * d * sizeof(double)
    team.run(job, ceil_div(n, STEP), costs.product(n, d, width))
    return out[:, :width], lengths


def gram(Z, Team team):
    """Z.T @ Z, for a Z that is small enough to copy."""
    return project(np.ascontiguousarray(Z.T), np.zeros(len(Z)), np.ones(len(Z)), Z, team)[0]


def on_axes(X, axes, Team team):
    """The coordinates of X on an origin and axes, or X itself for None."""
    if axes is None:
        return X
    return np.ascontiguousarray(project(X, axes[0], np.ones(X.shape[1]), axes[1], team)[0])
