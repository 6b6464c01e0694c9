"""Checks the arrays of a CSR matrix, and sorts each row's entries: a vectoriser leaves them in the
order of the text."""

import numpy as np

from libc.limits cimport INT_MAX
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from peakcore._base cimport costs
from peakcore._base.atomics cimport Flag, raise_flag
from peakcore._base.matrix cimport ceil_div, round_up
from peakcore._base.sparse cimport SparseRows, SparseView
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport kernels

cdef enum:
    STEP = 256
    LANES = 32
    SHORT = 6 * LANES
    DIGITS = 256


cdef class Checking(Job):
    cdef SparseRows rows
    cdef Flag is_irregular, is_unsorted

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef SparseView X = self.rows.view
        cdef Py_ssize_t row, at, first = index * STEP, stop = min(first + STEP, self.rows.n)
        cdef Py_ssize_t start = X.starts[first], end = X.starts[stop]
        cdef unsigned d = self.rows.d, n_outside = 0, n_falls = 0
        cdef const uint64_t* bits = <const uint64_t*>X.values
        cdef uint64_t signs = 0  # Only a zero's magnitude, less 1, has its top bit set.
        for at in range(start, end):
            n_outside |= <unsigned>X.columns[at] >= d
        for at in range(start, end):
            signs |= (bits[at] << 1 >> 1) - 1
        for at in range(start + 1, end):
            n_falls += X.columns[at] <= X.columns[at - 1]
        for row in range(first, stop):
            if start < X.starts[row] < X.stops[row]:
                n_falls -= X.columns[X.starts[row]] <= X.columns[X.starts[row] - 1]
        if n_outside or signs >> 63:
            raise_flag(&self.is_irregular)
        if n_falls:
            raise_flag(&self.is_unsorted)


cdef class Sorting(Job):
    cdef SparseRows rows
    cdef int[::1] columns
    cdef double[::1] values
    cdef Flag has_duplicates

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef SparseView X = self.rows.view
        cdef int* columns = &self.columns[0]
        cdef double* values = &self.values[0]
        cdef int* ranks = <int*>scratch
        cdef Py_ssize_t row, i, start, count
        cdef bint is_short
        for row in range(index * STEP, min((index + 1) * STEP, self.rows.n)):
            start, count = X.starts[row], X.stops[row] - X.starts[row]
            is_short = count <= SHORT and start + SHORT <= self.rows.size  # It reads ahead.
            if not (kernels.rank_columns(X.columns + start, count, ranks) if is_short
                    else rank_by_digits(X.columns + start, count, self.rows.d, ranks)):
                raise_flag(&self.has_duplicates)
            for i in range(count):
                columns[start + ranks[i]] = X.columns[start + i]
                values[start + ranks[i]] = X.values[start + i]


cdef bint rank_by_digits(const int* columns, Py_ssize_t count, Py_ssize_t d,
                         int* ranks) noexcept nogil:
    """By a radix sort, in the room behind the ranks. Return whether all columns differ."""
    cdef uint64_t* keys = <uint64_t*>(ranks + round_up(count, LANES))
    cdef uint64_t* spare = keys + count
    cdef int[DIGITS + 1] starts
    cdef Py_ssize_t i, digit, shift = 32
    cdef bint all_differ = True
    for i in range(count):
        keys[i] = <uint64_t>columns[i] << 32 | i
    while (d - 1) >> (shift - 32):
        memset(starts, 0, sizeof(starts))
        for i in range(count):
            starts[(keys[i] >> shift) % DIGITS + 1] += 1
        for i in range(DIGITS):
            starts[i + 1] += starts[i]
        for i in range(count):
            digit = (keys[i] >> shift) % DIGITS
            spare[starts[digit]] = keys[i]
            starts[digit] += 1
        keys, spare, shift = spare, keys, shift + 8
    for i in range(count):
        ranks[<uint32_t>keys[i]] = i
        all_differ &= i == 0 or keys[i] >> 32 != keys[i - 1] >> 32
    return all_differ


def regular_rows(X, Team team):
    """A two-dimensional CSR matrix as `SparseRows`. None unless its indices are sound, and it holds
    no zero and no cell twice."""
    (n, d), columns = X.shape, X.indices
    if not (0 < d < INT_MAX and 0 < n == len(X.indptr) - 1 and 0 < len(columns) == len(X.data)):
        return None
    if columns.dtype != np.intc and not 0 <= columns.min() <= columns.max() < d:
        return None
    cdef SparseRows rows = SparseRows(X.indptr, columns, X.data, d)
    cdef Py_ssize_t row, shortest = 0, longest = 0
    for row in range(rows.n):
        shortest = min(shortest, rows.view.stops[row] - rows.view.starts[row])
        longest = max(longest, rows.view.stops[row] - rows.view.starts[row])
    if shortest or longest > rows.d or rows.view.starts[0] or rows.view.starts[rows.n] != rows.size:
        return None
    cdef Checking checking = Checking()
    checking.rows = rows
    team.run(checking, ceil_div(rows.n, STEP), costs.scan(2 * rows.size))
    if checking.is_irregular or not checking.is_unsorted:
        return None if checking.is_irregular else rows
    cdef Sorting sorting = Sorting()
    sorting.rows, sorting.scratch_bytes = rows, 20 * round_up(longest, LANES)
    sorting.columns = columns = np.empty(rows.size, np.intc)
    sorting.values = values = np.empty(rows.size)
    team.run(sorting, ceil_div(rows.n, STEP), costs.copy_rows(rows.size, 0))
    return None if sorting.has_duplicates else SparseRows(rows.starts, columns, values, d)
