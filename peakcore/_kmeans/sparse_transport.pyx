"""Transport among many small clusters: a short list of the cheapest clusters for every row.

Prices only rise, so what a row would pay outside its list stays above what it was. A search looks
past the list only once it has come that far. A path between two groups of clusters would make every
row of the first look, so the costs are scaled (Goldberg and Tarjan, 1990): each phase lets a row
overpay by a smaller `slack`, and the last by none.
"""

import numpy as np

from libc.math cimport INFINITY, fabs
from peakcore._base cimport costs
from peakcore._base.heap cimport Heap, HeapEntry, heap_pop, heap_push
from peakcore._base.matrix cimport Buffer, ceil_div
from peakcore._base.team cimport Team
from peakcore._kmeans.transport cimport BATCH, Transport

cdef enum:
    LISTED = 12
    STEP = 64
    SCALING = 12


cdef class SparseTransport(Transport):
    # For each row: its clusters, its cost in each and in its own, and a lower bound on its cost
    # plus the price anywhere else.
    cdef int[:, ::1] listed
    cdef double[:, ::1] listed_costs
    cdef double[::1] own_costs, elsewhere
    # For each node that the search has reached: the row that would come, and its cost there.
    cdef Py_ssize_t[::1] reached, coming_rows
    cdef double[::1] coming_costs
    cdef Py_ssize_t n_reached, end
    cdef double end_distance
    # Nodes, and after them rows whose lists have run out.
    cdef Heap heap
    cdef Buffer heap_buffer
    cdef Py_ssize_t capacity
    cdef double slack
    cdef bint placed  # whether the rows have labels for these centres

    def __init__(self, X, weights, Py_ssize_t k, Team team):
        Transport.__init__(self, X, weights, k, team)
        cdef Py_ssize_t n = len(X), size = min(LISTED, k)
        self.listed, self.listed_costs = np.empty((n, size), np.intc), np.empty((n, size))
        self.own_costs, self.elsewhere = np.empty(n), np.empty(n)
        self.reached, self.coming_rows = np.empty(k + 1, np.intp), np.empty(k + 1, np.intp)
        self.coming_costs, self.capacity = np.empty(k + 1), 2 * (n + k + 1)
        self.heap_buffer = Buffer(self.capacity * sizeof(HeapEntry))
        self.heap.entries = <HeapEntry*>self.heap_buffer.data

    def solve(self, centers, lo, hi):
        cdef double spread = centers.var(axis=0).sum()
        self.placed, self.slack = False, spread / SCALING
        while self.slack:
            Transport.solve(self, centers, lo, hi)
            self.placed, self.slack = True, self.slack / SCALING
            if self.slack < max(np.median(self.own_costs), 1e-9 * spread):
                self.slack = 0
        return Transport.solve(self, centers, lo, hi)

    cdef place_rows(self):
        self.team.run(self, ceil_div(self.X.n, STEP), costs.pricing(self.X.n, self.k, self.X.d))

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t first, row, stop = min((index + 1) * STEP, self.X.n)
        for first from index * STEP <= first < stop by BATCH:
            self.measure(first, min(BATCH, stop - first), <double*>scratch)
            for row in range(first, min(first + BATCH, stop)):
                self.make_list(row, <double*>scratch + (row - first) * self.width)
                if not self.placed or self.overpaid(row) > self.slack:
                    self.labels[row] = self.listed[row, 0]
                    self.own_costs[row] = self.listed_costs[row, 0]

    cdef inline double overpaid(self, Py_ssize_t row) noexcept nogil:
        """Searches leave many ties, up to rounding, and breaking those would undo their work."""
        cdef double cost = self.own_costs[row], price = self.prices[self.labels[row]]
        cdef double least = self.listed_costs[row, 0] + self.prices[self.listed[row, 0]]
        return cost + price - least - 1e-14 * (cost + fabs(price))

    cdef void make_list(self, Py_ssize_t row, const double* squares) noexcept nogil:
        cdef double[LISTED + 1] totals
        cdef int[LISTED + 1] clusters
        cdef const double* prices = &self.prices[0]
        cdef double total, weight = self.weights[row]
        cdef int b, i, size = self.listed.shape[1]
        for i in range(LISTED + 1):
            totals[i] = INFINITY
        for b in range(self.k):
            total = squares[b] * weight + prices[b]
            if total < totals[size]:
                i = size
                while i and totals[i - 1] > total:
                    totals[i], clusters[i] = totals[i - 1], clusters[i - 1]
                    i -= 1
                totals[i], clusters[i] = total, b
        for i in range(size):
            self.listed[row, i] = clusters[i]
            self.listed_costs[row, i] = squares[clusters[i]] * weight
        self.elsewhere[row] = totals[size]

    cdef int pass_on(self, Py_ssize_t source) except -1 nogil:
        cdef HeapEntry entry
        cdef Py_ssize_t i, node
        self.heap.size, self.n_reached, self.end_distance = 0, 0, INFINITY
        self.reach(source, source, 0)
        while self.heap.size and self.heap.entries[0].key < self.end_distance:
            entry = heap_pop(&self.heap)
            if entry.item > self.k:
                self.look_past_list(entry.item - self.k - 1)
            elif not self.done[entry.item]:
                self.done[entry.item] = True
                self.leave(entry.item)
        for i in range(self.n_reached):
            node = self.reached[i]
            if self.done[node]:
                self.prices[node] += self.end_distance - self.distances[node]
            self.distances[node], self.done[node] = INFINITY, False
        self.augment(source, self.end)

    cdef void leave(self, Py_ssize_t a) noexcept nogil:
        """Follow the edges out of a node."""
        cdef Py_ssize_t b, i, row, pool = self.k
        cdef double paid, beyond, here = self.distances[a]
        if a == pool:
            for b in range(self.k):
                if self.quotas[b] > self.lo[b]:
                    self.reach(b, a, here + max(self.prices[b] - self.prices[a], 0.0))
            return
        if self.quotas[a] < self.hi[a]:
            self.reach(pool, a, here + max(self.prices[pool] - self.prices[a], 0.0))
        row = self.following[self.X.n + a]
        while row < self.X.n:
            paid = self.own_costs[row] + self.prices[a]
            for i in range(self.listed.shape[1]):
                self.offer(row, self.listed[row, i], self.listed_costs[row, i], paid, here)
            beyond = here + max(self.elsewhere[row] + self.slack - paid, 0.0)
            if beyond < self.end_distance:
                self.push(beyond, self.k + 1 + row)
            row = self.following[row]

    cdef void look_past_list(self, Py_ssize_t row) noexcept nogil:
        cdef Py_ssize_t b, a = self.labels[row]
        cdef double* squares = &self.spare[0]
        cdef double paid = self.own_costs[row] + self.prices[a], here = self.distances[a]
        self.measure(row, 1, squares)
        self.make_list(row, squares)
        cdef const double* prices = &self.prices[0]
        cdef const double* distances = &self.distances[0]
        cdef double weight = self.weights[row], limit = self.end_distance
        for b in range(self.k):
            if here + (squares[b] * weight + prices[b] - paid) < min(distances[b], limit):
                self.offer(row, b, squares[b] * weight, paid, here)
                limit = self.end_distance

    cdef inline void offer(self, Py_ssize_t row, Py_ssize_t b, double cost, double paid,
                           double here) noexcept nogil:
        if self.reach(b, self.labels[row], here + max(cost + self.prices[b] - paid, 0.0)):
            self.coming_rows[b], self.coming_costs[b] = row, cost

    cdef inline bint reach(self, Py_ssize_t b, Py_ssize_t a, double distance) noexcept nogil:
        if not distance < min(self.distances[b], self.end_distance) or self.done[b]:
            return False
        if self.distances[b] == INFINITY:
            self.reached[self.n_reached] = b
            self.n_reached += 1
        self.distances[b], self.came_from[b] = distance, a
        if self.excess[b] < 0:
            self.end, self.end_distance = b, distance
        else:
            self.push(distance, b)
        return True

    cdef void push(self, double key, Py_ssize_t item) noexcept nogil:
        """A full heap drops the entries that shorter paths have outdated, at least half of all."""
        cdef Py_ssize_t i
        cdef HeapEntry entry
        if self.heap.size == self.capacity:
            self.heap.size = 0
            for i in range(self.capacity):
                entry = self.heap.entries[i]
                if entry.item > self.k or entry.key == self.distances[entry.item]:
                    heap_push(&self.heap, entry.key, entry.item)
        heap_push(&self.heap, key, item)

    cdef int cross(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil:
        self.relabel(self.coming_rows[b], b)
        self.own_costs[self.coming_rows[b]] = self.coming_costs[b]
