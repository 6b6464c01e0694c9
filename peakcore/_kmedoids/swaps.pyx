"""The steps of k-medoids: seeding, BUILD and swaps, on distances computed as they are needed."""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memset

from peakcore._base.rows cimport address, ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, Served, kernels
from peakcore._metrics.space cimport EXACT, ROUGH, STRIP, Precision, Probe, Space

from peakcore._base.rows import aligned
from peakcore._metrics.panels import pack

cdef double WORTHWHILE = 1e-12  # of the cost
cdef enum:
    STEP = 512
    BATCHES_A_ROUND = 8

cdef enum Task:
    WEIGH, MEASURE, SERVE

# The best swap that brings in one candidate.
cdef struct Offer:
    double change, saved
    Py_ssize_t slot


cdef class Swapper(Job):
    """Up to k medoids among the `candidates`, rows of a space listed so that neighbours adjoin."""
    cdef Space space
    cdef Team team
    cdef const Py_ssize_t[::1] candidates
    cdef const double[::1] panels
    cdef object served_array, offers_array
    cdef Served* served
    cdef Offer* offers
    cdef Py_ssize_t[::1] rows, listed, leaders
    cdef unsigned char[::1] taken
    cdef double[::1] column, lost
    cdef readonly Py_ssize_t count
    cdef readonly double cost
    # The job under way.
    cdef Task task
    cdef Precision precision
    cdef Py_ssize_t n_listed, batch, newcomer, slot

    def __init__(self, Space space, const double[::1] weights, candidates, Py_ssize_t k, Team team):
        cdef Py_ssize_t i, n = space.n
        self.space, self.team, self.candidates = space, team, candidates
        self.panels = pack(space.points, None, team)
        self.served_array = np.empty(n * sizeof(Served), np.uint8)
        self.offers_array = np.empty(n * sizeof(Offer), np.uint8)
        self.served = <Served*>address(self.served_array)
        self.offers = <Offer*>address(self.offers_array)
        for i in range(n):
            self.served[i].weight = weights[i]
        self.rows, self.leaders = np.empty((2, k), np.intp)
        self.listed, self.taken = np.empty(n, np.intp), np.zeros(n, np.uint8)
        self.column, self.lost = aligned(round_up(n, GRAIN), np.float64), np.empty(k)
        self.scratch_bytes = max(space.probe_bytes(GRAIN) + 8 * (k + 1) * (GRAIN + 2),
                                 space.probe_bytes(k))
        self.start_from(np.empty(0, np.intp))

    def chosen(self):
        return np.array(self.rows[:self.count])

    def start_from(self, const Py_ssize_t[::1] rows):
        cdef Py_ssize_t i
        memset(&self.taken[0], 0, self.space.n)
        for i in range(rows.shape[0]):
            self.rows[i], self.taken[rows[i]] = rows[i], True
        self.count = rows.shape[0]
        with nogil:
            self.serve(-1)

    def seed(self, const double[:, ::1] shares):
        """Add medoids up to k, each the best of a few candidates drawn by their cost."""
        cdef Py_ssize_t t, best
        with nogil:
            while self.count < self.rows.shape[0]:
                for t in range(shares.shape[1]):
                    self.listed[t] = self.draw(shares[self.count, t])
                self.weigh(shares.shape[1], EXACT)
                best = 0
                for t in range(shares.shape[1] if self.count else 0):
                    best = t if self.offers[t].saved > self.offers[best].saved else best
                self.put(self.listed[best], self.count)

    def build(self):
        """PAM's BUILD. What a candidate saves only falls, so old figures rule most of them out."""
        saved = np.full(len(self.candidates), INFINITY)
        candidates = np.asarray(self.candidates)
        while self.count < self.rows.shape[0]:
            order, done, best = np.argsort(-saved, kind="stable"), 0, -INFINITY
            order = order[saved[order] > -INFINITY]
            while done < len(order) and saved[order[done]] >= best - WORTHWHILE * abs(best):
                batch = np.sort(order[done:2 * done + GRAIN])
                changes, gains, _ = self.offers_of(candidates[batch], EXACT)
                saved[batch] = gains if self.count else -changes
                done, best = done + len(batch), max(best, saved[batch].max())
            tied = np.flatnonzero(saved >= best - WORTHWHILE * abs(best))
            winner = tied[candidates[tied].argmin()]
            self.put(candidates[winner], self.count)
            saved[winner] = -INFINITY
            if self.count == 1:
                saved[saved > -INFINITY] = INFINITY

    def best_swap(self):
        """One step of PAM: make the best swap of all, if it helps."""
        candidates = np.asarray(self.candidates)
        least = self.offers_of(candidates, ROUGH)[0]
        # Only a candidate whose bound is below the exact change of the likeliest can be best.
        likeliest = self.offers_of(candidates[least.argmin(), None], EXACT)[0][0]
        rows = candidates[least <= min(likeliest + WORTHWHILE * self.cost, 0)]
        if not len(rows):
            return False
        changes = self.offers_of(rows, EXACT)[0]
        best = rows[changes <= changes.min() + 0.1 * WORTHWHILE * self.cost].min()
        return self.try_swap(best, -WORTHWHILE * self.cost)

    def swap_eagerly(self, Py_ssize_t most_passes):
        """FasterPAM, a round of candidates at a time. Returns its passes, and whether it ended
        because no swap helps."""
        cdef Py_ssize_t n = self.candidates.shape[0], n_batches = ceil_div(n, GRAIN)
        cdef Py_ssize_t n_rounds = ceil_div(n_batches, BATCHES_A_ROUND if n > 2048 else 2)
        cdef Py_ssize_t i, batch, count, turn = 0, quiet = 0
        with nogil:
            while quiet < n_rounds and turn // n_rounds < most_passes:
                # Batches from all over the data, so that one round serves many medoids.
                count = 0
                for batch from turn % n_rounds <= batch < n_batches by n_rounds:
                    for i in range(batch * GRAIN, min((batch + 1) * GRAIN, n)):
                        self.listed[count] = self.candidates[i]
                        count += 1
                quiet = 0 if self.play_round(count) else quiet + 1
                turn += 1
        return ceil_div(turn, n_rounds), quiet == n_rounds

    def wander(self, const double[::1] shares, double slack):
        """One pass that takes, at random, swaps that cost up to `slack` times a mean cluster's
        cost. It crosses the plateaus and low ridges around a local optimum."""
        cdef Py_ssize_t i, n = self.candidates.shape[0]
        cdef double limit = slack * self.cost / self.count
        with nogil:
            self.listed[:n] = self.candidates
            self.weigh(n, EXACT)
            for i in range(n):
                self.offers[i].change += 2 * limit * shares[i]
            self.swap_leaders(self.keep_below(2 * limit), limit)

    def shake(self, const double[:, ::1] shares):
        """Force a swap for each pair of random numbers: a costly row in, and a medoid out."""
        cdef Py_ssize_t i, row
        with nogil:
            for i in range(shares.shape[0]):
                row = self.draw(shares[i, 0])
                if row >= 0:
                    self.put(row, <Py_ssize_t>(shares[i, 1] * self.count))

    cdef bint play_round(self, Py_ssize_t count) except -1 nogil:
        """Swap until none of the listed candidates helps. Returns whether any did."""
        cdef bint swapped = False
        if self.space.has_dots():
            self.weigh(count, ROUGH)
            count = self.keep_below(-WORTHWHILE * self.cost)
        while count:
            self.weigh(count, EXACT)
            count = self.keep_below(-WORTHWHILE * self.cost)
            if not self.swap_leaders(count, -WORTHWHILE * self.cost):
                break
            swapped = True
        return swapped

    cdef bint swap_leaders(self, Py_ssize_t count, double limit) except -1 nogil:
        """Try the best listed offer for each medoid."""
        cdef Py_ssize_t i, slot
        cdef bint swapped = False
        self.leaders[:] = -1
        for i in range(count):
            slot = self.offers[i].slot
            if (self.leaders[slot] < 0
                    or self.offers[i].change < self.offers[self.leaders[slot]].change):
                self.leaders[slot] = i
        for slot in range(self.count):
            if self.leaders[slot] >= 0:
                swapped |= self.try_swap(self.listed[self.leaders[slot]], limit)
        return swapped

    cdef Py_ssize_t keep_below(self, double limit) noexcept nogil:
        cdef Py_ssize_t i, kept = 0
        for i in range(self.n_listed):
            if self.offers[i].change < limit and not self.taken[self.listed[i]]:
                self.listed[kept], self.offers[kept] = self.listed[i], self.offers[i]
                kept += 1
        return kept

    cdef offers_of(self, const Py_ssize_t[::1] rows, Precision precision):
        self.listed[:rows.shape[0]] = rows
        with nogil:
            self.weigh(rows.shape[0], precision)
        return self.offers_array.view(np.float64).reshape(-1, 3)[:rows.shape[0]].T.copy()

    cdef Py_ssize_t draw(self, double share) noexcept nogil:
        """A candidate that is no medoid, by its share of the cost; -1 if there is none."""
        cdef Py_ssize_t i, row, last = -1
        cdef double cost, left = 0
        for i in range(self.candidates.shape[0]):
            left += self.chance(self.candidates[i])
        left *= share
        for i in range(self.candidates.shape[0]):
            row = self.candidates[i]
            cost = self.chance(row)
            if cost > 0 or (last < 0 and not self.taken[row]):
                last, left = row, left - cost
                if left < 0:
                    break
        return last

    cdef inline double chance(self, Py_ssize_t row) noexcept nogil:
        return (self.served[row].weight * (self.served[row].first if self.count else 1)
                * (not self.taken[row]))

    cdef bint try_swap(self, Py_ssize_t row, double limit) except -1 nogil:
        """Bring in this row if, as things stand now, the cost changes by less than `limit`."""
        cdef Py_ssize_t i, slot = 0
        cdef double excess, saved = 0
        cdef const double* column = &self.column[0]
        cdef double* lost = &self.lost[0]
        self.measure(row)
        memset(lost, 0, self.count * sizeof(double))
        for i in range(self.space.n):
            excess = (min(column[i], self.served[i].second) - self.served[i].first)
            excess *= self.served[i].weight
            saved -= min(excess, 0.0)
            lost[self.served[i].medoid] += max(excess, 0.0)
        for i in range(self.count):
            slot = i if lost[i] < lost[slot] else slot
        if self.taken[row] or not lost[slot] - saved < limit:
            return False
        self.install(row, slot)
        return True

    cdef int put(self, Py_ssize_t row, Py_ssize_t slot) except -1 nogil:
        self.measure(row)
        return self.install(row, slot)

    cdef int install(self, Py_ssize_t row, Py_ssize_t slot) except -1 nogil:
        """Make the row just measured the medoid of this slot."""
        if slot < self.count:
            self.taken[self.rows[slot]] = False
        self.rows[slot], self.taken[row], self.count = row, True, max(self.count, slot + 1)
        return self.serve(slot if self.count > 1 else -1)

    cdef int measure(self, Py_ssize_t row) except -1 nogil:
        self.task, self.newcomer = MEASURE, row
        self.team.deal(self, ceil_div(self.space.n, STEP),
                       self.space.n * self.space.pair_cost(EXACT))
        self.column[row] = 0
        return 0

    cdef int serve(self, Py_ssize_t slot) except -1 nogil:
        """Update each row's two nearest medoids after a change in one slot, or in all for -1."""
        cdef Py_ssize_t i
        cdef double cost = 0, pair_cost = 1 + self.space.pair_cost(EXACT)
        self.task, self.slot = SERVE, slot
        self.team.deal(self, ceil_div(self.space.n, self.serving_step()),
                       self.space.n * pair_cost * (self.count if slot < 0 else 2))
        for i in range(self.space.n):
            cost += self.served[i].weight * self.served[i].first
        self.cost = cost
        return 0

    cdef inline Py_ssize_t serving_step(self) noexcept nogil:
        """Long enough to be worth packing the medoids for."""
        return max(4 * STEP, 16 * self.count)

    cdef int weigh(self, Py_ssize_t count, Precision precision) except -1 nogil:
        """Fill in the offers of the first `count` listed candidates."""
        self.task, self.precision, self.n_listed = WEIGH, precision, count
        self.batch = GRAIN
        if count < 2 * GRAIN and self.space.n > 2048:
            self.batch = round_up(ceil_div(count, 2), F64_LINE)
        return self.team.deal(self, ceil_div(count, self.batch),
                              count * self.space.n * (0.2 + self.space.pair_cost(precision)))

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t start = index * STEP
        if self.task == WEIGH:
            start = index * self.batch
            self.weigh_batch(start, min(self.batch, self.n_listed - start), scratch)
        elif self.task == SERVE:
            start = index * self.serving_step()
            self.serve_rows(start, min(start + self.serving_step(), self.space.n), scratch)
        else:
            kernels.distances(&self.space.measure, self.space.row(self.newcomer), 1,
                              &self.panels[start * self.space.X.d],
                              round_up(min(STEP, self.space.n - start), F64_LINE),
                              &self.column[start], 0)

    cdef void weigh_batch(self, Py_ssize_t first, Py_ssize_t count, char* scratch) noexcept nogil:
        cdef Probe probe = self.space.probe(&self.listed[first], 0, count, self.precision, scratch)
        cdef Py_ssize_t i, j, row, first_medoid, k = max(self.count, 1)
        cdef Py_ssize_t width = probe.width, n = self.space.n
        cdef double* saved = <double*>(scratch + self.space.probe_bytes(GRAIN))
        cdef double* lost = saved + width
        cdef double* reach = lost + k * width
        cdef double* unreached = reach + k
        cdef int[STRIP] rows
        cdef int size = 0
        cdef bint far
        cdef Served* served
        cdef double[GRAIN] least, slots
        memset(saved, 0, ((k + 1) * width + 2 * k) * sizeof(double))
        # A row that is too near its medoid for the batch to beat even its runner-up is skipped.
        for first_medoid from 0 <= first_medoid < self.count * self.space.triangular by STRIP:
            size = min(STRIP, self.count - first_medoid)
            for i in range(size):
                rows[i] = self.rows[first_medoid + i]
            self.space.strip(&probe, rows, 0, size)
            for i in range(size):
                reach[first_medoid + i] = least_of(probe.out + i * width, count) * (1 - 1e-7)
        size = 0
        for row in range(n):
            served = &self.served[row]
            far = served.first + served.second < reach[served.medoid]
            if self.space.triangular:
                unreached[served.medoid] += (
                    served.weight * (served.second - served.first) if far else 0)
            rows[size] = row
            size += not far
            if size == STRIP or (size and row == n - 1):
                self.space.strip(&probe, rows, 0, size)
                kernels.swap_costs(probe.out, rows, size, width, self.served, saved, lost)
                size = 0
            if row & 0x3fff == 0x3fff and self.team.stopped():
                return
        for j in range(width):
            least[j], slots[j] = INFINITY, 0
        for i in range(k):
            for j in range(width if unreached[i] else 0):
                lost[i * width + j] += unreached[i]
            kernels.keep_least(lost + i * width, width, i, least, slots)
        for j in range(count):
            self.offers[first + j] = Offer(least[j] - saved[j], saved[j], <Py_ssize_t>slots[j])

    cdef void serve_rows(self, Py_ssize_t start, Py_ssize_t stop, char* scratch) noexcept nogil:
        cdef Probe probe
        cdef int[STRIP] rows
        cdef int i, j, size = 0, slot = self.slot
        cdef Py_ssize_t row
        cdef Served* served
        probe.count = 0
        for row in range(start, stop):
            served = &self.served[row]
            if not self.count:  # Then an offer's change is the candidate's whole cost.
                served[0] = Served(0, INFINITY, served.weight, 0, -1)
            elif slot < 0 or served.medoid == slot or served.runner_up == slot:
                rows[size] = row
                size += 1
            elif self.column[row] < served.second:
                consider(served, self.column[row], slot)
            if size == STRIP or (size and row == stop - 1):
                if not probe.count:
                    probe = self.space.probe(&self.rows[0], 0, self.count, EXACT, scratch)
                self.space.strip(&probe, rows, 0, size)
                for i in range(size):
                    served = &self.served[rows[i]]
                    served[0] = Served(INFINITY, INFINITY, served.weight, 0, -1)
                    for j in range(self.count):
                        if probe.out[i * probe.width + j] < served.second:
                            consider(served, probe.out[i * probe.width + j], j)
                size = 0


cdef inline void consider(Served* served, double distance, int slot) noexcept nogil:
    """Enter a medoid that is nearer than the runner-up."""
    if distance < served.first:
        served.second, served.runner_up = served.first, served.medoid
        served.first, served.medoid = distance, slot
    else:
        served.second, served.runner_up = distance, slot


cdef inline double least_of(const double* values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t j
    cdef double least = INFINITY
    for j in range(count):
        least = min(least, values[j])
    return least
