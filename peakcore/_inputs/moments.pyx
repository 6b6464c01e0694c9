"""Each column's mean and deviation, and columns on another scale."""

import numpy as np

from libc.math cimport fabs

from peakcore._base cimport costs
from peakcore._base.matrix cimport MatrixView, ceil_div, view_of
from peakcore._base.team cimport Job, Team

cdef enum:
    LINE = 64  # Short rows are taken several at a time, so that the loops vectorise.
    BLOCK = 1 << 15

cdef enum Summand:
    VALUES, MAGNITUDES, SQUARES

ctypedef fused real:
    float
    double

# z = (x - origin - shift) * factor, for each value of a line.
cdef struct Terms:
    const double* origin
    const double* shift
    const double* factor


cdef class ColumnPass(Job):
    """Goes through the rows a line at a time."""
    cdef MatrixView X
    cdef const double[:, :, ::1] term_arrays
    cdef Terms terms
    cdef double[:, ::1] out
    cdef Py_ssize_t rows_a_line, rows_a_block, n_blocks

    cdef lay_out(self, X, bint by_row, origin, shift, factor):
        self.X = view_of(X)
        self.rows_a_line = 1 if by_row else ceil_div(LINE, self.X.d)
        self.rows_a_block = self.rows_a_line * max(BLOCK // (self.rows_a_line * self.X.d), 32)
        self.n_blocks = ceil_div(self.X.n, self.rows_a_block)
        terms = np.empty((3, self.rows_a_line, self.X.d))
        terms[0], terms[1], terms[2] = origin, shift, factor
        self.term_arrays = terms
        self.terms = Terms(&self.term_arrays[0, 0, 0], &self.term_arrays[1, 0, 0],
                           &self.term_arrays[2, 0, 0])

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t row, first = index * self.rows_a_block
        cdef Py_ssize_t stop = min(first + self.rows_a_block, self.X.n)
        for row from first <= row < stop by self.rows_a_line:
            self.line(index, row, min(self.rows_a_line, stop - row) * self.X.d)

    cdef void line(self, Py_ssize_t index, Py_ssize_t row, Py_ssize_t count) noexcept nogil:
        pass


cdef class Rescaling(ColumnPass):
    cdef void line(self, Py_ssize_t index, Py_ssize_t row, Py_ssize_t count) noexcept nogil:
        if self.X.single:
            write(<const float*>self.X.data + row * self.X.d, count, self.terms, &self.out[row, 0])
        else:
            write(<const double*>self.X.data + row * self.X.d, count, self.terms, &self.out[row, 0])


cdef inline void write(const real* x, Py_ssize_t count, Terms terms, double* out) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(count):
        out[j] = (x[j] - terms.origin[j] - terms.shift[j]) * terms.factor[j]


cdef class ColumnSums(ColumnPass):
    cdef const double[::1] weights
    cdef Summand summand

    cdef void line(self, Py_ssize_t index, Py_ssize_t row, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t start = row * self.X.d
        cdef double weight = 1 if self.weights is None else self.weights[row]
        cdef double* out = &self.out[index, 0]
        if not weight:
            return
        if self.X.single:
            add(<const float*>self.X.data + start, count, self.terms, self.summand, weight, out)
        else:
            add(<const double*>self.X.data + start, count, self.terms, self.summand, weight, out)


cdef inline void add(const real* x, Py_ssize_t count, Terms terms, Summand summand, double weight,
                     double* out) noexcept nogil:
    cdef Py_ssize_t j
    cdef double z
    if summand == VALUES:
        for j in range(count):
            out[j] += weight * (x[j] - terms.origin[j])
        return
    for j in range(count):
        z = (x[j] - terms.origin[j] - terms.shift[j]) * terms.factor[j]
        out[j] += weight * (z * z if summand == SQUARES else fabs(z))


cdef column_sums(X, weights, Summand summand, origin, shift, factor, Team team):
    cdef ColumnSums job = ColumnSums()
    job.lay_out(X, weights is not None, origin, shift, factor)
    job.weights, job.summand = weights, summand
    job.out = parts = np.zeros((job.n_blocks, job.rows_a_line * job.X.d))
    team.run(job, job.n_blocks, costs.scan(job.X.n * job.X.d))
    return np.einsum("ij->j", parts.reshape(-1, job.X.d))


def moments(X, weights, origin, Team team, bint absolute=False):
    """The mean of X - origin, and its standard or mean absolute deviation. With a row of X for an
    origin, both are exactly 0 in a constant column."""
    shares = None if weights is None else weights / weights.sum()
    count = len(X) if weights is None else 1
    mean = column_sums(X, shares, VALUES, origin, 0, 1, team) / count
    if not absolute:
        variance = column_sums(X, shares, SQUARES, origin, mean, 2.0 ** -32, team) / count
        if variance.min() > 1e-250:
            return mean, np.sqrt(variance) * 2.0 ** 32
    spread = column_sums(X, shares, MAGNITUDES, origin, mean, 1, team) / count
    if absolute:
        return mean, spread
    # Squares may have underflowed, so measure in units of the spread.
    unit = spread.clip(1e-300)
    variance = column_sums(X, shares, SQUARES, origin, mean, 1 / unit, team) / count
    return mean, np.sqrt(variance) * unit


def rescaled(X, origin, shift, factor, Team team, out=None):
    """(X - origin - shift) * factor, in float64."""
    cdef Rescaling job = Rescaling()
    job.lay_out(X, False, origin, shift, factor)
    job.out = out = np.empty(X.shape) if out is None else out
    team.run(job, job.n_blocks, costs.scan(job.X.n * job.X.d))
    return out
