"""Ways to recognise a row elsewhere: its place in a sorted table, and its fingerprint."""

import numpy as np

from libc.stdint cimport uint64_t

from peakcore._base.matrix cimport MatrixView, view_of, value


cdef inline int compare(const MatrixView* X, Py_ssize_t row, const double* point) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(X.d):
        if value(X, row, j) != point[j]:
            return 1 if value(X, row, j) > point[j] else -1
    return 0


def locate(X, const double[:, ::1] table):
    """For each row, 2i + 1 if it equals row i of the sorted, distinct table, and 2i if it lies
    just before that row."""
    cdef MatrixView rows = view_of(X)
    cdef Py_ssize_t row, low, high, middle
    cdef int sign
    cdef Py_ssize_t[::1] places = np.empty(rows.n, np.intp)
    with nogil:
        for row in range(rows.n):
            low, high, sign = 0, table.shape[0], 1
            while low < high and sign:
                middle = (low + high) >> 1
                sign = compare(&rows, row, &table[middle, 0])
                low, high = middle + 1 if sign > 0 else low, middle if sign < 0 else high
            places[row] = 2 * low if sign else 2 * middle + 1
    return np.asarray(places)


def fingerprints(X):
    """64 well-mixed bits for each row, equal for equal rows."""
    cdef MatrixView rows = view_of(X)
    cdef Py_ssize_t row, j
    cdef uint64_t bits
    cdef uint64_t[::1] out = np.empty(rows.n, np.uint64)
    with nogil:
        for row in range(rows.n):
            bits = 0
            for j in range(rows.d):
                bits = mixed(bits, value(&rows, row, j))
            out[row] = bits
    return np.asarray(out)
