"""Rows that hold only their entries."""

import numpy as np

from libc.string cimport memcpy

from peakcore._base.matrix cimport MatrixView, value, view_of

from peakcore._base.resources import require_memory


cdef class SparseRows:
    """Compressed rows of float64, whose columns rise. It stands in for a matrix: the passes over
    rows that families share take either."""

    dtype = np.dtype(np.float64)

    def __init__(self, starts, columns, values, Py_ssize_t n_columns):
        self.starts, self.columns = plain(starts, np.intp), plain(columns, np.intc)
        self.values = plain(values, np.float64)
        self.n, self.d, self.size = len(starts) - 1, n_columns, len(values)
        self.shape = self.n, self.d
        cdef const Py_ssize_t[::1] edges = self.starts
        cdef const int[::1] places = self.columns
        cdef const double[::1] numbers = self.values
        self.view = SparseView(&edges[0], &edges[0] + 1, NULL, NULL)
        if self.size:
            self.view.columns, self.view.values = &places[0], &numbers[0]

    @staticmethod
    def of(X):
        """A matrix, or these very rows."""
        if isinstance(X, SparseRows):
            return X
        cdef MatrixView rows = view_of(X)
        cdef Py_ssize_t[::1] starts = np.zeros(rows.n + 1, np.intp)
        cdef Py_ssize_t i, j, count = 0
        with nogil:
            for i in range(rows.n):
                for j in range(rows.d):
                    count += value(&rows, i, j) != 0
                starts[i + 1] = count
        cdef int[::1] columns = np.empty(count + 1, np.intc)
        cdef double[::1] values = np.empty(count + 1)
        cdef int* places = &columns[0]
        cdef double* numbers = &values[0]
        cdef double x
        with nogil:
            count = 0
            for i in range(rows.n):
                for j in range(rows.d):
                    x = value(&rows, i, j)
                    places[count], numbers[count] = j, x
                    count += x != 0
        return SparseRows(starts, columns[:count], values[:count], rows.d)

    def __len__(self):
        return self.n

    def __eq__(self, other):
        return isinstance(other, SparseRows) and self.shape == other.shape and all(
            np.array_equal(getattr(self, part), getattr(other, part))
            for part in ("starts", "columns", "values"))

    def __getitem__(self, rows):
        return self.take(np.arange(self.n)[rows])

    def take(self, const Py_ssize_t[:] rows, axis=0):
        starts = np.append(0, self.counts()[rows].cumsum())
        cdef int[::1] columns = np.empty(starts[len(rows)], np.intc)
        cdef double[::1] values = np.empty(len(columns))
        cdef Py_ssize_t i, at, length, count = 0
        with nogil:
            for i in range(rows.shape[0]):
                at = self.view.starts[rows[i]]
                length = self.view.stops[rows[i]] - at
                if length:
                    memcpy(&columns[count], self.view.columns + at, length * sizeof(int))
                    memcpy(&values[count], self.view.values + at, length * sizeof(double))
                count += length
        return SparseRows(starts, columns, values, self.d)

    def counts(self):
        return self.starts[1:] - self.starts[:self.n]

    def spread(self, by_row):
        """A value for each row, as one for each entry."""
        return np.repeat(by_row, self.counts())

    def sums(self, const double[::1] by_entry):
        """For each row, in order of column."""
        cdef double[::1] sums = np.empty(self.n)
        cdef Py_ssize_t i, at
        cdef double total
        with nogil:
            for i in range(self.n):
                total = 0
                for at in range(self.view.starts[i], self.view.stops[i]):
                    total += by_entry[at]
                sums[i] = total
        return np.asarray(sums)

    def norms(self):
        """Each row's squared length."""
        cdef double[::1] norms = np.empty(self.n)
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.n):
                norms[i] = square_of(&self.view, i)
        return norms.base

    def __matmul__(self, const double[:, ::1] matrix):
        cdef double[:, ::1] out = np.zeros((self.n, matrix.shape[1]))
        cdef Py_ssize_t i, j, at, width = matrix.shape[1]
        cdef const double* line
        cdef double* total
        cdef double x
        with nogil:
            for i in range(self.n):
                for at in range(self.view.starts[i], self.view.stops[i]):
                    total, line = &out[i, 0], &matrix[self.view.columns[at], 0]
                    x = self.view.values[at]
                    for j in range(width):
                        total[j] += x * line[j]
        return out.base

    def extent(self):
        """The least and the greatest value of each column."""
        start = np.where(np.bincount(self.columns, minlength=self.d) < self.n, 0, np.inf)
        cdef double[::1] lo = start, hi = 0.0 - start
        cdef Py_ssize_t at, j
        with nogil:
            for at in range(self.size):
                j = self.view.columns[at]
                lo[j], hi[j] = min(lo[j], self.view.values[at]), max(hi[j], self.view.values[at])
        return lo.base, hi.base

    def with_values(self, values):
        return SparseRows(self.starts, self.columns, values, self.d)

    def scaled(self, by_column):
        values = by_column[self.columns]
        return self.with_values(np.multiply(values, self.values, out=values))

    def without_empty_columns(self):
        """And which columns those are; or these rows and None, unless most are empty."""
        is_used = np.zeros(self.d, bool)
        is_used[self.columns] = True
        if not 0 < 2 * len(used := np.flatnonzero(is_used)) < self.d:
            return self, None
        places = is_used.cumsum(dtype=np.intc) - 1
        return SparseRows(self.starts, places[self.columns], self.values, len(used)), used

    def transposed(self):
        return transposed(&self.view, self.n, self.d)

    def above(self, SparseRows others):
        return SparseRows(np.append(self.starts, others.starts[1:] + self.size),
                          np.append(self.columns, others.columns),
                          np.append(self.values, others.values), self.d)


cdef plain(array, dtype):
    array = np.asarray(array, dtype, "C")
    return array if array.flags.aligned else array.copy()


def dense(X, purpose="a dense copy of the rows"):
    """Sparse rows as a matrix, or that very matrix."""
    if not isinstance(X, SparseRows):
        return X
    n, d = X.shape
    require_memory(8 * n * d, f"{purpose} ({n:,} by {d:,})", "keep fewer columns")
    found = np.zeros((n, d))
    found[X.spread(np.arange(n)), X.columns] = X.values
    return found


cdef SparseRows transposed(const SparseView* rows, Py_ssize_t n, Py_ssize_t d):
    """A row's entries may come in any order here."""
    cdef Py_ssize_t[::1] ends = np.zeros(d + 2, np.intp)
    cdef Py_ssize_t i, at, place
    with nogil:
        for i in range(n):
            for at in range(rows.starts[i], rows.stops[i]):
                ends[rows.columns[at] + 2] += 1
        for i in range(d):
            ends[i + 2] += ends[i + 1]
    cdef int[::1] columns = np.empty(ends[d + 1], np.intc)
    cdef double[::1] values = np.empty(ends[d + 1])
    with nogil:
        for i in range(n):
            for at in range(rows.starts[i], rows.stops[i]):
                place = ends[rows.columns[at] + 1]
                columns[place], values[place] = i, rows.values[at]
                ends[rows.columns[at] + 1] += 1
    return SparseRows(ends[:d + 1], columns, values, n)
