"""The nearest cluster, among those that a point stands for."""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memcpy

from peakcore._base.atomics cimport RELAXED, fetch_add
from peakcore._base.matrix cimport Buffer, ceil_div, lowest_bit, round_up
from peakcore._base.team cimport Team
from peakcore._hierarchy.merging cimport Match
from peakcore._metrics.panels cimport Panels, pack_row, unpack_row
from peakcore._metrics.space cimport EXACT, Space
from peakcore._neighbors.index cimport Index
from peakcore._neighbors.traversal cimport Traversal, level_of
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, MAX_LEAF, kernels

from peakcore._base.slices import take

cdef enum:
    MANY_BLOCKS = 256
    WORTH_A_PART = 1000  # nanoseconds
    LEAF_FETCH = 3  # Fetching a leaf takes as long as measuring it for so many places.


cdef class CenterTree(Traversal):
    def __init__(self, Space space, divisors, bint squares, Team team):
        self.index = Index(space, team, leaf_size=32 if space.d <= 4 else GRAIN if space.d < 8
                           else MAX_LEAF)
        self.tree, self.first_leaf, self.team = self.index.tree, self.index.tree.first_leaf, team
        measured = self.index.space if squares else space.on(self.index.space.points)
        self.panels = Panels(measured, None, team)
        self.leaves, self.leaves_a_search = self.tree.filled_leaves(), 1
        self.divisors = padded = np.empty(round_up(space.n, GRAIN))
        padded[space.n:] = np.nan
        self.largest_divisors = self.tree.node_extremes(
            take(divisors, self.index.order, team, padded[:space.n]), True)
        self.part_matches = Buffer(MANY_BLOCKS * BATCH * sizeof(Match))
        self.scratch_bytes = self.index.scratch_bytes + sizeof(double) * (
            BATCH * MAX_LEAF + (2 * BATCH + 2) * space.d)

    cdef bint move(self, Py_ssize_t place, const double* center) noexcept nogil:
        cdef Py_ssize_t j, leaf = self.leaves[place // self.index.leaf_size]
        cdef bint is_inside = True
        pack_row(self.panels.values, place, self.tree.d, center)
        for j in range(self.tree.d):
            is_inside &= self.tree.lo[leaf, j] <= center[j] <= self.tree.hi[leaf, j]
        return not is_inside

    cdef void enclose(self, Py_ssize_t place, const double* center) noexcept nogil:
        cdef Py_ssize_t j, node = self.leaves[place // self.index.leaf_size]
        cdef bint grows = True
        while grows:
            grows = False
            for j in range(self.tree.d):
                grows |= not self.tree.lo[node, j] <= center[j] <= self.tree.hi[node, j]
                self.tree.lo[node, j] = min(self.tree.lo[node, j], center[j])
                self.tree.hi[node, j] = max(self.tree.hi[node, j], center[j])
            grows, node = grows and node > 0, (node - 1) // 2

    cdef double search_cost(self) noexcept nogil:
        return self.leaves_a_search * (50 + self.index.leaf_size * (
            0.3 + self.panels.space.pair_cost(EXACT)))

    cdef int search(self, const Py_ssize_t* places, Py_ssize_t count,
                    Match* matches) except -1 nogil:
        """Their own leaves first, and then each subtree with that match to beat."""
        cdef Py_ssize_t i, part, n_batches = ceil_div(count, BATCH)
        cdef const Match* found = <Match*>self.part_matches.data
        cdef double cost = (count + LEAF_FETCH) * self.search_cost()
        self.places, self.count, self.matches, self.n_parts = places, count, matches, 1
        self.in_own_leaves, self.leaves_read = True, 0
        self.team.parallel_for(self, n_batches, count * self.search_cost() / self.leaves_a_search)
        # The leaves that are read lie together, so most parts end at their first box.
        while 2 * self.n_parts <= min(cost / n_batches / WORTH_A_PART,
                                      <double>min(MANY_BLOCKS // n_batches, self.first_leaf + 1)):
            self.n_parts *= 2
        self.in_own_leaves = False
        self.team.parallel_for(self, n_batches * self.n_parts, cost)
        self.leaves_a_search = 1 + self.leaves_read / <double>count
        if self.n_parts > 1:
            for part in range(self.n_parts):
                for i in range(count):
                    if found[part * count + i].distance < matches[i].distance:
                        matches[i] = found[part * count + i]
        return 0

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Batch batch
        cdef Py_ssize_t leaf, part = index % self.n_parts, first = index // self.n_parts * BATCH
        cdef Py_ssize_t root = self.n_parts - 1 + part, d = self.tree.d
        cdef int i, count = min(BATCH, self.count - first)
        cdef unsigned same_leaf = 0
        cdef Match* out = self.matches
        batch.places, batch.leaves_read = self.places + first, 0
        batch.scratch = <double*>scratch
        batch.centers = batch.scratch + BATCH * (MAX_LEAF + d)
        for i in range(count):
            unpack_row(self.panels.values, batch.places[i], d, batch.centers + i * d)
        if self.in_own_leaves:
            for i in range(count):
                batch.best[i], same_leaf = Match(INFINITY, batch.places[i]), same_leaf | 1u << i
                leaf = self.leaves[batch.places[i] // self.index.leaf_size]
                if i + 1 == count or batch.places[i + 1] >= self.tree.stop[leaf]:
                    self.scan(&batch, leaf, same_leaf)
                    same_leaf = 0
        else:
            memcpy(batch.best, self.matches + first, count * sizeof(Match))
            self.frame(&batch, count)
            batch.active[level_of(root)] = (1ull << count) - 1
            self.traverse(&batch, root)
            fetch_add(&self.leaves_read, batch.leaves_read, RELAXED)
            if self.n_parts > 1:
                out = <Match*>self.part_matches.data + part * self.count
        memcpy(out + first, batch.best, count * sizeof(Match))

    cdef void frame(self, Batch* batch, int count) noexcept nogil:
        cdef Py_ssize_t i, j, d = self.tree.d
        batch.lo = batch.hi = batch.centers
        if count > 1:
            batch.lo, batch.hi = batch.centers + BATCH * d, batch.centers + (BATCH + 1) * d
            for j in range(d):
                batch.lo[j] = batch.hi[j] = batch.centers[j]
                for i in range(1, count):
                    batch.lo[j] = min(batch.lo[j], batch.centers[i * d + j])
                    batch.hi[j] = max(batch.hi[j], batch.centers[i * d + j])
        batch.own_reach = batch.farthest = 0
        for i in range(count):
            batch.farthest = max(batch.farthest, batch.best[i].distance)
            batch.own_reach = max(batch.own_reach,
                                  batch.best[i].distance * self.divisors[batch.places[i]])

    cdef double gap(self, Batch* batch, const double* lo, const double* hi,
                    Py_ssize_t node) noexcept nogil:
        cdef double least = self.index.lower_bound(lo, hi, node,
                                                   batch.centers + (BATCH + 2) * self.tree.d)
        if self.panels.space.measure.finish and least < INFINITY:
            return self.panels.space.to_distance(least)
        return least

    cdef bint prune(self, void* query, Py_ssize_t node) noexcept nogil:
        cdef Batch* batch = <Batch*>query
        cdef int i, level = level_of(node)
        cdef unsigned kept = 0, left = batch.active[level]
        cdef double largest = self.largest_divisors[node]
        cdef const double* center
        if left & (left - 1) and (self.gap(batch, batch.lo, batch.hi, node)
                                  > batch.own_reach + batch.farthest * largest):
            return True
        while left:
            i, left = lowest_bit(left), left & (left - 1)
            center = batch.centers + i * self.tree.d
            if self.tree.start[node] <= batch.places[i] < self.tree.stop[node]:
                kept |= <unsigned>(node < self.first_leaf) << i
            elif self.gap(batch, center, center, node) / (
                    self.divisors[batch.places[i]] + largest) < batch.best[i].distance:
                kept |= 1u << i
        batch.active[level + 1] = kept
        return not kept

    cdef bint right_first(self, void* query, Py_ssize_t node) noexcept nogil:
        return self.tree.start[2 * node + 2] <= (<Batch*>query).places[0]

    cdef void base_case(self, void* query, Py_ssize_t leaf) noexcept nogil:
        self.scan(<Batch*>query, leaf, (<Batch*>query).active[level_of(leaf) + 1])

    cdef void scan(self, Batch* batch, Py_ssize_t leaf, unsigned chosen) noexcept nogil:
        cdef int[BATCH] listed
        cdef Py_ssize_t i, j, place, d = self.tree.d, count = 0, start = self.tree.start[leaf]
        cdef Py_ssize_t width = round_up(self.tree.stop[leaf] - start, F64_LINE)
        cdef double* distances = batch.scratch
        cdef double* centers = distances + BATCH * MAX_LEAF
        while chosen:
            listed[count], chosen = lowest_bit(chosen), chosen & (chosen - 1)
            for j in range(d):
                centers[count * d + j] = batch.centers[listed[count] * d + j]
            count += 1
        self.panels.distances(centers, count, start, width, distances, width)
        for i in range(count):
            place = batch.places[listed[i]]
            if start <= place < start + width:
                distances[i * width + place - start] = INFINITY
            j = kernels.least_ratio(distances + i * width, &self.divisors[start],
                                    self.divisors[place], width, &batch.best[listed[i]].distance)
            if j >= 0:
                batch.best[listed[i]].cluster = start + j
        batch.leaves_read += count
