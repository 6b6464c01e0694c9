"""The loop that merges the closest pair of clusters, for any linkage (after Müllner, 2011).

Each cluster keeps the nearest that it found when it last looked. Of any two clusters, the one that
looked later saw the other as it is now, so the least of those distances is never above the true
least. A match is checked only when it reaches the top of the heap.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt

from peakcore._base.team cimport Job, Team
from peakcore._neighbors.index cimport Index
from peakcore._metrics.space cimport Space

from peakcore._neighbors.graph import neighbours


cdef class Merging(Job):
    """For CENTROID, MEDIAN and WARD, distances are squared until the end."""

    def __init__(self, Space space, weights, Method method, Team team):
        self.space, self.team, self.method, self.n = space, team, method, space.n
        self.integers, self.reals = np.zeros((6, self.n), np.intp), np.empty((3, self.n))
        self.reals[0] = weights
        cdef Py_ssize_t[::1] integers = self.integers.ravel()
        cdef double[::1] reals = self.reals.ravel()
        cdef Py_ssize_t n = self.n
        self.pairs, self.heap = integers[:2 * n], integers[2 * n:3 * n]
        self.changed, self.matched = integers[3 * n:4 * n], integers[4 * n:5 * n]
        self.partners = integers[5 * n:]
        self.weights, self.bounds, self.heights = reals[:n], reals[n:2 * n], reals[2 * n:]

    def run(self):
        """The pairs of rows whose clusters merge, in order, and the heights."""
        cdef Py_ssize_t i, goal
        self.match_all()
        self.integers[2], self.heap_size = self.reals[1].argsort(kind="stable"), self.n
        while self.count < self.n - 1:
            self.compact()
            goal = min(self.count + (self.n - self.count) // 4 + 64, self.n - 1)
            self.team.expect(1 - (1 - goal / <double>self.n) ** 2, 0)
            with nogil:
                self.merge_until(goal)
            self.team.heed()
        for i in range(self.n - 1):
            if self.method in (CENTROID, MEDIAN, WARD):
                self.heights[i] = sqrt(max(self.heights[i], 0.0))
            if i and self.method not in (CENTROID, MEDIAN, MEDOID):  # They fall only by rounding.
                self.heights[i] = max(self.heights[i], self.heights[i - 1])
        return self.integers[:2].reshape(-1, 2)[:self.n - 1], self.reals[2, :self.n - 1]

    cdef match_all(self):
        cdef Index index = Index(self.space, self.team)
        places, totals = neighbours(index, 1, self.team)
        partners, (weights, bounds, _) = self.integers[5], self.reals
        partners[index.order] = index.order[places[:, 0]]
        bounds[index.order] = self.space.finished(totals)[:, 0]
        if self.method in (CENTROID, MEDIAN, WARD):
            bounds *= bounds
        if self.method == WARD:
            bounds *= 2 / (1 / weights + 1 / weights.min())
            np.asarray(self.matched)[weights[partners] > weights.min()] = -1

    cdef int merge_until(self, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t a, b
        while self.count < count:
            a = self.heap[0]
            b = self.partners[a]
            if self.changed[a] < 0:
                self.heap_size -= 1
                self.heap[0] = self.heap[self.heap_size]
            else:
                if not self.bounds[a] < INFINITY:
                    raise ValueError("the distances overflow; rescale X, or use a smaller p")
                if not 0 <= self.changed[b] <= self.matched[a]:
                    self.nearest(a)
                else:
                    self.pairs[2 * self.count], self.pairs[2 * self.count + 1] = a, b
                    self.heights[self.count] = self.bounds[a]
                    self.count += 1
                    self.join(a, b, self.bounds[a])
                self.bounds[a], self.partners[a] = self.match.distance, self.match.cluster
                self.matched[a] = self.count
            self.sift(0)
        return 0

    cdef void sift(self, Py_ssize_t hole) noexcept nogil:
        cdef Py_ssize_t child, moving = self.heap[hole], size = self.heap_size
        while 2 * hole + 1 < size:
            child = 2 * hole + 1
            child += child + 1 < size and (self.bounds[self.heap[child + 1]]
                                           < self.bounds[self.heap[child]])
            if self.bounds[self.heap[child]] >= self.bounds[moving]:
                break
            self.heap[hole] = self.heap[child]
            hole = child
        self.heap[hole] = moving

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
