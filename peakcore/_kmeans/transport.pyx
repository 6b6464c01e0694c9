"""The cheapest assignment of rows to clusters of bounded size, by shortest paths over the clusters.

Each cluster has a price, and each row sits where its cost plus the price is least. A cluster has a
quota within its bounds, which is the upper one if its price is positive and the lower one if
negative. A row too many is passed along the cheapest chain of clusters to one that lacks a row, and
prices rise so that all this stays true. One more node, the pool, trades quota at price 0.
"""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.matrix cimport copy_row, round_up, view_of
from peakcore._base.team cimport Job, Team
from peakcore._metrics.panels cimport Panels
from peakcore._metrics.space cimport Space
from peakcore._simd.dispatch cimport F64_LINE

from peakcore._base.slices import tally
from peakcore._metrics.traits import SQUARED


cdef class Transport(Job):
    """Prices carry over from one set of centres to the next."""

    def __init__(self, X, weights, Py_ssize_t k, Team team):
        cdef Py_ssize_t n = len(X)
        self.X, self.rows, self.weights, self.k, self.team = view_of(X), X, weights, k, team
        self.width, self.labels = round_up(k, F64_LINE), np.empty(n, np.intp)
        self.prices, self.distances = np.zeros(k + 1), np.full(k + 1, INFINITY)
        self.following, self.preceding = np.empty(n + k, np.intp), np.empty(n + k, np.intp)
        self.excess, self.quotas = np.empty(k + 1, np.intp), np.empty(k, np.intp)
        self.came_from, self.done = np.empty(k + 1, np.intp), np.zeros(k + 1, np.uint8)
        self.scratch_bytes = BATCH * (self.width + self.X.d) * sizeof(double)
        self.spare = np.empty(self.width + self.X.d)

    def solve(self, centers, lo, hi):
        """The labels, for bounds that allow the number of rows."""
        cdef Py_ssize_t a, k = self.k, n = self.X.n
        self.centers, self.lo, self.hi = centers, lo, hi
        self.panels = Panels(Space(centers, SQUARED), None, self.team)
        self.place_rows()
        prices, labels = np.asarray(self.prices), np.asarray(self.labels)
        sizes = tally(labels, None, k, self.team).astype(np.intp)
        self.quotas = quotas = self.quotas_for(sizes)
        self.excess = np.append(sizes - quotas, quotas.sum() - n)
        for a in range(k):
            self.following[n + a] = self.preceding[n + a] = n + a
        self.list_members(sizes)
        with nogil:
            for a in range(k + 1):
                while self.excess[a] > 0 and not self.team.stopped():
                    self.pass_on(a)
        self.team.check()
        prices -= prices[k]
        prices[:k] = prices[:k].clip(np.where(quotas > lo, 0, -INFINITY),
                                     np.where(quotas < hi, 0, INFINITY))
        return labels

    cdef quotas_for(self, sizes):
        prices, lo, hi = self.prices.base[:self.k], self.lo.base, self.hi.base
        return np.where(prices > 0, hi, np.where(prices < 0, lo, sizes.clip(lo, hi)))

    cdef int augment(self, Py_ssize_t source, Py_ssize_t end) except -1 nogil:
        """Along the path that `came_from` holds."""
        cdef Py_ssize_t a, b = end, pool = self.k
        self.excess[source] -= 1
        self.excess[end] += 1
        while b != source:
            a = self.came_from[b]
            if b == pool:
                self.quotas[a] += 1
            elif a == pool:
                self.quotas[b] -= 1
            else:
                self.cross(a, b)
            b = a

    cdef void relabel(self, Py_ssize_t row, Py_ssize_t cluster) noexcept nogil:
        self.following[self.preceding[row]] = self.following[row]
        self.preceding[self.following[row]] = self.preceding[row]
        self.enlist(row, cluster)
        self.labels[row] = cluster

    cdef void enlist(self, Py_ssize_t row, Py_ssize_t cluster) noexcept nogil:
        cdef Py_ssize_t head = self.X.n + cluster, last = self.preceding[head]
        self.following[last], self.preceding[row] = row, last
        self.following[row], self.preceding[head] = head, row

    cdef void measure(self, Py_ssize_t first, Py_ssize_t count, double* scratch) noexcept nogil:
        cdef double* rows = scratch + count * self.width
        cdef Py_ssize_t i
        for i in range(count):
            copy_row(&self.X, first + i, rows + i * self.X.d)
        self.panels.distances(rows, count, 0, self.k, scratch, self.width)

    cdef list_members(self, sizes):
        cdef Py_ssize_t row
        with nogil:
            for row in range(self.X.n):
                self.enlist(row, self.labels[row])

    cdef place_rows(self):
        pass

    cdef int pass_on(self, Py_ssize_t source) except -1 nogil:
        pass

    cdef int cross(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        """Move the row that makes this edge of the path."""
