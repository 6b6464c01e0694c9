"""The cheapest assignment of rows to clusters of bounded size, by shortest paths over the clusters.

Each cluster has a price, and each row sits where its cost plus the price is least. A cluster has a
quota within its bounds, which is the upper one if its price is positive and the lower one if
negative. A row too many is passed along the cheapest chain of clusters to one that lacks a row, and
prices rise so that all this stays true. One more node, the pool, trades quota at price 0.
"""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.rows cimport Rows, copy_row, round_up, rows_of
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport F64_LINE, kernels

from peakcore._base.resources import require_memory
from peakcore._metrics.panels import pack

cdef enum:
    BATCH = 4
    MOST_PARTS = 8


cdef class Transport(Job):
    """Prices carry over from one set of centres to the next."""
    cdef Rows X
    cdef object X_array
    cdef Team team
    cdef const double[::1] weights, panels
    cdef const double[:, ::1] centers
    cdef Py_ssize_t k, width, depth
    cdef readonly double[::1] prices
    cdef Py_ssize_t[::1] labels, following, preceding, excess, quotas, came_from
    cdef const Py_ssize_t[::1] lo, hi
    # least[part, a, b] is a lower bound on what moving a row from a to b costs; part 0 is in use.
    cdef double[:, :, ::1] least
    # The cheapest such moves, the best last. Rows that have left are dropped when they surface.
    cdef double[:, :, ::1] move_costs
    cdef int[:, :, ::1] move_rows
    cdef int[:, ::1] n_moves
    cdef double[::1] distances, scratch
    cdef unsigned char[::1] done

    def __init__(self, X, weights, Py_ssize_t k, Team team):
        cdef Py_ssize_t n = len(X), n_parts = max(1, min(MOST_PARTS, n // (16 * k)))
        self.X, self.X_array, self.weights, self.k, self.team = rows_of(X), X, weights, k, team
        self.width, self.depth = round_up(k, F64_LINE), min(max(n // (32 * k), 8), 128)
        require_memory(k * k * (12 * self.depth + 8 * n_parts + 4), f"bounding {k:,} sizes",
                       "kmeans would fit")
        self.prices, self.distances = np.zeros((2, k + 1))
        self.labels = np.empty(n, np.intp)
        self.following, self.preceding = np.empty((2, n + k), np.intp)
        self.excess, self.quotas, self.came_from = np.empty((3, k + 1), np.intp)
        self.least, self.done = np.empty((n_parts, k, self.width)), np.empty(k + 1, np.uint8)
        self.move_costs = np.empty((k, k, self.depth))
        self.move_rows = np.empty((k, k, self.depth), np.intc)
        self.n_moves = np.empty((k, k), np.intc)
        self.scratch_bytes = BATCH * (self.width + self.X.d) * sizeof(double)
        self.scratch = np.empty(self.width + self.X.d)

    def solve(self, centers, lo, hi):
        """The labels, for bounds that allow the number of rows."""
        cdef Py_ssize_t row, a, k = self.k, n = self.X.n
        self.centers, self.lo, self.hi = centers, lo, hi
        self.panels = pack(centers, None, self.team)
        least, prices, labels = map(np.asarray, [self.least, self.prices, self.labels])
        least.fill(INFINITY)
        self.team.run(self, len(least), n * (10 + k * (0.5 + 0.04 * self.X.d)))
        least[0] = least.min(axis=0)
        sizes = np.bincount(labels, minlength=k)
        quotas = np.where(prices[:k] > 0, hi, np.where(prices[:k] < 0, lo, sizes.clip(lo, hi)))
        np.asarray(self.quotas)[:k] = quotas
        np.asarray(self.excess)[:] = np.append(sizes - quotas, quotas.sum() - n)
        with nogil:
            self.n_moves[:, :] = 0
            for a in range(k):
                self.following[n + a] = self.preceding[n + a] = n + a
            for row in range(n):
                self.enlist(row, self.labels[row])
            for a in range(k + 1):
                while self.excess[a] > 0 and not self.team.stopped():
                    self.pass_on(a)
        self.team.check()
        prices -= prices[k]
        quotas = np.asarray(self.quotas)[:k]
        prices[:k] = prices[:k].clip(np.where(quotas > lo, 0, -INFINITY),
                                     np.where(quotas < hi, 0, INFINITY))
        return labels

    cdef void block(self, Py_ssize_t part, char* scratch) noexcept nogil:
        cdef Py_ssize_t first, i, j, best, count, n_parts = self.least.shape[0]
        cdef Py_ssize_t stop = (part + 1) * self.X.n // n_parts
        cdef double* rows = <double*>scratch + BATCH * self.width
        cdef const double* prices = &self.prices[0]
        cdef double* costs
        cdef double* least
        cdef double lowest, own, weight
        for first from part * self.X.n // n_parts <= first < stop by BATCH:
            if first & 0xfff < BATCH and self.team.stopped():
                return
            count = min(BATCH, stop - first)
            for i in range(count):
                copy_row(&self.X, first + i, rows + i * self.X.d)
            kernels.squares(rows, count, &self.panels[0], self.width, self.X.d, NULL,
                            <double*>scratch, self.width)
            for i in range(count):
                costs, weight = <double*>scratch + i * self.width, self.weights[first + i]
                best, lowest = 0, INFINITY
                for j in range(self.k):
                    if costs[j] * weight + prices[j] < lowest:
                        best, lowest = j, costs[j] * weight + prices[j]
                self.labels[first + i], own, least = best, costs[best], &self.least[part, best, 0]
                for j in range(self.width):
                    least[j] = min(least[j], (costs[j] - own) * weight)

    cdef inline void enlist(self, Py_ssize_t row, Py_ssize_t cluster) noexcept nogil:
        cdef Py_ssize_t head = self.X.n + cluster, last = self.preceding[head]
        self.following[last], self.preceding[row] = row, last
        self.following[row], self.preceding[head] = head, row

    cdef void pass_on(self, Py_ssize_t source) noexcept nogil:
        """Pass one row from `source` along the cheapest chain, unless a bound on it proves low."""
        cdef Py_ssize_t a, b, end = self.shortest_path(source), pool = self.k
        cdef double bound
        cdef bint holds = True
        b = end
        while b != source:
            a = self.came_from[b]
            if a != pool and b != pool:
                bound = self.least[0, a, b]
                holds &= self.cheapest(a, b) <= bound + 1e-12 * (abs(bound) + abs(self.prices[a]))
            b = a
        if not holds:
            return
        self.excess[source] -= 1
        self.excess[end] += 1
        b = end
        while b != source:
            a = self.came_from[b]
            if b == pool:
                self.quotas[a] += 1
            elif a == pool:
                self.quotas[b] -= 1
            else:
                self.move(self.move_rows[a, b, self.n_moves[a, b] - 1], b)
                self.cheapest(a, b)
            b = a

    cdef Py_ssize_t shortest_path(self, Py_ssize_t a) noexcept nogil:
        """Dijkstra's search, up to the first node that lacks a row."""
        cdef Py_ssize_t b, nearest, k = self.k
        cdef double* distances = &self.distances[0]
        cdef double* prices = &self.prices[0]
        cdef unsigned char* done = &self.done[0]
        cdef const double* least
        cdef double step, lowest, here
        for b in range(k + 1):
            distances[b], done[b] = INFINITY, False
        distances[a] = 0
        while self.excess[a] >= 0:
            done[a], here, lowest, nearest = True, distances[a], INFINITY, a
            least = &self.least[0, min(a, k - 1), 0]
            for b in range(k + 1):
                if done[b]:
                    continue
                if a == k:
                    step = 0 if self.quotas[b] > self.lo[b] else INFINITY
                elif b == k:
                    step = 0 if self.quotas[a] < self.hi[a] else INFINITY
                else:
                    step = least[b]
                step = here + max(step + prices[b] - prices[a], 0.0)
                if step < distances[b]:
                    distances[b], self.came_from[b] = step, a
                if distances[b] < lowest:
                    lowest, nearest = distances[b], b
            a = nearest
        for b in range(k + 1):
            prices[b] += distances[a] - distances[b] if done[b] else 0
        return a

    cdef double cheapest(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """Make the bound from a to b exact, with its move last in the list."""
        cdef Py_ssize_t row
        while self.n_moves[a, b] and self.labels[self.move_rows[a, b, self.n_moves[a, b] - 1]] != a:
            self.n_moves[a, b] -= 1
        if not self.n_moves[a, b]:
            row = self.following[self.X.n + a]
            while row < self.X.n:
                self.offer(a, b, row, self.weights[row] * (
                    kernels.square_to(&self.X, row, &self.centers[b, 0])
                    - kernels.square_to(&self.X, row, &self.centers[a, 0])), True)
                row = self.following[row]
        self.least[0, a, b] = (
            self.move_costs[a, b, self.n_moves[a, b] - 1] if self.n_moves[a, b] else INFINITY)
        return self.least[0, a, b]

    cdef inline void offer(self, Py_ssize_t a, Py_ssize_t b, Py_ssize_t row, double cost,
                           bint filling) noexcept nogil:
        """A list holds the cheapest moves without a gap, so only `filling` may extend its top."""
        cdef double* costs = &self.move_costs[a, b, 0]
        cdef int* rows = &self.move_rows[a, b, 0]
        cdef int i, count = self.n_moves[a, b]
        if (count == self.depth or not filling) and not (count and cost < costs[0]):
            return
        if count == self.depth:
            i = 0
            while i + 1 < count and costs[i + 1] > cost:
                costs[i], rows[i], i = costs[i + 1], rows[i + 1], i + 1
        else:
            i, self.n_moves[a, b] = count, count + 1
            while i and costs[i - 1] < cost:
                costs[i], rows[i], i = costs[i - 1], rows[i - 1], i - 1
        costs[i], rows[i] = cost, row

    cdef void move(self, Py_ssize_t row, Py_ssize_t a) noexcept nogil:
        cdef double* costs = &self.scratch[0]
        cdef double cost
        cdef Py_ssize_t b
        self.following[self.preceding[row]] = self.following[row]
        self.preceding[self.following[row]] = self.preceding[row]
        self.enlist(row, a)
        self.labels[row] = a
        copy_row(&self.X, row, costs + self.width)
        kernels.squares(costs + self.width, 1, &self.panels[0], self.width, self.X.d, NULL, costs,
                        0)
        for b in range(self.k):
            cost = (costs[b] - costs[a]) * self.weights[row]
            self.least[0, a, b] = min(self.least[0, a, b], cost)
            self.offer(a, b, row, cost, False)
