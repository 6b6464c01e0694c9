"""Greedy k-means++: each centre is the best of a few rows drawn by their squared distance."""

import numpy as np

from libc.math cimport INFINITY, log
from libc.string cimport memset

from peakcore._base.rows cimport Rows, address, ceil_div, copy_row, round_up, rows_of
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport F64_LINE, kernels

from peakcore._base.rows import aligned

cdef enum:
    STEP = 1024
    BATCH = 16
    MOST_TRIALS = 16


cdef class Seeding(Job):
    """A round first weighs the trials, then gives the best one its rows."""
    cdef Rows X
    cdef const double* weights
    cdef Team team
    cdef bint weighing
    cdef int count, n_trials, width, best
    cdef double[:, ::1] centers, gains
    cdef double[::1] panels, closest, block_sums, safe_within, to_trials
    cdef int[::1] owners
    # For each row, the trials that are nearer than its centre; 0 outside a round.
    cdef unsigned short[::1] nearer
    cdef Py_ssize_t[::1] n_active

    cdef inline double weight(self, Py_ssize_t row) noexcept nogil:
        return 1 if self.weights == NULL else self.weights[row]

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t start = index * STEP
        if self.weighing:
            self.weigh(index, start, min(STEP, self.X.n - start), <double*>scratch)
        else:
            self.adopt(index, start, min(STEP, self.X.n - start))

    cdef void weigh(self, Py_ssize_t index, Py_ssize_t start, int count,
                    double* rows) noexcept nogil:
        cdef int[STEP] active
        cdef double[BATCH * MOST_TRIALS] squares
        cdef double[BATCH] current, weights
        cdef unsigned[BATCH] bits
        cdef const double* closest = &self.closest[start]
        cdef const double* safe_within = &self.safe_within[0]
        cdef const int* owners = &self.owners[start]
        cdef int i, first, size, n_active = 0
        for i in range(count):
            active[n_active] = i
            n_active += closest[i] > safe_within[owners[i]]
        self.n_active[index] = n_active
        memset(&self.gains[index, 0], 0, self.width * sizeof(double))
        for first from 0 <= first < n_active by BATCH:
            size = min(BATCH, n_active - first)
            kernels.widen(&self.X, start, active + first, size, n_active - first, rows)
            for i in range(size):
                current[i] = closest[active[first + i]]
                weights[i] = self.weight(start + active[first + i])
            kernels.squares(rows, size, &self.panels[0], self.width, self.X.d, NULL, squares,
                            self.width)
            kernels.gain(squares, size, self.width, current, weights, &self.gains[index, 0], bits)
            for i in range(size):
                self.nearer[start + active[first + i]] = bits[i]

    cdef void adopt(self, Py_ssize_t index, Py_ssize_t start, int count) noexcept nogil:
        cdef int[STEP] taken
        cdef double[4] sums = [0, 0, 0, 0]
        cdef unsigned short* nearer = &self.nearer[start]
        cdef double* closest = &self.closest[start]
        cdef int i, j, n_taken = 0, best = self.best
        if not self.n_active[index]:
            return
        for i in range(count):
            taken[n_taken] = i
            n_taken += nearer[i] >> best & 1
        memset(nearer, 0, count * sizeof(unsigned short))
        for i in range(n_taken):
            closest[taken[i]] = kernels.square_to(&self.X, start + taken[i],
                                                  &self.centers[self.count, 0])
            self.owners[start + taken[i]] = self.count
        if n_taken:
            for i from 0 <= i < count - 3 by 4:
                for j in range(4):
                    sums[j] += closest[i + j] * self.weight(start + i + j)
            for i in range(count - count % 4, count):
                sums[0] += closest[i] * self.weight(start + i)
            self.block_sums[index] = sums[0] + sums[1] + sums[2] + sums[3]

    cdef Py_ssize_t draw(self, double share) noexcept nogil:
        """The row at this share of the total cost; the last costly one if rounding overshoots."""
        cdef Py_ssize_t i, block = 0, row = 0
        cdef double cost, left = 0
        for i in range(self.block_sums.shape[0]):
            left += self.block_sums[i]
        left *= share
        for i in range(self.block_sums.shape[0]):
            if self.block_sums[i] > 0:
                block = i
                if left < self.block_sums[i]:
                    break
                left -= self.block_sums[i]
        for i in range(block * STEP, min((block + 1) * STEP, self.X.n)):
            cost = self.closest[i] * self.weight(i)
            if cost > 0:
                row, left = i, left - cost
                if left < 0:
                    break
        return row

    cdef int add(self, Py_ssize_t row) except -1 nogil:
        copy_row(&self.X, row, &self.centers[self.count, 0])
        self.weighing = False
        self.team.deal(self, self.block_sums.shape[0],
                       self.X.n * (1 + (3 + 0.3 * self.X.d) / (1 + self.count)))
        self.count += 1
        return 0

    cdef int play_round(self, const double* shares) except -1 nogil:
        cdef Py_ssize_t[MOST_TRIALS] trials
        cdef Py_ssize_t i, t, n_active = 0, n_blocks = self.block_sums.shape[0]
        cdef double least, gain, most = -1
        for t in range(self.n_trials):
            trials[t] = self.draw(shares[t])
        kernels.pack(&self.X, trials, 0, self.n_trials, self.width, &self.panels[0])
        # No trial is nearer to a row that is within half of its centre's distance to all of them.
        kernels.squares(&self.centers[0, 0], self.count, &self.panels[0], self.width, self.X.d,
                        NULL, &self.to_trials[0], self.width)
        for i in range(self.count):
            least = INFINITY
            for t in range(self.n_trials):
                least = min(least, self.to_trials[i * self.width + t])
            self.safe_within[i] = least / 4
        for i in range(n_blocks):
            n_active += self.n_active[i]
        self.weighing = True
        self.team.deal(self, n_blocks, self.X.n * 0.6 + n_active * (3 + 0.4 * self.X.d))
        for t in range(self.n_trials):
            gain = 0
            for i in range(n_blocks):
                gain += self.gains[i, t]
            if gain > most:
                self.best, most = t, gain
        return self.add(trials[self.best])


def plus_plus(X, weights, Py_ssize_t k, rng, Team team):
    cdef Seeding job = Seeding()
    cdef Py_ssize_t i, n = len(X), d = X.shape[1], n_blocks = ceil_div(n, STEP)
    job.X, job.weights, job.team = rows_of(X), <const double*>address(weights), team
    job.n_trials = min(2 + <int>log(k), MOST_TRIALS)
    job.width, job.scratch_bytes = round_up(job.n_trials, F64_LINE), BATCH * d * sizeof(double)
    job.centers = centers = np.empty((k, d))
    job.panels, job.gains = aligned(job.width * d, np.float64), np.empty((n_blocks, MOST_TRIALS))
    job.safe_within, job.to_trials = np.empty(k), np.empty(k * job.width)
    job.owners, job.nearer = np.empty(n, np.intc), np.ones(n, np.ushort)
    job.n_active = np.full(n_blocks, STEP, np.intp)
    # The first centre is drawn by weight alone.
    job.closest, starts = np.ones(n), np.arange(0, n, STEP)
    job.block_sums = np.add.reduceat(job.closest if weights is None else weights, starts)
    cdef const double[:, ::1] shares = rng.random((k, job.n_trials))
    with nogil:
        job.add(job.draw(shares[0, 0]))
        for i in range(1, k):
            job.play_round(&shares[i, 0])
    return centers
