"""Linkages between clusters that a point stands for: Ward, centroid, median and medoid."""

import numpy as np

from libc.math cimport INFINITY, NAN

from peakcore._base.rows cimport ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._hierarchy.merging cimport MEDIAN, MEDOID, WARD, Match, Merging, Method
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, MAX_LEAF, Measure, kernels
from peakcore._neighbors.index cimport Index
from peakcore._metrics.panels cimport packed_at
from peakcore._metrics.space cimport EXACT, STRIP, Probe, Space

from peakcore._metrics.panels import pack

cdef enum:
    MOST_PARTS = 16


cdef class Centers(Merging):
    """The centres lie in a tree, whose boxes grow as centres move, until it is built afresh."""
    cdef double[:, ::1] centers
    cdef Index index
    cdef Measure measure
    cdef double[::1] panels
    # For each place: 1 / (2 weight) for Ward, else 1/2; NaN once the cluster is gone.
    cdef double[::1] lightness
    cdef double lightest
    cdef Py_ssize_t[::1] places, clusters, leaves
    cdef Medoids medoids
    # The search under way, and the leaves that the last one read.
    cdef Py_ssize_t query, n_parts, leaves_read
    cdef Match[MOST_PARTS] found
    cdef Py_ssize_t[MOST_PARTS] read

    def __init__(self, Space space, weights, Method method, Team team):
        Merging.__init__(self, space, weights, method, team)
        self.scratch_bytes = 9 * space.X.d * sizeof(double)
        if method == MEDOID:
            self.centers, self.medoids = space.points.copy(), Medoids(space, weights, team)
        else:  # Means far from zero would lose digits.
            self.centers = space.points - np.median(space.points[::space.n // 64 + 1], axis=0)

    cdef compact(self):
        left = np.flatnonzero(np.asarray(self.changed) >= 0)
        self.index = self.panels = None
        self.index = Index(self.space.on(np.asarray(self.centers)[left]), self.team,
                           leaf_size=GRAIN if self.space.X.d < 8 else MAX_LEAF)
        self.panels, self.measure = pack(self.index.space.points, None, self.team), (
            self.space.measure if self.method == MEDOID else self.index.space.measure)
        self.clusters = clusters = left[self.index.order]
        self.places = places = np.empty(self.n, np.intp)
        places[clusters] = np.arange(len(left))
        first_leaf = self.index.tree.first_leaf
        sizes = np.subtract(self.index.tree.stop, self.index.tree.start)[first_leaf:]
        self.leaves = first_leaf + np.flatnonzero(sizes)
        self.lightness = lightness = np.full(round_up(len(left), GRAIN), np.nan)
        lightness[:len(left)] = 0.5 / np.asarray(self.weights)[clusters] if (
            self.method == WARD) else 0.5
        self.lightest, self.n_parts = np.nanmax(lightness), min(first_leaf + 1, MOST_PARTS)

    cdef int join(self, Py_ssize_t kept, Py_ssize_t gone, double distance) except -1 nogil:
        cdef Py_ssize_t j, row = 0, d = self.space.X.d, place = self.places[kept]
        cdef Py_ssize_t node = self.leaves[place // self.index.leaf_size]
        cdef double share = self.weights[gone] / (self.weights[kept] + self.weights[gone])
        cdef double* center = &self.centers[kept, 0]
        if self.method == MEDOID:
            row = self.medoids.join(kept, gone)
        for j in range(d):
            if self.method == MEDOID:
                center[j] = self.space.row(row)[j]
            else:
                center[j] += (self.centers[gone, j] - center[j]) * (
                    0.5 if self.method == MEDIAN else share)
            self.panels[packed_at(place, d, F64_LINE) + j * F64_LINE] = center[j]
        while True:
            for j in range(d):
                self.index.tree.lo[node, j] = min(self.index.tree.lo[node, j], center[j])
                self.index.tree.hi[node, j] = max(self.index.tree.hi[node, j], center[j])
            if not node:
                break
            node = (node - 1) // 2
        self.weights[kept] += self.weights[gone]
        self.changed[kept], self.changed[gone] = self.count, -1
        self.lightness[self.places[gone]] = NAN
        if self.method == WARD:
            self.lightness[place] = 0.5 / self.weights[kept]
        return self.nearest(kept)

    cdef int nearest(self, Py_ssize_t cluster) except -1 nogil:
        cdef Py_ssize_t part, place = self.places[cluster]
        cdef Match best = Match(INFINITY, cluster)
        self.query = cluster
        self.scan(self.leaves[place // self.index.leaf_size], &best)
        cdef double cost = self.leaves_read * self.index.leaf_size * self.space.pair_cost(EXACT)
        for part in range(self.n_parts):
            self.found[part], self.read[part] = best, 0
        self.team.deal(self, self.n_parts, cost)
        self.leaves_read = 0
        for part in range(self.n_parts):
            self.leaves_read += self.read[part]
            if self.found[part].distance < best.distance:
                best = self.found[part]
        self.match = best
        return 0

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Match best = self.found[index]
        self.read[index] = self.visit(self.n_parts - 1 + index, &best, <double*>scratch)
        self.found[index] = best

    cdef Py_ssize_t visit(self, Py_ssize_t node, Match* best, double* scratch) noexcept nogil:
        """Returns how many leaves it read."""
        cdef const double* center = &self.centers[self.query, 0]
        cdef Py_ssize_t near, place = self.places[self.query]
        cdef double[F64_LINE] least
        least[0] = self.index.least(center, center, node, scratch)
        if self.measure.finish and least[0] < INFINITY:
            for near in range(1, F64_LINE):
                least[near] = 0
            kernels.finish(&self.measure, least, F64_LINE)
        if least[0] / (self.lightness[place] + self.lightest) >= best.distance:
            return 0
        if node < self.index.tree.first_leaf:
            near = self.index.tree.start[2 * node + 2] <= place
            return (self.visit(2 * node + 1 + near, best, scratch)
                    + self.visit(2 * node + 2 - near, best, scratch))
        if node != self.leaves[place // self.index.leaf_size]:
            self.scan(node, best)
        return 1

    cdef void scan(self, Py_ssize_t leaf, Match* best) noexcept nogil:
        cdef double[MAX_LEAF] distances
        cdef Py_ssize_t i, start = self.index.tree.start[leaf], place = self.places[self.query]
        cdef Py_ssize_t count = round_up(self.index.tree.stop[leaf] - start, F64_LINE)
        kernels.distances(&self.measure, &self.centers[self.query, 0], 1,
                          &self.panels[start * self.space.X.d], count, distances, 0)
        if start <= place < start + count:
            distances[place - start] = INFINITY
        i = kernels.least_ratio(distances, &self.lightness[start], self.lightness[place], count,
                                &best.distance)
        if i >= 0:
            best.cluster = self.clusters[start + i]


cdef class Medoids(Job):
    """Each row's summed distance to its cluster. Every pair is measured once, when it is joined."""
    cdef Space space
    cdef Team team
    cdef const double[::1] weights
    cdef double[::1] sums
    cdef double[:, ::1] partial
    cdef Py_ssize_t[::1] following, last, sizes, smaller
    cdef int[::1] larger
    cdef Py_ssize_t n_smaller, n_larger, n_parts

    def __init__(self, Space space, weights, Team team):
        self.space, self.weights, self.team = space, weights, team
        self.sums, self.partial = np.zeros(space.n), np.empty((MOST_PARTS, space.n // 2 + 1))
        self.following, self.last = np.full(space.n, -1, np.intp), np.arange(space.n)
        self.sizes, self.smaller = np.ones(space.n, np.intp), np.empty(space.n, np.intp)
        self.larger, self.scratch_bytes = np.empty(space.n, np.intc), space.probe_bytes(GRAIN)

    cdef Py_ssize_t join(self, Py_ssize_t kept, Py_ssize_t gone) except -1 nogil:
        """The medoid of the union; the first row among those that tie."""
        cdef Py_ssize_t i, part, row, medoid = self.space.n
        cdef Py_ssize_t small = kept if self.sizes[kept] < self.sizes[gone] else gone
        cdef double least = INFINITY
        self.n_smaller, self.n_larger = self.sizes[small], self.sizes[kept + gone - small]
        row = small
        for i in range(self.n_smaller):
            self.smaller[i], row = row, self.following[row]
        row = kept + gone - small
        for i in range(self.n_larger):
            self.larger[i], row = row, self.following[row]
        self.n_parts = min(MOST_PARTS, ceil_div(self.n_larger, 8 * STRIP))
        self.team.deal(self, self.n_parts, self.n_larger * (self.n_smaller + 8.0)
                       * self.space.pair_cost(EXACT))
        for part in range(self.n_parts):
            for i in range(self.n_smaller):
                self.sums[self.smaller[i]] += self.partial[part, i]
        self.following[self.last[kept]], self.last[kept] = gone, self.last[gone]
        self.sizes[kept] += self.sizes[gone]
        for i in range(self.sizes[kept]):
            least = min(least, self.sums[self.member(i)])
        for i in range(self.sizes[kept]):
            if self.sums[self.member(i)] <= least * (1 + 1e-12):
                medoid = min(medoid, self.member(i))
        return medoid

    cdef inline Py_ssize_t member(self, Py_ssize_t i) noexcept nogil:
        return self.larger[i] if i < self.n_larger else self.smaller[i - self.n_larger]

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t first, start, i, j, row, count
        cdef Py_ssize_t stop = (index + 1) * self.n_larger // self.n_parts
        cdef double[GRAIN] weights
        cdef double* partial = &self.partial[index, 0]
        cdef double total
        cdef Probe probe
        for first from 0 <= first < self.n_smaller by GRAIN:
            if first and self.team.stopped():
                return
            probe = self.space.probe(&self.smaller[first], 0, min(GRAIN, self.n_smaller - first),
                                     EXACT, scratch)
            for j in range(probe.count):
                weights[j], partial[first + j] = self.weights[self.smaller[first + j]], 0
            for start from index * self.n_larger // self.n_parts <= start < stop by STRIP:
                count = min(STRIP, stop - start)
                self.space.strip(&probe, &self.larger[start], 0, count)
                for i in range(count):
                    row, total = self.larger[start + i], 0
                    for j in range(probe.count):
                        total += probe.out[i * probe.width + j] * weights[j]
                        partial[first + j] += probe.out[i * probe.width + j] * self.weights[row]
                    self.sums[row] += total
