"""Orders points by halving them along their principal axis, again and again."""

import numpy as np

from libc.math cimport fabs
from libc.string cimport memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div
from peakcore._base.team cimport Job, Team

cdef enum:
    POWER_STEPS = 3
    SAMPLE = 128
    CHAINS = 8


cdef class Projecting(Job):
    """Puts each run's points on the axis of a sample of them."""
    cdef const double[:, ::1] points
    cdef const Py_ssize_t[::1] order, edges
    cdef double[::1] keys

    cdef void block(self, Py_ssize_t run, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, j, d = self.points.shape[1], start = self.edges[run]
        cdef Py_ssize_t stop = self.edges[run + 1], step = ceil_div(stop - start, SAMPLE)
        cdef double* mean = <double*>memset(scratch, 0, 3 * d * sizeof(double))
        cdef double* axis = mean + d
        cdef double* turned = axis + d
        cdef const double* point
        cdef double along, longest, share = 1.0 / ceil_div(stop - start, step)
        for i from start <= i < stop by step:
            point = &self.points[self.order[i], 0]
            for j in range(d):
                mean[j] += share * point[j]
        for j in range(d):
            turned[j] = self.points[self.order[start], j] - mean[j]
        for _ in range(POWER_STEPS):
            longest = 1e-300
            for j in range(d):
                longest = max(longest, fabs(turned[j]))
            for j in range(d):
                axis[j], turned[j] = turned[j] / longest, 0
            for i from start <= i < stop by step:
                point = &self.points[self.order[i], 0]
                along = projection(point, mean, axis, d) / longest
                for j in range(d):
                    turned[j] += along * (point[j] - mean[j])
        for i in range(start, stop):
            self.keys[i] = projection(&self.points[self.order[i], 0], mean, turned, d)


cdef inline double projection(const double* point, const double* origin, const double* axis,
                              Py_ssize_t d) noexcept nogil:
    cdef double[CHAINS] sums = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef Py_ssize_t i, j, whole = d - d % CHAINS
    for j from 0 <= j < whole by CHAINS:
        for i in range(CHAINS):
            sums[i] += (point[j + i] - origin[j + i]) * axis[j + i]
    for j in range(whole, d):
        sums[0] += (point[j] - origin[j]) * axis[j]
    for i in range(1, CHAINS):
        sums[0] += sums[i]
    return sums[0]


def halving_order(points, Py_ssize_t width, Team team):
    """Each `width` points in turn are close together, and near the next."""
    cdef Projecting job = Projecting()
    n, d = points.shape
    order, edges = np.arange(n), np.array([0, n])
    job.points, job.scratch_bytes = points, 3 * d * sizeof(double)
    job.keys = keys = np.empty(n)
    while (sizes := np.diff(edges)).max() > width:
        job.order, job.edges = order, edges
        team.run(job, len(sizes), 2 * POWER_STEPS * costs.row_sums(n, d))
        order = order[np.lexsort((keys, np.arange(len(sizes)).repeat(sizes)))]
        edges = np.union1d(edges, edges[:len(sizes)] + (sizes + width - 1) // width // 2 * width)
    return order
