"""Any linkage but the medoid's, on a whole square matrix: the fastest way for few or wide rows."""

import numpy as np

from libc.math cimport INFINITY, NAN

from peakcore._base.rows cimport address, round_up
from peakcore._base.team cimport Team
from peakcore._hierarchy.merging cimport CENTROID, WARD, Merging, Method, ward_factor
from peakcore._simd.dispatch cimport F64_LINE, kernels
from peakcore._metrics.space cimport Space

from peakcore._metrics.pairwise import square_matrix


cdef class Square(Merging):
    cdef object arrays
    cdef double* matrix
    cdef double* halves  # 1/2 for each cluster, and NaN once it is gone
    cdef Py_ssize_t width

    def __init__(self, Space space, weights, Method method, Team team):
        Merging.__init__(self, space, weights, method, team)
        self.width = round_up(self.n, F64_LINE)
        self.arrays = square_matrix(space, self.width, team), np.empty(self.width)
        self.matrix = <double*>address(self.arrays[0])
        self.halves = <double*>address(self.arrays[1])

    cdef match_all(self):
        cdef Py_ssize_t i, j, n = self.n
        cdef bint weighted = False
        cdef double* line
        with nogil:
            for i in range(self.width):
                self.halves[i] = 0.5 if i < n else NAN
                weighted |= i < n and self.weights[i] != 1
            for i in range(n):
                line = self.matrix + i * self.width
                for j in range(n if self.method >= CENTROID else 0):
                    line[j] *= line[j]
                for j in range(n if weighted and self.method == WARD else 0):
                    line[j] *= ward_factor(self.weights[i], self.weights[j])
                self.nearest(i)
                self.bounds[i], self.partners[i] = self.match.distance, self.match.cluster

    cdef int nearest(self, Py_ssize_t cluster) except -1 nogil:
        self.halves[cluster], self.match.distance = NAN, INFINITY
        self.match.cluster = kernels.least_ratio(
            self.matrix + cluster * self.width, self.halves, 0.5, self.width, &self.match.distance)
        self.halves[cluster] = 0.5
        if self.match.cluster < 0:
            self.match.cluster = cluster
        return 0

    cdef int join(self, Py_ssize_t kept, Py_ssize_t gone, double distance) except -1 nogil:
        cdef Py_ssize_t i, width = self.width
        cdef double* line = self.matrix + kept * width
        cdef double* column = self.matrix + kept
        self.combine(kept, gone, distance, line, self.matrix + gone * width, &self.weights[0],
                     self.n, line)
        for i in range(self.n):
            column[i * width] = line[i]
        self.weights[kept] += self.weights[gone]
        self.changed[kept], self.changed[gone], self.halves[gone] = self.count, -1, NAN
        return self.nearest(kept)
