"""Any linkage but the medoid's, on a whole square matrix: the fastest way for few or wide rows."""

import numpy as np

from libc.math cimport INFINITY, NAN

from peakcore._base.matrix cimport round_up
from peakcore._base.team cimport Team
from peakcore._hierarchy.merging cimport Merging, Method
from peakcore._simd.dispatch cimport F64_LINE, kernels
from peakcore._metrics.space cimport Space

from peakcore._metrics.pairwise import square_matrix


cdef class Square(Merging):
    cdef double[:, ::1] matrix
    cdef double[::1] halves  # 1/2 for each cluster, and NaN once it is gone

    def __init__(self, Space space, weights, Method method, Team team):
        Merging.__init__(self, space, weights, method, team)
        cdef Py_ssize_t width = round_up(self.n, F64_LINE)
        self.matrix, self.halves = square_matrix(space, width, team), np.empty(width)
        self.halves[:self.n], self.halves[self.n:] = 0.5, NAN

    cdef match_all(self):
        cdef const double* weights = NULL
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.n):
                if self.weights[i] != 1:
                    weights = &self.weights[0]
            for i in range(self.n):
                self.as_clusters(i, weights, self.n, &self.matrix[i, 0])
                self.nearest(i)
                self.clusters[i].match = self.match

    cdef int nearest(self, Py_ssize_t cluster) except -1 nogil:
        self.halves[cluster], self.match.distance = NAN, INFINITY
        self.match.cluster = kernels.least_ratio(
            &self.matrix[cluster, 0], &self.halves[0], 0.5, self.halves.shape[0],
            &self.match.distance)
        self.halves[cluster] = 0.5
        if self.match.cluster < 0:
            self.match.cluster = cluster
        return 0

    cdef int join(self, Py_ssize_t kept, Py_ssize_t gone, double distance) except -1 nogil:
        cdef Py_ssize_t i, width = self.matrix.shape[1]
        cdef double* line = &self.matrix[kept, 0]
        cdef double* column = &self.matrix[0, kept]
        self.combine(kept, gone, distance, line, &self.matrix[gone, 0], &self.weights[0], self.n,
                     line)
        for i in range(self.n):
            column[i * width] = line[i]
        self.mark_merged(kept, gone)
        self.halves[gone] = NAN
        return self.nearest(kept)
