"""The lexicographic order of rows, which makes results independent of the order given."""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport MatrixView, ceil_div, view_of, value
from peakcore._base.sparse cimport Merge, SparseRows, SparseView, advance, merge_of
from peakcore._base.team cimport Job, Team

cdef enum:
    BUCKETS = 1024
    SHORT = 16


cdef class Sorting(Job):
    """A stable bucket sort on one column after another. A block is a bucket of the first split."""
    cdef MatrixView X
    cdef Team team
    cdef Py_ssize_t[::1] order, spare
    cdef double[::1] keys
    cdef unsigned char[::1] is_first
    cdef Py_ssize_t column
    cdef Py_ssize_t edges[BUCKETS + 2]

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        self.sort(self.edges[index], self.edges[index + 1], self.column)

    cdef void sort(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t column) noexcept nogil:
        """Sort rows that agree before `column`. Looping on the largest bucket keeps the
        recursion logarithmic."""
        cdef Py_ssize_t edges[BUCKETS + 2]
        cdef Py_ssize_t b, n_buckets, largest
        while stop - start > SHORT:
            if stop - start > 4096 and self.team.stopped():
                return
            n_buckets = self.split(start, stop, &column, edges)
            if not n_buckets:
                return
            largest = 0
            for b in range(n_buckets):
                if edges[b + 1] - edges[b] > edges[largest + 1] - edges[largest]:
                    largest = b
            for b in range(n_buckets):
                if edges[b + 1] - edges[b] <= SHORT:
                    if b != largest:
                        self.insert(edges[b], edges[b + 1], column)
                elif b != largest:
                    self.sort(edges[b], edges[b + 1], column)
            start, stop = edges[largest], edges[largest + 1]
        self.insert(start, stop, column)

    cdef Py_ssize_t split(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t* column,
                          Py_ssize_t* edges) noexcept nogil:
        """Bucket the rows on the first column in which they differ. Equal rows give no buckets."""
        cdef MatrixView X = self.X
        cdef Py_ssize_t* order = &self.order[0]
        cdef Py_ssize_t* spare = &self.spare[0]
        cdef double* keys = &self.keys[0]
        cdef Py_ssize_t i, b, j, n_buckets = min(stop - start, BUCKETS)
        cdef double lo, hi
        for j in range(column[0], X.d):
            lo, hi = INFINITY, -INFINITY
            for i in range(start, stop):
                keys[i] = value(&X, order[i], j)
                lo, hi = min(lo, keys[i]), max(hi, keys[i])
            if lo < hi:
                break
        else:
            memset(&self.is_first[start], 0, stop - start)
            self.is_first[start] = True
            return 0
        column[0] = j
        memset(edges, 0, (n_buckets + 2) * sizeof(Py_ssize_t))
        edges[0] = edges[1] = start
        for i in range(start, stop):
            keys[i] = (keys[i] - lo) / (hi - lo) * (n_buckets - 0.5)
            edges[<Py_ssize_t>keys[i] + 2] += 1
        for b in range(n_buckets):
            edges[b + 2] += edges[b + 1]
        for i in range(start, stop):
            b = <Py_ssize_t>keys[i] + 1
            spare[edges[b]] = order[i]
            edges[b] += 1
        memcpy(order + start, spare + start, (stop - start) * sizeof(Py_ssize_t))
        return n_buckets

    cdef inline void insert(self, Py_ssize_t start, Py_ssize_t stop,
                            Py_ssize_t column) noexcept nogil:
        cdef Py_ssize_t* order = &self.order[0]
        cdef Py_ssize_t i, j, row
        for i in range(start + 1, stop):
            row, j = order[i], i
            while j > start and precedes(&self.X, row, order[j - 1], column):
                order[j] = order[j - 1]
                j -= 1
            order[j] = row
        for i in range(start + 1, stop):
            self.is_first[i] = precedes(&self.X, order[i - 1], order[i], column)


cdef inline bint precedes(const MatrixView* X, Py_ssize_t a, Py_ssize_t b,
                          Py_ssize_t column) noexcept nogil:
    while column < X.d - 1 and value(X, a, column) == value(X, b, column):
        column += 1
    return value(X, a, column) < value(X, b, column)


cdef inline bint sparse_precedes(const SparseView* X, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef Merge merge = merge_of(X, a, X, b)
    while advance(&merge):
        if merge.x != merge.y:
            return merge.x < merge.y
    return False


cdef class SparseSorting(Job):
    """A merge sort, since buckets would meet every column. A block merges two runs."""
    cdef SparseView X
    cdef Py_ssize_t[::1] order, spare
    cdef Py_ssize_t run

    cdef sort(self, SparseRows X, order, Team team):
        cdef Py_ssize_t i, n = len(order)
        cdef unsigned char[::1] is_first = np.ones(n, np.uint8)
        self.X, self.order, self.spare, self.run = X.view, order, np.empty(n, np.intp), 1
        while self.run < n:
            team.run(self, ceil_div(n, 2 * self.run), costs.sort(n))
            self.order, self.spare, self.run = self.spare, self.order, 2 * self.run
        with nogil:
            for i in range(1, n):
                is_first[i] = sparse_precedes(&self.X, self.order[i - 1], self.order[i])
        return np.asarray(self.order), np.asarray(is_first).view(bool)

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t place, left = 2 * index * self.run, n = self.order.shape[0]
        cdef Py_ssize_t middle = min(left + self.run, n), right = middle
        cdef Py_ssize_t stop = min(middle + self.run, n)
        for place in range(2 * index * self.run, stop):
            if left == middle or (right < stop and sparse_precedes(&self.X, self.order[right],
                                                                   self.order[left])):
                self.spare[place], right = self.order[right], right + 1
            else:
                self.spare[place], left = self.order[left], left + 1


def sort_rows(X, rows, Team team):
    """Return `rows` (None for all) in lexicographic order, equal ones as given, and a mask of
    those that differ from the one before."""
    cdef Sorting job = Sorting()
    order = np.arange(len(X)) if rows is None else rows.copy()
    if isinstance(X, SparseRows):
        return SparseSorting().sort(X, order, team)
    cdef Py_ssize_t n = len(order), n_buckets
    is_first = np.ones(n, np.uint8)
    job.X, job.team, job.order, job.is_first = view_of(X), team, order, is_first
    job.spare, job.keys = np.empty(n, np.intp), np.empty(n)
    with nogil:
        n_buckets = job.split(0, n, &job.column, job.edges)
    team.run(job, n_buckets, costs.sort(n))
    return order, is_first.view(bool)


def count_distinct(X, rows, Py_ssize_t enough, Team team):
    """How many of `rows` (None for all) differ, or any number from `enough` up."""
    cdef Py_ssize_t n = len(X if rows is None else rows), step = max(1, n // (2 * enough + 16))
    while True:
        some = np.arange(0, n, step) if rows is None else rows[::step]
        count = int(np.count_nonzero(sort_rows(X, some, team)[1]))
        if count >= enough or step == 1:
            return count
        step = max(1, step // 8)
