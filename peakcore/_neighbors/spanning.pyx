"""Single linkage: a minimum spanning tree by Borůvka's method, in linear memory.

Each round joins every component to its nearest. Lists of nearest neighbours answer for most rows;
only a row whose list lies within its component, and which might still win, searches the tree.
"""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.team cimport Team
from peakcore._neighbors.index cimport Index, Sweep, Visit
from peakcore._base.union_find cimport root_of
from peakcore._metrics.space cimport Space

from peakcore._base.order import sort_rows
from peakcore._neighbors.graph import neighbours


cdef class Outsiders(Sweep):
    """For some places, the nearest in another component, if it can beat that component's best."""
    cdef const Py_ssize_t[::1] places, components, node_components, leaf_components
    cdef Py_ssize_t[::1] nearest
    cdef double[::1] totals, best

    cdef double limit(self, Py_ssize_t query) noexcept nogil:
        self.totals[self.places[query]] = INFINITY
        return self.best[self.components[self.places[query]]]

    cdef bint handles(self, Visit* visit, Py_ssize_t node) noexcept nogil:
        return 0 <= self.node_components[node] == self.leaf_components[visit.leaf]

    cdef double meet(self, Py_ssize_t query, Py_ssize_t row, double total) noexcept nogil:
        cdef Py_ssize_t place = self.places[query], component = self.components[place]
        if self.components[row] != component and (total < self.totals[place] or (
                total == self.totals[place] and not 0 <= self.nearest[place] < row)):
            self.totals[place], self.nearest[place] = total, row
            # Threads may overwrite each other here. Any such value is a valid limit.
            self.best[component] = min(self.best[component], total)
        return min(self.best[component], self.totals[place])


cdef Py_ssize_t[::1] shared_labels(Index index, const Py_ssize_t[::1] labels):
    """For each node, the label that all its places have, or -1."""
    cdef Py_ssize_t node, i, first_leaf = index.tree.first_leaf
    cdef Py_ssize_t[::1] shared = np.full(2 * first_leaf + 1, -1, np.intp)
    for node in range(2 * first_leaf, -1, -1):
        if node < first_leaf:
            if (shared[2 * node + 1] == shared[2 * node + 2]
                    or index.tree.start[2 * node + 2] == index.tree.stop[node]):
                shared[node] = shared[2 * node + 1]
        elif index.tree.start[node] < index.tree.stop[node]:
            shared[node] = labels[index.tree.start[node]]
            for i in range(index.tree.start[node], index.tree.stop[node]):
                shared[node] = shared[node] if labels[i] == shared[node] else -1
    return shared


cdef class Forest:
    cdef Index index
    cdef const int[:, ::1] lists
    cdef const double[:, ::1] list_totals
    # For each place: its nearest outsider and the total to it, or -1 and a lower bound.
    cdef Py_ssize_t[::1] parents, nearest, leaders
    cdef double[::1] totals, best
    cdef Py_ssize_t[:, ::1] pairs
    cdef double[::1] lengths
    cdef Py_ssize_t count

    cdef unsure(self):
        """Renew what the lists can, and return the places that must search."""
        cdef Py_ssize_t i, j, n = self.index.n, count = 0, k = self.lists.shape[1]
        cdef Py_ssize_t[::1] places = np.empty(n, np.intp)
        with nogil:
            for i in range(n):
                self.parents[i], self.best[i] = root_of(&self.parents[0], i), INFINITY
            for i in range(n):
                if self.nearest[i] >= 0 and self.parents[self.nearest[i]] == self.parents[i]:
                    self.nearest[i], self.totals[i] = -1, max(self.totals[i],
                                                              self.list_totals[i, k - 1])
                    for j in range(1, k):
                        if self.parents[self.lists[i, j]] != self.parents[i]:
                            self.nearest[i], self.totals[i] = (self.lists[i, j],
                                                               self.list_totals[i, j])
                            break
                if self.nearest[i] >= 0:
                    self.best[self.parents[i]] = min(self.best[self.parents[i]], self.totals[i])
            for i in range(n):
                places[count] = i
                count += self.nearest[i] < 0 and self.totals[i] <= self.best[self.parents[i]]
        return np.asarray(places[:count])

    cdef search(self, places, Team team):
        cdef Outsiders job = Outsiders()
        queries, places = self.index.among(places, team)
        job.places = places
        job.components, job.nearest, job.totals, job.best = (self.parents, self.nearest,
                                                             self.totals, self.best)
        job.node_components = shared_labels(self.index, self.parents)
        job.leaf_components = shared_labels(queries, np.asarray(self.parents)[places])
        job.sweep(queries, self.index, 5, team)

    cdef void join(self, const Py_ssize_t[::1] searched) noexcept nogil:
        cdef Py_ssize_t i, a, b, place, n = self.index.n
        for i in range(n):
            self.leaders[i] = -1
        for i in range(n):
            a = self.leaders[self.parents[i]]
            if self.nearest[i] >= 0 and (a < 0 or self.totals[i] < self.totals[a]):
                self.leaders[self.parents[i]] = i
        # A search that lost may have been cut short, so it has only shown a bound.
        for i in range(searched.shape[0]):
            place, a = searched[i], self.leaders[self.parents[searched[i]]]
            if self.totals[place] > self.totals[a]:
                self.nearest[place], self.totals[place] = -1, self.totals[a]
        for i in range(n):
            place = self.leaders[i]
            if place >= 0:
                a = root_of(&self.parents[0], place)
                b = root_of(&self.parents[0], self.nearest[place])
                if a != b:
                    self.parents[max(a, b)] = min(a, b)
                    self.pairs[self.count, 0] = place
                    self.pairs[self.count, 1] = self.nearest[place]
                    self.lengths[self.count] = self.totals[place]
                    self.count += 1


def spanning_tree(Space space, Team team):
    """The pairs of rows that the tree joins and their distances, shortest first."""
    cdef Forest forest = Forest()
    cdef Py_ssize_t n = space.n
    forest.index = index = Index(space, team)
    k = min(n - 1, 6 if forest.index.boxed and space.X.d <= 4 else 12)
    team.expect(0.8, index.sweep_cost(3 * k))
    forest.lists, forest.list_totals = lists, totals = neighbours(index, k, team)
    forest.nearest, forest.totals = lists[:, 0].astype(np.intp), totals[:, 0].copy()
    forest.parents, forest.leaders, forest.best = np.arange(n), np.empty(n, np.intp), np.empty(n)
    forest.pairs = pairs = np.empty((n - 1, 2), np.intp)
    forest.lengths = lengths = np.empty(n - 1)
    while forest.count < n - 1:
        if len(places := forest.unsure()):
            forest.search(places, team)
        forest.join(places)
        team.heed()
    if lengths.max() == INFINITY:
        raise ValueError("the distances overflow; rescale X, or use a smaller p")
    order = sort_rows(lengths[:, None], None, team)[0]
    return index.order[pairs[order]], space.finished(lengths[order])
