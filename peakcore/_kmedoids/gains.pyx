"""What swaps would gain (FastPAM1), for many candidates at once."""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div, round_up
from peakcore._base.team cimport Job
from peakcore._kmedoids.assignment cimport Assignment
from peakcore._metrics.space cimport STRIP, Precision, Probe
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, NearestMedoids, kernels

cdef enum:
    ROWS_A_POLL = 1 << 14
    MANY_ROWS = 2048


cdef class SwapGains(Job):
    def __init__(self, Assignment assignment):
        cdef Py_ssize_t n = assignment.space.n, k = assignment.medoids.shape[0]
        self.assignment = assignment
        self.listed, self.slots = np.empty(n, np.intp), np.empty(n, np.intp)
        self.changes, self.savings = np.empty(n), np.empty(n)
        self.scratch_bytes = assignment.space.probe_bytes(GRAIN) + 8 * (k + 1) * (GRAIN + 2)

    cdef int weigh(self, Py_ssize_t count, Precision precision) except -1 nogil:
        cdef Py_ssize_t n = self.assignment.space.n
        self.count, self.precision, self.batch = count, precision, GRAIN
        if count < 2 * GRAIN and n > MANY_ROWS:  # Then two threads can share them.
            self.batch = round_up(ceil_div(count, 2), F64_LINE)
        return self.assignment.team.parallel_for(self, ceil_div(count, self.batch),
                                                 costs.summed_pairs(
            <double>count * n, self.assignment.space.pair_cost(precision)))

    cdef Py_ssize_t keep_below(self, double limit) noexcept nogil:
        cdef Py_ssize_t i, kept = 0
        for i in range(self.count):
            if self.changes[i] < limit and not self.assignment.is_medoid[self.listed[i]]:
                self.listed[kept], self.slots[kept] = self.listed[i], self.slots[i]
                self.changes[kept] = self.changes[i]
                kept += 1
        self.count = kept
        return kept

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t first = index * self.batch, count = min(self.batch, self.count - first)
        cdef Probe probe = self.assignment.space.probe(&self.listed[first], 0, count,
                                                       self.precision,
                                                       scratch)
        cdef Py_ssize_t i, j, row, k = max(self.assignment.count, 1)
        cdef Py_ssize_t width = probe.width, n = self.assignment.space.n
        # For each candidate, and for each medoid and candidate: what the rows save, and lose.
        cdef double* saved = <double*>(scratch + self.assignment.space.probe_bytes(GRAIN))
        cdef double* lost = saved + width
        # A row too near its medoid for the batch to beat even its second is not measured. For each
        # medoid: how far the batch is, and what such rows lose.
        cdef double* apart = lost + k * width
        cdef double* lost_to_all = apart + k
        cdef bint far, triangle = self.assignment.space.triangle
        cdef const NearestMedoids* nearest = self.assignment.nearest
        cdef int[STRIP] rows
        cdef int size = 0
        memset(saved, 0, ((k + 1) * width + 2 * k) * sizeof(double))
        if triangle:
            self.nearest_candidates(&probe, apart)
        for row in range(n):
            far = nearest[row].first + nearest[row].second < apart[nearest[row].medoid]
            if triangle:
                lost_to_all[nearest[row].medoid] += (
                    nearest[row].weight * (nearest[row].second - nearest[row].first) if far else 0)
            rows[size] = row
            size += not far
            if size == STRIP or (size and row == n - 1):
                self.assignment.space.strip(&probe, rows, 0, size)
                kernels.swap_costs(probe.out, rows, size, width, nearest, saved, lost)
                size = 0
            if (row + 1) % ROWS_A_POLL == 0 and self.assignment.team.stopped():
                return

        cdef double[GRAIN] least, slots
        for j in range(width):
            least[j], slots[j] = INFINITY, 0
        for i in range(k):
            if lost_to_all[i]:
                for j in range(width):
                    lost[i * width + j] += lost_to_all[i]
            kernels.keep_least(lost + i * width, width, i, least, slots)
        for j in range(count):
            self.changes[first + j], self.savings[first + j] = least[j] - saved[j], saved[j]
            self.slots[first + j] = <Py_ssize_t>slots[j]

    cdef void nearest_candidates(self, const Probe* probe, double* out) noexcept nogil:
        """For each medoid, a lower bound on its distance to the probe's rows."""
        cdef int[STRIP] rows
        cdef Py_ssize_t first, i, j, size
        cdef double least
        for first from 0 <= first < self.assignment.count by STRIP:
            size = min(STRIP, self.assignment.count - first)
            for i in range(size):
                rows[i] = self.assignment.medoids[first + i]
            self.assignment.space.strip(probe, rows, 0, size)
            for i in range(size):
                least = INFINITY
                for j in range(probe.count):
                    least = min(least, probe.out[i * probe.width + j])
                out[first + i] = least * (1 - 1e-7)
