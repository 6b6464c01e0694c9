"""Lloyd's iteration on sparse rows. The centres stay sparse, so a step costs as the entries do."""

import numpy as np

from libc.string cimport memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div
from peakcore._base.sparse cimport SparseRows, SparseView, merged_square, transposed
from peakcore._base.sums cimport add_exactly, mean_of
from peakcore._base.team cimport Job, Team
from peakcore._simd.overlaps cimport cancels

from peakcore._neighbors.sparse_centers import SparseCenters

cdef enum:
    STEP = 256


cdef struct Tally:
    double total, error
    bint is_listed


cdef class SparseLloyd(Job):
    """Its job sums the means, a block of columns at a time."""
    cdef readonly SparseRows centers, means
    cdef readonly object labels, sizes
    cdef SparseRows X, by_column
    cdef Team team
    cdef object norms
    cdef const double[::1] weights, cluster_weights
    cdef const int[::1] label_of
    # For each column, the clusters that have entries there, and their means.
    cdef Py_ssize_t[::1] starts, stops
    cdef int[::1] clusters
    cdef double[::1] values

    def __init__(self, SparseRows X, weights, centers, Team team):
        self.X, self.weights, self.team, self.centers = X, weights, team, SparseRows.of(centers)
        self.by_column, self.norms, self.labels = X.transposed(), X.norms(), np.full(X.n, -1)
        # The one more is room for a cluster that is listed already.
        ends = np.append(0, (self.by_column.counts().clip(max=len(centers)) + 1).cumsum())
        self.starts, self.stops = ends, np.empty(X.d, np.intp)
        self.clusters, self.values = np.empty(ends[X.d], np.intc), np.empty(ends[X.d])
        self.scratch_bytes = len(centers) * sizeof(Tally)

    def assign(self):
        labels = SparseCenters(self.centers).nearest(self.X, self.norms, self.team)
        has_moved = labels != self.labels
        self.labels, self.label_of = labels, labels.astype(np.intc)
        self.cluster_weights = self.sizes = self.weigh_clusters()
        self.team.run(self, ceil_div(self.X.d, STEP), costs.row_sums(self.X.size + self.X.d, 0))
        cdef SparseView lists = SparseView(&self.starts[0], &self.stops[0], &self.clusters[0],
                                           &self.values[0])
        self.means = transposed(&lists, self.X.d, self.centers.n)
        if self.weights is None:
            return float(np.count_nonzero(has_moved))
        return float(np.asarray(self.weights)[has_moved].sum())

    def move_to(self, centers):
        cdef SparseRows old = self.centers, new = SparseRows.of(centers)
        cdef Py_ssize_t center
        cdef double total = 0
        with nogil:
            for center in range(new.n):
                total += merged_square(&old.view, center, &new.view, center)
        self.centers = new
        return total

    cdef weigh_clusters(self):
        if self.weights is None:
            return np.bincount(self.labels, minlength=self.centers.n).astype(np.float64)
        cdef double[:, ::1] sums = np.zeros((2, self.centers.n))
        cdef Py_ssize_t row
        for row in range(self.X.n):
            add_exactly(&sums[0, self.label_of[row]], &sums[1, self.label_of[row]],
                        self.weights[row])
        return np.add(sums[0], sums[1])

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Tally* tallies = <Tally*>memset(scratch, 0, self.scratch_bytes)
        cdef Tally* tally
        cdef SparseView lists = self.by_column.view
        cdef const int* labels = &self.label_of[0]
        cdef int* clusters = &self.clusters[0]
        cdef Py_ssize_t column, at, stop
        cdef double weight
        for column in range(index * STEP, min((index + 1) * STEP, self.X.d)):
            stop = self.starts[column]
            for at in range(lists.starts[column], lists.stops[column]):
                weight = 1 if self.weights is None else self.weights[lists.columns[at]]
                if weight:
                    clusters[stop] = labels[lists.columns[at]]
                    tally = tallies + clusters[stop]
                    stop, tally.is_listed = stop + (not tally.is_listed), True
                    add_exactly(&tally.total, &tally.error, lists.values[at] * weight)
            for at in range(self.starts[column], stop):
                tally = tallies + clusters[at]
                self.values[at] = mean_of(tally.total, tally.error,
                                          self.cluster_weights[clusters[at]])
                tally[0] = Tally(0, 0, False)
            self.stops[column] = stop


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
