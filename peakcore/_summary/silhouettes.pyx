"""Each row's summed distance to its own cluster, and its mean distance to the nearest other."""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport MAX_LEAF
from peakcore._metrics.space cimport CLOSE, STRIP, Probe, Space


cdef class Averaging(Job):
    cdef Space space
    cdef Team team
    cdef const Py_ssize_t[::1] ends
    cdef const double[::1] weights, sizes
    cdef double[::1] own, other
    cdef Py_ssize_t step

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef double[MAX_LEAF] sums
        cdef Py_ssize_t first = index * self.step, count = min(self.step, self.space.n - first)
        cdef Probe probe = self.space.probe(NULL, first, count, CLOSE, scratch)
        cdef Py_ssize_t i, j, row, cluster = 0, start = 0, stop = self.ends[0]
        cdef const double* found
        cdef double weight
        for j in range(count):
            sums[j] = 0
        for row in range(self.space.n):
            if row % STRIP == 0:
                if row % 4096 == 0 and self.team.stopped():
                    return
                self.space.strip(&probe, NULL, row, min(STRIP, self.space.n - row))
                for i in range(max(row, first), min(row + STRIP, first + count)):
                    probe.out[(i - row) * probe.width + i - first] = 0
            found, weight = probe.out + row % STRIP * probe.width, self.weights[row]
            for j in range(count):
                sums[j] += weight * found[j]
            if row + 1 == stop:
                for j in range(count):
                    if start <= first + j < stop:
                        self.own[first + j] = sums[j]
                    elif sums[j] < self.other[first + j] * self.sizes[cluster]:
                        self.other[first + j] = sums[j] / self.sizes[cluster]
                    sums[j] = 0
                cluster = min(cluster + 1, self.ends.shape[0] - 1)
                start, stop = stop, self.ends[cluster]


def cluster_distances(Space space, weights, ends, sizes, Team team):
    """The space's rows are in order of cluster, and `ends` says where each cluster ends.
    `sizes` are the clusters' weights."""
    cdef Averaging job = Averaging()
    own, other = np.empty(space.n), np.full(space.n, INFINITY)
    job.space, job.team, job.ends, job.own, job.other = space, team, ends, own, other
    job.weights, job.sizes = weights, sizes
    job.step = 128 if space.n > 1024 else 64
    job.scratch_bytes = space.probe_bytes(job.step)
    cost = costs.summed_pairs(<double>space.n * space.n, space.pair_cost(CLOSE))
    team.expect(1, cost)
    team.run(job, ceil_div(space.n, job.step), cost)
    return own, other
