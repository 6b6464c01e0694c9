"""The order in which OPTICS visits the rows."""

import numpy as np

from libc.math cimport INFINITY, nextafter

from peakcore._base.matrix cimport Buffer, lowest_bit, round_up
from peakcore._base.team cimport Team
from peakcore._metrics.panels cimport Panels
from peakcore._neighbors.adjacency cimport Adjacency, Adjacent
from peakcore._neighbors.index cimport Index
from peakcore._neighbors.traversal cimport Traversal
from peakcore._neighbors.tree cimport Tree
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, kernels

cdef double VISITED = -1

# The place that is being visited. All distances are reduced ones.
cdef struct Step:
    Py_ssize_t place
    const double* point
    double core


cdef class Walk(Traversal):
    """Each node of the tree knows its best and its worst unvisited place, so that a step reads only
    the leaves in which it could lower a reachability."""
    cdef Index index
    cdef Tree tree
    cdef Panels panels
    cdef const Py_ssize_t[::1] ranks
    # For each place, the largest distance that would lower its reachability, or VISITED.
    cdef double[::1] limits, reachability, worst, scratch
    cdef Py_ssize_t[::1] predecessors, best
    cdef unsigned char[::1] changed  # for each node, whether a child's summary has
    cdef Adjacency adjacency  # or None
    cdef Adjacent adjacent
    cdef const Py_ssize_t[::1] leaves  # that hold any places

    cdef inline Py_ssize_t better(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        if a < 0 or b < 0:
            return max(a, b)
        if self.reachability[a] != self.reachability[b]:
            return a if self.reachability[a] < self.reachability[b] else b
        return a if self.ranks[a] < self.ranks[b] else b

    cdef void summarise(self, Py_ssize_t node) noexcept nogil:
        cdef Py_ssize_t place, best = -1
        cdef double worst = VISITED
        if node < self.first_leaf:
            best = self.better(self.best[2 * node + 1], self.best[2 * node + 2])
            worst = max(self.worst[2 * node + 1], self.worst[2 * node + 2])
        else:
            for place in range(self.tree.start[node], self.tree.stop[node]):
                if self.limits[place] != VISITED:
                    best, worst = self.better(best, place), max(worst, self.limits[place])
        self.best[node], self.worst[node], self.changed[node] = best, worst, False
        if node:
            self.changed[(node - 1) >> 1] = True

    cdef bint prune(self, void* query, Py_ssize_t node) noexcept nogil:
        cdef Step* step = <Step*>query
        if self.tree.start[node] <= step.place < self.tree.stop[node]:
            return False
        return step.core == INFINITY or step.core > self.worst[node] or self.index.lower_bound(
            step.point, step.point, node, &self.scratch[0]) > self.worst[node]

    cdef void base_case(self, void* query, Py_ssize_t leaf) noexcept nogil:
        cdef Step* step = <Step*>query
        cdef Py_ssize_t other, start = self.tree.start[leaf], stop = self.tree.stop[leaf]
        cdef bint changed = start <= step.place < stop
        cdef double[GRAIN] distances
        cdef unsigned long long hits = 0
        if step.core < INFINITY:
            self.panels.distances(step.point, 1, start, stop - start, distances, 0)
            kernels.within(distances, 1, round_up(stop - start, F64_LINE), &self.limits[start],
                           &hits)
        while hits:
            other = start + lowest_bit(hits)
            hits &= hits - 1
            changed |= self.lower(step, other, distances[other - start])
        if changed:
            self.summarise(leaf)

    cdef inline bint lower(self, const Step* step, Py_ssize_t other,
                           double distance) noexcept nogil:
        cdef double reach = max(distance, step.core)
        if not reach < self.reachability[other]:
            return False
        self.reachability[other], self.limits[other] = reach, just_below(reach)
        self.predecessors[other] = step.place
        return True

    cdef void visit(self, Step* step) noexcept nogil:
        cdef Py_ssize_t i, other
        if self.adjacency is None or self.adjacency.reaches_others(step.point, self.worst[0]):
            self.traverse(step, 0)
            return
        self.summarise_above(step.place)
        if step.core < INFINITY:
            self.adjacency.list_adjacent(&self.adjacent, step.point)
            for i in range(self.adjacent.count):
                other = self.adjacent.places[i]
                if (self.adjacent.distances[i] <= self.limits[other]
                        and self.lower(step, other, self.adjacent.distances[i])):
                    self.summarise_above(other)

    cdef void summarise_above(self, Py_ssize_t place) noexcept nogil:
        cdef Py_ssize_t node = self.leaves[place // self.index.leaf_size]
        self.summarise(node)
        while node:
            node = (node - 1) >> 1
            self.summarise(node)

    cdef void leave(self, void* query, Py_ssize_t node) noexcept nogil:
        if self.changed[node]:
            self.summarise(node)


cdef inline double just_below(double reach) noexcept nogil:
    """So that ties are no hits. Below 0, any normal number will do."""
    return nextafter(reach, 0) if reach else -0.5


def optics_order(Index index, const double[::1] cores, const Py_ssize_t[::1] twins, double reach,
                 Team team):
    """The places in the order visited, and each one's reduced reachability and predecessor.
    `twins` has one number, below n, for all places that are equal."""
    cdef Walk walk = Walk()
    cdef Step step
    cdef Py_ssize_t i, place, n = index.n, n_nodes = 2 * index.tree.first_leaf + 1
    cdef Py_ssize_t[::1] ordering = np.empty(n, np.intp)
    cdef unsigned char[::1] expanded = np.zeros(n, np.uint8)
    walk.index, walk.tree, walk.first_leaf = index, index.tree, index.tree.first_leaf
    walk.ranks, walk.panels = index.order, Panels(index.space, None, team)
    walk.limits = np.append(np.full(n, reach), np.full(GRAIN, VISITED))
    walk.reachability, walk.predecessors = np.full(n, INFINITY), np.full(n, -1, np.intp)
    walk.best, walk.worst = np.empty(n_nodes, np.intp), np.empty(n_nodes)
    walk.changed, walk.scratch = np.zeros(n_nodes, np.uint8), np.empty(index.scratch_bytes // 8)
    walk.adjacency = index.adjacency()
    cdef Buffer room
    if walk.adjacency is not None:
        room = Buffer(walk.adjacency.scratch_bytes)
        walk.adjacent = walk.adjacency.begin(<char*>room.data)
        walk.leaves = index.tree.filled_leaves()
    with nogil:
        for i in range(n_nodes - 1, -1, -1):
            walk.summarise(i)
        for i in range(n):
            team.reached = max(team.reached, i / <double>n)
            if team.stopped():
                break
            place = ordering[i] = walk.best[0]
            # A row can offer nothing that its equal has not.
            step = Step(place, index.space.row(place),
                        INFINITY if expanded[twins[place]] else cores[place])
            walk.limits[place], expanded[twins[place]] = VISITED, True
            walk.visit(&step)
    team.check()
    return np.asarray(ordering), np.asarray(walk.reachability), np.asarray(walk.predecessors)
