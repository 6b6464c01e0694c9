"""Linkages between clusters that a point stands for: Ward, centroid, median and medoid."""

import numpy as np

from libc.math cimport INFINITY, NAN

from peakcore._base.matrix cimport round_up
from peakcore._base.team cimport Team
from peakcore._hierarchy.medoids cimport Medoids
from peakcore._hierarchy.merging cimport MEDIAN, MEDOID, WARD, Match, Merging, Method
from peakcore._metrics.panels cimport Panels, pack_row
from peakcore._metrics.space cimport EXACT, Space
from peakcore._neighbors.index cimport Index
from peakcore._neighbors.traversal cimport Traversal
from peakcore._neighbors.tree cimport Tree
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, MAX_LEAF, kernels

from peakcore._base.samples import thinned

cdef enum:
    MOST_PARTS = 16

# One thread's search. Its match names a place.
cdef struct Part:
    Match best
    Py_ssize_t leaves_read
    double* scratch


cdef class CenterTree(Traversal):
    """Centres in a tree, whose boxes grow as they move. Two are as far apart as their distance,
    divided by the sum of their `divisors`."""
    cdef Index index
    cdef Tree tree
    cdef Panels panels
    cdef Team team
    cdef double[::1] divisors  # NaN for a cluster that is gone
    cdef double largest_divisor
    cdef Py_ssize_t[::1] leaves
    # The search under way, and how many leaves the last one read.
    cdef const double* center
    cdef Py_ssize_t place, own_leaf, n_parts, leaves_read
    cdef Part[MOST_PARTS] parts

    def __init__(self, Space space, divisors, bint squares, Team team):
        self.index = Index(space, team, leaf_size=GRAIN if space.d < 8 else MAX_LEAF)
        self.tree, self.first_leaf, self.team = self.index.tree, self.index.tree.first_leaf, team
        measured = self.index.space if squares else space.on(self.index.space.points)
        self.panels = Panels(measured, None, team)
        self.leaves = self.tree.filled_leaves()
        self.divisors = padded = np.full(round_up(space.n, GRAIN), np.nan)
        padded[:space.n], self.largest_divisor = divisors[self.index.order], divisors.max()
        self.n_parts = min(self.first_leaf + 1, MOST_PARTS)
        self.scratch_bytes = self.index.scratch_bytes

    cdef void move(self, Py_ssize_t place, const double* center) noexcept nogil:
        cdef Py_ssize_t j, node = self.leaves[place // self.index.leaf_size]
        pack_row(self.panels.values, place, self.tree.d, center)
        while True:
            for j in range(self.tree.d):
                self.tree.lo[node, j] = min(self.tree.lo[node, j], center[j])
                self.tree.hi[node, j] = max(self.tree.hi[node, j], center[j])
            if not node:
                return
            node = (node - 1) // 2

    cdef int nearest(self, Py_ssize_t place, const double* center, Match* best) except -1 nogil:
        """Its own leaf first, and then each subtree with that match to beat."""
        cdef Py_ssize_t i
        self.place, self.center = place, center
        self.own_leaf, best[0] = self.leaves[place // self.index.leaf_size], Match(INFINITY, place)
        self.scan(self.own_leaf, best)
        for i in range(self.n_parts):
            self.parts[i].best = best[0]
        self.team.parallel_for(self, self.n_parts, self.leaves_read * self.index.leaf_size
                               * self.panels.space.pair_cost(EXACT))
        self.leaves_read = 0
        for i in range(self.n_parts):
            self.leaves_read += self.parts[i].leaves_read
            if self.parts[i].best.distance < best.distance:
                best[0] = self.parts[i].best
        return 0

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Part part = Part(self.parts[index].best, 0, <double*>scratch)
        self.traverse(&part, self.n_parts - 1 + index)
        self.parts[index] = part

    cdef bint prune(self, void* query, Py_ssize_t node) noexcept nogil:
        cdef Part* part = <Part*>query
        cdef double least = self.index.lower_bound(self.center, self.center, node, part.scratch)
        if self.panels.space.measure.finish and least < INFINITY:
            least = self.panels.space.to_distance(least)
        return least / (self.divisors[self.place] + self.largest_divisor) >= part.best.distance

    cdef bint right_first(self, void* query, Py_ssize_t node) noexcept nogil:
        return self.tree.start[2 * node + 2] <= self.place

    cdef void base_case(self, void* query, Py_ssize_t leaf) noexcept nogil:
        (<Part*>query).leaves_read += 1
        if leaf != self.own_leaf:
            self.scan(leaf, &(<Part*>query).best)

    cdef void scan(self, Py_ssize_t leaf, Match* best) noexcept nogil:
        cdef double[MAX_LEAF] distances
        cdef Py_ssize_t i, start = self.tree.start[leaf]
        cdef Py_ssize_t count = round_up(self.tree.stop[leaf] - start, F64_LINE)
        self.panels.distances(self.center, 1, start, count, distances, 0)
        if leaf == self.own_leaf:
            distances[self.place - start] = INFINITY
        i = kernels.least_ratio(distances, &self.divisors[start], self.divisors[self.place], count,
                                &best.distance)
        if i >= 0:
            best.cluster = start + i


cdef class Centers(Merging):
    cdef double[:, ::1] centers
    cdef CenterTree tree
    cdef Py_ssize_t[::1] places, residents  # of each cluster in the tree, and the reverse
    cdef Medoids medoids

    def __init__(self, Space space, weights, Method method, Team team):
        Merging.__init__(self, space, weights, method, team)
        if method == MEDOID:
            self.centers, self.medoids = space.points.copy(), Medoids(space, weights, team)
        else:  # Means far from zero would lose digits.
            self.centers = space.points - np.median(thinned(space.points, 64), axis=0)
        self.places = np.empty(self.n, np.intp)

    cdef compact(self):
        left = self.left_among(np.arange(self.n))
        inverse_weights = 1 / np.asarray(self.weights)[left]
        divisors = 0.5 * (inverse_weights if self.method == WARD else np.ones(len(left)))
        self.tree = None  # So that two are never held.
        centers = self.space.on(np.asarray(self.centers)[left])
        self.tree = CenterTree(centers, divisors, self.squares, self.team)
        self.residents = residents = left[self.tree.index.order]
        np.asarray(self.places)[residents] = np.arange(len(left))

    cdef int join(self, Py_ssize_t kept, Py_ssize_t gone, double distance) except -1 nogil:
        cdef Py_ssize_t j, medoid
        cdef double* center = &self.centers[kept, 0]
        cdef double share = self.weights[gone] / (self.weights[kept] + self.weights[gone])
        if self.method == MEDOID:
            medoid = self.medoids.join(kept, gone)
            for j in range(self.space.d):
                center[j] = self.space.row(medoid)[j]
        else:
            share = 0.5 if self.method == MEDIAN else share
            for j in range(self.space.d):
                center[j] += (self.centers[gone, j] - center[j]) * share
        self.mark_merged(kept, gone)
        self.tree.move(self.places[kept], center)
        self.tree.divisors[self.places[gone]] = NAN
        if self.method == WARD:
            self.tree.divisors[self.places[kept]] = 0.5 / self.weights[kept]
        return self.nearest(kept)

    cdef int nearest(self, Py_ssize_t cluster) except -1 nogil:
        self.tree.nearest(self.places[cluster], &self.centers[cluster, 0], &self.match)
        self.match.cluster = self.residents[self.match.cluster]
        return 0
