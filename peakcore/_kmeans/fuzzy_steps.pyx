"""The passes of fuzzy c-means. Memberships live a block of rows at a time."""

import numpy as np

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport Space
from peakcore._simd.dispatch cimport F64_LINE, kernels

from peakcore._base.rows import add_parts
from peakcore._metrics.traits import SQUARED

cdef enum:
    STEP = 128


cdef class FuzzyPass(Job):
    cdef Space rows
    cdef const double[:, ::1] centers
    cdef double m

    def __init__(self, X, centers, double m):
        self.rows, self.centers, self.m = Space(X, SQUARED), centers, m
        self.scratch_bytes = (len(centers) + self.rows.d + 1) * STEP * sizeof(double)

    cdef double cost(self):
        return costs.memberships(self.rows.n, self.centers.shape[0], self.rows.d)

    cdef inline double* measure(self, Py_ssize_t start, Py_ssize_t count,
                                double* panels) noexcept nogil:
        """Pack the rows, and return their squares, a line for each centre."""
        cdef Py_ssize_t padded = round_up(count, F64_LINE)
        cdef double* squares = panels + self.rows.d * STEP
        self.rows.pack(NULL, start, count, padded, panels)
        self.rows.distances(&self.centers[0, 0], self.centers.shape[0], panels, padded, squares,
                            padded)
        return squares


cdef class Pulling(FuzzyPass):
    """A block is a part of the rows, with sums of its own."""
    cdef const double[::1] weights
    cdef double[:, :, ::1] sums
    cdef double[::1] objectives
    cdef Py_ssize_t part_size

    cdef void block(self, Py_ssize_t part, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, start, count, padded, k = self.centers.shape[0], d = self.rows.d
        cdef Py_ssize_t stop = min((part + 1) * self.part_size, self.rows.n)
        cdef double* weights = <double*>scratch + (k + d) * STEP
        cdef double* terms
        for start from part * self.part_size <= start < stop by STEP:
            count = min(STEP, stop - start)
            padded, terms = round_up(count, F64_LINE), self.measure(start, count, <double*>scratch)
            for i in range(padded):
                weights[i] = i < count
            if self.weights is not None:
                for i in range(count):
                    weights[i] = self.weights[start + i]
            self.objectives[part] += kernels.fuzzify(terms, k, padded, self.m, weights)
            for i in range(k):
                self.sums[part, i, 0] += kernels.total(terms + i * padded, padded)
                kernels.mean_shift(&self.centers[i, 0], <double*>scratch, terms + i * padded,
                                   padded, d, &self.sums[part, i, 1])


def fuzzy_step(X, weights, centers, double m, Team team):
    """How far each centre should move, the sums of its powered memberships, and the objective."""
    cdef Pulling job = Pulling(X, centers, m)
    k, d = centers.shape
    job.weights, job.part_size = weights, round_up(max(4 * k, 256, len(X) // 1024), STEP)
    job.objectives = objectives = np.zeros(ceil_div(len(X), job.part_size))
    job.sums = parts = np.zeros((len(objectives), k, 1 + d))
    team.run(job, len(parts), job.cost())
    sums = add_parts(parts, team)
    return sums[:, 1:] / sums[:, :1].clip(5e-324), sums[:, 0], float(objectives.sum())


cdef class Sharing(FuzzyPass):
    cdef double[:, ::1] out

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, j, start = index * STEP, count = min(STEP, self.rows.n - start)
        cdef Py_ssize_t padded = round_up(count, F64_LINE)
        cdef double* shares = self.measure(start, count, <double*>scratch)
        kernels.fuzzify(shares, self.centers.shape[0], padded, self.m, NULL)
        for i in range(count):
            for j in range(self.centers.shape[0]):
                self.out[start + i, j] = shares[j * padded + i]


def fuzzy_memberships(X, centers, double m, Team team):
    cdef Sharing job = Sharing(X, centers, m)
    job.out = out = np.empty((len(X), len(centers)))
    team.run(job, ceil_div(len(X), STEP), job.cost())
    return out
