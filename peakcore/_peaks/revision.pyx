"""Potentials less the centres picked so far, revised a leaf at a time and only on demand.

Potentials only fall and eligibility is only lost, so a stale or loose value is still an upper
bound.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memcpy

from peakcore._base cimport costs
from peakcore._base.heap cimport Heap, HeapEntry, heap_pop, heap_push
from peakcore._base.matrix cimport Buffer, round_up
from peakcore._base.team cimport Job, Team
from peakcore._kde.sites cimport Sites, kernel_rate
from peakcore._simd.dispatch cimport F64_LINE, MAX_LEAF, kernels

# Potentials tie within this share of the first centre's.
TIE = 1e-10

cdef enum:
    BATCH = 4
    # Among so many leaves, the leading ones are revised on threads, up to so many at once.
    MANY_LEAVES = 256
    MOST_AT_ONCE = 1024
    NO_RANK = 0x7fffffff


cdef class Revision:
    """It takes over `bounds`, which has a value for each site."""

    def __init__(self, Sites sites, bounds, rules, Team team):
        self.sites, self.team, self.first_leaf = sites, team, sites.n_leaves - 1
        self.accept, self.reject = rules.accept, rules.reject
        if rules.n_clusters is not None:
            self.accept = self.reject = TIE
        self.rate = kernel_rate() / rules.squash ** 2
        # Beyond this D², a centre cuts off under 2⁻⁶⁰ of its height and bars no site.
        self.reach = max(1.0, 60 / self.rate)
        self.bounds, self.widest_tie = bounds, 2 * TIE * bounds.max()
        self.cuts = np.zeros(round_up(sites.n, F64_LINE))
        self.nearest = np.zeros(round_up(sites.n, F64_LINE))
        self.tops = np.full(2 * sites.n_leaves - 1, INFINITY)
        self.least_ranks = np.zeros(2 * sites.n_leaves - 1, np.intp)
        self.revised = np.full(sites.n_leaves, -1, np.intp)
        self.meetings = np.zeros((sites.n_leaves, 2), np.intp)
        self.scratch_bytes = (MAX_LEAF * (BATCH + sites.d) + BATCH * sites.d) * sizeof(double)
        if sites.n_leaves >= MANY_LEAVES or costs.prefers("threads", False):
            self.leaders = Subtraction.of(self, np.empty(sites.n_leaves, np.intp))
            self.frontier = Buffer(sites.n_leaves * sizeof(HeapEntry))

    def close_share(self):
        """Of the pairs of a leaf and a centre that have met."""
        n_met, n_close = np.sum(self.meetings, axis=0)
        return n_close / max(n_met, 1)

    def resume(self, Revision earlier, kept):
        """Go on from another's centres, on some of its sites, which it has revised for all."""
        np.asarray(self.cuts)[:len(kept)] = np.asarray(earlier.cuts)[kept]
        np.asarray(self.nearest)[:len(kept)] = np.asarray(earlier.nearest)[kept]
        self.centers, self.heights, self.count = earlier.centers, earlier.heights, earlier.count
        self.revised[:], self.widest_tie = self.count, earlier.widest_tie
        for leaf in range(self.sites.n_leaves):
            self.rescan(leaf)

    def subtract_all(self):
        """Revise every site at once, on threads. Only `resume` may follow."""
        Subtraction.of(self, np.arange(self.sites.n_leaves)).run(self.sites.n_leaves)

    def margins(self, centers, heights, const double[::1] bars):
        """Follow centres that were picked elsewhere. For each site, the most by which its value
        exceeds bars[i], a falling sequence, while it is eligible after i centres."""
        cdef double[::1] margins = np.full(self.sites.n, -INFINITY)
        cdef Buffer scratch = Buffer(self.scratch_bytes)
        cdef Py_ssize_t leaf, site, step, last = bars.shape[0] - 1
        self.centers, self.heights = centers.copy(), heights.copy()
        with nogil:
            for leaf in range(self.sites.n_leaves):
                for step in range(last + 1):
                    # Until a centre comes near, the values stand and the bars only fall.
                    if (0 < step < last
                            and self.sites.gap(leaf, &self.centers[step, 0]) > self.reach):
                        continue
                    self.count = step
                    self.revise(leaf, <double*>scratch.data)
                    if self.tops[self.first_leaf + leaf] < bars[last]:
                        break
                    for site in range(self.sites.edges[leaf], self.sites.edges[leaf + 1]):
                        margins[site] = max(margins[site], self.value(site) - bars[step])
        self.team.check()
        return np.asarray(margins)

    cdef int revise_leaders(self) except -1 nogil:
        """Until the highest leaf is up to date. Batches double, so at most half are not needed."""
        cdef Py_ssize_t most = 1
        while self.revise_highest(most, -INFINITY, False):
            most = min(2 * most, MOST_AT_ONCE)
        return 0

    cdef Py_ssize_t revise_highest(self, Py_ssize_t most, double floor,
                                   bint skips) except -1 nogil:
        """So many stale leaves above the floor, on threads. Unless it `skips` those that are up to
        date, it stops at the first. Return how many it revised."""
        if self.leaders is None:
            return 0
        cdef Heap frontier = Heap(<HeapEntry*>self.frontier.data, 0)
        cdef Py_ssize_t* leaves = &(<Subtraction>self.leaders).leaves[0]
        cdef Py_ssize_t i, node, count = 0
        heap_push(&frontier, -self.tops[0], 0)
        while count < most and frontier.size and frontier.entries[0].key < -floor:
            node = heap_pop(&frontier).item
            while node < self.first_leaf:
                node = 2 * node + 1 + (self.tops[2 * node + 2] > self.tops[2 * node + 1])
                heap_push(&frontier, -self.tops[sibling(node)], sibling(node))
            if self.revised[node - self.first_leaf] < self.count:
                leaves[count], count = node - self.first_leaf, count + 1
            elif not skips:
                break
        if count:
            (<Subtraction>self.leaders).run(count)
        for i in range(count):
            self.pass_up(leaves[i])
        return count

    cdef void revise(self, Py_ssize_t leaf, double* scratch) noexcept nogil:
        if self.revised[leaf] < self.count and not self.team.stopped():
            if self.renew(leaf, scratch):
                self.pass_up(leaf)

    cdef bint renew(self, Py_ssize_t leaf, double* scratch) noexcept nogil:
        """The leaf alone. Return whether it has changed."""
        cdef Py_ssize_t before = self.revised[leaf], n_close = self.subtract(leaf, scratch)
        self.meetings[leaf, 0] += self.count - max(before, 0)
        self.meetings[leaf, 1] += n_close
        # The first centre also sets the height that eligibility is measured against.
        if n_close or before <= 0:
            self.summarise(leaf)
        return n_close or before <= 0

    cdef Py_ssize_t subtract(self, Py_ssize_t leaf, double* scratch) noexcept nogil:
        """Those centres that the leaf has not seen. Return how many were close enough to count."""
        cdef Py_ssize_t d = self.sites.d, start = self.sites.edges[leaf]
        cdef Py_ssize_t padded = round_up(self.sites.edges[leaf + 1] - start, F64_LINE)
        cdef double* squares = scratch + MAX_LEAF * d
        cdef double* batch = squares + BATCH * MAX_LEAF
        cdef double[BATCH] heights
        cdef const double* panels = NULL
        cdef Py_ssize_t center, i, n_batched = 0, n_close = 0
        for center in range(max(self.revised[leaf], 0), self.count):
            if padded and self.sites.gap(leaf, &self.centers[center, 0]) <= self.reach:
                memcpy(batch + n_batched * d, &self.centers[center, 0], d * sizeof(double))
                heights[n_batched] = self.heights[center]
                n_batched += 1
            if n_batched == BATCH or (n_batched and center == self.count - 1):
                if panels == NULL:
                    panels = self.sites.leaf_panels(leaf, scratch)
                self.sites.space.distances(batch, n_batched, panels, padded, squares, MAX_LEAF)
                for i in range(n_batched):
                    kernels.subtract_peak(squares + i * MAX_LEAF, padded, self.rate, heights[i],
                                          &self.cuts[start], &self.nearest[start])
                n_close, n_batched = n_close + n_batched, 0
        self.revised[leaf] = self.count
        return n_close

    cdef void rescan(self, Py_ssize_t leaf) noexcept nogil:
        self.summarise(leaf)
        self.pass_up(leaf)

    cdef void pass_up(self, Py_ssize_t leaf) noexcept nogil:
        cdef Py_ssize_t node = self.first_leaf + leaf
        while node:
            node = (node - 1) // 2
            self.tops[node] = max(self.tops[2 * node + 1], self.tops[2 * node + 2])
            self.least_ranks[node] = min(self.least_ranks[2 * node + 1],
                                         self.least_ranks[2 * node + 2])

    cdef void summarise(self, Py_ssize_t leaf) noexcept nogil:
        """Drop the leaf's ineligible sites, and find its top."""
        cdef Py_ssize_t start = self.sites.edges[leaf], stop = self.sites.edges[leaf + 1]
        cdef Py_ssize_t site, least_rank = NO_RANK
        cdef double* bounds = &self.bounds[0]
        cdef const double* cuts = &self.cuts[0]
        cdef const double* nearest = &self.nearest[0]
        cdef double q, first, top = -INFINITY, accept = self.accept, reject = self.reject
        cdef bint eligible
        if self.count:
            first = self.heights[0]
            for site in range(start, stop):
                q = (bounds[site] - cuts[site]) / first
                # D ≥ 1 - q, squared. Without branches the loop vectorises.
                eligible = (q > accept) | ((q > reject) & (nearest[site] >= q * (q - 2)))
                bounds[site] = bounds[site] if eligible else -INFINITY
        for site in range(start, stop):
            top = max(top, bounds[site] - cuts[site])
        if top > -INFINITY:
            for site in range(start, stop):
                if bounds[site] - cuts[site] >= top - self.widest_tie:
                    least_rank = min(least_rank, self.sites.ranks[site])
        self.tops[self.first_leaf + leaf] = top
        self.least_ranks[self.first_leaf + leaf] = least_rank


cdef inline Py_ssize_t sibling(Py_ssize_t node) noexcept nogil:
    return ((node - 1) ^ 1) + 1


cdef class Subtraction(Job):
    cdef void* revision  # which may own this job
    cdef Py_ssize_t[::1] leaves

    @staticmethod
    cdef Subtraction of(Revision revision, leaves):
        cdef Subtraction job = Subtraction()
        job.revision, job.leaves = <void*>revision, leaves
        job.scratch_bytes = revision.scratch_bytes
        return job

    cdef int run(self, Py_ssize_t count) except -1 nogil:
        """On the first so many of the leaves."""
        cdef Py_ssize_t i, n_meetings = 0
        for i in range(count):
            n_meetings += (<Revision>self.revision).count - (<Revision>self.revision).revised[
                self.leaves[i]]
        return (<Revision>self.revision).team.parallel_for(self, count, MAX_LEAF * (
            count + n_meetings * costs.direct_kernel((<Revision>self.revision).sites.d)))

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        (<Revision>self.revision).renew(self.leaves[index], <double*>scratch)
