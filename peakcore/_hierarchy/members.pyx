"""The rows of each cluster, and the greatest or mean distance between those of two."""

import numpy as np

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div
from peakcore._base.team cimport Job, Team
from peakcore._hierarchy.merging cimport COMPLETE, WEIGHTED, Method
from peakcore._metrics.space cimport EXACT, STRIP, Probe, Space
from peakcore._simd.dispatch cimport GRAIN

cdef enum:
    ROWS_A_BLOCK = 32 * STRIP


cdef class Members(Job):
    def __init__(self, Space space, weights, Method method, Team team):
        n, self.space, self.method, self.team = space.n, space, method, team
        self.following, self.lasts = np.full(n, -1, np.intc), np.arange(n, dtype=np.intc)
        self.counts, self.many = np.ones((2, n), np.intc)
        self.shares, self.totals = np.tile(np.ones(n) if method == WEIGHTED else weights, (2, 1))
        self.few, self.found = np.empty(n, np.intp), np.empty(ceil_div(n, ROWS_A_BLOCK))
        self.scratch_bytes = space.probe_bytes(GRAIN)

    cdef void join(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
        cdef int row = kept
        self.following[self.lasts[kept]], self.lasts[kept] = gone, self.lasts[gone]
        self.counts[kept] += self.counts[gone]
        if self.method != WEIGHTED:
            self.totals[kept] += self.totals[gone]
            return
        while row >= 0:
            self.shares[row] /= 2
            row = self.following[row]

    cdef double between(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        cdef Py_ssize_t i, n_blocks
        cdef double found = 0
        if self.counts[a] > self.counts[b]:
            a, b = b, a
        self.n_few, self.n_many, self.few[0], self.many[0] = self.counts[a], self.counts[b], a, b
        for i in range(1, self.n_few):
            self.few[i] = self.following[self.few[i - 1]]
        for i in range(1, self.n_many):
            self.many[i] = self.following[self.many[i - 1]]
        n_blocks = ceil_div(self.n_many, ROWS_A_BLOCK)
        self.team.parallel_for(self, n_blocks, costs.summed_pairs(
            self.n_few * <double>self.n_many, self.space.pair_cost(EXACT)))
        for i in range(n_blocks):
            found = max(found, self.found[i]) if self.method == COMPLETE else found + self.found[i]
        return found if self.method == COMPLETE else found / self.totals[a] / self.totals[b]

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t first, start, stop = min((index + 1) * ROWS_A_BLOCK, self.n_many)
        cdef double[GRAIN] columns
        cdef const double* line
        cdef double share, found = 0
        cdef Probe probe
        cdef int i, j, count
        for first from 0 <= first < self.n_few by GRAIN:
            if first and self.team.stopped():
                return
            probe = self.space.probe(&self.few[0], first, min(GRAIN, self.n_few - first), EXACT,
                                     scratch)
            for j in range(probe.count):
                columns[j] = 0
            for start from index * ROWS_A_BLOCK <= start < stop by STRIP:
                count = min(STRIP, stop - start)
                self.space.strip(&probe, &self.many[start], 0, count)
                for i in range(count):
                    line, share = probe.out + i * probe.width, self.shares[self.many[start + i]]
                    if self.method == COMPLETE:
                        for j in range(probe.count):
                            columns[j] = max(columns[j], line[j])
                    else:
                        for j in range(probe.count):
                            columns[j] += share * line[j]
            for j in range(probe.count):
                found = (max(found, columns[j]) if self.method == COMPLETE
                         else found + columns[j] * self.shares[self.few[first + j]])
        self.found[index] = found
