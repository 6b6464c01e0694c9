"""Exact nearest neighbours."""

import numpy as np

from libc.limits cimport INT_MAX
from libc.math cimport INFINITY

from peakcore._base.team cimport Team
from peakcore._neighbors.index cimport Index, Sweep


cdef class Nearest(Sweep):
    cdef double[:, ::1] totals
    cdef int[:, ::1] places
    cdef double within

    cdef double limit(self, Py_ssize_t query) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.totals.shape[1]):
            self.totals[query, j], self.places[query, j] = self.within, INT_MAX
        return self.within

    cdef double meet(self, Py_ssize_t query, Py_ssize_t row, double total) noexcept nogil:
        cdef double* totals = &self.totals[query, 0]
        cdef int* places = &self.places[query, 0]
        cdef Py_ssize_t last = self.totals.shape[1] - 1, j = last
        if row == query or (total == totals[j] and row > places[j]):
            return totals[last]
        while j and totals[j - 1] > total:
            totals[j], places[j] = totals[j - 1], places[j - 1]
            j -= 1
        while j and totals[j - 1] == total and places[j - 1] > row:
            totals[j], places[j] = total, places[j - 1]
            j -= 1
        totals[j], places[j] = total, row
        return totals[last]


def neighbours(Index index, Py_ssize_t k, Team team, double within=INFINITY):
    """For each place, its k nearest other places and the totals to them; the first wins a tie.

    Where fewer are `within` that total, the rest are INT_MAX.
    """
    cdef Nearest job = Nearest()
    job.totals = totals = np.empty((index.n, k))
    job.places = places = np.empty((index.n, k), np.intc)
    job.within = within
    job.sweep(index, index, 3 * k, team)
    return places, totals
