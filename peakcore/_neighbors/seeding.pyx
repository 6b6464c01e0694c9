"""Greedy k-means++, in any metric: each centre is the best of a few rows drawn by their cost."""

import numpy as np

from libc.math cimport INFINITY, log
from libc.string cimport memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, ceil_div, copy_row, round_up
from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport Space, squared_error
from peakcore._neighbors.adjacency cimport Adjacency, Adjacent, adjacency_of
from peakcore._simd.dispatch cimport F64_LINE, NOTHING, SQUARES, kernels

cdef enum:
    STEP = 1024
    BATCH = 16
    MOST_TRIALS = 16


cdef class Coverage:
    """How well the centres so far serve each row, and the trials of the round."""
    cdef Space space
    cdef const double[::1] weights
    cdef bint squared
    cdef Py_ssize_t count
    cdef double[:, ::1] centers
    cdef double[::1] closest, block_sums
    cdef int[::1] owners
    cdef Buffer trial_buffer
    cdef double* trials
    cdef int width
    # For each row, the trials that are nearer than its centre; 0 outside a round.
    cdef unsigned short[::1] nearer
    cdef Py_ssize_t[::1] n_active
    # For sparse rows: the trials that each shares a column with, and its squares to those.
    cdef unsigned short[::1] adjacent
    cdef double[:, ::1] adjacent_squares

    cdef inline double weight(self, Py_ssize_t row) noexcept nogil:
        return 1 if self.weights is None else self.weights[row]

    cdef inline void to_trials(self, Py_ssize_t start, const int* rows, int count, int known,
                               double* scratch, double* out) noexcept nogil:
        if self.adjacent is not None:
            self.look_up(start, rows, count, out)
            return
        kernels.widen(&self.space.X, start, rows, count, known, scratch)
        self.space.distances(scratch, count, self.trials, self.width, out, self.width)

    cdef void look_up(self, Py_ssize_t start, const int* rows, int count,
                      double* out) noexcept nogil:
        cdef const double* norms = self.space.measure.totals
        cdef double[2] squares  # A choice by index is never mispredicted.
        cdef Py_ssize_t i, t, row, n_trials = self.adjacent_squares.shape[0]
        memset(out, 0, count * self.width * sizeof(double))
        for t in range(n_trials):
            for i in range(count):
                row = start + rows[i]
                squares[0] = norms[row] + norms[<Py_ssize_t>self.trials[t]]
                squares[1] = self.adjacent_squares[t, row]
                out[i * self.width + t] = squares[self.adjacent[row] >> t & 1]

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
        for i in range(block * STEP, min((block + 1) * STEP, self.space.n)):
            cost = self.closest[i] * self.weight(i)
            if cost > 0:
                row, left = i, left - cost
                if left < 0:
                    break
        return row


cdef class Weighing(Job):
    """What each trial would save."""
    cdef Coverage coverage
    cdef double[:, ::1] gains
    # For each centre: no trial is nearer to a row that is within this of it.
    cdef double[::1] safe_within
    cdef double least_norm  # of the trials, for sparse rows instead

    cdef inline int list_sparse(self, Py_ssize_t start, int count, int* active) noexcept nogil:
        """The points must count the rows in order. Gains of mere rounding are passed over."""
        cdef const double* closest = &self.coverage.closest[start]
        cdef const double* norms = self.coverage.space.measure.totals + start
        cdef const unsigned short* adjacent = &self.coverage.adjacent[start]
        cdef int i, n_active = 0
        for i in range(count):
            active[n_active] = i
            n_active += (adjacent[i] != 0) | (
                closest[i] > (norms[i] + self.least_norm) * (1 + 1e-12))
        return n_active

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef int[STEP] active
        cdef double[BATCH * MOST_TRIALS] found
        cdef double[BATCH] current, weights
        cdef unsigned[BATCH] bits
        cdef Py_ssize_t start = index * STEP
        cdef const double* closest = &self.coverage.closest[start]
        cdef const double* safe_within = &self.safe_within[0]
        cdef const int* owners = &self.coverage.owners[start]
        cdef int i, first, size, n_active = 0, width = self.coverage.width
        if self.coverage.adjacent is not None:
            n_active = self.list_sparse(start, min(STEP, self.coverage.space.n - start), active)
        else:
            for i in range(min(STEP, self.coverage.space.n - start)):
                active[n_active] = i
                n_active += closest[i] > safe_within[owners[i]]
        self.coverage.n_active[index] = n_active
        memset(&self.gains[index, 0], 0, width * sizeof(double))
        for first from 0 <= first < n_active by BATCH:
            size = min(BATCH, n_active - first)
            self.coverage.to_trials(start, active + first, size, n_active - first, <double*>scratch,
                                    found)
            for i in range(size):
                current[i] = closest[active[first + i]]
                weights[i] = self.coverage.weight(start + active[first + i])
            kernels.gain(found, size, width, current, weights, &self.gains[index, 0], bits)
            for i in range(size):
                self.coverage.nearer[start + active[first + i]] = bits[i]


cdef class Adoption(Job):
    """Gives the `winner` among the trials its rows."""
    cdef Coverage coverage
    cdef int winner

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef int[STEP] taken
        cdef Py_ssize_t start = index * STEP
        cdef unsigned short* nearer = &self.coverage.nearer[start]
        cdef int i, n_taken = 0, winner = self.winner
        cdef int count = min(STEP, self.coverage.space.n - start)
        if not self.coverage.n_active[index]:
            return
        for i in range(count):
            taken[n_taken] = i
            n_taken += nearer[i] >> winner & 1
        memset(nearer, 0, count * sizeof(unsigned short))
        if n_taken:
            self.measure(start, taken, n_taken, <double*>scratch)
            self.coverage.block_sums[index] = self.cost_of(start, count)

    cdef void measure(self, Py_ssize_t start, const int* rows, int count,
                      double* scratch) noexcept nogil:
        cdef double[BATCH * MOST_TRIALS] found
        cdef double* closest = &self.coverage.closest[start]
        cdef const double* center = &self.coverage.centers[self.coverage.count, 0]
        cdef int i, first, size
        for i in range(count):
            self.coverage.owners[start + rows[i]] = self.coverage.count
        if self.coverage.squared:
            for i in range(count):
                closest[rows[i]] = squared_error(&self.coverage.space.X, start + rows[i], center)
            return
        for first from 0 <= first < count by BATCH:
            size = min(BATCH, count - first)
            self.coverage.to_trials(start, rows + first, size, count - first, scratch, found)
            for i in range(size):
                closest[rows[first + i]] = found[i * self.coverage.width + self.winner]

    cdef double cost_of(self, Py_ssize_t start, int count) noexcept nogil:
        cdef double[4] sums = [0, 0, 0, 0]
        cdef const double* closest = &self.coverage.closest[start]
        cdef int i, j
        for i from 0 <= i < count - 3 by 4:
            for j in range(4):
                sums[j] += closest[i + j] * self.coverage.weight(start + i + j)
        for i in range(count - count % 4, count):
            sums[0] += closest[i] * self.coverage.weight(start + i)
        return sums[0] + sums[1] + sums[2] + sums[3]


cdef class Seeding:
    cdef Coverage coverage
    cdef Weighing weighing
    cdef Adoption adoption
    cdef Team team
    cdef Py_ssize_t[::1] chosen
    cdef double[:, ::1] center_distances
    cdef int n_trials
    cdef Adjacency adjacency  # or None
    cdef Adjacent adjacent
    cdef Buffer room

    def __init__(self, Space space, weights, Py_ssize_t k, Team team, Py_ssize_t n_trials):
        cdef Coverage coverage = Coverage()
        cdef Py_ssize_t n = space.n, n_blocks = ceil_div(n, STEP)
        self.coverage, self.team, self.chosen = coverage, team, np.empty(k, np.intp)
        self.n_trials = min(n_trials or 2 + <int>log(k), MOST_TRIALS)
        coverage.space, coverage.weights, coverage.centers = space, weights, np.empty((k, space.d))
        coverage.squared = space.measure.combine == SQUARES and space.measure.finish == NOTHING
        coverage.width = round_up(self.n_trials, F64_LINE)
        coverage.trial_buffer = Buffer(coverage.width * space.d * sizeof(double))
        coverage.trials = <double*>coverage.trial_buffer.data
        # The first centre is drawn by weight alone, and takes every row.
        coverage.closest = ones = np.ones(n)
        coverage.block_sums = np.add.reduceat(ones if weights is None else weights,
                                              np.arange(0, n, STEP))
        coverage.owners, coverage.nearer = np.empty(n, np.intc), np.ones(n, np.ushort)
        coverage.n_active = np.full(n_blocks, STEP, np.intp)
        self.center_distances = np.empty((k, coverage.width))
        self.weighing, self.adoption = Weighing(), Adoption()
        self.weighing.gains, self.weighing.safe_within = np.empty((n_blocks,
                                                                   MOST_TRIALS)), np.empty(k)
        self.weighing.coverage = self.adoption.coverage = coverage
        self.weighing.scratch_bytes = self.adoption.scratch_bytes = BATCH * space.d * sizeof(double)
        coverage.adjacent = None
        if (space.source is not None and space.measure.term == SQUARES and not space.measure.finish
                and np.array_equal(space.points[:, 0], np.arange(n))):
            self.adjacency = adjacency_of(space)
        if self.adjacency is not None:
            self.room = Buffer(self.adjacency.scratch_bytes)
            self.adjacent = self.adjacency.begin(<char*>self.room.data)
            coverage.adjacent = np.empty(n, np.ushort)
            coverage.adjacent_squares = np.empty((self.n_trials, n))

    cdef int add_center(self, const double* shares) except -1 nogil:
        cdef Py_ssize_t[MOST_TRIALS] trials
        cdef Py_ssize_t t, count = self.coverage.count, n = self.coverage.space.n
        cdef int n_trials = self.n_trials if count else 1
        trials[0] = self.coverage.draw(shares[0])
        for t in range(1, n_trials):
            trials[t] = self.coverage.draw(shares[t])
        self.coverage.space.pack(trials, 0, n_trials, self.coverage.width, self.coverage.trials)
        if self.adjacency is not None:
            self.measure_adjacent(n_trials)
        self.adoption.winner = self.best_trial() if count else 0
        self.chosen[count] = trials[self.adoption.winner]
        copy_row(&self.coverage.space.X, self.chosen[count], &self.coverage.centers[count, 0])
        self.team.parallel_for(self.adoption, ceil_div(n, STEP),
                               costs.seeding_round(n, n / (1.0 + count), self.coverage.space.d))
        self.coverage.count += 1
        return 0

    cdef int best_trial(self) except -1 nogil:
        cdef Py_ssize_t i, n_active = 0, n_blocks = self.coverage.block_sums.shape[0]
        cdef double gain, most = -1
        cdef int t, best = 0
        if self.adjacency is None:
            self.find_safe_distances()
        for i in range(n_blocks):
            n_active += self.coverage.n_active[i]
        self.team.parallel_for(self.weighing, n_blocks, costs.seeding_round(
            self.coverage.space.n, n_active, self.coverage.space.d))
        for t in range(self.n_trials):
            gain = 0
            for i in range(n_blocks):
                gain += self.weighing.gains[i, t]
            if gain > most:
                best, most = t, gain
        return best

    cdef void measure_adjacent(self, int n_trials) noexcept nogil:
        cdef const double* trial
        cdef Py_ssize_t i, t, row
        self.weighing.least_norm = INFINITY
        memset(&self.coverage.adjacent[0], 0, self.coverage.space.n * sizeof(unsigned short))
        for t in range(n_trials):
            trial = self.coverage.trials + t
            self.weighing.least_norm = min(self.weighing.least_norm,
                                           self.coverage.space.measure.totals[<Py_ssize_t>trial[0]])
            self.adjacency.list_adjacent(&self.adjacent, trial)
            for i in range(self.adjacent.count):
                row = self.adjacent.places[i]
                self.coverage.adjacent[row] |= 1 << t
                self.coverage.adjacent_squares[t, row] = self.adjacent.distances[i]

    cdef void find_safe_distances(self) noexcept nogil:
        """By the triangle inequality: half of a centre's distance to the nearest trial."""
        cdef double least, share = 0.25 if self.coverage.squared else 0.5
        cdef Py_ssize_t i, t, count = self.coverage.count, width = self.coverage.width
        if not (self.coverage.squared or self.coverage.space.triangle):
            self.weighing.safe_within[:count] = 0
            return
        self.coverage.space.distances(&self.coverage.centers[0, 0], count, self.coverage.trials,
                                      width, &self.center_distances[0, 0], width)
        for i in range(count):
            least = INFINITY
            for t in range(self.n_trials):
                least = min(least, self.center_distances[i, t])
            self.weighing.safe_within[i] = least * share


def plus_plus(Space space, weights, Py_ssize_t k, rng, Team team, Py_ssize_t n_trials=0):
    """k rows. They repeat only once every row is at distance 0 from one of them."""
    cdef Seeding seeding = Seeding(space, weights, k, team, n_trials)
    cdef const double[:, ::1] shares = rng.random((k, seeding.n_trials))
    cdef Py_ssize_t i
    with nogil:
        for i in range(k):
            seeding.add_center(&shares[i, 0])
    return np.asarray(seeding.chosen)
