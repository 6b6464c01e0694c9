"""Exact nearest neighbours."""

import numpy as np

from libc.limits cimport INT_MAX
from libc.math cimport INFINITY

from peakcore._base.team cimport Team
from peakcore._neighbors.index cimport Index
from peakcore._neighbors.pairs cimport PairSearch, QueryLeaf
from peakcore._neighbors.shortlists cimport insert
from peakcore._simd.dispatch cimport GRAIN, NearestLists, kernels

from peakcore._neighbors.sweep import sweep

cdef enum:
    # A longer list is better served by moving only the entries that must give way.
    RANKS_A_LANE = 5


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


cdef class NearestInLanes(Nearest):
    """A leaf's lists lie side by side, so that a target enters several at once, with no branch."""

    cdef inline NearestLists lists_in(self, char* own) noexcept nogil:
        cdef Py_ssize_t k = self.distances.shape[1]
        return NearestLists(<double*>own, <double*>own + k * GRAIN, <double*>own + 2 * k * GRAIN, k)

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef NearestLists lists = self.lists_in(scratch)
        cdef Py_ssize_t i, j, leaf = self.queries.tree.first_leaf + index
        cdef Py_ssize_t first = self.queries.tree.start[leaf]
        cdef Py_ssize_t count = self.queries.tree.stop[leaf] - first
        for i in range(lists.k * GRAIN):
            lists.distances[i], lists.names[i] = self.within, INT_MAX
        for i in range(GRAIN):
            lists.own_names[i] = self.query_names[first + i] if i < count else -1
        Nearest.block(self, index, scratch)
        for i in range(count):
            for j in range(lists.k):
                self.distances[first + i, j] = lists.distances[j * GRAIN + i]
                self.places[first + i, j] = <int>lists.names[j * GRAIN + i]

    cdef double limit(self, Py_ssize_t query) noexcept nogil:
        return self.within

    cdef void strip_base_case(self, QueryLeaf* queries, Py_ssize_t start, int count,
                              const unsigned long long* hits) noexcept nogil:
        cdef NearestLists lists = self.lists_in(queries.own)
        kernels.keep_nearest(queries.probe.out, count, queries.probe.width, hits,
                             &self.target_names[start], &lists, queries.limits)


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
    if k <= RANKS_A_LANE * kernels.lanes and targets.adjacency() is None:
        job = NearestInLanes()
        job.own_bytes = (2 * k + 1) * GRAIN * sizeof(double)
    job.distances = distances = np.empty((queries.n, k))
    job.places = names = np.empty((queries.n, k), np.intc)
    job.within, job.query_names, job.target_names = within, query_names, target_names
    job.run(queries, targets, 3 * k, team)
    return names, distances
