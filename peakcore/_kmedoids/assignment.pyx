"""Each row's two nearest medoids, kept up to date as medoids come and go."""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._metrics.panels cimport Panels
from peakcore._metrics.space cimport EXACT, STRIP, Probe, Space
from peakcore._simd.dispatch cimport GRAIN, NearestMedoids

cdef enum:
    STEP = 512
    EVERY_SLOT = -1


cdef class Column(Job):
    def __init__(self, Space space, Team team):
        self.panels = Panels(space, None, team)
        self.buffer = Buffer(round_up(space.n, GRAIN) * sizeof(double))
        self.distances = <double*>self.buffer.data

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t start = index * STEP
        self.panels.distances(self.panels.space.row(self.row), 1, start,
                              min(STEP, self.panels.n - start), self.distances + start, 0)


cdef class Assignment(Job):
    def __init__(self, Space space, const double[::1] weights, Py_ssize_t k, Team team):
        cdef Py_ssize_t row
        self.space, self.team, self.column = space, team, Column(space, team)
        self.buffer = Buffer(space.n * sizeof(NearestMedoids))
        self.nearest = <NearestMedoids*>self.buffer.data
        for row in range(space.n):
            # With no medoid yet, what a swap changes is the candidate's whole cost.
            self.nearest[row] = NearestMedoids(first=0, second=INFINITY, weight=weights[row],
                                               medoid=0, runner_up=-1)
        self.medoids, self.losses = np.empty(k, np.intp), np.empty(k)
        self.is_medoid, self.scratch_bytes = np.zeros(space.n, np.uint8), space.probe_bytes(k)

    cdef int start_from(self, const Py_ssize_t[::1] rows) except -1 nogil:
        cdef Py_ssize_t slot
        self.is_medoid[:], self.count = False, rows.shape[0]
        for slot in range(self.count):
            self.medoids[slot], self.is_medoid[rows[slot]] = rows[slot], True
        return self.update(EVERY_SLOT)

    cdef int put(self, Py_ssize_t row, Py_ssize_t slot) except -1 nogil:
        self.measure(row)
        return self.install(row, slot)

    cdef bint try_swap(self, Py_ssize_t row, double limit) except -1 nogil:
        cdef Py_ssize_t i, slot = 0
        cdef double excess, saved = 0
        cdef const double* distances = self.column.distances
        cdef const NearestMedoids* nearest = self.nearest
        cdef double* losses = &self.losses[0]
        self.measure(row)
        memset(losses, 0, self.count * sizeof(double))
        for i in range(self.space.n):
            excess = (min(distances[i], nearest[i].second) - nearest[i].first) * nearest[i].weight
            saved -= min(excess, 0.0)
            losses[nearest[i].medoid] += max(excess, 0.0)
        for i in range(self.count):
            if losses[i] < losses[slot]:
                slot = i
        if self.is_medoid[row] or not losses[slot] - saved < limit:
            return False
        self.install(row, slot)
        return True

    cdef int measure(self, Py_ssize_t row) except -1 nogil:
        self.column.row = row
        self.team.parallel_for(self.column, ceil_div(self.space.n, STEP),
                               self.space.n * self.space.pair_cost(EXACT))
        self.column.distances[row] = 0
        return 0

    cdef int install(self, Py_ssize_t row, Py_ssize_t slot) except -1 nogil:
        """Make the row just measured the medoid of this slot."""
        if slot < self.count:
            self.is_medoid[self.medoids[slot]] = False
        self.medoids[slot], self.is_medoid[row], self.count = row, True, max(self.count, slot + 1)
        return self.update(slot if self.count > 1 else EVERY_SLOT)

    cdef int update(self, Py_ssize_t slot) except -1 nogil:
        cdef Py_ssize_t row, n_pairs = self.space.n * (self.count if slot == EVERY_SLOT else 2)
        cdef double cost = 0
        # A block is long enough to be worth packing the medoids for.
        self.changed_slot, self.step = slot, max(4 * STEP, 16 * self.count)
        self.team.parallel_for(self, ceil_div(self.space.n, self.step),
                               costs.stored_pairs(n_pairs, self.space.pair_cost(EXACT)))
        for row in range(self.space.n):
            cost += self.nearest[row].weight * self.nearest[row].first
        self.cost = cost
        return 0

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        """Rows that lost one of their two are measured against all medoids, a strip at a time."""
        cdef Probe probe
        cdef int[STRIP] rows
        cdef int size = 0, slot = self.changed_slot
        cdef Py_ssize_t row, stop = min((index + 1) * self.step, self.space.n)
        cdef NearestMedoids* nearest
        probe.count = 0
        for row in range(index * self.step, stop):
            nearest = &self.nearest[row]
            if slot == EVERY_SLOT or nearest.medoid == slot or nearest.runner_up == slot:
                rows[size] = row
                size += 1
            elif self.column.distances[row] < nearest.second:
                consider(nearest, self.column.distances[row], slot)
            if size == STRIP or (size and row == stop - 1):
                if not probe.count:
                    probe = self.space.probe(&self.medoids[0], 0, self.count, EXACT, scratch)
                self.space.strip(&probe, rows, 0, size)
                find_two_nearest(&probe, rows, size, self.nearest)
                size = 0


cdef inline void find_two_nearest(const Probe* probe, const int* rows, int count,
                                  NearestMedoids* of_rows) noexcept nogil:
    cdef NearestMedoids* nearest
    cdef int i, slot
    for i in range(count):
        nearest = &of_rows[rows[i]]
        nearest.first, nearest.second, nearest.medoid = INFINITY, INFINITY, 0
        nearest.runner_up = -1
        for slot in range(probe.count):
            if probe.out[i * probe.width + slot] < nearest.second:
                consider(nearest, probe.out[i * probe.width + slot], slot)


cdef inline void consider(NearestMedoids* nearest, double distance, int slot) noexcept nogil:
    """Enter a medoid that is nearer than the second."""
    if distance < nearest.first:
        nearest.second, nearest.runner_up = nearest.first, nearest.medoid
        nearest.first, nearest.medoid = distance, slot
    else:
        nearest.second, nearest.runner_up = distance, slot
