"""Each row's summed distance to its cluster. Every pair is measured once, when it is joined."""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div
from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport EXACT, STRIP, Probe, Space
from peakcore._simd.dispatch cimport F64_LINE, GRAIN

cdef enum:
    MOST_PARTS = 64


cdef class Medoids(Job):
    def __init__(self, Space space, weights, Team team):
        self.space, self.weights, self.team = space, weights, team
        self.sums, self.partial = np.zeros(space.n), np.empty(16 * space.n + MOST_PARTS)
        self.following, self.last = np.full(space.n, -1, np.intp), np.arange(space.n)
        self.sizes, self.smaller = np.ones(space.n, np.intp), np.empty(space.n, np.intp)
        self.larger, self.scratch_bytes = np.empty(space.n, np.intc), space.probe_bytes(GRAIN)

    cdef Py_ssize_t join(self, Py_ssize_t kept, Py_ssize_t gone) except -1 nogil:
        """The medoid of the union; the first row among those that tie."""
        cdef Py_ssize_t i, part, row, medoid = self.space.n
        cdef Py_ssize_t small = kept if self.sizes[kept] < self.sizes[gone] else gone
        cdef double least = INFINITY
        self.n_smaller, self.n_larger = self.sizes[small], self.sizes[kept + gone - small]
        row = small
        for i in range(self.n_smaller):
            self.smaller[i], row = row, self.following[row]
        row = kept + gone - small
        for i in range(self.n_larger):
            self.larger[i], row = row, self.following[row]
        self.n_parts = min(MOST_PARTS, ceil_div(self.n_larger, 2 * STRIP),
                           self.partial.shape[0] // self.n_smaller)
        cdef double n_pairs = self.n_larger * (self.n_smaller + <double>F64_LINE)
        self.team.parallel_for(self, self.n_parts, costs.stored_pairs(
            n_pairs, self.space.pair_cost(EXACT)))
        for part in range(self.n_parts):
            for i in range(self.n_smaller):
                self.sums[self.smaller[i]] += self.partial[part * self.n_smaller + i]
        self.following[self.last[kept]], self.last[kept] = gone, self.last[gone]
        self.sizes[kept] += self.sizes[gone]
        for i in range(self.sizes[kept]):
            least = min(least, self.sums[self.member(i)])
        for i in range(self.sizes[kept]):
            if self.sums[self.member(i)] <= least * (1 + 1e-12):
                medoid = min(medoid, self.member(i))
        return medoid

    cdef Py_ssize_t member(self, Py_ssize_t i) noexcept nogil:
        return self.larger[i] if i < self.n_larger else self.smaller[i - self.n_larger]

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t first, start, i, j, row, count
        cdef Py_ssize_t stop = (index + 1) * self.n_larger // self.n_parts
        cdef double[GRAIN] weights
        cdef double* partial = &self.partial[index * self.n_smaller]
        cdef double total
        cdef Probe probe
        for first from 0 <= first < self.n_smaller by GRAIN:
            if first and self.team.stopped():
                return
            probe = self.space.probe(&self.smaller[first], 0, min(GRAIN, self.n_smaller - first),
                                     EXACT, scratch)
            for j in range(probe.count):
                weights[j], partial[first + j] = self.weights[self.smaller[first + j]], 0
            for start from index * self.n_larger // self.n_parts <= start < stop by STRIP:
                count = min(STRIP, stop - start)
                self.space.strip(&probe, &self.larger[start], 0, count)
                for i in range(count):
                    row, total = self.larger[start + i], 0
                    for j in range(probe.count):
                        total += probe.out[i * probe.width + j] * weights[j]
                        partial[first + j] += probe.out[i * probe.width + j] * self.weights[row]
                    self.sums[row] += total
