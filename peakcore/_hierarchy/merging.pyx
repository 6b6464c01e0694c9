"""The loop that merges the closest pair of clusters, for any linkage (after Müllner, 2011).

Each cluster keeps the nearest that it found when it last looked. Of any two clusters, the one that
looked later saw the other as it is now, so the least of those distances is never above the true
least. A match is checked only when it reaches the top of the heap.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt

from peakcore._base.heap cimport HeapEntry, heap_pop, heap_replace_first
from peakcore._base.matrix cimport Buffer
from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport Space
from peakcore._neighbors.index cimport Index

from peakcore._neighbors.graph import nearest_neighbors


cdef class Merging(Job):
    def __init__(self, Space space, weights, Method method, Team team):
        self.space, self.team, self.method, self.n = space, team, method, space.n
        self.squares = method in (CENTROID, MEDIAN, WARD)
        self.n_merges, self.is_monotone = self.n - 1, method not in (CENTROID, MEDIAN, MEDOID)
        self.weights = weights.copy()
        self.buffer = Buffer(self.n * (sizeof(Cluster) + sizeof(HeapEntry)))
        self.clusters = <Cluster*>self.buffer.data
        self.heap.entries = <HeapEntry*>(self.clusters + self.n)

    def run(self):
        """The pairs of rows whose clusters merge, in order, and the heights."""
        cdef Py_ssize_t i, goal
        self.pairs = pairs = np.empty((self.n, 2), np.intp)
        self.heights = heights = np.empty(self.n)
        for i in range(self.n):
            self.clusters[i].changed = self.clusters[i].matched = 0
        self.match_all()
        for i in range(self.n):
            self.heights[i] = self.clusters[i].match.distance
        cdef const Py_ssize_t[::1] order = heights.argsort(kind="stable")
        for i in range(self.n):  # Sorted entries are a heap.
            self.heap.entries[i] = HeapEntry(self.heights[order[i]], order[i])
        self.heap.size = self.n
        while self.count < self.n_merges:
            self.compact()
            goal = min(self.count + (self.n - self.count) // 4 + 64, self.n_merges)
            self.team.expect(1 - (1 - goal / <double>self.n) ** 2, 0)
            with nogil:
                self.merge_until(goal)
            self.team.check_interrupt()
        for i in range(self.n_merges):
            if self.squares:
                self.heights[i] = sqrt(max(self.heights[i], 0.0))
            if i and self.is_monotone:
                self.heights[i] = max(self.heights[i], self.heights[i - 1])
        return pairs[:self.n_merges], heights[:self.n_merges]

    cdef match_all(self):
        cdef Index index = Index(self.space, self.team)
        places, reduced = nearest_neighbors(index, 1, self.team)
        cdef const Py_ssize_t[::1] rows = index.order, partners = index.order[places[:, 0]]
        cdef const double[::1] distances = self.space.to_distances(reduced)[:, 0]
        cdef double distance, lightest = np.min(self.weights)
        cdef Py_ssize_t i
        for i in range(self.n):
            # For Ward, the nearest row is the nearest cluster only if none is lighter.
            distance = distances[i]
            self.as_clusters(rows[i], &lightest, 1, &distance)
            self.clusters[rows[i]].match = Match(distance, partners[i])
            if self.method == WARD and self.weights[partners[i]] > lightest:
                self.clusters[rows[i]].matched = -1

    cdef int merge_until(self, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t a, b
        cdef Cluster* first
        while self.count < count:
            a = self.heap.entries[0].item
            first, b = &self.clusters[a], self.clusters[a].match.cluster
            if first.changed < 0:
                heap_pop(&self.heap)
                continue
            if not first.match.distance < INFINITY:
                raise ValueError("the distances overflow; rescale X")
            if 0 <= self.clusters[b].changed <= first.matched:
                self.pairs[self.count, 0], self.pairs[self.count, 1] = a, b
                self.heights[self.count] = first.match.distance
                self.count += 1
                self.join(a, b, first.match.distance)
            else:
                self.nearest(a)
            first.match, first.matched = self.match, self.count
            heap_replace_first(&self.heap, self.match.distance, a)
        return 0

    cdef left_among(self, const Py_ssize_t[::1] clusters):
        """The places of those that are not gone."""
        found = np.empty(clusters.shape[0], np.intp)
        cdef Py_ssize_t[::1] places = found
        cdef Py_ssize_t i, count = 0
        for i in range(clusters.shape[0]):
            places[count] = i
            count += self.clusters[clusters[i]].changed >= 0
        return found[:count]

    cdef void as_clusters(self, Py_ssize_t row, const double* weights, Py_ssize_t count,
                          double* distances) noexcept nogil:
        cdef double inverse_weight = 1 / self.weights[row]
        cdef Py_ssize_t i
        if self.squares:
            for i in range(count):
                distances[i] *= distances[i]
        if self.method == WARD and weights != NULL:
            for i in range(count):
                distances[i] *= 2 / (inverse_weight + 1 / weights[i])

    cdef void combine(self, Py_ssize_t first, Py_ssize_t second, double apart, const double* a,
                      const double* b, const double* weights, Py_ssize_t count,
                      double* out) noexcept nogil:
        cdef double wa = self.weights[first], wb = self.weights[second]
        cdef double share = wb / (wa + wb) if self.method in (AVERAGE, CENTROID) else 0.5
        cdef double dip = share * (1 - share) * apart if self.method in (CENTROID, MEDIAN) else 0
        cdef Py_ssize_t i
        if self.method == SINGLE:
            for i in range(count):
                out[i] = a[i] if a[i] < b[i] else b[i]
        elif self.method == COMPLETE:
            for i in range(count):
                out[i] = a[i] if a[i] > b[i] else b[i]
        elif self.method == WARD:
            for i in range(count):
                out[i] = ((wa + weights[i]) * a[i] + (wb + weights[i]) * b[i]
                          - weights[i] * apart) / (wa + wb + weights[i])
        else:
            for i in range(count):
                out[i] = (1 - share) * a[i] + share * b[i] - dip

    cdef int nearest(self, Py_ssize_t cluster) except -1 nogil:
        return 0

    cdef int join(self, Py_ssize_t kept, Py_ssize_t gone, double distance) except -1 nogil:
        return 0

    cdef compact(self):
        pass
