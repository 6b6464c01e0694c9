"""Lloyd's iteration on sparse rows. The centres and their sums stay sparse, so a step costs as the
entries do. As in `means.pyx`, the sums take only the rows that moved, and carry their errors."""

import numpy as np

from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, ceil_div, lowest_bit
from peakcore._base.sparse cimport SparseRows, SparseView, merged_square, transposed
from peakcore._base.sums cimport add_exactly, mean_of
from peakcore._base.team cimport Job, Team
from peakcore._simd.overlaps cimport cancels

from peakcore._neighbors.sparse_centers import SparseCenters


# Of one cluster in one column.
cdef struct Tally:
    double total, error
    Py_ssize_t n_entries


cdef class SparseMeans(Job):
    """The means after some moves, from those before. A block is a cluster."""
    cdef SparseRows X, moves  # For each cluster, the rows that come and go, with signed weights.
    cdef SparseMeans before
    cdef const double[::1] sizes
    # Each cluster's cells are followed by the room that it did not need.
    cdef Py_ssize_t[::1] edges
    cdef int[::1] columns
    cdef double[::1] means
    cdef Buffer tallies

    def __init__(self, Py_ssize_t k):
        self.edges = np.zeros(2 * k + 1, np.intp)

    cdef SparseMeans after(self, SparseRows X, SparseRows moves, sizes, Team team):
        cdef SparseMeans new = SparseMeans(moves.n)
        cdef Py_ssize_t cluster, at, row, room, n_entries = 0
        for cluster in range(moves.n):
            room = self.edges[2 * cluster + 1] - self.edges[2 * cluster]
            for at in range(moves.view.starts[cluster], moves.view.stops[cluster]):
                row = moves.view.columns[at]
                room += X.view.stops[row] - X.view.starts[row]
            new.edges[2 * cluster + 2] = new.edges[2 * cluster] + min(room, X.d)
            n_entries += room
        room = new.edges[2 * moves.n] + 1
        new.columns, new.means = np.empty(room, np.intc), np.empty(room)
        new.tallies = Buffer(room * sizeof(Tally))
        new.X, new.moves, new.sizes, new.before = X, moves, sizes, self
        new.scratch_bytes = X.d * sizeof(Tally) + ceil_div(X.d, 64) * sizeof(uint64_t)
        team.run(new, moves.n, costs.row_sums(n_entries, 0))
        new.before = None
        return new

    cdef SparseRows rows(self):
        padded = SparseRows(self.edges, self.columns, self.means, self.X.d)
        return padded.take(np.arange(0, 2 * self.moves.n, 2))

    cdef void block(self, Py_ssize_t cluster, char* scratch) noexcept nogil:
        cdef Py_ssize_t at, column, start = self.before.edges[2 * cluster]
        cdef Py_ssize_t stop = self.before.edges[2 * cluster + 1]
        cdef Tally* tallies = <Tally*>scratch  # by column, and valid only where `present` has a bit
        cdef uint64_t* present = <uint64_t*>(tallies + self.X.d)
        if self.moves.view.starts[cluster] == self.moves.view.stops[cluster]:
            self.copy(cluster, start, stop - start)
            return
        memset(present, 0, ceil_div(self.X.d, 64) * sizeof(uint64_t))
        for at in range(start, stop):
            column = self.before.columns[at]
            tallies[column] = (<Tally*>self.before.tallies.data)[at]
            present[column >> 6] |= 1ull << (column & 63)
        for at in range(self.moves.view.starts[cluster], self.moves.view.stops[cluster]):
            add_row(&self.X.view, self.moves.view.columns[at], self.moves.view.values[at], tallies,
                    present)
        self.average(cluster, tallies, present)

    cdef void copy(self, Py_ssize_t cluster, Py_ssize_t source, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t target = self.edges[2 * cluster]
        self.edges[2 * cluster + 1] = target + count
        if count:
            memcpy(&self.columns[target], &self.before.columns[source], count * sizeof(int))
            memcpy(&self.means[target], &self.before.means[source], count * sizeof(double))
            memcpy(<Tally*>self.tallies.data + target, <Tally*>self.before.tallies.data + source,
                   count * sizeof(Tally))

    cdef void average(self, Py_ssize_t cluster, const Tally* tallies,
                      const uint64_t* present) noexcept nogil:
        cdef Py_ssize_t word, column, at = self.edges[2 * cluster]
        cdef Tally* kept = <Tally*>self.tallies.data
        cdef uint64_t bits
        for word in range(ceil_div(self.X.d, 64)):
            bits = present[word]
            while bits:
                column, bits = 64 * word + lowest_bit(bits), bits & (bits - 1)
                self.columns[at], kept[at] = column, tallies[column]
                at += 1
        self.edges[2 * cluster + 1] = at
        for at in range(self.edges[2 * cluster], at):
            self.means[at] = mean_of(kept[at].total, kept[at].error, self.sizes[cluster])


cdef inline void add_row(const SparseView* X, Py_ssize_t row, double weight, Tally* tallies,
                         uint64_t* present) noexcept nogil:
    """A cell that loses its last entry is dropped, and its rounding errors with it."""
    cdef Py_ssize_t at, column
    cdef uint64_t bit
    cdef Tally* tally
    for at in range(X.starts[row], X.stops[row]):
        column = X.columns[at]
        tally, bit = tallies + column, 1ull << (column & 63)
        if not present[column >> 6] & bit:
            tally[0] = Tally(0, 0, 0)
        add_exactly(&tally.total, &tally.error, X.values[at] * weight)
        tally.n_entries += 1 if weight > 0 else -1
        present[column >> 6] = present[column >> 6] & ~bit | (bit if tally.n_entries else 0)


cdef class Shifts(Job):
    """How far each centre has moved."""
    cdef SparseRows old, new
    cdef double[::1] squares

    cdef void block(self, Py_ssize_t center, char* scratch) noexcept nogil:
        self.squares[center] = merged_square(&self.old.view, center, &self.new.view, center)


cdef class SparseLloyd:
    cdef readonly SparseRows centers, means
    cdef readonly object labels, sizes
    cdef SparseRows X
    cdef SparseMeans sums
    cdef Team team
    cdef object norms
    cdef const double[::1] weights

    def __init__(self, SparseRows X, weights, centers, Team team):
        self.X, self.team, self.centers = X, team, SparseRows.of(centers)
        self.weights = np.ones(X.n) if weights is None else weights
        self.norms, self.labels, self.sums = X.norms(), np.full(X.n, -1), SparseMeans(len(centers))

    def assign(self):
        labels = SparseCenters(self.centers).nearest(self.X, self.norms, self.team)
        moves, self.labels, self.sizes = self.moves_to(labels), labels, self.sizes_of(labels)
        self.sums = self.sums.after(self.X, moves, self.sizes, self.team)
        self.means = self.sums.rows()
        return float(np.maximum(moves.values, 0).sum())

    cdef SparseRows moves_to(self, const Py_ssize_t[::1] labels):
        cdef const Py_ssize_t[::1] old = self.labels
        cdef Py_ssize_t[::1] starts = np.zeros(self.X.n + 1, np.intp)
        cdef int[::1] clusters = np.empty(2 * self.X.n, np.intc)
        cdef double[::1] signed_weights = np.empty(2 * self.X.n)
        cdef Py_ssize_t row, count = 0
        for row in range(self.X.n):
            if labels[row] != old[row] and self.weights[row]:
                clusters[count], signed_weights[count] = labels[row], self.weights[row]
                clusters[count + 1], signed_weights[count + 1] = old[row], -self.weights[row]
                count += 1 + (old[row] >= 0)
            starts[row + 1] = count
        cdef SparseView by_row = SparseView(&starts[0], &starts[1], &clusters[0],
                                            &signed_weights[0])
        return transposed(&by_row, self.X.n, self.centers.n)

    cdef sizes_of(self, const Py_ssize_t[::1] labels):
        cdef double[:, ::1] sums = np.zeros((2, self.centers.n))
        cdef Py_ssize_t row
        for row in range(self.X.n):
            add_exactly(&sums[0, labels[row]], &sums[1, labels[row]], self.weights[row])
        return np.add(sums[0], sums[1])

    def move_to(self, centers):
        cdef Shifts job = Shifts()
        job.old, job.new, job.squares = self.centers, SparseRows.of(centers), np.empty(len(centers))
        self.team.run(job, job.new.n, costs.row_sums(job.old.size + job.new.size, 0))
        self.centers = job.new
        return float(np.sum(job.squares))


def sparse_squares(SparseRows X, const double[:, ::1] centers, const Py_ssize_t[::1] labels):
    """From each row to its dense centre, the first for no `labels`."""
    cdef const double[::1] norms = np.einsum("ij,ij->i", centers, centers)
    cdef double[::1] squares = np.empty(X.n)
    cdef SparseRows entries = None
    cdef Py_ssize_t row, at, label
    cdef double x, totals, overlaps
    for row in range(X.n):
        label = 0 if labels is None else labels[row]
        totals, overlaps = norms[label], 0
        for at in range(X.view.starts[row], X.view.stops[row]):
            x = X.view.values[at]
            totals, overlaps = totals + x * x, overlaps + 2 * x * centers[label, X.view.columns[at]]
        squares[row] = totals - overlaps
        if cancels(totals, overlaps):
            if entries is None:
                entries = SparseRows.of(np.asarray(centers))
            squares[row] = merged_square(&X.view, row, &entries.view, label)
    return np.asarray(squares)
