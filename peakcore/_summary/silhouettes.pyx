"""Each row's summed distance to its own cluster, and its mean distance to the nearest other.

The rows are in order of cluster, and each meets all others in that order, so it needs only one
running sum. A band of rows is measured against itself and the later rows, which serves both sides.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport CLOSE, STRIP, Probe, Space
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, Margin, kernels

cdef enum:
    MOST_STEP = 2 * GRAIN
    MOST_STEPS_A_BAND = 4


cdef class Averaging(Job):
    """A block is a step of rows, and a piece is what one step holds of one cluster."""
    cdef Space space
    cdef const double[::1] weights, sizes
    cdef const Py_ssize_t[::1] ends  # of each cluster
    cdef const Py_ssize_t[::1] edges, clusters  # of each piece
    cdef const Py_ssize_t[::1] first_pieces  # of each step
    cdef double[::1] running, own, other
    cdef double[:, ::1] piece_sums  # from each piece to each row of the band
    cdef Py_ssize_t step, top, bottom
    cdef bint is_measured

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        if self.is_measured:
            self.meet_later_rows(self.top + index * GRAIN)
        else:
            self.measure(self.top // self.step + index, scratch)

    cdef void measure(self, Py_ssize_t step, char* scratch) noexcept nogil:
        """Each piece gets whole lines of its own, in which other pieces' rows weigh nothing."""
        cdef double[MOST_STEP * F64_LINE] weights, sums
        cdef Py_ssize_t[MOST_STEP + 1] rooms
        cdef Py_ssize_t first = step * self.step, count = min(self.step, self.space.n - first)
        cdef Py_ssize_t base = self.first_pieces[step]
        cdef Py_ssize_t n_pieces = self.first_pieces[step + 1] - base
        cdef const Py_ssize_t* edges = &self.edges[base]
        cdef Probe probe = self.space.probe(NULL, first, count, CLOSE, scratch)
        cdef Py_ssize_t p, i, left, stop, row = self.top
        cdef Py_ssize_t met = self.first_pieces[self.top // self.step]
        cdef bint is_own
        rooms[0] = 0
        for p in range(n_pieces):
            left = edges[p] - edges[p] % F64_LINE
            rooms[p + 1] = rooms[p] + round_up(edges[p + 1], F64_LINE) - left
            for i in range(rooms[p + 1] - rooms[p]):
                is_own = edges[p] <= left + i < edges[p + 1]
                weights[rooms[p] + i] = self.weights[left + i] if is_own else 0
            memset(&self.piece_sums[base + p, 0], 0, self.piece_sums.strides[0])
        memset(sums, 0, rooms[n_pieces] * sizeof(double))
        while row < self.bottom:
            if row % STRIP == 0:
                self.space.strip(&probe, NULL, row, min(STRIP, self.bottom - row))
                for i in range(max(row, first), min(row + STRIP, first + count)):
                    probe.out[(i - row) * probe.width + i - first] = 0
            stop = min(row - row % STRIP + STRIP, self.edges[met + 1])
            for p in range(n_pieces):
                left = edges[p] - edges[p] % F64_LINE
                kernels.sum_both_ways(
                    probe.out + row % STRIP * probe.width + left - first, probe.width,
                    Margin(&self.weights[row], &self.piece_sums[base + p, row - self.top],
                           stop - row),
                    Margin(&weights[rooms[p]], &sums[rooms[p]], rooms[p + 1] - rooms[p]))
            row = stop
            if row == self.edges[met + 1]:
                for p in range(n_pieces):
                    self.meet(met, edges[p], edges[p + 1], sums + rooms[p] + edges[p] % F64_LINE)
                memset(sums, 0, rooms[n_pieces] * sizeof(double))
                met += 1

    cdef void meet_later_rows(self, Py_ssize_t start) noexcept nogil:
        cdef Py_ssize_t piece
        for piece in range(self.first_pieces[ceil_div(self.bottom, self.step)],
                           self.clusters.shape[0]):
            self.meet(piece, start, min(start + GRAIN, self.bottom),
                      &self.piece_sums[piece, start - self.top])

    cdef inline void meet(self, Py_ssize_t piece, Py_ssize_t start, Py_ssize_t stop,
                          const double* sums) noexcept nogil:
        """Add some rows' sums to a piece, and conclude if that ends its cluster."""
        cdef Py_ssize_t row, cluster = self.clusters[piece]
        cdef Py_ssize_t begin = self.ends[cluster - 1] if cluster else 0, end = self.ends[cluster]
        cdef double* running = &self.running[0]
        for row in range(start, stop):
            running[row] += sums[row - start]
        if self.edges[piece + 1] < end:
            return
        for row in range(start, stop):
            if begin <= row < end:
                self.own[row] = running[row]
            elif running[row] < self.other[row] * self.sizes[cluster]:
                self.other[row] = running[row] / self.sizes[cluster]
            running[row] = 0


def cluster_distances(Space space, weights, ends, sizes, Team team):
    """`ends` says where each cluster ends, and `sizes` are the clusters' weights."""
    cdef Averaging job = Averaging()
    cdef Py_ssize_t n = space.n, step = MOST_STEP if n > 1024 else GRAIN
    steps = np.arange(0, n + step, step).clip(max=n)
    job.edges = edges = np.union1d(steps, ends)
    job.first_pieces, job.clusters = edges.searchsorted(steps), ends.searchsorted(edges[1:])
    # A wide band packs the later rows less often, but measures its own pairs twice.
    cdef Py_ssize_t band = step * max(1, min(n // (8 * step), 16 * n // (len(edges) * step),
                                             MOST_STEPS_A_BAND))
    job.space, job.ends, job.weights, job.sizes, job.step = space, ends, weights, sizes, step
    job.own, job.other, job.running = np.empty(n), np.full(n, INFINITY), np.zeros(n)
    job.piece_sums, job.scratch_bytes = np.empty((len(edges), band)), space.probe_bytes(step)
    team.expect(1, costs.summed_pairs(n * (n + band) / 2.0, space.pair_cost(CLOSE)))
    for job.top in range(0, n, band):
        job.bottom, job.is_measured = min(job.top + band, n), False
        team.run(job, ceil_div(n - job.top, step), costs.summed_pairs(
            (job.bottom - job.top) * (n - job.top), space.pair_cost(CLOSE)))
        job.is_measured = True
        team.run(job, ceil_div(job.bottom - job.top, GRAIN),
                 costs.scan(band * len(edges) * (n - job.bottom) / <double>n))
    return job.own.base, job.other.base
