"""Exact nearest neighbours."""

import numpy as np

from libc.limits cimport INT_MAX
from libc.math cimport INFINITY

from peakcore._base.team cimport Team
from peakcore._neighbors.index cimport Index
from peakcore._neighbors.pairs cimport PairSearch


cdef class Nearest(PairSearch):
    cdef double[:, ::1] distances
    cdef int[:, ::1] places
    cdef double within

    cdef double limit(self, Py_ssize_t query) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.distances.shape[1]):
            self.distances[query, j], self.places[query, j] = self.within, INT_MAX
        return self.within

    cdef double pair_base_case(self, Py_ssize_t query, Py_ssize_t row,
                               double distance) noexcept nogil:
        cdef double* distances = &self.distances[query, 0]
        cdef int* places = &self.places[query, 0]
        cdef Py_ssize_t last = self.distances.shape[1] - 1, j = last
        if row == query or (distance == distances[j] and row > places[j]):
            return distances[last]
        while j and distances[j - 1] > distance:
            distances[j], places[j] = distances[j - 1], places[j - 1]
            j -= 1
        while j and distances[j - 1] == distance and places[j - 1] > row:
            distances[j], places[j] = distance, places[j - 1]
            j -= 1
        distances[j], places[j] = distance, row
        return distances[last]


def nearest_neighbors(Index index, Py_ssize_t k, Team team, double within=INFINITY):
    """For each place, its k nearest other places and the reduced distances to them.

    The first wins a tie. Where fewer are `within` reach, the rest are INT_MAX.
    """
    cdef Nearest job = Nearest()
    job.distances = distances = np.empty((index.n, k))
    job.places = places = np.empty((index.n, k), np.intc)
    job.within = within
    job.run(index, index, 3 * k, team)
    return places, distances
