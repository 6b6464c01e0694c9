"""The loop that merges the closest pair of clusters, for any linkage (after Müllner, 2011).

Each cluster keeps the nearest that it found when it last looked. Of any two clusters, the one that
looked later saw the other as it is now, so the least of those distances is never above the true
least. A match is checked only when it reaches the top of the heap.
"""

import numpy as np

from peakcore._base.team cimport Job, Team
from peakcore._space.index cimport Index
from peakcore._space.space cimport Space

from peakcore._space.neighbours import neighbours


cdef class Merging(Job):
    """For CENTROID, MEDIAN and WARD, distances are squared until the end."""

    def __init__(self, Space space, weights, Method method, Team team):
        self.space, self.team, self.method, self.n = space, team, method, space.n
        self.weights = weights.copy()
        self.changed, self.matched = np.zeros((2, self.n), np.intp)
        self.pairs, self.heights = np.empty((self.n - 1, 2), np.intp), np.empty(self.n - 1)

    def run(self):
        """The pairs of rows whose clusters merge, in order, and the heights."""
        cdef Index index = Index(self.space, self.team)
        places, totals = neighbours(index, 1, self.team)
        self.partners = partners = np.empty(self.n, np.intp)
        self.bounds = bounds = np.empty(self.n)
        partners[index.order] = index.order[places[:, 0]]
        bounds[index.order] = self.space.finished(totals)[:, 0]
        index = places = totals = None
        squared = self.method in (CENTROID, MEDIAN, WARD)
        bounds **= 1 + squared
        if self.method == WARD:
            weights = np.asarray(self.weights)
            bounds *= 2 / (1 / weights + 1 / weights.min())
            np.asarray(self.matched)[weights[partners] > weights.min()] = -1
        if not np.isfinite(bounds).all():
            raise ValueError("the distances overflow; rescale X, or use a smaller p")
        self.heap = bounds.argsort(kind="stable")
        cdef Py_ssize_t goal
        while self.count < self.n - 1:
            self.compact()
            goal = min(self.count + (self.n - self.count) // 4 + 64, self.n - 1)
            self.team.expect(1 - (1 - goal / <double>self.n) ** 2, 0)
            with nogil:
                self.merge_until(goal)
        heights = np.sqrt(np.maximum(self.heights, 0)) if squared else np.asarray(self.heights)
        if self.method not in (CENTROID, MEDIAN, MEDOID):  # The others fall only by rounding.
            np.maximum.accumulate(heights, out=heights)
        return np.asarray(self.pairs), heights

    cdef int merge_until(self, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t a, b, size = self.heap.shape[0]
        while self.count < count:
            a = self.heap[0]
            b = self.partners[a]
            if self.changed[a] < 0:
                size -= 1
                self.heap[0] = self.heap[size]
            else:
                if not 0 <= self.changed[b] <= self.matched[a]:
                    self.nearest(a)
                else:
                    self.pairs[self.count, 0], self.pairs[self.count, 1] = a, b
                    self.heights[self.count] = self.bounds[a]
                    self.count += 1
                    self.join(a, b, self.bounds[a])
                self.bounds[a], self.partners[a] = self.match.distance, self.match.cluster
                self.matched[a] = self.count
            self.sift(0, size)
        with gil:
            self.heap = self.heap[:size]
        return 0

    cdef void sift(self, Py_ssize_t hole, Py_ssize_t size) noexcept nogil:
        cdef Py_ssize_t child, moving = self.heap[hole]
        while 2 * hole + 1 < size:
            child = 2 * hole + 1
            child += child + 1 < size and (self.bounds[self.heap[child + 1]]
                                           < self.bounds[self.heap[child]])
            if self.bounds[self.heap[child]] >= self.bounds[moving]:
                break
            self.heap[hole] = self.heap[child]
            hole = child
        self.heap[hole] = moving

    cdef int nearest(self, Py_ssize_t cluster) except -1 nogil:
        return 0

    cdef int join(self, Py_ssize_t kept, Py_ssize_t gone, double distance) except -1 nogil:
        return 0

    cdef compact(self):
        pass
