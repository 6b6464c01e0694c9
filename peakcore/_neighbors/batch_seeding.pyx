"""Greedy k-means++ for many centres, in two or three passes' worth of integer products.

A round draws the trials for many centres at once. Each is kept with the chance that is left to it
after the round's earlier picks, so trials fall as they would one by one. Their gains are summed
over a sample of the rows, and only the winners meet all rows.
"""

import numpy as np

from libc.math cimport INFINITY, log

from peakcore._base cimport costs
from peakcore._base.matrix cimport (
    MatrixView, ceil_div, copy_row, lowest_bit, prefetch_row, round_up, view_of,
)
from peakcore._base.team cimport Job, Team
from peakcore._metrics.codes cimport CodedRows, code_hits, length_above, square_limit
from peakcore._metrics.space cimport squared_error
from peakcore._simd.dispatch cimport GRAIN, MAX_LEAF

from peakcore._base.rows import gather
from peakcore._base.samples import places_reaching, sample_by_ends, thinned
from peakcore._base.slices import full, mapped, running_sums
from peakcore._metrics.codes import MOST_COLUMNS, Trial

cdef enum:
    TRIALS_A_BLOCK = 120
    AHEAD = 4  # rows that are fetched before they are measured

# A round adds this share of the centres so far, but no more than so many.
GROWTH, MOST_PICKS = 0.5, 256
# The sample has so many rows, and so many more for each centre so far.
SAMPLE_ROWS, SAMPLE_ROWS_A_CENTRE = 1024, 4
# Since gains are estimates, a pick compares this many trials more than the usual 2 + ln k.
MORE_TRIALS = 3


def batches_pay(Py_ssize_t n, Py_ssize_t d, Py_ssize_t k):
    """In few columns the triangle inequality spares one-by-one seeding most of its work."""
    return n >= 4 * SAMPLE_ROWS and k >= 32 and k * d >= 2048 and d <= MOST_COLUMNS


cdef class Covering(Job):
    """Keeps each row's squared distance to its nearest centre."""
    cdef MatrixView X
    cdef CodedRows rows, panels
    cdef Team team
    cdef object points
    cdef const double[:, ::1] centers
    cdef readonly object closest
    cdef double[::1] squares

    def __init__(self, X, Py_ssize_t k, Team team):
        trial = Trial(X, thinned(X, k).copy(), k, log(k), team)
        self.points, self.X, self.team = X, view_of(X), team
        self.rows = CodedRows(trial.centring, len(X), trial.bytes_pay, False).fill(X, None, team)
        self.squares = self.closest = full(len(X), INFINITY, float, team)

    def add(self, picks):
        self.centers = centers = gather(self.points, picks, self.team)
        self.panels = self.rows.counterpart(len(picks)).fill(centers, None, self.team)
        self.team.run(self, ceil_div(self.X.n, MAX_LEAF),
                      self.X.n * round_up(len(picks), GRAIN) * costs.coded_pair(self.X.d))

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef int[MAX_LEAF] rows
        cdef float[MAX_LEAF] lengths, limits
        cdef float[MAX_LEAF * GRAIN] screened
        cdef unsigned long long[MAX_LEAF] hits
        cdef Py_ssize_t first, start = index * MAX_LEAF
        cdef int i, width, count = min(MAX_LEAF, self.X.n - start)
        cdef double* squares = &self.squares[start]
        cdef float error
        for i in range(count):
            rows[i], lengths[i] = start + i, length_above(squares[i], self.rows.centring.unit)
        for first from 0 <= first < self.panels.n by GRAIN:
            width = GRAIN if self.panels.n - first > 32 else 32
            error = self.panels.largest_error(first, width)
            for i in range(count):
                limits[i] = square_limit(lengths[i], error + self.rows.codes.errors[start + i])
            code_hits(&self.rows.codes, rows, count, &self.panels.codes, first, width, limits, NULL,
                      screened, hits)
            for i in range(count):
                if i + AHEAD < count and hits[i + AHEAD]:
                    prefetch_row(&self.X, start + i + AHEAD)
                while hits[i]:
                    squares[i] = min(squares[i], squared_error(
                        &self.X, start + i, &self.centers[first + lowest_bit(hits[i]), 0]))
                    hits[i] &= hits[i] - 1


cdef class Round(Job):
    """The sample starts with the trials. Its job marks the sampled rows that each may be nearer to
    than their centres are."""
    cdef Covering covering
    cdef CodedRows panels
    cdef const Py_ssize_t[::1] sample
    cdef const double[::1] weights, own_weights
    cdef double[::1] squares, point
    cdef float[::1] lengths
    cdef Py_ssize_t[::1] marked
    cdef unsigned long long[:, ::1] hits
    cdef Py_ssize_t n_trials

    def __init__(self, Covering covering, sample, weights, own_weights):
        cdef Py_ssize_t i, n = len(sample), d = covering.X.d, n_trials = len(own_weights)
        self.own_weights = own_weights
        self.covering, self.sample, self.weights = covering, sample, weights
        self.squares, self.point, self.n_trials = covering.closest[sample], np.empty(d), n_trials
        self.panels = covering.rows.counterpart(n).fill(covering.points, sample, covering.team)
        self.lengths, self.marked = np.zeros(round_up(n, GRAIN), np.float32), np.empty(n, np.intp)
        for i in range(n):
            self.lengths[i] = length_above(self.squares[i], covering.rows.centring.unit)
        self.hits = np.empty((n_trials, ceil_div(n, GRAIN)), np.ulonglong)
        covering.team.run(self, ceil_div(n_trials, TRIALS_A_BLOCK),
                          n_trials * n * costs.coded_pair(d))

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef int[TRIALS_A_BLOCK] rows
        cdef float[TRIALS_A_BLOCK] no_limits
        cdef float[GRAIN] limits
        cdef float[TRIALS_A_BLOCK * GRAIN] screened
        cdef unsigned long long[TRIALS_A_BLOCK] hits
        cdef Py_ssize_t tile, start = index * TRIALS_A_BLOCK
        cdef int i, count = min(TRIALS_A_BLOCK, self.n_trials - start)
        cdef float error = 0
        for i in range(count):
            rows[i], no_limits[i] = self.sample[start + i], -INFINITY
            error = max(error, self.covering.rows.codes.errors[rows[i]])
        for tile in range(self.hits.shape[1]):
            for i in range(GRAIN):
                limits[i] = square_limit(self.lengths[tile * GRAIN + i],
                                         error + self.panels.codes.errors[tile * GRAIN + i])
            code_hits(&self.covering.rows.codes, rows, count, &self.panels.codes, tile * GRAIN,
                      GRAIN, no_limits, limits, screened, hits)
            for i in range(count):
                self.hits[start + i, tile] = hits[i]

    cdef double gain(self, Py_ssize_t trial, bint adopts) noexcept nogil:
        cdef Py_ssize_t tile, i, j, count = 0
        cdef unsigned long long bits
        # What a trial gains for its own row is known, and would swamp the sample's estimate.
        cdef double square, total = self.own_weights[trial] * self.squares[trial]
        copy_row(&self.covering.X, self.sample[trial], &self.point[0])
        for tile in range(self.hits.shape[1]):
            bits = self.hits[trial, tile]
            while bits:
                self.marked[count], count = tile * GRAIN + lowest_bit(bits), count + 1
                bits &= bits - 1
        for j in range(-AHEAD, count):
            if j + AHEAD < count:
                prefetch_row(&self.covering.X, self.sample[self.marked[j + AHEAD]])
            if j < 0:
                continue
            i = self.marked[j]
            square = squared_error(&self.covering.X, self.sample[i], &self.point[0])
            if square < self.squares[i]:
                if self.sample[i] != self.sample[trial]:
                    total += self.weights[i] * (self.squares[i] - square)
                self.squares[i] = square if adopts else self.squares[i]
        return total

    def picks(self, const double[::1] chances, Py_ssize_t n_compared, Py_ssize_t most):
        """The best of each `n_compared` trials that are kept."""
        cdef Py_ssize_t trial, best = 0, n_kept = 0, count = 0
        cdef Py_ssize_t[::1] found = np.empty(most, np.intp)
        cdef double gain, highest = -1
        with nogil:
            for trial in range(self.n_trials):
                if count == most or self.covering.team.stopped():
                    break
                if self.squares[trial] > chances[trial] * self.covering.squares[self.sample[trial]]:
                    gain, n_kept = self.gain(trial, False), n_kept + 1
                    best, highest = trial if gain > highest else best, max(gain, highest)
                if n_kept == n_compared:
                    self.gain(best, True)
                    found[count], count, n_kept, highest = self.sample[best], count + 1, 0, -1
        self.covering.team.check()
        return np.asarray(found[:count]) if count else np.array([self.sample[best]])


def plus_plus_in_batches(X, weights, Py_ssize_t k, rng, Team team):
    """k rows. They repeat only once every row is at distance 0 from one of them."""
    covering, n_compared = Covering(X, k, team), 2 + MORE_TRIALS + int(log(k))
    weights = full(len(X), 1, float, team) if weights is None else weights
    chosen = picks = sample_by_ends(running_sums(weights, team), rng.random(1))[0]
    while len(chosen) < k:
        covering.add(picks)
        ends = running_sums(mapped(np.multiply, team, covering.closest, weights), team)
        if not (total := ends[len(ends) - 1]):
            return np.resize(chosen, k)
        wanted = min(int(GROWTH * len(chosen)) + 1, MOST_PICKS, k - len(chosen))
        size = SAMPLE_ROWS + SAMPLE_ROWS_A_CENTRE * len(chosen)
        trials = places_reaching(ends, total * (1 - rng.random(n_compared * wanted * 5 // 4)))
        rows, shares = sample_by_ends(ends, rng.random(size))
        rows = np.append(trials, rows)
        shares = np.append(np.full(len(trials), total / size), shares)
        counts = shares * size / (size + len(trials)) / covering.closest[rows].clip(1e-300)
        trying = Round(covering, rows, counts, weights[trials])
        picks = trying.picks(rng.random(len(trials)), n_compared, wanted)
        chosen = np.append(chosen, picks)
    return chosen
