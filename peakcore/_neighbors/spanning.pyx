"""Single linkage: a minimum spanning tree by Borůvka's method, in linear memory.

Each round joins every component to its nearest. Lists of nearest neighbours answer for most rows;
only a row whose list lies within its component, and which might still win, searches the tree.

Two rows are no closer than the `core` distance of either, as in HDBSCAN's mutual reachability.
"""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.atomics cimport load_double, store_double
from peakcore._base.team cimport Team
from peakcore._neighbors.index cimport Index
from peakcore._neighbors.pairs cimport PairSearch, QueryLeaf
from peakcore._base.union_find cimport find_root, unite
from peakcore._metrics.space cimport Space

from peakcore._base.order import sort_rows
from peakcore._neighbors.graph import nearest_neighbors


cdef class Outsiders(PairSearch):
    """For some places, the nearest in another component, if it can beat that component's best."""
    cdef const Py_ssize_t[::1] places, components, node_components, leaf_components
    cdef Py_ssize_t[::1] nearest
    cdef double[::1] distances, best
    cdef const double[::1] cores, least_cores  # of each place, and under each node

    cdef double limit(self, Py_ssize_t query) noexcept nogil:
        self.distances[self.places[query]] = INFINITY
        return load_double(&self.best[self.components[self.places[query]]])

    cdef bint prune_node(self, QueryLeaf* queries, Py_ssize_t node) noexcept nogil:
        return (0 <= self.node_components[node] == self.leaf_components[queries.leaf]
                or self.least_cores[node] > queries.reach)

    cdef bint prune_row(self, QueryLeaf* queries, Py_ssize_t row) noexcept nogil:
        return self.components[row] == self.leaf_components[queries.leaf]

    cdef double pair_base_case(self, Py_ssize_t query, Py_ssize_t row,
                               double distance) noexcept nogil:
        cdef Py_ssize_t place = self.places[query], component = self.components[place]
        cdef double best = load_double(&self.best[component])
        distance = max(distance, self.cores[row], self.cores[place])
        if self.components[row] != component and (distance < self.distances[place] or (
                distance == self.distances[place] and not 0 <= self.nearest[place] < row)):
            self.distances[place], self.nearest[place] = distance, row
            if distance < best:  # Threads may overwrite each other with valid limits.
                store_double(&self.best[component], distance)
        return min(best, self.distances[place])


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


cdef double[::1] least_under(Index index, const double[::1] values):
    cdef Py_ssize_t node, i, first_leaf = index.tree.first_leaf
    cdef double[::1] least = np.full(2 * first_leaf + 1, INFINITY)
    for node in range(2 * first_leaf, -1, -1):
        if node < first_leaf:
            least[node] = min(least[2 * node + 1], least[2 * node + 2])
        else:
            for i in range(index.tree.start[node], index.tree.stop[node]):
                least[node] = min(least[node], values[i])
    return least


cdef class Forest:
    cdef Index index
    cdef const int[:, ::1] lists
    cdef const double[:, ::1] list_distances
    cdef const double[::1] cores, least_cores
    # For each place: its nearest outsider and the distance to it, or -1 and a lower bound.
    cdef Py_ssize_t[::1] parents, nearest, leaders
    cdef double[::1] distances, best
    cdef Py_ssize_t[:, ::1] pairs
    cdef double[::1] lengths
    cdef Py_ssize_t count

    cdef inline void take_from_list(self, Py_ssize_t place) noexcept nogil:
        """No row off the list is nearer than its last."""
        cdef Py_ssize_t j, other, nearest = -1, k = self.lists.shape[1]
        cdef double floor, least = INFINITY
        for j in range(k):
            other = self.lists[place, j]
            floor = max(self.list_distances[place, j], self.cores[place])
            if floor >= least:
                break
            if self.parents[other] != self.parents[place] and self.cores[other] < least:
                nearest, least = other, max(floor, self.cores[other])
        if least <= floor:
            self.nearest[place], self.distances[place] = nearest, least
        else:
            self.nearest[place], self.distances[place] = -1, max(self.distances[place], floor)
            self.best[self.parents[place]] = min(self.best[self.parents[place]], least)

    cdef unsure(self):
        """Renew what the lists can, and return the places that must search."""
        cdef Py_ssize_t i, n = self.index.n, count = 0
        cdef Py_ssize_t[::1] places = np.empty(n, np.intp)
        with nogil:
            for i in range(n):
                self.parents[i], self.best[i] = find_root(&self.parents[0], i), INFINITY
            for i in range(n):
                if self.nearest[i] >= 0 and self.parents[self.nearest[i]] == self.parents[i]:
                    self.take_from_list(i)
                if self.nearest[i] >= 0:
                    self.best[self.parents[i]] = min(self.best[self.parents[i]], self.distances[i])
            for i in range(n):
                places[count] = i
                count += self.nearest[i] < 0 and self.distances[i] <= self.best[self.parents[i]]
        return np.asarray(places[:count])

    cdef search(self, places, Team team):
        cdef Outsiders job = Outsiders()
        queries, places = self.index.among(places, team)
        job.places = places
        job.components, job.nearest = self.parents, self.nearest
        job.distances, job.best = self.distances, self.best
        job.cores, job.least_cores = self.cores, self.least_cores
        job.node_components = shared_labels(self.index, self.parents)
        job.leaf_components = shared_labels(queries, np.asarray(self.parents)[places])
        job.run(queries, self.index, 5, team)

    cdef void join(self, const Py_ssize_t[::1] searched) noexcept nogil:
        cdef Py_ssize_t i, a, place, n = self.index.n
        for i in range(n):
            self.leaders[i] = -1
        for i in range(n):
            a = self.leaders[self.parents[i]]
            if self.nearest[i] >= 0 and (a < 0 or self.distances[i] < self.distances[a]):
                self.leaders[self.parents[i]] = i
        # A search that lost may have been cut short, so it has only shown a bound.
        for i in range(searched.shape[0]):
            place, a = searched[i], self.leaders[self.parents[searched[i]]]
            if self.distances[place] > self.distances[a]:
                self.nearest[place], self.distances[place] = -1, self.distances[a]
        for i in range(n):
            place = self.leaders[i]
            if place >= 0 and unite(&self.parents[0], place, self.nearest[place]):
                self.pairs[self.count, 0], self.pairs[self.count, 1] = place, self.nearest[place]
                self.lengths[self.count] = self.distances[place]
                self.count += 1


def neighbour_lists(Index index, Py_ssize_t least, Team team):
    """At least so long, and long enough to answer for most rows."""
    k = min(index.n - 1, least + (6 if index.boxed and index.space.d <= 4 else 12))
    team.expect(0.8, index.search_cost(3 * k))
    return nearest_neighbors(index, k, team)


def spanning_tree(Space space, Team team):
    """The pairs of rows that the tree joins and their distances, shortest first."""
    index = Index(space, team)
    pairs, reduced = spanning_edges(index, neighbour_lists(index, 0, team), np.zeros(space.n), team)
    return pairs, space.to_distances(reduced)


def spanning_edges(Index index, lists, cores, Team team):
    """The same in reduced distances, from each place's neighbours and its finite core distance."""
    cdef Forest forest = Forest()
    cdef Py_ssize_t n = index.n
    forest.index, (forest.lists, forest.list_distances) = index, lists
    forest.cores, forest.least_cores = cores, least_under(index, cores)
    # A place that is its own nearest consults its list.
    forest.nearest, forest.distances = np.arange(n), np.zeros(n)
    forest.parents, forest.leaders, forest.best = np.arange(n), np.empty(n, np.intp), np.empty(n)
    forest.pairs = pairs = np.empty((n - 1, 2), np.intp)
    forest.lengths = lengths = np.empty(n - 1)
    while forest.count < n - 1:
        if len(places := forest.unsure()):
            forest.search(places, team)
        forest.join(places)
        team.check_interrupt()
    order = sort_rows(lengths[:, None], None, team)[0]
    return index.order[pairs[order]], lengths[order]
