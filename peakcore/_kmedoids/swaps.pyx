"""The steps of k-medoids: BUILD and swaps, on distances computed as they are needed."""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.matrix cimport ceil_div
from peakcore._base.team cimport Team
from peakcore._kmedoids.assignment cimport Assignment
from peakcore._kmedoids.gains cimport SwapGains
from peakcore._metrics.space cimport BOUND, EXACT, Precision, Space
from peakcore._simd.dispatch cimport GRAIN, NearestMedoids

from peakcore._neighbors.seeding import plus_plus

cdef double WORTHWHILE = 1e-12  # of the cost
cdef enum:
    BATCHES_A_ROUND = 8
    MANY_CANDIDATES = 2048


cdef class Swapper:
    """Up to k medoids among the `candidates`, rows of a space listed so that neighbours adjoin."""
    cdef Assignment assignment
    cdef SwapGains gains
    cdef object weights
    cdef const Py_ssize_t[::1] candidates
    cdef Py_ssize_t[::1] leaders
    cdef Py_ssize_t k

    def __init__(self, Space space, weights, candidates, Py_ssize_t k, Team team):
        self.assignment, self.weights = Assignment(space, weights, k, team), weights
        self.gains, self.candidates = SwapGains(self.assignment), candidates
        self.k, self.leaders = k, np.empty(k, np.intp)

    @property
    def cost(self):
        return self.assignment.cost

    def chosen(self):
        return np.array(self.assignment.medoids[:self.assignment.count])

    def start_from(self, const Py_ssize_t[::1] rows):
        with nogil:
            self.assignment.start_from(rows)

    def seed(self, rng):
        """Start from k-medoids++."""
        candidates, team = np.asarray(self.candidates), self.assignment.team
        space = self.assignment.space.take(candidates, team)
        places = plus_plus(space, self.weights[candidates], self.k, rng, team).tolist()
        if len(distinct := dict.fromkeys(places)) < self.k:  # Unequal rows may be at distance 0.
            places = list(distinct | dict.fromkeys(range(self.k)))[:self.k]
        self.start_from(candidates[places])

    def build(self):
        """PAM's BUILD. What a candidate saves only falls, so old figures rule most of them out."""
        saved = np.full(len(self.candidates), INFINITY)
        candidates = np.asarray(self.candidates)
        for slot in range(self.k):
            order, done, best = np.argsort(-saved, kind="stable"), 0, -INFINITY
            order = order[saved[order] > -INFINITY]
            while done < len(order) and saved[order[done]] >= best - WORTHWHILE * abs(best):
                batch = np.sort(order[done:2 * done + GRAIN])
                changes = self.changes_by(candidates[batch], EXACT)
                saved[batch] = self.gains.savings[:len(batch)] if slot else -changes
                done, best = done + len(batch), max(best, saved[batch].max())
            tied = np.flatnonzero(saved >= best - WORTHWHILE * abs(best))
            winner = tied[candidates[tied].argmin()]
            self.assignment.put(candidates[winner], slot)
            saved[winner] = -INFINITY
            if not slot:
                saved[saved > -INFINITY] = INFINITY

    def best_swap(self):
        """One step of PAM: make the best swap of all, if it helps."""
        candidates, slack = np.asarray(self.candidates), WORTHWHILE * self.assignment.cost
        least = self.changes_by(candidates, BOUND)
        # Only a candidate whose bound is below the exact change of the likeliest can be best.
        likeliest = self.changes_by(candidates[least.argmin(), None], EXACT)[0]
        rows = candidates[least <= min(likeliest + slack, 0)]
        if not len(rows):
            return False
        changes = self.changes_by(rows, EXACT)
        return self.assignment.try_swap(rows[changes <= changes.min() + 0.1 * slack].min(), -slack)

    def swap_eagerly(self, Py_ssize_t most_passes):
        """FasterPAM, a round of candidates at a time. Returns its passes, and whether it ended
        because no swap helps."""
        cdef Py_ssize_t n = self.candidates.shape[0], n_batches = ceil_div(n, GRAIN)
        cdef Py_ssize_t n_rounds = ceil_div(n_batches,
                                            BATCHES_A_ROUND if n > MANY_CANDIDATES else 2)
        cdef Py_ssize_t i, batch, count, turn = 0, quiet = 0
        with nogil:
            while quiet < n_rounds and turn // n_rounds < most_passes:
                # Batches from all over the data, so that one round serves many medoids.
                count = 0
                for batch from turn % n_rounds <= batch < n_batches by n_rounds:
                    for i in range(batch * GRAIN, min((batch + 1) * GRAIN, n)):
                        self.gains.listed[count] = self.candidates[i]
                        count += 1
                quiet = 0 if self.play_round(count) else quiet + 1
                turn += 1
        return ceil_div(turn, n_rounds), quiet == n_rounds

    def wander(self, const double[::1] shares, double slack):
        """One pass that takes, at random, swaps that cost up to `slack` times a mean cluster's
        cost. It crosses the plateaus and low ridges around a local optimum."""
        cdef Py_ssize_t i, n = self.candidates.shape[0]
        cdef double limit = slack * self.assignment.cost / self.k
        with nogil:
            self.gains.listed[:n] = self.candidates
            self.gains.weigh(n, EXACT)
            for i in range(n):
                self.gains.changes[i] += 2 * limit * shares[i]
            self.gains.keep_below(2 * limit)
            self.swap_leaders(limit)

    def shake(self, shares):
        """Force a swap for each pair of random numbers: a costly row in, and a medoid out."""
        cdef double[::1] chances = np.empty(len(self.candidates))
        cdef Py_ssize_t i, row
        cdef const NearestMedoids* nearest = &self.assignment.nearest[0]
        for incoming, outgoing in shares:
            for i in range(chances.shape[0]):
                row = self.candidates[i]
                chances[i] = 0
                if not self.assignment.is_medoid[row]:
                    chances[i] = nearest[row].weight * nearest[row].first
            ends = np.cumsum(chances)
            if ends[len(ends) - 1] > 0:
                i = ends.searchsorted(incoming * ends[len(ends) - 1], "right")
                i = min(i, <Py_ssize_t>ends.argmax())
                self.assignment.put(self.candidates[i], int(outgoing * self.k))

    cdef bint play_round(self, Py_ssize_t count) except -1 nogil:
        """Swap until none of the listed candidates helps. Returns whether any did."""
        cdef bint swapped = False
        if self.assignment.space.screens:
            self.gains.weigh(count, BOUND)
            count = self.gains.keep_below(-WORTHWHILE * self.assignment.cost)
        while count:
            self.gains.weigh(count, EXACT)
            count = self.gains.keep_below(-WORTHWHILE * self.assignment.cost)
            if not self.swap_leaders(-WORTHWHILE * self.assignment.cost):
                break
            swapped = True
        return swapped

    cdef bint swap_leaders(self, double limit) except -1 nogil:
        """Try the best listed swap for each medoid."""
        cdef Py_ssize_t i, slot, leader
        cdef bint swapped = False
        self.leaders[:] = -1
        for i in range(self.gains.count):
            leader = self.leaders[self.gains.slots[i]]
            if leader < 0 or self.gains.changes[i] < self.gains.changes[leader]:
                self.leaders[self.gains.slots[i]] = i
        for slot in range(self.k):
            if self.leaders[slot] >= 0:
                swapped |= self.assignment.try_swap(self.gains.listed[self.leaders[slot]], limit)
        return swapped

    cdef changes_by(self, const Py_ssize_t[::1] rows, Precision precision):
        self.gains.listed[:rows.shape[0]] = rows
        with nogil:
            self.gains.weigh(rows.shape[0], precision)
        return np.array(self.gains.changes[:rows.shape[0]])
