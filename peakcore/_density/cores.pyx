"""The three sweeps of DBSCAN: find the core rows, link them, and attach the borders.

No neighbourhood is stored. Counting stops at `min_samples`, and a node that lies wholly within
reach is counted, or linked, at once.
"""

import numpy as np

from peakcore._base.atomics cimport Flag, is_raised, raise_flag
from peakcore._base.matrix cimport Buffer, lowest_bit
from peakcore._base.team cimport Team
from peakcore._base.union_find cimport find_root, unite
from peakcore._neighbors.index cimport Index
from peakcore._neighbors.pairs cimport PairSearch, QueryLeaf

from peakcore._base.slices import computed, counting, full


cdef inline unsigned long long spread_bits(unsigned long long byte) noexcept nogil:
    """Bit j of a byte, as 0 or 1 in byte j of the result."""
    # Copy it eight times, and keep bit j of copy j. Adding 0x7f carries any such bit to the top.
    cdef unsigned long long kept = byte * 0x0101010101010101ULL & 0x8040201008040201ULL
    return (kept + 0x7f7f7f7f7f7f7f7fULL) >> 7 & 0x0101010101010101ULL


cdef class Counting(PairSearch):
    """Lowers the weight that each query still needs, until it needs none."""
    cdef const double[::1] weights, node_weights
    cdef double[::1] needed
    cdef double reach

    def __init__(self, Index index, weights, double reach):
        self.weights, self.node_weights, self.reach = weights, index.tree.node_sums(weights), reach

    cdef find(self, Index queries, Index targets, double min_samples, Team team):
        # Ten weights of 0.1 make 1, in any order.
        self.needed = needed = full(queries.n, min_samples * (1 - 1e-12), float, team)
        self.run(queries, targets, 1, team)
        return computed(lambda part: needed[part] <= 0, queries.n, bool, team)

    cdef double limit(self, Py_ssize_t query) noexcept nogil:
        return self.reach if self.needed[query] > 0 else -1

    cdef bint prune_node(self, QueryLeaf* queries, Py_ssize_t node) noexcept nogil:
        cdef Py_ssize_t i
        if self.targets.upper_bound(queries.lo, queries.hi, node, queries.scratch) > self.reach:
            return False
        cdef double weight = self.node_weights[node]
        if self.queries is self.targets and node != queries.leaf and (
                self.tree.start[node] <= queries.first < self.tree.stop[node]):
            weight -= self.node_weights[queries.leaf]  # It was counted first.
        queries.reach = -1
        for i in range(queries.count):
            self.needed[queries.first + i] -= weight
            queries.limits[i] = Counting.limit(self, queries.first + i)
            queries.reach = max(queries.reach, queries.limits[i])
        return True

    cdef double pair_base_case(self, Py_ssize_t query, Py_ssize_t row,
                               double distance) noexcept nogil:
        self.needed[query] -= 1 if self.weights is None else self.weights[row]
        return Counting.limit(self, query)

    cdef void strip_base_case(self, QueryLeaf* queries, Py_ssize_t start, int count,
                              const unsigned long long* hits) noexcept nogil:
        """Without weights, the hits of eight queries are counted in one addition."""
        cdef unsigned long long counts
        cdef int i, j, first
        if self.weights is not None:
            PairSearch.strip_base_case(self, queries, start, count, hits)
            return
        for first from 0 <= first < queries.count by 8:
            counts = 0
            for i in range(count):
                counts += spread_bits(hits[i] >> first & 0xff)
            for j in range(first, min(first + 8, queries.count)):
                self.needed[queries.first + j] -= counts >> 8 * (j - first) & 0xff
                queries.limits[j] = Counting.limit(self, queries.first + j)


cdef class CountingWithinLeaves(Counting):
    cdef bint prune_node(self, QueryLeaf* queries, Py_ssize_t node) noexcept nogil:
        return node != queries.leaf or Counting.prune_node(self, queries, node)


cdef class Linking(PairSearch):
    """Unites the core rows within reach of each other, in a forest that the threads share."""
    cdef const unsigned char[::1] core
    cdef Py_ssize_t[::1] parents
    # For each node: one of its core rows or -1, and whether all of them are known to be linked.
    cdef const Py_ssize_t[::1] anchors
    cdef Flag[::1] united
    cdef double reach

    def __init__(self, core, parents, anchors, united, double reach):
        self.core, self.parents, self.anchors, self.united = core, parents, anchors, united
        self.reach = reach

    cdef inline bint is_united(self, Py_ssize_t node) noexcept nogil:
        return is_raised(&self.united[node])

    cdef inline bint are_linked(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        return find_root(&self.parents[0], a) == find_root(&self.parents[0], b)

    cdef inline void link(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        unite(&self.parents[0], a, b)

    cdef void link_all(self, Py_ssize_t node, Py_ssize_t place) noexcept nogil:
        cdef Py_ssize_t row
        if self.anchors[node] < 0:
            return
        if self.is_united(node):
            self.link(self.anchors[node], place)
        elif node < self.first_leaf:
            self.link_all(2 * node + 1, place)
            self.link_all(2 * node + 2, place)
        else:
            for row in range(self.tree.start[node], self.tree.stop[node]):
                if self.core[row]:
                    self.link(row, place)
        raise_flag(&self.united[node])

    cdef double limit(self, Py_ssize_t query) noexcept nogil:
        return self.reach if self.core[query] else -1

    cdef bint settles(self, QueryLeaf* queries, Py_ssize_t node) noexcept nogil:
        """Whether a node needs no look at its rows."""
        # Each pair of leaves is left to the later one.
        if self.anchors[node] < 0 or self.tree.start[node] > queries.first:
            return True
        if (self.is_united(queries.leaf) and self.is_united(node)
                and self.are_linked(self.anchors[queries.leaf], self.anchors[node])):
            return True
        if self.targets.upper_bound(queries.lo, queries.hi, node, queries.scratch) > self.reach:
            return False
        self.link_all(queries.leaf, self.anchors[node])
        self.link_all(node, self.anchors[node])
        return True

    cdef double pair_base_case(self, Py_ssize_t query, Py_ssize_t row,
                               double distance) noexcept nogil:
        if self.core[row]:
            self.link(query, row)
        return self.reach

    cdef bint prune_row(self, QueryLeaf* queries, Py_ssize_t row) noexcept nogil:
        return not self.core[row] or (
            self.is_united(queries.leaf) and self.are_linked(row, self.anchors[queries.leaf]))

    cdef void strip_base_case(self, QueryLeaf* queries, Py_ssize_t start, int count,
                              const unsigned long long* hits) noexcept nogil:
        """Rows whose hits overlap share a query, so each group of them needs linking only once."""
        cdef unsigned long long bits, linked = 0
        cdef Py_ssize_t anchor = -1
        cdef int i
        for i in range(count):
            bits = hits[i]
            if not bits or Linking.prune_row(self, queries, start + i):
                continue
            if self.is_united(queries.leaf):
                self.link(start + i, self.anchors[queries.leaf])
                continue
            if bits & linked:
                self.link(start + i, anchor)
                bits, linked = bits & ~linked, bits | linked
            else:
                anchor, linked = start + i, bits
            while bits:
                self.link(anchor, queries.first + lowest_bit(bits))
                bits &= bits - 1

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t row, leaf = self.first_leaf + index
        PairSearch.block(self, index, scratch)
        if self.is_united(leaf):
            return
        for row in range(self.tree.start[leaf], self.tree.stop[leaf]):
            if self.core[row] and not self.are_linked(row, self.anchors[leaf]):
                return
        raise_flag(&self.united[leaf])


cdef class LinkingWithinLeaves(Linking):
    cdef bint prune_node(self, QueryLeaf* queries, Py_ssize_t node) noexcept nogil:
        return node != queries.leaf or self.settles(queries, node)

    cdef unite_small_nodes(self):
        """Those whose children are united, and within reach of each other."""
        cdef Buffer scratch = Buffer(self.targets.scratch_bytes)
        cdef Py_ssize_t node, left, right
        for node in range(self.first_leaf - 1, -1, -1):
            left, right = 2 * node + 1, 2 * node + 2
            if not (self.united[left] and self.united[right]):
                continue
            if self.anchors[left] < 0 or self.anchors[right] < 0:
                self.united[node] = True
            elif self.targets.upper_bound(&self.tree.lo[node, 0], &self.tree.hi[node, 0], node,
                                          <double*>scratch.data) <= self.reach:
                self.united[node] = True
                self.link(self.anchors[left], self.anchors[right])


cdef class LinkingAcrossLeaves(Linking):
    cdef bint prune_node(self, QueryLeaf* queries, Py_ssize_t node) noexcept nogil:
        return node == queries.leaf or self.settles(queries, node)


cdef class Attaching(PairSearch):
    cdef const unsigned char[::1] core
    cdef const Py_ssize_t[::1] anchors
    cdef Py_ssize_t[::1] nearest
    cdef double[::1] distances
    cdef double reach

    cdef double limit(self, Py_ssize_t query) noexcept nogil:
        return -1 if self.queries is self.targets and self.core[query] else self.reach

    cdef bint prune_node(self, QueryLeaf* queries, Py_ssize_t node) noexcept nogil:
        return self.anchors[node] < 0

    cdef bint prune_row(self, QueryLeaf* queries, Py_ssize_t row) noexcept nogil:
        return not self.core[row]

    cdef double pair_base_case(self, Py_ssize_t query, Py_ssize_t row,
                               double distance) noexcept nogil:
        if self.core[row] and (self.nearest[query] < 0 or distance < self.distances[query]
                               or self.sorts_before(row, self.nearest[query])):
            self.nearest[query], self.distances[query] = row, distance
        return self.reach if self.nearest[query] < 0 else self.distances[query]

    cdef bint sorts_before(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        cdef const double* x = self.targets.space.row(a)
        cdef const double* y = self.targets.space.row(b)
        cdef Py_ssize_t j
        for j in range(self.targets.tree.d):
            if x[j] != y[j] and (x[j] == x[j] or y[j] == y[j]):
                return x[j] < y[j] or y[j] != y[j]
        return False


cdef bint sees_most(Index index):
    """Whether a leaf meets most others, so that it pays to gather the queries that are left."""
    return index.adjacency() is None and (not index.boxed or index.tree.d >= 8)


def find_cores(Index index, weights, double reach, double min_samples, Team team):
    """Which places have this weight within a distance of `reach`."""
    cdef Counting everywhere = Counting(index, weights, reach)
    if not sees_most(index):
        return everywhere.find(index, index, min_samples, team)
    core = CountingWithinLeaves(index, weights, reach).find(index, index, min_samples, team)
    if not core.all():
        queries, places = index.among(np.flatnonzero(~core), team)
        core[places] = everywhere.find(queries, index, min_samples, team)
    return core


cdef Py_ssize_t[::1] anchors_of(Index index, const unsigned char[::1] core):
    """For each node one of its core rows, or -1."""
    cdef Py_ssize_t i, node, first_leaf = index.tree.first_leaf
    cdef Py_ssize_t[::1] anchors = np.full(2 * first_leaf + 1, -1, np.intp)
    for node in range(2 * first_leaf, -1, -1):
        if node < first_leaf:
            anchors[node] = max(anchors[2 * node + 1], anchors[2 * node + 2])
            continue
        for i in range(index.tree.start[node], index.tree.stop[node]):
            if core[i]:
                anchors[node] = i
                break
    return anchors


def connect(Index index, core, double reach, Team team):
    """For each place, the lowest core place of its cluster, or -1."""
    cdef const unsigned char[::1] is_core = core.view(np.uint8)
    cdef Py_ssize_t[::1] parents = counting(index.n, team), anchors = anchors_of(index, is_core)
    united = np.zeros(len(anchors), np.intp)
    cdef LinkingWithinLeaves within = LinkingWithinLeaves(is_core, parents, anchors, united, reach)
    if index.adjacency() is None:
        within.run(index, index, 1, team)
        within.unite_small_nodes()
    LinkingAcrossLeaves(is_core, parents, anchors, united, reach).run(index, index, 1, team)

    cdef Attaching borders = Attaching()
    borders.core, borders.anchors, borders.reach = is_core, anchors, reach
    cdef Index queries = index
    cdef Py_ssize_t[::1] places = None
    if sees_most(index) and not core.all():
        queries, places = index.among(np.flatnonzero(~core), team)
    borders.nearest, borders.distances = full(queries.n, -1, np.intp, team), np.empty(queries.n)
    borders.run(queries, index, 1, team)
    cdef Py_ssize_t i
    with nogil:
        for i in range(index.n):  # A parent is lower than its child, so it has its root by now.
            parents[i] = parents[parents[i]] if is_core[i] else -1
        for i in range(queries.n):
            if borders.nearest[i] >= 0:
                parents[i if places is None else places[i]] = parents[borders.nearest[i]]
    return np.asarray(parents)
