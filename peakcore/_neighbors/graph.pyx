"""Exact nearest neighbours."""

import numpy as np

from libc.limits cimport INT_MAX
from libc.math cimport INFINITY

from peakcore._base.team cimport Team
from peakcore._neighbors.index cimport Index
from peakcore._neighbors.pairs cimport PairSearch
from peakcore._neighbors.shortlists cimport insert

from peakcore._neighbors.sweep import sweep


cdef class Nearest(PairSearch):
    cdef double[:, ::1] distances
    cdef int[:, ::1] places
    cdef double within
    # What each place of the queries and of the targets is called. None pairs with its own name.
    cdef const int[::1] query_names, target_names

    cdef double limit(self, Py_ssize_t query) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.distances.shape[1]):
            self.distances[query, j], self.places[query, j] = self.within, INT_MAX
        return self.within

    cdef double pair_base_case(self, Py_ssize_t query, Py_ssize_t target,
                               double distance) noexcept nogil:
        cdef Py_ssize_t k = self.distances.shape[1]
        if self.target_names[target] != self.query_names[query]:
            insert(&self.distances[query, 0], &self.places[query, 0], k, distance,
                   self.target_names[target])
        return self.distances[query, k - 1]


def nearest_neighbors(Index index, Py_ssize_t k, Team team, double within=INFINITY):
    """For each place, its k nearest other places and the reduced distances to them.

    The first wins a tie. Where fewer are `within` reach, the rest are INT_MAX.
    """
    places = np.arange(index.n, dtype=np.intc)
    return nearest_named(index, places, index, places, k, team, within)


def nearest_named(Index queries, query_names, Index targets, target_names, Py_ssize_t k, Team team,
                  double within=INFINITY):
    """The same for places with names of their own: the names of each query's nearest targets."""
    trial = targets.integer_trial(queries, k, team) if 16 * k < targets.n else None
    if trial is not None and trial.shorts_pay:
        return sweep(queries, query_names, targets, target_names, k, within, trial, team)
    cdef Nearest job = Nearest()
    job.distances = distances = np.empty((queries.n, k))
    job.places = names = np.empty((queries.n, k), np.intc)
    job.within, job.query_names, job.target_names = within, query_names, target_names
    job.run(queries, targets, 3 * k, team)
    return names, distances
