"""The update step of Lloyd's iteration, and its cost.

The update touches only the rows that moved. Its sums carry their rounding errors, so they equal
sums made afresh, in any order of the rows.
"""

import numpy as np

from libc.string cimport memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, MatrixView, ceil_div, view_of
from peakcore._base.sparse cimport SparseRows
from peakcore._base.sums cimport add_exactly, mean_of
from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport squared_error
from peakcore._neighbors.centers cimport MOST_ROWS
from peakcore._simd.dispatch cimport kernels

from peakcore._kmeans.sparse_lloyd import sparse_squares

cdef enum:
    MANY_BLOCKS = 256
    # Where a tally has these, after its sums and errors: 2 d on.
    MEMBERS = 2
    IS_CHANGED = 3


cdef class Means(Job):
    """A block of its job takes the moves of one part of the rows, for one share of the clusters.
    Each part has tallies of its own, which are then added to the first's."""

    def __init__(self, X, weights, centers, Py_ssize_t block_size=MOST_ROWS):
        cdef Py_ssize_t n = len(X), k = len(centers), d = X.shape[1]
        self.rows, self.X, self.weights, self.k, self.fresh = X, view_of(X), weights, k, True
        self.block_size, self.n_blocks = block_size, ceil_div(n, block_size)
        self.label_of = self.labels = np.empty(n, np.intp)
        self.mean_rows = self.means = centers.copy()
        self.weight_sums = self.sizes = np.zeros(k)
        n_parts = max(1, min(MANY_BLOCKS, self.n_blocks, n // (32 * k)))
        self.sums = np.zeros((n_parts, k, 2 * d + 4))
        self.move_buffer = Buffer(n * sizeof(Move))
        self.moves = <Move*>self.move_buffer.data
        self.n_moves, self.moved_weights = np.zeros(self.n_blocks, np.intp), np.zeros(self.n_blocks)

    def adopt(self, const Py_ssize_t[::1] labels, Team team):
        """Take these labels, renew the means, and return the weight that changed cluster."""
        cdef Adoption job = Adoption()
        job.means, job.labels = self, labels
        team.run(job, self.n_blocks, costs.copy_rows(self.X.n, 0))
        return self.update(team)

    def tallies(self):
        """Each cluster's sums of its rows and weights, then their errors; and its count of rows."""
        sums, width = np.asarray(self.sums)[0], 2 * self.X.d + 2
        return sums[:, :width].copy(), sums[:, width].astype(np.intp)

    cdef void log_moves(self, Py_ssize_t block, const int* rows, const int* old,
                        int count) noexcept nogil:
        cdef Py_ssize_t start = block * self.block_size
        cdef const Py_ssize_t* labels = &self.label_of[start]
        cdef Move* moves = self.moves + start
        cdef int i, n_moves = 0
        cdef double weight = 0
        for i in range(count):
            moves[n_moves] = Move(old[i], rows[i])
            n_moves += old[i] != labels[rows[i]]
        if self.weights is None:
            weight = n_moves
        else:
            for i in range(n_moves):
                weight += self.weights[start + moves[i].row]
        self.n_moves[block], self.moved_weights[block] = n_moves, weight

    cdef double update(self, Team team) except -1:
        cdef Py_ssize_t block, n_moves = 0
        cdef double moved = 0
        for block in range(self.n_blocks):
            n_moves, moved = n_moves + self.n_moves[block], moved + self.moved_weights[block]
        # A part pays for each cluster that it touches, and a share reads all moves of its part.
        self.n_parts = max(1, min(self.sums.shape[0], n_moves // (self.k + 128)))
        self.n_shares = min(self.k, 1 + self.X.d // 8, ceil_div(MANY_BLOCKS, self.n_parts))
        team.run(self, self.n_parts * self.n_shares,
                 costs.scattered_rows(n_moves * (2 - self.fresh), self.X.d))
        cdef Averaging averaging = Averaging()
        averaging.means, self.fresh = self, False
        team.run(averaging, self.k, costs.row_sums(min(self.k * self.n_parts, n_moves),
                                                   4 * self.X.d))
        return moved

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t block, part = index // self.n_shares, share = index % self.n_shares
        for block in range(part * self.n_blocks // self.n_parts,
                           (part + 1) * self.n_blocks // self.n_parts):
            if not self.fresh:
                self.apply_moves(block, -1, part, share)
            self.apply_moves(block, 1, part, share)

    cdef void apply_moves(self, Py_ssize_t block, int sign, Py_ssize_t part,
                          Py_ssize_t share) noexcept nogil:
        """Into, or out of, the clusters of the share."""
        cdef int[MOST_ROWS] rows, clusters
        cdef Py_ssize_t row, cluster, start = block * self.block_size, d = self.X.d
        cdef Py_ssize_t first = share * self.k // self.n_shares
        cdef Py_ssize_t stop = (share + 1) * self.k // self.n_shares
        cdef const Py_ssize_t* labels = &self.label_of[start]
        cdef const Move* moves = self.moves + start
        cdef int i, count = 0
        cdef double weight
        cdef double* sums
        for i in range(self.n_moves[block]):
            cluster = labels[moves[i].row] if sign > 0 else moves[i].old
            rows[count], clusters[count] = moves[i].row, cluster
            count += <size_t>(cluster - first) < <size_t>(stop - first)
        for i in range(count):
            row, sums = start + rows[i], &self.sums[part, clusters[i], 0]
            weight = 1 if self.weights is None else self.weights[row]
            if weight > 0:
                kernels.tally(&self.X, row, sign * weight, sums)
                sums[2 * d + MEMBERS] += sign
                sums[2 * d + IS_CHANGED] = True


cdef class Adoption(Job):
    cdef Means means
    cdef const Py_ssize_t[::1] labels

    cdef void block(self, Py_ssize_t block, char* scratch) noexcept nogil:
        cdef int[MOST_ROWS] rows, old
        cdef Py_ssize_t i, start = block * self.means.block_size
        cdef Py_ssize_t count = min(self.means.block_size, self.means.X.n - start)
        for i in range(count):
            rows[i], old[i] = i, -1 if self.means.fresh else self.means.label_of[start + i]
            self.means.label_of[start + i] = self.labels[start + i]
        self.means.log_moves(block, rows, old, count)


cdef class Averaging(Job):
    """Empties the other parts' tallies of a cluster into the first's, and renews its mean."""
    cdef Means means

    cdef void block(self, Py_ssize_t cluster, char* scratch) noexcept nogil:
        cdef Py_ssize_t part, j, d = self.means.X.d
        cdef double* sums = &self.means.sums[0, cluster, 0]
        cdef double* more
        for part in range(1, self.means.n_parts):
            more = &self.means.sums[part, cluster, 0]
            if more[2 * d + IS_CHANGED]:
                for j in range(d + 1):
                    add_exactly(sums + j, sums + d + 1 + j, more[j])
                for j in range(d + 1, 2 * d + 4):
                    sums[j] += more[j]
                memset(more, 0, (2 * d + 4) * sizeof(double))
        if sums[2 * d + IS_CHANGED]:
            sums[2 * d + IS_CHANGED] = False
            self.means.weight_sums[cluster] = average(sums, <Py_ssize_t>sums[2 * d + MEMBERS], d,
                                                      &self.means.mean_rows[cluster, 0])


cdef double average(double* sums, Py_ssize_t n_members, Py_ssize_t d, double* means) noexcept nogil:
    """Return the cluster's weight, and write its mean if it has one."""
    cdef Py_ssize_t j
    cdef const double* errors = sums + d + 1
    cdef double weight = sums[d] + errors[d]
    if not n_members or weight <= 0:
        memset(sums, 0, (2 * d + 2) * sizeof(double))
        return 0
    for j in range(d):
        means[j] = mean_of(sums[j], errors[j], weight)
    return weight


def averages(double[:, ::1] sums, const Py_ssize_t[::1] members, double[:, ::1] means):
    """The clusters' weights, from their tallies. Their means go to `means`."""
    return np.array([average(&sums[i, 0], members[i], means.shape[1], &means[i, 0])
                     for i in range(len(members))])


cdef class Errors(Job):
    cdef MatrixView X
    cdef const double[:, ::1] centers
    cdef const Py_ssize_t[::1] labels
    cdef const double[::1] weights
    cdef double[::1] squares, totals

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t row, label
        cdef double square, total = 0
        for row in range(index * MOST_ROWS, min((index + 1) * MOST_ROWS, self.X.n)):
            label = 0 if self.labels is None else self.labels[row]
            square = squared_error(&self.X, row, &self.centers[label, 0])
            total += square if self.weights is None else square * self.weights[row]
            if self.squares is not None:
                self.squares[row] = square
        self.totals[index] = total


def inertia(X, weights, centers, labels, Team team, squares=None):
    """The weighted sum of each row's squared distance to its centre, the first for no `labels`.
    The distances themselves go to `squares`."""
    if isinstance(X, SparseRows):
        found = sparse_squares(X, centers, labels)
        if squares is not None:
            squares[:] = found
        return float((found if weights is None else found * weights).sum())
    cdef Errors job = Errors()
    job.X, job.centers, job.labels = view_of(X), centers, labels
    job.weights, job.squares = weights, squares
    job.totals = totals = np.empty(ceil_div(len(X), MOST_ROWS))
    team.run(job, len(totals), costs.row_sums(len(X), job.X.d))
    return float(totals.sum())
