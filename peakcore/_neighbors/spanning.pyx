"""Single linkage: a minimum spanning tree by Borůvka's method, in linear memory.

Each round joins every component to its nearest. Lists of nearest neighbours answer for most rows;
only a row whose list lies within its component, and which might still win, searches the tree.

Two rows are no closer than the `core` distance of either, as in HDBSCAN's mutual reachability.
"""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base cimport costs
from peakcore._base.atomics cimport load_double
from peakcore._base.matrix cimport ceil_div
from peakcore._base.minima cimport lower, lower_double
from peakcore._base.team cimport Job, Team
from peakcore._neighbors.index cimport Index
from peakcore._neighbors.pairs cimport PairSearch, QueryLeaf
from peakcore._base.union_find cimport find_root, unite
from peakcore._metrics.space cimport Space
from peakcore._neighbors.tree cimport Tree

from peakcore._base.order import sort_rows
from peakcore._base.samples import thinned
from peakcore._base.slices import counting, places_of, take
from peakcore._neighbors.graph import nearest_neighbors

cdef enum:
    STEP = 4096
    FEW_PLACES = 64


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
            lower_double(&self.best[component], distance)
        return min(best, self.distances[place])


cdef class SharedLabels(Job):
    """For each node, the label that all its places have, or -1."""
    cdef Tree tree
    cdef const Py_ssize_t[::1] labels
    cdef Py_ssize_t[::1] shared

    cdef Py_ssize_t[::1] find(self, Tree tree, const Py_ssize_t[::1] labels, Team team):
        cdef Py_ssize_t node
        self.tree, self.labels = tree, labels
        self.shared = np.empty(2 * tree.first_leaf + 1, np.intp)
        team.run(self, tree.first_leaf + 1, costs.scan(2 * labels.shape[0]))
        for node in range(tree.first_leaf - 1, -1, -1):
            self.shared[node] = -1
            if (self.shared[2 * node + 1] == self.shared[2 * node + 2]
                    or tree.start[2 * node + 2] == tree.stop[node]):
                self.shared[node] = self.shared[2 * node + 1]
        return self.shared

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, node = self.tree.first_leaf + index, start = self.tree.start[node]
        cdef Py_ssize_t label = self.labels[start] if start < self.tree.stop[node] else -1
        cdef bint differs = False
        for i in range(start, self.tree.stop[node]):
            differs |= self.labels[i] != label
        self.shared[node] = -1 if differs else label


cdef enum Phase:
    NAMING, RENEWING, DOUBTING, ELECTING


cdef class Forest(Job):
    """A block is a run of places, in one phase of a round."""
    cdef Team team
    cdef Phase phase
    cdef unsigned char[::1] marks
    cdef Index index
    cdef const int[:, ::1] lists
    cdef const double[:, ::1] list_distances
    cdef const double[::1] cores, least_cores
    # For each place: its nearest outsider and the distance to it, or -1 and a lower bound.
    cdef Py_ssize_t[::1] parents, components, nearest, leaders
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
            if self.components[other] != self.components[place] and self.cores[other] < least:
                nearest, least = other, max(floor, self.cores[other])
        if least <= floor:
            self.nearest[place], self.distances[place] = nearest, least
        else:
            self.nearest[place], self.distances[place] = -1, max(self.distances[place], floor)
            lower_double(&self.best[self.components[place]], least)

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, start = index * STEP, stop = min(start + STEP, self.index.n)
        cdef Py_ssize_t* components = &self.components[0]
        cdef Py_ssize_t* nearest = &self.nearest[0]
        cdef double* distances = &self.distances[0]
        cdef double* best = &self.best[0]
        if self.phase == NAMING:
            for i in range(start, stop):
                components[i] = find_root(&self.parents[0], components[i])
                if components[i] == i:
                    best[i], self.leaders[i] = INFINITY, self.index.n
        elif self.phase == RENEWING:
            for i in range(start, stop):
                if nearest[i] >= 0 and components[nearest[i]] == components[i]:
                    self.take_from_list(i)
                if nearest[i] >= 0:
                    lower_double(best + components[i], distances[i])
        elif self.phase == DOUBTING:
            for i in range(start, stop):
                self.marks[i] = (nearest[i] < 0) & (distances[i] <= best[components[i]])
        else:
            for i in range(start, stop):
                if nearest[i] >= 0 and distances[i] == best[components[i]]:
                    lower(&self.leaders[components[i]], i)
                elif self.marks[i] and distances[i] > best[components[i]]:
                    # A search that lost may have been cut short, so it has only shown a bound.
                    nearest[i], distances[i] = -1, best[components[i]]
                self.marks[i] = components[i] == i

    cdef marked_after(self, Phase first, Phase last):
        cdef int phase
        for phase in range(first, last + 1):
            self.phase = <Phase>phase
            self.team.run(self, ceil_div(self.index.n, STEP), costs.copy_rows(self.index.n, 0))
        return places_of(self.marks.base.view(bool), self.team)

    cdef search(self, places):
        cdef Outsiders job = Outsiders()
        cdef Index queries
        queries, places = self.index.among(places, self.team)
        job.places = places
        job.components, job.nearest = self.components, self.nearest
        job.distances, job.best = self.distances, self.best
        job.cores, job.least_cores = self.cores, self.least_cores
        job.node_components = SharedLabels().find(self.index.tree, self.components, self.team)
        job.leaf_components = SharedLabels().find(
            queries.tree, take(self.components.base, places, self.team), self.team)
        job.run(queries, self.index, 5, self.team)

    cdef join(self, const Py_ssize_t[::1] components):
        cdef Py_ssize_t i, place
        with nogil:
            for i in range(components.shape[0]):
                place = self.leaders[components[i]]
                if unite(&self.parents[0], components[i], self.components[self.nearest[place]]):
                    self.pairs[self.count, 0] = place
                    self.pairs[self.count, 1] = self.nearest[place]
                    self.lengths[self.count] = self.distances[place]
                    self.count += 1

    cdef play_round(self):
        """Renew what the lists can, search from the places that might still win, and join."""
        unsure, resting = self.marked_after(NAMING, DOUBTING), -1
        if len(unsure) > FEW_PLACES:
            # One component may wait for the others to reach it, if it has much to search from.
            some, counts = np.unique(self.components.base[thinned(unsure, 64)], return_counts=True)
            if 4 * counts.max() > counts.sum():
                resting = some[counts.argmax()]
                unsure = take(unsure, places_of(
                    take(self.components.base, unsure, self.team) != resting, self.team), self.team)
        if len(unsure):
            self.search(unsure)
        roots = self.marked_after(ELECTING, ELECTING)
        self.join(roots if resting < 0 else roots[roots != resting])


def neighbour_lists(Index index, Py_ssize_t least, Team team):
    """At least so long, and long enough to answer for most rows."""
    is_flat = index.boxed and index.space.d <= 4
    k = min(index.n - 1, max(least + 6, 8) if is_flat else least + 12)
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
    forest.cores, forest.least_cores = cores, index.tree.node_extremes(cores, False)
    # A place that is its own nearest consults its list.
    forest.nearest, forest.distances, forest.team = counting(n, team), np.zeros(n), team
    forest.parents, forest.components = counting(n, team), counting(n, team)
    forest.leaders, forest.best = np.empty(n, np.intp), np.empty(n)
    forest.marks = np.empty(n, np.uint8)
    forest.pairs = pairs = np.empty((n - 1, 2), np.intp)
    forest.lengths = lengths = np.empty(n - 1)
    while forest.count < n - 1:
        forest.play_round()
    forest = None
    order = sort_rows(lengths[:, None], None, team)[0]
    return take(take(index.order, pairs, team), order, team), take(lengths, order, team)
