"""The three sweeps of DBSCAN: find the core rows, link them, and attach the borders.

No neighbourhood is stored. Counting stops at `min_samples`, and a node that lies wholly within
reach is counted, or linked, at once.
"""

import numpy as np

from peakcore._base.team cimport Team
from peakcore._neighbors.index cimport Index, Sweep, Visit, lowest_bit

cdef extern from * nogil:
    enum:
        RELAXED "__ATOMIC_RELAXED"
    Py_ssize_t load "__atomic_load_n"(Py_ssize_t*, int)
    void store "__atomic_store_n"(Py_ssize_t*, Py_ssize_t, int)
    bint replace "__atomic_compare_exchange_n"(Py_ssize_t*, Py_ssize_t*, Py_ssize_t, bint, int, int)


cdef class Counting(Sweep):
    cdef const double[::1] weights, node_weights
    cdef double[::1] needed
    cdef double reach
    cdef bint within_leaves

    cdef double limit(self, Py_ssize_t query) noexcept nogil:
        return self.reach

    cdef bint handles(self, Visit* visit, Py_ssize_t node) noexcept nogil:
        cdef Py_ssize_t i
        if self.within_leaves and node != visit.leaf:
            return True
        if self.targets.most(visit.lo, visit.hi, node, visit.scratch) > self.reach:
            return False
        cdef double weight = self.node_weights[node]
        if self.queries is self.targets and node != visit.leaf and (
                self.targets.tree.start[node] <= visit.first < self.targets.tree.stop[node]):
            weight -= self.node_weights[visit.leaf]  # It was counted first.
        visit.reach = -1
        for i in range(visit.count):
            self.needed[visit.first + i] -= weight
            visit.limits[i] = self.reach if self.needed[visit.first + i] > 0 else -1
            visit.reach = max(visit.reach, visit.limits[i])
        return True

    cdef double meet(self, Py_ssize_t query, Py_ssize_t row, double total) noexcept nogil:
        self.needed[query] -= 1 if self.weights is None else self.weights[row]
        return self.reach if self.needed[query] > 0 else -1

    cdef void meet_all(self, Visit* visit, Py_ssize_t start, int count,
                       const unsigned long long* hits) noexcept nogil:
        """Without weights, the hits of eight queries are counted in one addition."""
        cdef unsigned long long counts, byte
        cdef int i, j, first
        if self.weights is not None:
            Sweep.meet_all(self, visit, start, count, hits)
            return
        for first from 0 <= first < visit.count by 8:
            counts = 0
            for i in range(count):
                byte = hits[i] >> first & 0xff
                counts += ((byte * 0x0101010101010101ULL & 0x8040201008040201ULL)
                           + 0x7f7f7f7f7f7f7f7fULL) >> 7 & 0x0101010101010101ULL
            for j in range(first, min(first + 8, visit.count)):
                self.needed[visit.first + j] -= counts >> 8 * (j - first) & 0xff
                visit.limits[j] = self.reach if self.needed[visit.first + j] > 0 else -1


cdef class Linking(Sweep):
    """Threads share one forest. A root only ever points to a lower place, so it has no cycles."""
    cdef const unsigned char[::1] core
    cdef Py_ssize_t[::1] parents
    # For each node: one of its core rows or -1, and whether all of them are known to be linked.
    cdef Py_ssize_t[::1] anchors
    cdef unsigned char[::1] united
    cdef double reach
    cdef bint within_leaves

    cdef inline Py_ssize_t root(self, Py_ssize_t place) noexcept nogil:
        cdef Py_ssize_t* parents = &self.parents[0]
        cdef Py_ssize_t parent = load(parents + place, RELAXED)
        cdef Py_ssize_t above = load(parents + parent, RELAXED)
        while parent != above:
            store(parents + place, above, RELAXED)
            place, parent, above = parent, above, load(parents + above, RELAXED)
        return parent

    cdef void link(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        while True:
            a, b = self.root(a), self.root(b)
            a, b = max(a, b), min(a, b)
            if a == b or replace(&self.parents[a], &a, b, False, RELAXED, RELAXED):
                return

    cdef void link_all(self, Py_ssize_t node, Py_ssize_t place) noexcept nogil:
        cdef Py_ssize_t row
        if self.anchors[node] < 0:
            return
        if self.united[node]:
            self.link(self.anchors[node], place)
        elif node < self.targets.tree.first_leaf:
            self.link_all(2 * node + 1, place)
            self.link_all(2 * node + 2, place)
        else:
            for row in range(self.targets.tree.start[node], self.targets.tree.stop[node]):
                if self.core[row]:
                    self.link(row, place)
        self.united[node] = True

    cdef double limit(self, Py_ssize_t query) noexcept nogil:
        return self.reach if self.core[query] else -1

    cdef bint handles(self, Visit* visit, Py_ssize_t node) noexcept nogil:
        if self.within_leaves != (node == visit.leaf) or self.anchors[node] < 0:
            return True
        # Each pair of leaves is left to the later one.
        if self.targets.tree.start[node] > visit.first or self.is_done(visit.leaf, node):
            return True
        if self.targets.most(visit.lo, visit.hi, node, visit.scratch) > self.reach:
            return False
        self.link_all(visit.leaf, self.anchors[node])
        self.link_all(node, self.anchors[node])
        return True

    cdef inline bint is_done(self, Py_ssize_t leaf, Py_ssize_t node) noexcept nogil:
        return (self.united[leaf] and self.united[node]
                and self.root(self.anchors[leaf]) == self.root(self.anchors[node]))

    cdef bint passes_over(self, Visit* visit, Py_ssize_t row) noexcept nogil:
        return not self.core[row] or (
            self.united[visit.leaf] and self.root(row) == self.root(self.anchors[visit.leaf]))

    cdef void meet_all(self, Visit* visit, Py_ssize_t start, int count,
                       const unsigned long long* hits) noexcept nogil:
        """Rows whose hits overlap share a query, so each group of them needs linking only once."""
        cdef unsigned long long bits, linked = 0
        cdef Py_ssize_t anchor = -1
        cdef int i
        for i in range(count):
            bits = hits[i]
            if not bits or self.passes_over(visit, start + i):
                continue
            if self.united[visit.leaf]:
                self.link(start + i, self.anchors[visit.leaf])
                continue
            if bits & linked:
                self.link(start + i, anchor)
                bits, linked = bits & ~linked, bits | linked
            else:
                anchor, linked = start + i, bits
            while bits:
                self.link(anchor, visit.first + lowest_bit(bits))
                bits &= bits - 1

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t row, leaf = self.targets.tree.first_leaf + index
        Sweep.block(self, index, scratch)
        for row in range(self.targets.tree.start[leaf], self.targets.tree.stop[leaf]):
            if self.united[leaf] or (
                    self.core[row] and self.root(row) != self.root(self.anchors[leaf])):
                return
        self.united[leaf] = True


cdef class Attaching(Sweep):
    cdef const unsigned char[::1] core
    cdef const Py_ssize_t[::1] anchors
    cdef Py_ssize_t[::1] nearest
    cdef double[::1] totals
    cdef double reach

    cdef double limit(self, Py_ssize_t query) noexcept nogil:
        return -1 if self.queries is self.targets and self.core[query] else self.reach

    cdef bint handles(self, Visit* visit, Py_ssize_t node) noexcept nogil:
        return self.anchors[node] < 0

    cdef bint passes_over(self, Visit* visit, Py_ssize_t row) noexcept nogil:
        return not self.core[row]

    cdef double meet(self, Py_ssize_t query, Py_ssize_t row, double total) noexcept nogil:
        if self.core[row] and (self.nearest[query] < 0 or total < self.totals[query]
                               or self.sorts_before(row, self.nearest[query])):
            self.nearest[query], self.totals[query] = row, total
        return self.reach if self.nearest[query] < 0 else self.totals[query]

    cdef bint sorts_before(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        cdef const double* x = self.targets.space.row(a)
        cdef const double* y = self.targets.space.row(b)
        cdef Py_ssize_t j
        for j in range(self.targets.tree.d):
            if x[j] != y[j] and (x[j] == x[j] or y[j] == y[j]):
                return x[j] < y[j] or y[j] != y[j]
        return False


cdef node_sums(Index index, weights):
    cdef const Py_ssize_t[::1] start = index.tree.start, stop = index.tree.stop
    cdef const double[::1] values = weights
    cdef double[::1] sums = np.subtract(stop, start, dtype=np.float64)
    cdef Py_ssize_t i, node
    for node in range(-1 if weights is None else sums.shape[0] - 1, -1, -1):
        sums[node] = 0 if node >= index.tree.first_leaf else sums[2 * node + 1] + sums[2 * node + 2]
        for i in range(start[node], stop[node] if node >= index.tree.first_leaf else 0):
            sums[node] += values[i]
    return sums


cdef bint sees_most(Index index):
    """Whether a leaf meets most others, so that it pays to gather the queries that are left."""
    return not index.boxed or index.tree.d >= 8


def find_cores(Index index, weights, double reach, double min_samples, Team team):
    """Which places have this weight within a total of `reach`."""
    cdef Counting job = Counting()
    job.weights, job.node_weights, job.reach = weights, node_sums(index, weights), reach
    # Ten weights of 0.1 make 1, in any order.
    job.needed = needed = np.full(index.n, min_samples * (1 - 1e-12))
    job.within_leaves = sees_most(index)
    job.sweep(index, index, 1, team)
    core = needed <= 0
    if job.within_leaves and not core.all():
        queries, places = index.among(np.flatnonzero(~core), team)
        job.needed = needed = np.full(len(places), min_samples * (1 - 1e-12))
        job.within_leaves = False
        job.sweep(queries, index, 1, team)
        core[places] = needed <= 0
    return core


def connect(Index index, core, double reach, Team team):
    """For each place, the lowest core place of its cluster, or -1."""
    cdef Linking job = Linking()
    cdef Py_ssize_t i, node, n = index.n, first_leaf = index.tree.first_leaf
    job.core, job.reach, job.parents = core.view(np.uint8), reach, np.arange(n)
    job.anchors, job.united = np.full(2 * first_leaf + 1, -1, np.intp), np.zeros(
        2 * first_leaf + 1, np.uint8)
    for node in range(2 * first_leaf, -1, -1):
        if node < first_leaf:
            job.anchors[node] = max(job.anchors[2 * node + 1], job.anchors[2 * node + 2])
            continue
        for i in range(index.tree.start[node], index.tree.stop[node]):
            if job.core[i]:
                job.anchors[node] = i
                break
    job.within_leaves = True
    job.sweep(index, index, 1, team)
    for node in range(first_leaf - 1, -1, -1):
        job.united[node] = job.united[2 * node + 1] and job.united[2 * node + 2] and (
            min(job.anchors[2 * node + 1], job.anchors[2 * node + 2]) < 0
            or index.most(&index.tree.lo[node, 0], &index.tree.hi[node, 0], node,
                          <double*>team.scratch_start) <= reach)
        if job.united[node] and min(job.anchors[2 * node + 1], job.anchors[2 * node + 2]) >= 0:
            job.link(job.anchors[2 * node + 1], job.anchors[2 * node + 2])
    job.within_leaves = False
    job.sweep(index, index, 1, team)

    cdef Attaching borders = Attaching()
    borders.core, borders.anchors, borders.reach = job.core, job.anchors, reach
    cdef Index queries = index
    cdef Py_ssize_t[::1] places = None
    if sees_most(index) and not core.all():
        queries, places = index.among(np.flatnonzero(~core), team)
    borders.nearest, borders.totals = np.full(queries.n, -1, np.intp), np.empty(queries.n)
    borders.sweep(queries, index, 1, team)
    with nogil:
        for i in range(n):
            job.parents[i] = job.parents[job.parents[i]] if job.core[i] else -1
        for i in range(queries.n):
            if borders.nearest[i] >= 0:
                job.parents[i if places is None else places[i]] = job.parents[borders.nearest[i]]
    return np.asarray(job.parents)
