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
    MANY_BLOCKS = 256
    MOST_SUMS = 1 << 21


cdef class SwapGains(Job):
    """A block is a batch of candidates against one part of the rows. Its sums are a line of what
    the rows save, and a line for each medoid of what its rows lose."""

    def __init__(self, Assignment assignment):
        cdef Py_ssize_t n = assignment.space.n, k = assignment.medoids.shape[0]
        self.assignment = assignment
        self.listed, self.slots = np.empty(n, np.intp), np.empty(n, np.intp)
        self.changes, self.savings = np.empty(n), np.empty(n)
        self.scratch_bytes = assignment.space.probe_bytes(GRAIN) + 8 * (k + 1) * (GRAIN + 2)
        self.most_parts = n // (1024 + 16 * k)
        n_sums = min(MANY_BLOCKS, MOST_SUMS // ((k + 1) * GRAIN), 16 * self.most_parts)
        self.sums = np.empty((n_sums if self.most_parts > 1 else 0, (k + 1) * GRAIN))
        self.summing = Summing()

    cdef int weigh(self, Py_ssize_t count, Precision precision) except -1 nogil:
        cdef Py_ssize_t n = self.assignment.space.n, n_batches = ceil_div(count, GRAIN)
        self.count, self.precision = count, precision
        self.n_parts = max(1, min(self.most_parts, self.sums.shape[0] // max(n_batches, 1)))
        self.assignment.team.parallel_for(self, n_batches * self.n_parts, costs.summed_pairs(
            <double>round_up(count, F64_LINE) * n, self.assignment.space.pair_cost(precision)))
        if self.n_parts > 1:
            (<Summing>self.summing).gains = <void*>self
            self.assignment.team.parallel_for(self.summing, n_batches, costs.scan(
                n_batches * self.n_parts * self.sums.shape[1]))
        return 0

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
        cdef Py_ssize_t part = index % self.n_parts, first = index // self.n_parts * GRAIN
        cdef Probe probe = self.assignment.space.probe(
            &self.listed[first], 0, min(GRAIN, self.count - first), self.precision, scratch)
        cdef Py_ssize_t i, j, row, k = max(self.assignment.count, 1)
        cdef Py_ssize_t width = probe.width, n = self.assignment.space.n
        cdef Py_ssize_t stop = (part + 1) * n // self.n_parts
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
        for row in range(part * n // self.n_parts, stop):
            far = nearest[row].first + nearest[row].second < apart[nearest[row].medoid]
            if triangle:
                lost_to_all[nearest[row].medoid] += (
                    nearest[row].weight * (nearest[row].second - nearest[row].first) if far else 0)
            rows[size] = row
            size += not far
            if size == STRIP or (size and row == stop - 1):
                self.assignment.space.strip(&probe, rows, 0, size)
                kernels.swap_costs(probe.out, rows, size, width, nearest, saved, lost)
                size = 0
            if (row + 1) % ROWS_A_POLL == 0 and self.assignment.team.stopped():
                return
        for i in range(k):
            if lost_to_all[i]:
                for j in range(width):
                    lost[i * width + j] += lost_to_all[i]
        if self.n_parts == 1:
            self.choose_slots(first, saved, width)
            return
        for i in range(k + 1):
            for j in range(GRAIN):
                self.sums[index, i * GRAIN + j] = saved[i * width + j] if j < width else 0

    cdef void choose_slots(self, Py_ssize_t first, const double* sums,
                           Py_ssize_t width) noexcept nogil:
        cdef double[GRAIN] least, slots
        cdef Py_ssize_t i, j
        for j in range(width):
            least[j], slots[j] = INFINITY, 0
        for i in range(max(self.assignment.count, 1)):
            kernels.keep_least(sums + (1 + i) * width, width, i, least, slots)
        for j in range(min(GRAIN, self.count - first)):
            self.changes[first + j], self.savings[first + j] = least[j] - sums[j], sums[j]
            self.slots[first + j] = <Py_ssize_t>slots[j]

    cdef void add_parts(self, Py_ssize_t batch) noexcept nogil:
        cdef double* sums = &self.sums[batch * self.n_parts, 0]
        cdef Py_ssize_t part, i, size = (1 + max(self.assignment.count, 1)) * GRAIN
        cdef const double* more
        for part in range(1, self.n_parts):
            more = &self.sums[batch * self.n_parts + part, 0]
            for i in range(size):
                sums[i] += more[i]
        self.choose_slots(batch * GRAIN, sums, GRAIN)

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


cdef class Summing(Job):
    cdef void* gains  # which own this job

    cdef void block(self, Py_ssize_t batch, char* scratch) noexcept nogil:
        (<SwapGains>self.gains).add_parts(batch)
