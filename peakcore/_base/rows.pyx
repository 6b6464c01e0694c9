"""Plain passes over the rows of a matrix."""

import numpy as np

from libc.stdint cimport int32_t, int64_t

from peakcore._base cimport costs
from peakcore._base.atomics cimport Flag, raise_flag
from peakcore._base.matrix cimport MatrixView, ceil_div, copy_row, value, view_of
from peakcore._base.team cimport Job, Team

from peakcore._base.sparse import SparseRows, dense

cdef enum:
    BLOCK = 1 << 16
    RUN = 256


cdef class Gathering(Job):
    cdef MatrixView X
    cdef const Py_ssize_t[::1] rows
    cdef double[:, ::1] out
    cdef Py_ssize_t step

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(index * self.step, min((index + 1) * self.step, self.rows.shape[0])):
            copy_row(&self.X, self.rows[i], &self.out[i, 0])


def gather(X, const Py_ssize_t[::1] rows, Team team):
    """X[rows], in float64 and dense."""
    if isinstance(X, SparseRows):
        return dense(X.take(rows))
    cdef Gathering job = Gathering()
    out = np.empty((rows.shape[0], X.shape[1]))
    job.X, job.rows, job.out = view_of(X), rows, out
    job.step = ceil_div(BLOCK // 8, job.X.d)
    team.run(job, ceil_div(rows.shape[0], job.step), costs.copy_rows(len(out), job.X.d))
    return out


def taken(X, rows, Team team):
    """X[rows], in float64 and as sparse as X is."""
    return X.take(rows) if isinstance(X, SparseRows) else gather(X, rows, team)


def means_by(const Py_ssize_t[::1] labels, X, const double[::1] weights,
             const Py_ssize_t[::1] listed=None):
    """The mean of each label among the `listed` rows, or all. No label may be missing."""
    sizes = np.bincount(labels, weights)
    return add_by(labels, X, weights, np.zeros((len(sizes), X.shape[1])), listed) / sizes[:, None]


def add_by(const Py_ssize_t[::1] labels, X, const double[::1] weights, out,
           const Py_ssize_t[::1] listed=None):
    """Add each weighted row to its label's row of `out`."""
    if isinstance(X, SparseRows):
        X = X if listed is None else X.take(listed)
        np.add.at(out, (X.spread(labels), X.columns), X.spread(weights) * X.values)
        return out
    cdef MatrixView rows = view_of(X)
    cdef double[:, ::1] sums = out
    cdef Py_ssize_t i, j, row
    cdef double* total
    cdef double weight
    with nogil:
        for i in range(labels.shape[0]):
            total, weight = &sums[labels[i], 0], weights[i]
            row = i if listed is None else listed[i]
            for j in range(rows.d):
                total[j] += weight * value(&rows, row, j)
    return out


cdef class Adding(Job):
    cdef double[:, ::1] parts

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t part, i, count = min(RUN, self.parts.shape[1] - index * RUN)
        cdef double* totals = &self.parts[0, index * RUN]
        cdef const double* values
        for part in range(1, self.parts.shape[0]):
            values = &self.parts[part, index * RUN]
            for i in range(count):
                totals[i] += values[i]


def add_parts(parts, Team team):
    """Along the first axis, in order, into the first."""
    if len(parts) == 1 or not parts.size:
        return parts[0]
    cdef Adding job = Adding()
    job.parts = parts.reshape(len(parts), -1)
    team.run(job, ceil_div(job.parts.shape[1], RUN), costs.scan(parts.size))
    return parts[0]


cdef class RangeCheck(Job):
    """Subtracts the bits of each magnitude from the limit's: unlike a comparison of floats,
    that catches NaN and vectorises on every CPU."""
    cdef MatrixView X
    cdef double limit
    cdef Flag failed

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, start = index * BLOCK, stop = min(start + BLOCK, self.X.n * self.X.d)
        cdef const int32_t* narrow = <const int32_t*>self.X.data
        cdef const int64_t* wide = <const int64_t*>self.X.data
        cdef int64_t limit = (<int64_t*>&self.limit)[0], wide_signs = 0
        cdef int32_t narrow_signs = 0
        if self.X.single:
            for i in range(start, stop):
                narrow_signs |= 0x7f7fffff - (narrow[i] & 0x7fffffff)
        else:
            for i in range(start, stop):
                wide_signs |= limit - (wide[i] & 0x7fffffffffffffffLL)
        if narrow_signs < 0 or wide_signs < 0:
            raise_flag(&self.failed)


def all_within(X, double limit, Team team):
    """Whether every value is finite and, in float64, of magnitude at most `limit`."""
    cdef RangeCheck job = RangeCheck()
    job.X, job.limit = view_of(X), limit
    team.run(job, ceil_div(job.X.n * job.X.d, BLOCK), costs.scan(job.X.n * job.X.d))
    return not job.failed
