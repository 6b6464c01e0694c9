"""Each row's summed distance to its cluster. Every pair is measured once, when it is joined."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div, leading_zeros, round_up
from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport EXACT, STRIP, Probe, Space
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, Margin, kernels

cdef enum:
    MOST_PARTS = 256


cdef class Medoids(Job):
    def __init__(self, Space space, weights, Team team):
        self.space, self.weights, self.team, self.n = space, weights, team, space.n
        self.sizes, self.smaller = np.ones(space.n, np.intp), np.empty(space.n, np.intc)
        self.smaller_weights, self.smaller_sums = np.empty(space.n), np.empty(16 * space.n)
        self.least, self.scratch_bytes = np.empty(MOST_PARTS + 1), space.probe_bytes(GRAIN)
        self.lists = <Member**>calloc(space.n, sizeof(Member*))
        if self.lists == NULL:
            raise MemoryError

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.n if self.lists != NULL else 0):
            free(self.lists[i])
        free(self.lists)

    cdef Py_ssize_t join(self, Py_ssize_t kept, Py_ssize_t gone) except -1 nogil:
        """The medoid of the union; the first row among those that tie."""
        cdef Py_ssize_t i, part, medoid = self.n
        cdef double least = INFINITY
        self.unite(kept, gone)
        self.stride = round_up(self.n_smaller, F64_LINE)  # so that no two parts share a line
        self.n_parts = min(MOST_PARTS, ceil_div(self.n_larger, GRAIN),
                           self.smaller_sums.shape[0] // self.stride)
        self.team.parallel_for(self, self.n_parts, costs.scattered_rows(self.n_larger, 0)
                               + costs.summed_pairs(self.n_larger * <double>self.n_smaller,
                                                    self.space.pair_cost(EXACT)))
        for i in range(self.n_smaller):
            for part in range(self.n_parts):
                self.larger[self.n_larger + i].total += self.smaller_sums[part * self.stride + i]
            least = min(least, self.larger[self.n_larger + i].total)
        self.least[self.n_parts] = least
        for part in range(self.n_parts):
            least = min(least, self.least[part])
        least *= 1 + 1e-12
        for part in range(self.n_parts + 1):
            for i in range(self.edge(part), self.edge(part + 1) * (self.least[part] <= least)):
                if self.larger[i].total <= least:
                    medoid = min(medoid, self.larger[i].row)
        return medoid

    cdef int unite(self, Py_ssize_t kept, Py_ssize_t gone) except -1 nogil:
        """The smaller list goes behind the larger, whose room is a power of two."""
        cdef Py_ssize_t small = kept if self.sizes[kept] < self.sizes[gone] else gone
        cdef Py_ssize_t i, large = kept + gone - small
        cdef Member member = Member(small, self.weights[small], 0)
        self.n_smaller, self.n_larger = self.sizes[small], self.sizes[large]
        self.sizes[kept] = self.n_smaller + self.n_larger
        self.larger = <Member*>realloc(self.lists[large],
                                       sizeof(Member) << 64 - leading_zeros(self.sizes[kept] - 1))
        if self.larger == NULL:
            raise MemoryError
        if self.n_larger == 1:
            self.larger[0] = Member(large, self.weights[large], 0)
        for i in range(self.n_smaller):
            self.larger[self.n_larger + i] = member = (self.lists[small][i] if self.n_smaller > 1
                                                       else member)
            self.smaller[i], self.smaller_weights[i] = member.row, member.weight
        free(self.lists[small])
        self.lists[kept], self.lists[gone] = self.larger, NULL
        return 0

    cdef Py_ssize_t edge(self, Py_ssize_t part) noexcept nogil:
        """The smaller cluster counts as one more part."""
        if part > self.n_parts:
            return self.n_larger + self.n_smaller
        return min(part * ceil_div(self.n_larger, GRAIN) // self.n_parts * GRAIN, self.n_larger)

    cdef void block(self, Py_ssize_t part, char* scratch) noexcept nogil:
        cdef Py_ssize_t[GRAIN] rows
        cdef double[GRAIN] weights, sums
        cdef Py_ssize_t first, start, j, count, height, stop = self.edge(part + 1)
        cdef double* smaller_sums = &self.smaller_sums[part * self.stride]
        cdef double least = INFINITY
        cdef Member* members
        cdef Probe probe
        memset(smaller_sums, 0, self.n_smaller * sizeof(double))
        for start from self.edge(part) <= start < stop by GRAIN:
            members, count = self.larger + start, min(GRAIN, stop - start)
            for j in range(count):
                rows[j], weights[j], sums[j] = members[j].row, members[j].weight, members[j].total
            for j in range(count, round_up(count, F64_LINE)):
                weights[j] = sums[j] = 0
            probe = self.space.probe(rows, 0, count, EXACT, scratch)
            for first from 0 <= first < self.n_smaller by STRIP:
                if first % 1024 == STRIP and self.team.stopped():
                    return
                height = min(STRIP, self.n_smaller - first)
                self.space.strip(&probe, &self.smaller[first], 0, height)
                kernels.sum_both_ways(
                    probe.out, probe.width,
                    Margin(&self.smaller_weights[first], smaller_sums + first, height),
                    Margin(&weights[0], &sums[0], probe.width))
            for j in range(count):
                members[j].total, least = sums[j], min(least, sums[j])
        self.least[part] = least
