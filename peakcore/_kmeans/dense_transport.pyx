"""Transport among few large clusters: a bound on the cheapest move for every pair of them."""

import numpy as np

from libc.math cimport INFINITY, nextafter

from peakcore._base cimport costs
from peakcore._base.heap cimport Heap, HeapEntry, heap_pop, heap_push, heap_replace_first
from peakcore._base.matrix cimport ceil_div, prefetch, prefetch_row
from peakcore._base.team cimport Job, Team
from peakcore._kmeans.transport cimport BATCH, Transport
from peakcore._metrics.space cimport squared_error

from peakcore._base.costs import augmenting
from peakcore._base.counting_sort import sorted_by
from peakcore._base.resources import require_memory
from peakcore._base.slices import tally

cdef enum:
    MOST_PARTS = 256
    MOST_DEPTH = 1024
    STEP = 128
    THINNING = 16
    AHEAD = 8
    ROWS_A_POLL = 4096


cdef inline void consider(Heap* best, Py_ssize_t most, double bar, double saving,
                          Py_ssize_t row) noexcept nogil:
    if saving > bar and best.size < most:
        heap_push(best, saving, row)
    elif saving > bar and saving > best.entries[0].key:
        heap_replace_first(best, saving, row)


cdef class Weighing(Job):
    """What each of some rows would save by moving to one centre, or -inf if it has moved before."""
    cdef void* transport  # which owns this job
    cdef const Py_ssize_t* rows
    cdef Py_ssize_t count, cluster
    cdef double[::1] savings

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, stop = min((index + 1) * STEP, self.count)
        for i in range(index * STEP, stop):
            (<DenseTransport>self.transport).expect_row(self.rows[min(i + AHEAD, stop - 1)])
            self.savings[i] = -INFINITY
            if (<DenseTransport>self.transport).following[self.rows[i]] == self.rows[i]:
                self.savings[i] = (<DenseTransport>self.transport).saving(self.rows[i],
                                                                          self.cluster)


cdef class DenseTransport(Transport):
    cdef Py_ssize_t depth
    # least[part, a, b] is a lower bound on what moving a row from a to b costs; part 0 is in use.
    cdef double[:, :, ::1] least
    # The cheapest such moves, the best last. Rows that have left are dropped when they surface.
    cdef double[:, :, ::1] move_costs
    cdef int[:, :, ::1] move_rows
    cdef int[:, ::1] n_moves
    cdef double[::1] own  # from each row to its centre
    # Each cluster's rows as they were placed. Its ring holds only those that have come since.
    cdef const Py_ssize_t[::1] members, ends
    cdef Weighing weighing
    cdef DenseTransport sample  # or None

    def __init__(self, X, weights, Py_ssize_t k, Team team):
        Transport.__init__(self, X, weights, k, team)
        cdef Py_ssize_t n = len(X)
        n_parts = max(1, min(MOST_PARTS, n // (16 * k), X.size // (k * k)))
        self.depth = min(max(n // (32 * k), 8), MOST_DEPTH)
        require_memory(k * k * (12 * self.depth + 8 * n_parts + 4), f"bounding {k:,} sizes",
                       "kmeans would fit")
        self.least, self.n_moves = np.empty((n_parts, k, self.width)), np.empty((k, k), np.intc)
        self.move_costs, self.own = np.empty((k, k, self.depth)), np.empty(n)
        self.move_rows, self.weighing = np.empty((k, k, self.depth), np.intc), Weighing()
        self.weighing.transport, self.weighing.savings = <void*>self, np.empty(n)
        if n >= THINNING * 32 * k:
            self.sample = DenseTransport(X[::THINNING].copy(), weights[::THINNING].copy(), k, team)

    cdef list_members(self, sizes):
        self.members = sorted_by(self.labels.base, self.team)[0]
        self.ends = np.append(0, sizes.cumsum())

    cdef place_rows(self):
        self.price_rows()
        if self.sample is not None and self.reprice():
            self.price_rows()

    cdef bint reprice(self) except -1:
        """If many rows must move, take the prices that move as large a share of a sample."""
        labels = self.labels.base
        sizes = tally(labels, None, self.k, self.team)
        if (augmenting(np.abs(sizes - self.quotas_for(sizes)).sum() / 2, self.k, self.X.d)
                < costs.pricing(self.X.n, self.k, self.X.d)):
            return False
        sampled = np.bincount(labels[::THINNING], minlength=self.k)
        lo = np.floor(sampled + (self.lo - sizes) / THINNING).clip(0).astype(np.intp)
        hi = np.ceil(sampled + (self.hi - sizes) / THINNING).clip(0).astype(np.intp)
        if lo.sum() > self.sample.X.n:
            return False
        self.sample.prices[:] = self.prices
        self.sample.solve(self.centers.base, lo, hi)
        self.prices[:] = self.sample.prices
        return True

    cdef price_rows(self):
        least = np.asarray(self.least)
        self.team.run(self, len(least), costs.pricing(self.X.n, self.k, self.X.d))
        least[0] = least.min(axis=0)
        self.n_moves[:, :] = 0

    cdef void block(self, Py_ssize_t part, char* scratch) noexcept nogil:
        cdef Py_ssize_t first, i, j, best, count, n_parts = self.least.shape[0]
        cdef Py_ssize_t stop = (part + 1) * self.X.n // n_parts
        cdef const double* prices = &self.prices[0]
        cdef double* squares
        cdef double* least
        cdef double lowest, own, weight
        for i in range(self.k):
            for j in range(self.width):
                self.least[part, i, j] = INFINITY
        for first from part * self.X.n // n_parts <= first < stop by BATCH:
            if first % ROWS_A_POLL < BATCH and self.team.stopped():
                return
            count = min(BATCH, stop - first)
            self.measure(first, count, <double*>scratch)
            for i in range(count):
                squares, weight = <double*>scratch + i * self.width, self.weights[first + i]
                best, lowest = 0, INFINITY
                for j in range(self.k):
                    if squares[j] * weight + prices[j] < lowest:
                        best, lowest = j, squares[j] * weight + prices[j]
                self.labels[first + i], own, least = best, squares[best], &self.least[part, best, 0]
                self.own[first + i] = own
                self.following[first + i] = self.preceding[first + i] = first + i
                for j in range(self.width):
                    least[j] = min(least[j], (squares[j] - own) * weight)

    cdef int pass_on(self, Py_ssize_t source) except -1 nogil:
        """If a bound on the path proves low, it is raised instead."""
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
        if holds:
            self.augment(source, end)

    cdef int cross(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        cdef Py_ssize_t other, row = self.move_rows[a, b, self.n_moves[a, b] - 1]
        cdef double* squares = &self.spare[0]
        cdef double cost
        self.relabel(row, b)
        self.measure(row, 1, squares)
        self.own[row] = squares[b]
        for other in range(self.k):
            cost = (squares[other] - squares[b]) * self.weights[row]
            self.least[0, b, other] = min(self.least[0, b, other], cost)
            self.offer(b, other, row, cost)
        self.cheapest(a, b)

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

    cdef double cheapest(self, Py_ssize_t a, Py_ssize_t b) except? -1 nogil:
        """Make the bound from a to b exact, with its move last in the list."""
        while self.n_moves[a, b] and self.labels[self.move_rows[a, b, self.n_moves[a, b] - 1]] != a:
            self.n_moves[a, b] -= 1
        if not self.n_moves[a, b]:
            self.refill(a, b)
        self.least[0, a, b] = (
            self.move_costs[a, b, self.n_moves[a, b] - 1] if self.n_moves[a, b] else INFINITY)
        return self.least[0, a, b]

    cdef inline double saving(self, Py_ssize_t row, Py_ssize_t b) noexcept nogil:
        cdef double square = squared_error(&self.X, row, &self.centers[b, 0])
        return self.weights[row] * (self.own[row] - square)

    cdef inline void expect_row(self, Py_ssize_t row) noexcept nogil:
        prefetch_row(&self.X, row)
        prefetch(&self.following[row])
        prefetch(&self.own[row])
        prefetch(&self.weights[row])

    cdef int refill(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        cdef HeapEntry[MOST_DEPTH] entries
        cdef Heap cheapest = Heap(&entries[0], 0)  # with the dearest of them first
        cdef Py_ssize_t i, row = self.following[self.X.n + a]
        cdef Py_ssize_t count = self.ends[a + 1] - self.ends[a]
        cdef const double* savings = &self.weighing.savings[0]
        cdef double bar = -INFINITY
        self.weighing.rows = &self.members[0] + self.ends[a]
        self.weighing.count, self.weighing.cluster = count, b
        self.team.parallel_for(self.weighing, ceil_div(count, STEP),
                               costs.scattered_rows(count, self.X.d))
        # A sample shows about how much the best save, which spares the heap most of the others.
        for i from 0 <= i < count * (self.depth >= 4 * THINNING) by THINNING:
            consider(&cheapest, self.depth // THINNING, -INFINITY, savings[i], 0)
        if 0 < cheapest.size == self.depth // THINNING:
            bar = nextafter(entries[0].key, -INFINITY)
        cheapest.size = 0
        for i in range(count):
            consider(&cheapest, self.depth, bar, savings[i], self.weighing.rows[i])
        while row < self.X.n:
            consider(&cheapest, self.depth, bar, self.saving(row, b), row)
            row = self.following[row]
        self.n_moves[a, b] = cheapest.size
        for i in range(self.n_moves[a, b]):
            self.move_costs[a, b, i], self.move_rows[a, b, i] = -entries[0].key, entries[0].item
            heap_pop(&cheapest)

    cdef inline void offer(self, Py_ssize_t a, Py_ssize_t b, Py_ssize_t row,
                           double cost) noexcept nogil:
        """A list holds the cheapest moves without a gap, so a dearer one cannot extend it."""
        cdef double* listed = &self.move_costs[a, b, 0]
        cdef int* rows = &self.move_rows[a, b, 0]
        cdef int i, count = self.n_moves[a, b]
        if not (count and cost < listed[0]):
            return
        if count == self.depth:
            i = 0
            while i + 1 < count and listed[i + 1] > cost:
                listed[i], rows[i], i = listed[i + 1], rows[i + 1], i + 1
        else:
            i, self.n_moves[a, b] = count, count + 1
            while i and listed[i - 1] < cost:
                listed[i], rows[i], i = listed[i - 1], rows[i - 1], i - 1
        listed[i], rows[i] = cost, row
