"""The lexicographic order of rows, which makes results independent of the order given."""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport MatrixView, ceil_div, view_of, value
from peakcore._base.sparse cimport Merge, SparseRows, SparseView, advance, merge_of
from peakcore._base.team cimport Job, Team

from peakcore._base.slices import computed, counting, full

cdef enum:
    BUCKETS = 1024
    SHORT = 16
    # A longer run is split on threads, in parts.
    LONG = 1 << 16
    PART = 1 << 14
    MOST_PARTS = 256


cdef class Sorting(Job):
    """A stable bucket sort on one column after another. A block is one of the `runs`, which each
    have a start, a stop and the first column in which their rows may differ."""
    cdef MatrixView X
    cdef Team team
    cdef Py_ssize_t[::1] order, spare
    cdef double[::1] keys
    cdef unsigned char[::1] is_first
    cdef const Py_ssize_t[:, ::1] runs

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        self.sort(self.runs[index, 0], self.runs[index, 1], self.runs[index, 2])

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
        cdef Py_ssize_t b, j, n_buckets = min(stop - start, BUCKETS)
        cdef double[2] span
        for j in range(column[0], self.X.d):
            self.read_keys(start, stop, j, span)
            if span[0] < span[1]:
                break
        else:
            self.mark_equal(start, stop)
            return 0
        column[0] = j
        memset(edges, 0, (n_buckets + 2) * sizeof(Py_ssize_t))
        edges[0] = edges[1] = start
        self.count(start, stop, span, n_buckets, edges + 2)
        for b in range(n_buckets):
            edges[b + 2] += edges[b + 1]
        self.scatter(start, stop, edges + 1)
        self.copy_back(start, stop)
        return n_buckets

    cdef inline void read_keys(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t column,
                               double* span) noexcept nogil:
        cdef MatrixView X = self.X
        cdef const Py_ssize_t* order = &self.order[0]
        cdef double* keys = &self.keys[0]
        cdef double lo = INFINITY, hi = -INFINITY
        cdef Py_ssize_t i
        for i in range(start, stop):
            keys[i] = value(&X, order[i], column)
            lo, hi = min(lo, keys[i]), max(hi, keys[i])
        span[0], span[1] = lo, hi

    cdef inline void count(self, Py_ssize_t start, Py_ssize_t stop, const double* span,
                           Py_ssize_t n_buckets, Py_ssize_t* counts) noexcept nogil:
        """The keys become the numbers of their buckets."""
        cdef double* keys = &self.keys[0]
        cdef double lo = span[0], hi = span[1]
        cdef Py_ssize_t i
        for i in range(start, stop):
            keys[i] = (keys[i] - lo) / (hi - lo) * (n_buckets - 0.5)
            counts[<Py_ssize_t>keys[i]] += 1

    cdef inline void scatter(self, Py_ssize_t start, Py_ssize_t stop,
                             Py_ssize_t* places) noexcept nogil:
        cdef const Py_ssize_t* order = &self.order[0]
        cdef Py_ssize_t* spare = &self.spare[0]
        cdef const double* keys = &self.keys[0]
        cdef Py_ssize_t i, b
        for i in range(start, stop):
            b = <Py_ssize_t>keys[i]
            spare[places[b]] = order[i]
            places[b] += 1

    cdef inline void copy_back(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        memcpy(&self.order[start], &self.spare[start], (stop - start) * sizeof(Py_ssize_t))

    cdef inline void mark_equal(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        memset(&self.is_first[start], 0, stop - start)
        self.is_first[start] = True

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


cdef enum Phase:
    READING, COUNTING, SCATTERING, COPYING


cdef class Splitting(Job):
    """`Sorting.split` for a long run. A block is a part of it."""
    cdef Sorting sorting
    cdef Phase phase
    cdef Py_ssize_t start, size, column
    cdef double[:, ::1] spans
    cdef Py_ssize_t[:, ::1] counts

    cdef void block(self, Py_ssize_t part, char* scratch) noexcept nogil:
        cdef Py_ssize_t start = self.start + part * self.size // self.spans.shape[0]
        cdef Py_ssize_t stop = self.start + (part + 1) * self.size // self.spans.shape[0]
        if self.phase == READING:
            self.sorting.read_keys(start, stop, self.column, &self.spans[part, 0])
        elif self.phase == COUNTING:
            memset(&self.counts[part, 0], 0, BUCKETS * sizeof(Py_ssize_t))
            self.sorting.count(start, stop, &self.spans[0, 0], BUCKETS, &self.counts[part, 0])
        elif self.phase == SCATTERING:
            self.sorting.scatter(start, stop, &self.counts[part, 0])
        else:
            self.sorting.copy_back(start, stop)

    cdef run(self, Phase phase):
        self.phase = phase
        self.sorting.team.run(self, self.spans.shape[0], costs.copy_rows(self.size, 0))

    cdef split(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t column):
        """The buckets, as runs."""
        cdef Py_ssize_t part, b, n_parts = max(1, min((stop - start) // PART, MOST_PARTS))
        self.start, self.size = start, stop - start
        self.spans, self.counts = np.empty((n_parts, 2)), np.empty((n_parts, BUCKETS), np.intp)
        for self.column in range(column, self.sorting.X.d):
            self.run(READING)
            for part in range(n_parts):
                self.spans[0, 0] = min(self.spans[0, 0], self.spans[part, 0])
                self.spans[0, 1] = max(self.spans[0, 1], self.spans[part, 1])
            if self.spans[0, 0] < self.spans[0, 1]:
                break
        else:
            self.sorting.mark_equal(start, stop)
            return np.empty((0, 3), np.intp)
        self.run(COUNTING)
        cdef Py_ssize_t[:, ::1] runs = np.empty((BUCKETS, 3), np.intp)
        for b in range(BUCKETS):
            runs[b, 0], runs[b, 2] = start, self.column
            for part in range(n_parts):
                self.counts[part, b], start = start, start + self.counts[part, b]
            runs[b, 1] = start
        self.run(SCATTERING)
        self.run(COPYING)
        return runs.base

    cdef short_runs(self, Py_ssize_t n):
        """Split all n rows, and then each bucket that would keep the other threads waiting."""
        short, pending = [], [(0, n, 0)]
        while pending:
            start, stop, column = pending.pop()
            runs = self.split(start, stop, column)
            if n <= LONG:
                return runs
            sizes = runs[:, 1] - runs[:, 0]
            is_long = sizes > max(LONG, n // MOST_PARTS)
            short.append(runs[(sizes > 0) & ~is_long])
            pending += runs[is_long].tolist()
        return np.concatenate(short)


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
    cdef Splitting splitting = Splitting()
    if rows is None:
        order = counting(len(X), team)
    else:
        order = computed(rows.__getitem__, len(rows), np.intp, team)
    if isinstance(X, SparseRows):
        return SparseSorting().sort(X, order, team)
    cdef Py_ssize_t n = len(order)
    is_first = full(n, 1, np.uint8, team)
    job.X, job.team, job.order, job.is_first = view_of(X), team, order, is_first
    job.spare, job.keys, splitting.sorting = np.empty(n, np.intp), np.empty(n), job
    if n > 4 * BUCKETS:
        job.runs = splitting.short_runs(n)
        team.run(job, job.runs.shape[0], costs.sort(n))
    elif n:
        with nogil:
            job.sort(0, n, 0)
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
