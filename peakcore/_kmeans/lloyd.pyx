"""The two steps of Lloyd's iteration, on rows in memory.

Assignment skips a row, or a group of centres, when bounds carried over from earlier steps rule it
out (Yinyang k-means; with one group, Hamerly's). The update touches only the rows that moved. Its
sums carry their rounding errors, so they equal sums made afresh, in any order of the rows.
"""

import numpy as np

from libc.math cimport INFINITY, fma, sqrt
from libc.string cimport memset

from peakcore._base.rows cimport Rows, address, ceil_div, round_up, rows_of
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport F32_LINE, GRAIN, kernels
from peakcore._metrics.screen cimport MOST_ROWS, Block, Screen

from peakcore._base.rows import aligned
from peakcore._neighbors.tree import search_tree

# Group bounds may take half the size of the input, and this much more.
cdef Py_ssize_t SPARE_BYTES = 20_000_000

cdef packed struct Move:
    int old
    unsigned short row  # within its block


cdef class Lloyd(Job):
    """`assign` labels the rows and brings `means` up to date; `move_to` moves the centres."""
    cdef readonly object centers, labels, means, sizes
    cdef Rows X
    cdef object X_array, weights_array, moves_array
    cdef const double* weights
    cdef public Team team
    cdef Screen screen
    cdef bint fresh, tallying
    cdef Py_ssize_t k, size, n_blocks, n_shares
    cdef double[:, ::1] current, mean_rows, sums
    cdef double[::1] weight_sums, moved_weights
    cdef Py_ssize_t[::1] label_of, members, n_moves, n_active
    cdef float[::1] upper, lower, drifts, group_drifts
    cdef Move* moves

    def __init__(self, X, weights, centers, Team team):
        cdef Py_ssize_t n = len(X), k = len(centers), d = X.shape[1]
        self.X, self.X_array, self.team, self.k, self.fresh = rows_of(X), X, team, k, True
        self.weights, self.weights_array = <const double*>address(weights), weights
        # In few columns a bound costs as much as several centres, so groups are wider.
        cdef Py_ssize_t most_groups = max(1, (X.nbytes // 2 + SPARE_BYTES) // (4 * n))
        cdef Py_ssize_t width = max(64 if d < 8 else 16, ceil_div(k, most_groups))
        width = min(round_up(width, F32_LINE if width <= 32 else 64), round_up(k, F32_LINE))
        order = np.arange(k)
        if k > width:
            order = np.asarray(search_tree(centers, np.ones(d), 2, team).order)
        self.current = self.centers = centers.copy()
        self.mean_rows = self.means = centers.copy()
        self.screen = Screen(self.centers, None, order, width)
        self.size = min(self.screen.block_size, round_up(n, GRAIN))
        self.n_blocks, self.scratch_bytes = ceil_div(n, self.size), self.screen.scratch_bytes
        self.label_of = self.labels = np.empty(n, np.intp)
        self.upper = aligned(self.n_blocks * self.size, np.float32)
        self.lower = aligned(self.n_blocks * self.size * self.screen.n_groups, np.float32)
        self.moves_array = np.empty(n * sizeof(Move), np.uint8)
        self.moves = <Move*>address(self.moves_array)
        self.n_moves, self.n_active = np.zeros((2, self.n_blocks), np.intp)
        self.moved_weights = np.zeros(self.n_blocks)
        self.sums, self.members = np.zeros((k, 2 * d + 2)), np.zeros(k, np.intp)
        self.weight_sums = self.sizes = np.zeros(k)
        self.drifts = np.zeros(k, np.float32)
        self.group_drifts = np.zeros(self.screen.n_groups, np.float32)

    def assign(self):
        """Return the weight that changed cluster."""
        cdef Py_ssize_t b, n_active = self.X.n if self.fresh else 0, d = self.X.d
        cdef double groups = self.screen.n_groups
        for b in range(self.n_blocks):
            n_active += self.n_active[b]
        self.tallying = False
        self.team.run(self, self.n_blocks, self.X.n * (0.5 + 0.1 * groups) + n_active * (
            12 + 0.01 * (d + 3) * (self.k if self.fresh else 2 * self.screen.width)))
        return self.update_means()

    def adopt(self, const Py_ssize_t[::1] labels):
        """The same, for labels that another assignment step has found."""
        cdef Py_ssize_t b, row, start
        with nogil:
            for b in range(self.n_blocks):
                start, self.n_moves[b], self.moved_weights[b] = b * self.size, 0, 0
                for row in range(start, min(start + self.size, self.X.n)):
                    if self.fresh or labels[row] != self.label_of[row]:
                        self.moves[start + self.n_moves[b]] = Move(self.label_of[row], row - start)
                        self.label_of[row] = labels[row]
                        self.n_moves[b] += 1
                        self.moved_weights[b] += 1 if self.weights == NULL else self.weights[row]
        return self.update_means()

    cdef update_means(self):
        cdef Py_ssize_t b, n_moves = 0, d = self.X.d
        cdef double moved = 0
        for b in range(self.n_blocks):
            n_moves, moved = n_moves + self.n_moves[b], moved + self.moved_weights[b]
        # Each share of the clusters reads every move, so short rows get few shares.
        self.tallying, self.n_shares = True, min(self.k, 1 + d // 8, 16)
        self.team.run(self, self.n_shares, n_moves * (5 + 0.3 * d))
        self.fresh = False
        memset(&self.drifts[0], 0, self.k * sizeof(float))
        memset(&self.group_drifts[0], 0, self.screen.n_groups * sizeof(float))
        return moved

    def move_to(self, const double[:, ::1] centers):
        """Return the summed squared movement."""
        cdef Rows old = Rows(&self.current[0, 0], self.k, self.X.d, False)
        cdef Py_ssize_t center, group
        cdef double square, total = 0
        with nogil:
            for center in range(self.k):
                square = kernels.square_to(&old, center, &centers[center, 0])
                if square > 0:
                    total += square
                    self.current[center, :] = centers[center, :]
                    self.screen.place(center, &centers[center, 0])
                    self.drifts[center] += sqrt(square) / self.screen.unit * (1 + 1e-6) + 1e-37
                    group = self.screen.slots[center] // self.screen.width
                    self.group_drifts[group] = max(self.group_drifts[group], self.drifts[center])
        return total

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        if self.tallying:
            self.tally(index * self.k // self.n_shares, (index + 1) * self.k // self.n_shares,
                       scratch)
        else:
            self.reassign(index, scratch)

    cdef void reassign(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef int[MOST_ROWS] active, old
        cdef float[MOST_ROWS] least
        cdef Py_ssize_t start = index * self.size, g
        cdef Block block = Block(start, self.size, &self.label_of[start], &self.upper[start],
                                 &self.lower[start * self.screen.n_groups])
        cdef const float* drifts = &self.drifts[0]
        cdef int i, n_moves = 0, count = min(self.size, self.X.n - start), n_active = count
        cdef double moved = 0
        if self.fresh:
            for i in range(count):
                active[i], block.labels[i] = i, -1
            for i in range(count, block.size):
                block.upper[i] = -INFINITY
                for g in range(self.screen.n_groups):
                    block.lower[g * block.size + i] = INFINITY
        else:
            for i in range(count):
                block.upper[i] = (block.upper[i] + drifts[block.labels[i]]) * <float>(1 + 2e-7)
            for i in range(block.size):
                least[i] = INFINITY
            for g in range(self.screen.n_groups):
                kernels.loosen(block.lower + g * block.size, min(self.group_drifts[g], 1e38),
                               least, block.size)
            n_active = kernels.overlaps(least, block.upper, block.size, active)
        for i in range(n_active):
            old[i] = block.labels[active[i]]
        if n_active:
            self.screen.assign(&self.X, &block, active, n_active, self.fresh, scratch)
        for i in range(n_active):
            self.moves[start + n_moves] = Move(old[i], active[i])
            n_moves += old[i] != block.labels[active[i]]
        if self.weights != NULL:
            for i in range(n_moves):
                moved += self.weights[start + self.moves[start + i].row]
        self.n_moves[index], self.n_active[index] = n_moves, n_active
        self.moved_weights[index] = n_moves if self.weights == NULL else moved

    cdef void tally(self, Py_ssize_t first, Py_ssize_t stop, char* scratch) noexcept nogil:
        """Apply the moves into and out of the clusters from `first` to `stop`."""
        cdef int[MOST_ROWS] rows, clusters
        cdef Py_ssize_t b, start, row, cluster
        cdef int i, count, sign
        cdef double weight
        cdef Move move
        for b in range(self.n_blocks):
            start = b * self.size
            if b % 64 == 63 and self.team.stopped():
                return
            for sign in range(1 if self.fresh else -1, 2, 2):
                count = 0
                for i in range(self.n_moves[b]):
                    move = self.moves[start + i]
                    cluster = self.label_of[start + move.row] if sign > 0 else move.old
                    rows[count], clusters[count] = move.row, cluster
                    count += <size_t>(cluster - first) < <size_t>(stop - first)
                for i in range(count):
                    row, cluster = start + rows[i], clusters[i]
                    weight = 1 if self.weights == NULL else self.weights[row]
                    if weight > 0:
                        kernels.tally(&self.X, row, sign * weight, &self.sums[cluster, 0])
                        self.members[cluster] += sign
                        self.weight_sums[cluster] = -1
        for cluster in range(first, stop):
            if self.weight_sums[cluster] < 0:
                self.weight_sums[cluster] = average(&self.sums[cluster, 0], self.members[cluster],
                                                    self.X.d, &self.mean_rows[cluster, 0])

    def tallies(self):
        """Each cluster's sums of its rows and weights, then their errors; and its count of rows."""
        return np.array(self.sums), np.array(self.members)


cdef double average(double* sums, Py_ssize_t n_members, Py_ssize_t d, double* means) noexcept nogil:
    """Return the cluster's weight, and write its mean if it has one."""
    cdef Py_ssize_t j
    cdef const double* errors = sums + d + 1
    cdef double weight = sums[d] + errors[d]
    if not n_members or weight <= 0:
        memset(sums, 0, (2 * d + 2) * sizeof(double))
        return 0
    for j in range(d):
        means[j] = (sums[j] + errors[j]) / weight
        if errors[j] != 0:  # One Newton step makes the mean of equal rows that very row.
            means[j] += (fma(-means[j], weight, sums[j]) + errors[j]) / weight
    return weight


def averages(double[:, ::1] sums, const Py_ssize_t[::1] members, double[:, ::1] means):
    """The clusters' weights, from their tallies. Their means go to `means`."""
    return np.array([average(&sums[i, 0], members[i], means.shape[1], &means[i, 0])
                     for i in range(len(members))])


cdef class Errors(Job):
    cdef Rows X
    cdef const double[:, ::1] centers
    cdef const Py_ssize_t* labels
    cdef const double* weights
    cdef double* squares
    cdef double[::1] totals

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t row
        cdef double square, total = 0
        for row in range(index * MOST_ROWS, min((index + 1) * MOST_ROWS, self.X.n)):
            square = kernels.square_to(
                &self.X, row, &self.centers[0 if self.labels == NULL else self.labels[row], 0])
            total += square if self.weights == NULL else square * self.weights[row]
            if self.squares != NULL:
                self.squares[row] = square
        self.totals[index] = total


def inertia(X, weights, centers, labels, Team team, squares=None):
    """The weighted sum of each row's squared distance to its centre, the first for no `labels`.
    The distances themselves go to `squares`."""
    cdef Errors job = Errors()
    job.X, job.centers, job.labels = rows_of(X), centers, <const Py_ssize_t*>address(labels)
    job.weights, job.squares = <const double*>address(weights), <double*>address(squares)
    job.totals = totals = np.empty(ceil_div(len(X), MOST_ROWS))
    team.run(job, len(totals), len(X) * (2 + 0.2 * job.X.d))
    return float(totals.sum())
