"""Joins clusters that touch, across the busiest border first."""

import numpy as np

from libc.math cimport pow, sqrt

from peakcore._auto.profiles cimport MOST_PROFILED, Point
from peakcore._base cimport costs
from peakcore._base.heap cimport Heap, HeapEntry, heap_pop, heap_push
from peakcore._base.team cimport Job, Team
from peakcore._base.union_find cimport find_root


cdef class Agglomeration(Job):
    """Atoms with sizes, weights and heights, and `landscape.borders` between them. A border's
    priority is its flow over the product of its sides' sizes and their mean height.

    The next few borders are judged ahead, on threads. A verdict stands unless a side has grown."""

    def __init__(self, const Py_ssize_t[:, ::1] pairs, const double[:, ::1] sums,
                 const double[::1] sizes, const double[::1] weights, const double[::1] heights,
                 Team team):
        cdef Py_ssize_t a, i, n = sizes.shape[0], n_borders = 2 * pairs.shape[0]
        self.team, self.buffers, self.size_power = team, [], 1
        self.parents, self.slots = np.arange(n), np.full(n, NONE, np.intp)
        self.merges = np.empty((n, 2), np.intp)
        self.clusters = <Cluster*>self.allocate(n * sizeof(Cluster))
        self.borders = <Border*>self.allocate(n_borders * sizeof(Border))
        self.heap = Heap(<HeapEntry*>self.allocate(2 * n * sizeof(HeapEntry)), 0)
        for a in range(n):
            self.clusters[a] = Cluster(NONE, NONE, NONE, a, 0, 0, NONE, sizes[a], weights[a],
                                       heights[a], 0)
        for i in range(n_borders):
            a = pairs[i // 2, i % 2]
            self.borders[i] = Border(a, pairs[i // 2, 1 - i % 2], self.clusters[a].first_border, 0,
                                     sums[i // 2, 0], sums[i // 2, 1], sums[i // 2, 2],
                                     sums[i // 2, 3], -1)
            self.clusters[a].first_border = i

    cdef void* allocate(self, Py_ssize_t n_bytes) except NULL:
        cdef char[::1] room = np.empty(n_bytes + 8, np.byte)
        self.buffers.append(room)
        return &room[0]

    def run(self, double least_weight):
        """Join each two clusters of which one weighs less, unless they are kept apart. Return each
        atom's root, and the merges in order."""
        cdef Py_ssize_t a, n_batches = 0, n = self.parents.shape[0]
        self.least_weight = least_weight
        with nogil:
            for a in range(n):
                self.renew(a)
            while self.heap.size:
                n_batches += 1
                self.settle_batch(self.judge_batch(n_batches))
            for a in range(n):
                self.parents[a] = find_root(&self.parents[0], a)
        self.team.check()
        return np.asarray(self.parents), np.asarray(self.merges[:self.n_merges])

    cdef Py_ssize_t judge_batch(self, Py_ssize_t number) except -1 nogil:
        """Of two borders of one cluster, only the first is judged: it will usually be crossed."""
        cdef Py_ssize_t count = 0, n_judged = 0
        cdef double n_rows = 0
        cdef Cluster* a
        cdef Cluster* b
        while self.heap.size and count < BATCH:
            self.batch[count], self.verdicts[count] = self.pop(), UNJUDGED
            if self.batch[count].item == NONE:
                continue
            a = self.clusters + self.borders[self.batch[count].item].owner
            b = self.clusters + self.borders[self.batch[count].item].other
            if a.batch != number != b.batch:
                self.judged[n_judged], n_judged = count, n_judged + 1
                n_rows += min(a.size + b.size, MOST_PROFILED)
            a.batch = b.batch = number
            count += 1
        self.team.parallel_for(self, n_judged, costs.profiled_rows(n_rows))
        return count

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef const Border* border = self.borders + self.batch[self.judged[index]].item
        self.verdicts[self.judged[index]] = (KEEP_APART if self.keeps_apart(border, <Point*>scratch)
                                             else JOIN)

    cdef void settle_batch(self, Py_ssize_t count) noexcept nogil:
        """In order of priority, among the borders that its own merges bring up."""
        cdef Py_ssize_t i, time = self.n_merges
        cdef const Border* border
        for i in range(count):
            while self.heap.size and self.heap.entries[0].key < self.batch[i].key:
                self.settle(self.pop(), UNJUDGED)
            border = self.borders + self.batch[i].item
            if max(self.clusters[border.owner].time, self.clusters[border.other].time) > time:
                self.verdicts[i] = UNJUDGED
            self.settle(self.batch[i], self.verdicts[i])

    cdef void settle(self, HeapEntry entry, Verdict verdict) noexcept nogil:
        if entry.item == NONE or self.team.stopped():
            return
        cdef Border* border = self.borders + entry.item
        if border.priority == -entry.key and self.is_unchanged(border):
            border.priority = -1
            if verdict == JOIN or (verdict == UNJUDGED and not self.keeps_apart(border, NULL)):
                self.join(border)
        if self.clusters[border.owner].queued in (NONE, entry.item):
            self.queue(border.owner)

    cdef HeapEntry pop(self) noexcept nogil:
        """The first border and its key, or NONE if that is out of date."""
        cdef HeapEntry entry = heap_pop(&self.heap)
        cdef Py_ssize_t i = self.clusters[entry.item].queued
        if i == NONE or self.borders[i].priority != -entry.key:
            return HeapEntry(entry.key, NONE)
        self.clusters[entry.item].queued = NONE
        if not self.is_unchanged(self.borders + i):
            self.queue(entry.item)
            return HeapEntry(entry.key, NONE)
        return HeapEntry(entry.key, i)

    cdef bint keeps_apart(self, const Border* border, Point* room) noexcept nogil:
        return min(self.clusters[border.owner].weight,
                   self.clusters[border.other].weight) >= self.least_weight

    cdef void join(self, const Border* border) noexcept nogil:
        cdef Py_ssize_t kept = border.owner, gone = border.other
        cdef Cluster* a = self.clusters + kept
        cdef Cluster* b = self.clusters + gone
        cdef double share = b.size / (a.size + b.size)
        a.section = max(a.section + share * (b.section - a.section), border.flow)
        a.height += share * (b.height - a.height)
        a.size, a.weight = a.size + b.size, a.weight + b.weight
        self.clusters[a.last_atom].next_atom, a.last_atom = gone, b.last_atom
        self.borders[a.last_border].next = b.first_border
        self.merges[self.n_merges, 0], self.merges[self.n_merges, 1] = kept, gone
        self.parents[gone], self.n_merges = kept, self.n_merges + 1
        a.time = b.time = self.n_merges
        b.first_border = b.queued = NONE
        self.renew(kept)

    cdef void renew(self, Py_ssize_t owner) noexcept nogil:
        """Leave a cluster one record for each neighbour, and queue the best."""
        cdef Cluster* a = self.clusters + owner
        cdef Py_ssize_t i = a.first_border, following
        cdef Border* border
        cdef Border* kept
        cdef const Cluster* b
        a.first_border = a.last_border = NONE
        while i != NONE:
            border = self.borders + i
            following, border.priority = border.next, -1
            border.other = find_root(&self.parents[0], border.other)
            if self.slots[border.other] != NONE:
                kept = self.borders + self.slots[border.other]
                kept.edges, kept.flow = kept.edges + border.edges, kept.flow + border.flow
                kept.gap = min(kept.gap, border.gap)
                kept.clearance = min(kept.clearance, border.clearance)
            elif border.other != owner:
                self.slots[border.other], border.next, a.first_border = i, a.first_border, i
                a.last_border = i if a.last_border == NONE else a.last_border
            i = following
        i = a.first_border
        while i != NONE:
            border = self.borders + i
            self.slots[border.other], border.owner, border.time = NONE, owner, self.n_merges
            if self.n_merges or owner < border.other:
                b = self.clusters + border.other
                border.priority = border.flow / (
                    sqrt(a.height * b.height) * pow(a.size * b.size, self.size_power))
            i = border.next
        self.queue(owner)

    cdef void queue(self, Py_ssize_t owner) noexcept nogil:
        cdef Py_ssize_t best = NONE, i = self.clusters[owner].first_border
        cdef double highest = -1
        while i != NONE:
            if self.borders[i].priority > highest and self.is_unchanged(self.borders + i):
                best, highest = i, self.borders[i].priority
            i = self.borders[i].next
        self.clusters[owner].queued = best
        if best != NONE:
            heap_push(&self.heap, -highest, owner)
