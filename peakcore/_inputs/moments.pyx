"""Each column's mean and deviation, and columns on another scale."""

import numpy as np

from libc.math cimport fabs

from peakcore._base.rows cimport Rows, address, ceil_div, rows_of
from peakcore._base.team cimport Job, Team

cdef enum:
    LINE = 64  # Short rows are taken several at a time, so that the loops vectorise.
    BLOCK = 1 << 15

cdef enum Task:
    SUM, ABSOLUTE, SQUARES, WRITE

ctypedef fused real:
    float
    double


cdef inline void sweep_line(Task task, const real* x, Py_ssize_t count, double weight,
                            const double* origin, const double* shift, const double* factor,
                            double* out) noexcept nogil:
    cdef Py_ssize_t j
    cdef double z
    if task == SUM:
        for j in range(count):
            out[j] += weight * (x[j] - origin[j])
    elif task == WRITE:
        for j in range(count):
            out[j] = (x[j] - origin[j] - shift[j]) * factor[j]
    else:
        for j in range(count):
            z = (x[j] - origin[j] - shift[j]) * factor[j]
            out[j] += weight * (z * z if task == SQUARES else fabs(z))


cdef class Sweeping(Job):
    """Takes each value to (x - origin - shift) * factor, and sums or writes it."""
    cdef Rows X
    cdef const double* weights
    cdef const double* terms
    cdef double* out
    cdef Task task
    cdef Py_ssize_t tall, step

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t row, count, d = self.X.d, width = self.tall * d, first = index * self.step
        cdef const double* terms = self.terms
        cdef double* out
        cdef double weight
        for row from first <= row < min(first + self.step, self.X.n) by self.tall:
            weight = 1 if self.weights == NULL else self.weights[row]
            count = min(self.tall, self.X.n - row) * d if weight else 0
            out = self.out + (row * d if self.task == WRITE else index * width)
            if self.X.single:
                sweep_line(self.task, <const float*>self.X.data + row * d, count, weight, terms,
                           terms + width, terms + 2 * width, out)
            else:
                sweep_line(self.task, <const double*>self.X.data + row * d, count, weight, terms,
                           terms + width, terms + 2 * width, out)


cdef sweep(X, weights, Task task, origin, shift, factor, Team team, out=None):
    cdef Sweeping job = Sweeping()
    cdef Py_ssize_t n = len(X), d = X.shape[1]
    job.X, job.weights, job.task = rows_of(X), <const double*>address(weights), task
    job.tall = ceil_div(LINE, d) if weights is None else 1
    job.step = job.tall * max(BLOCK // (job.tall * d), 32)
    terms = np.empty((3, job.tall, d))
    terms[0], terms[1], terms[2] = origin, shift, factor
    if out is None:
        out = np.empty((n, d)) if task == WRITE else np.zeros((ceil_div(n, job.step) * job.tall, d))
    job.terms, job.out = <const double*>address(terms), <double*>address(out)
    team.run(job, ceil_div(n, job.step), 0.3 * n * d)
    return out if task == WRITE else np.einsum("ij->j", out)


def moments(X, weights, origin, Team team, bint absolute=False):
    """The mean of X - origin, and its standard or mean absolute deviation. With a row of X for an
    origin, both are exactly 0 in a constant column."""
    shares = None if weights is None else weights / weights.sum()
    count = len(X) if weights is None else 1
    mean = sweep(X, shares, SUM, origin, 0, 1, team) / count
    if not absolute:
        variance = sweep(X, shares, SQUARES, origin, mean, 2.0 ** -32, team) / count
        if variance.min() > 1e-250:
            return mean, np.sqrt(variance) * 2.0 ** 32
    spread = sweep(X, shares, ABSOLUTE, origin, mean, 1, team) / count
    if absolute:
        return mean, spread
    # Squares may have underflowed, so measure in units of the spread.
    unit = spread.clip(1e-300)
    return mean, np.sqrt(sweep(X, shares, SQUARES, origin, mean, 1 / unit, team) / count) * unit


def rescaled(X, origin, shift, factor, Team team, out=None):
    """(X - origin - shift) * factor, in float64."""
    return sweep(X, None, WRITE, origin, shift, factor, team, out)
