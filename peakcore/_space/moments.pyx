"""Each column's mean and deviation, and columns on another scale."""

import numpy as np

from libc.math cimport fabs

from peakcore._base.rows cimport Rows, address, ceil_div, rows_of, value
from peakcore._base.team cimport Job, Team

cdef enum:
    LINE = 64  # Short rows are taken several at a time, so that the loops vectorise.
    LINES_A_BLOCK = 256

cdef enum Task:
    SUM, ABSOLUTE, SQUARES, WRITE


cdef class Sweeping(Job):
    """Takes each value to z = ((x - origin) / unit - shift) * factor, and sums or writes it."""
    cdef Rows X
    cdef const double* weights
    cdef const double[:, ::1] terms
    cdef double[:, ::1] out
    cdef Task task
    cdef Py_ssize_t tall

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Rows X = self.X
        cdef Py_ssize_t row, j, count, first = index * LINES_A_BLOCK * self.tall
        cdef const double* origin = &self.terms[0, 0]
        cdef const double* unit = &self.terms[1, 0]
        cdef const double* shift = &self.terms[2, 0]
        cdef const double* factor = &self.terms[3, 0]
        cdef double* z = <double*>scratch
        cdef double* sums = NULL if self.task == WRITE else &self.out[index, 0]
        cdef double weight = 1
        for row from first <= row < min(first + LINES_A_BLOCK * self.tall, X.n) by self.tall:
            count = min(self.tall, X.n - row) * X.d
            if self.task == WRITE:
                z = &self.out[row, 0]
            elif self.weights != NULL:
                weight = self.weights[row]
            for j in range(count if weight else 0):
                z[j] = ((value(&X, row, j) - origin[j]) / unit[j] - shift[j]) * factor[j]
            for j in range(count if weight and self.task != WRITE else 0):
                sums[j] += weight * (
                    z[j] if self.task == SUM else fabs(z[j]) if self.task == ABSOLUTE else z[j] * z[j])


cdef sweep(X, weights, Task task, origin, unit, shift, factor, Team team):
    cdef Sweeping job = Sweeping()
    cdef Py_ssize_t n = len(X), d = X.shape[1]
    job.X, job.weights, job.task = rows_of(X), <const double*>address(weights), task
    job.tall = ceil_div(LINE, d) if weights is None else 1
    terms = np.empty((4, job.tall, d))
    terms[0], terms[1], terms[2], terms[3] = origin, unit, shift, factor
    job.terms, job.scratch_bytes = terms.reshape(4, -1), job.tall * d * sizeof(double)
    cdef Py_ssize_t n_blocks = ceil_div(n, LINES_A_BLOCK * job.tall)
    job.out = out = np.empty((n, d)) if task == WRITE else np.zeros((n_blocks, job.tall * d))
    team.run(job, n_blocks, 0.7 * n * d)
    return out if task == WRITE else out.reshape(-1, d).sum(axis=0)


def moments(X, weights, origin, unit, Team team, bint absolute=False):
    """The mean and the standard or mean absolute deviation of (X - origin) / unit."""
    total = len(X) if weights is None else weights.sum()
    mean = sweep(X, weights, SUM, origin, unit, 0, 1, team) / total
    spread = sweep(X, weights, ABSOLUTE if absolute else SQUARES, origin, unit, mean, 1, team) / total
    return mean, spread if absolute else np.sqrt(spread)


def rescaled(X, origin, unit, Team team, shift=0, factor=1):
    """((X - origin) / unit - shift) * factor, in float64."""
    return sweep(X, None, WRITE, origin, unit, shift, factor, team)
