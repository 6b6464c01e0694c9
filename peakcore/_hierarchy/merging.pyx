"""The loop that merges the closest pair of clusters, for any linkage (after Müllner, 2011).

Each cluster keeps the nearest that it found when it last looked. Of any two clusters, the one that
looked later saw the other as it is now, so the least of those distances is never above the true
least. A match is checked only when it reaches the top of the heap.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.string cimport memset

from peakcore._base.heap cimport HeapEntry, heap_pop, heap_replace_first
from peakcore._base.matrix cimport Buffer
from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport Space
from peakcore._neighbors.index cimport Index

from peakcore._base.order import sort_rows
from peakcore._base.slices import take
from peakcore._neighbors.graph import nearest_neighbors


cdef class Merging(Job):
    def __init__(self, Space space, weights, Method method, Team team):
        self.space, self.team, self.method, self.n = space, team, method, space.n
        self.squares = method in (CENTROID, MEDIAN, WARD)
        self.n_merges, self.is_monotone = self.n - 1, method not in (CENTROID, MEDIAN, MEDOID)
        self.weights = weights.copy()
        self.buffer = Buffer(self.n * (sizeof(Cluster) + sizeof(HeapEntry)))
        self.clusters = <Cluster*>self.buffer.data
        memset(self.clusters, 0, self.n * sizeof(Cluster))
        self.heap.entries = <HeapEntry*>(self.clusters + self.n)

    def run(self):
        """The pairs of rows whose clusters merge, in order, and the heights."""
        cdef Py_ssize_t i, goal, before
        cdef bint is_in_order = True
        self.pairs = pairs = np.empty((self.n_merges, 2), np.intp)
        self.heights = heights = np.empty(self.n_merges)
        self.match_all()
        while self.count < self.n_merges:
            self.compact()
            before, goal = self.count, min(self.count + (self.n - self.count) // 4 + 64,
                                           self.n_merges)
            self.team.expect(1 - (1 - goal / <double>self.n) ** 2, 0)
            self.merge_in_rounds(goal)
            if self.count > before:
                is_in_order, self.heap.size = False, 0
            if self.count < goal and not self.heap.size:
                self.fill_heap()
            with nogil:
                self.merge_until(goal)
            self.team.check_interrupt()
        if not is_in_order:
            order = sort_rows(heights[:, None], None, self.team)[0]
            self.heights = heights = take(heights, order, self.team)
            pairs = take(pairs, order, self.team)
        for i in range(self.n_merges):
            if self.squares:
                self.heights[i] = sqrt(max(self.heights[i], 0.0))
            if i and self.is_monotone:
                self.heights[i] = max(self.heights[i], self.heights[i - 1])
        return pairs, heights

    cdef fill_heap(self):
        cdef const Py_ssize_t[::1] left = self.left_among(np.arange(self.n))
        cdef double[::1] keys = np.empty(left.shape[0])
        cdef Py_ssize_t i
        for i in range(left.shape[0]):
            keys[i] = self.clusters[left[i]].match.distance
        cdef const Py_ssize_t[::1] order = keys.base.argsort(kind="stable")
        for i in range(left.shape[0]):  # Sorted entries are a heap.
            self.heap.entries[i] = HeapEntry(keys[order[i]], left[order[i]])
        self.heap.size = left.shape[0]

    cdef match_all(self):
        cdef Index index = Index(self.space, self.team)
        places, reduced = nearest_neighbors(index, 1, self.team)
        cdef const Py_ssize_t[::1] rows = index.order, partners = take(
            index.order, places[:, 0], self.team)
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
            if self.has_match(a):
                self.record(a, b)
                self.join(a, b, first.match.distance)
            else:
                self.nearest(a)
            first.match, first.matched = self.match, self.count
            heap_replace_first(&self.heap, self.match.distance, a)
        return 0

    cdef void record(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """That a merges with its match, b."""
        cdef double height = self.clusters[a].match.distance
        cdef Py_ssize_t born_a = self.clusters[a].changed, born_b = self.clusters[b].changed
        if self.is_monotone:  # So that sorting by height keeps each merge after its parts'.
            height = max(height, self.heights[born_a - 1] if born_a else height,
                         self.heights[born_b - 1] if born_b else height)
        self.pairs[self.count, 0], self.pairs[self.count, 1] = a, b
        self.heights[self.count] = height
        self.count += 1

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

    cdef merge_in_rounds(self, Py_ssize_t goal):
        pass
