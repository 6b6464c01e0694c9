"""Picks centres and revises potentials, from upper bounds that are tightened only on demand.

Potentials only fall and eligibility is only lost, so a stale or loose value is still an upper
bound. A leaf is revised when it might hold the leader, and a site is picked once its potential is
exact and no bound leaves room for another winner.
"""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.rows cimport round_up
from peakcore._base.team cimport Team
from peakcore._kde.cloud cimport Sites, bell_rate
from peakcore._simd.dispatch cimport F64_LINE, MAX_LEAF, kernels
from peakcore._metrics.panels cimport unpack_row

from peakcore._base.rows import aligned

TIE = 1e-10
cdef double TIE_SHARE = TIE
cdef enum:
    BATCH = 4


cdef class Picker:
    """`bounds` has one value for each site, which becomes exact after `looseness` tightenings."""
    cdef Sites sites
    cdef Team team
    cdef double accept, reject, rate, reach, first_height, widest_tie
    # The highest exact value seen among eligible sites since the last centre.
    cdef double known
    cdef Py_ssize_t limit, first_leaf
    # For each site. A site that can no longer be picked has a bound of -inf. `nearest` is
    # D² - 1 to the nearest centre, and at most 0, so that untouched memory needs no filling.
    cdef double[::1] bounds, cuts, nearest
    cdef unsigned char[::1] looseness
    # For each node: its highest value, and the least rank of any site that may tie with that.
    cdef double[::1] tops
    cdef Py_ssize_t[::1] least_ranks
    # For each leaf, how many centres it has been revised for.
    cdef Py_ssize_t[::1] revised
    # For each centre.
    cdef readonly Py_ssize_t count
    cdef double[:, ::1] centers
    cdef double[::1] heights
    cdef Py_ssize_t[::1] ranks
    cdef double[::1] scratch
    # The search under way: the lowest value of interest, and what has been found.
    cdef double floor
    cdef Py_ssize_t found_leaf, found, n_leaders
    cdef Py_ssize_t[::1] leaders
    cdef int sought
    cdef readonly int blocking

    def __init__(self, Sites sites, bounds, int looseness, rules, Team team):
        cdef Py_ssize_t padded = round_up(sites.n, F64_LINE)
        self.sites, self.team, self.first_leaf = sites, team, sites.n_leaves - 1
        self.accept, self.reject, self.limit = rules.accept, rules.reject, sites.n
        if rules.n_clusters is not None:
            self.accept, self.reject, self.limit = TIE, TIE, min(rules.n_clusters, sites.n)
        self.rate = bell_rate() / rules.squash ** 2
        # Beyond this D², a centre cuts off under 2⁻⁶⁰ of its height and bars no site.
        self.reach = max(1.0, 60 / self.rate)
        self.bounds, self.widest_tie, self.known = bounds, 2 * TIE * bounds.max(), -INFINITY
        self.cuts, self.nearest = np.zeros(padded), np.zeros(padded)
        self.looseness = np.full(sites.n, looseness, np.uint8)
        self.tops = np.full(2 * sites.n_leaves - 1, INFINITY)
        self.least_ranks = np.zeros(2 * sites.n_leaves - 1, np.intp)
        self.revised = np.full(sites.n_leaves, -1, np.intp)
        self.centers, self.heights = np.empty((16, sites.d)), np.empty(16)
        self.ranks = np.empty(16, np.intp)
        self.scratch = aligned(MAX_LEAF * (BATCH + sites.d) + BATCH * sites.d, np.float64)

    def chosen(self):
        """The centres so far: their ranks, coordinates and heights."""
        return (np.array(self.ranks[:self.count]), np.array(self.centers[:self.count]),
                np.array(self.heights[:self.count]))

    def advance(self):
        """Pick centres until done (False) or until a site of looseness `blocking` leads (True)."""
        cdef bint blocked = False, done = False
        while not (blocked or done or self.count == self.limit):
            self.make_room()
            with nogil:
                while self.count < min(self.limit, self.heights.shape[0]):
                    done = not self.find_winner() or self.team.stopped()
                    blocked = not done and self.looseness[self.found]
                    if done or blocked:
                        break
                    self.take()
            self.team.check()
        if blocked:
            self.blocking = self.looseness[self.found]
        return blocked

    def settle_for(self, Py_ssize_t site):
        """Pick a site of exact potential, although some bounds may be above it."""
        self.make_room()
        self.found, self.found_leaf = site, np.searchsorted(self.sites.edges, site, "right") - 1
        self.take()

    def margins(self, centers, heights, const double[::1] bars):
        """Follow centres that were picked elsewhere. For each site, the most by which its value
        exceeds bars[i], a falling sequence, while it is eligible after i centres."""
        cdef double[::1] margins = np.full(self.sites.n, -INFINITY)
        cdef Py_ssize_t leaf, site, step, last = bars.shape[0] - 1
        self.centers, self.heights, self.first_height = centers.copy(), heights.copy(), heights[0]
        with nogil:
            for leaf in range(self.sites.n_leaves):
                for step in range(last + 1):
                    # Until a centre comes near, the values stand and the bars only fall.
                    if (0 < step < last
                            and self.sites.gap(leaf, &self.centers[step, 0]) > self.reach):
                        continue
                    self.count = step
                    self.revise(leaf)
                    if self.tops[self.first_leaf + leaf] < bars[last]:
                        break
                    for site in range(self.sites.edges[leaf], self.sites.edges[leaf + 1]):
                        margins[site] = max(margins[site], self.value(site) - bars[step])
        self.team.check()
        return np.asarray(margins)

    def make_room(self):
        if self.count == self.heights.shape[0]:
            self.ranks, self.centers, self.heights = [np.concatenate([a, a]) for a in self.chosen()]

    def leading(self, Py_ssize_t count, int looseness):
        """Up to `count` of the highest eligible sites of this looseness, in order of position."""
        self.leaders, self.n_leaders, self.sought = np.empty(count, np.intp), 0, looseness
        self.floor = -INFINITY
        with nogil:
            self.gather(0)
        leaders = np.asarray(self.leaders[:self.n_leaders])
        # The site that blocks may be the first of many ties, and not among the highest.
        if self.n_leaders == count and looseness == self.looseness[self.found] > 0:
            leaders[0] = leaders[0] if self.found in leaders else self.found
        leaders.sort()
        return leaders

    def tighten(self, const Py_ssize_t[::1] sites, const double[:] bounds, int looseness):
        """Replace the bounds of some sites, given in order."""
        cdef Py_ssize_t i, leaf = 0
        for i in range(sites.shape[0]):
            self.bounds[sites[i]], self.looseness[sites[i]] = bounds[i], looseness
            while self.sites.edges[leaf + 1] <= sites[i]:
                leaf += 1
            if i + 1 == sites.shape[0] or sites[i + 1] >= self.sites.edges[leaf + 1]:
                self.rescan(leaf)
        for i in range(sites.shape[0] if looseness == 0 else 0):
            self.known = max(self.known, self.value(sites[i]))

    cdef inline double value(self, Py_ssize_t site) noexcept nogil:
        return self.bounds[site] - self.cuts[site]

    cdef bint find_winner(self) noexcept nogil:
        """Leave in `found` the next centre, or the loose site that keeps it from being known."""
        self.floor = -INFINITY
        self.find_top(0)
        if self.floor == -INFINITY:
            return False
        cdef double top = self.floor
        cdef Py_ssize_t leader = self.sites.edges[self.found_leaf]
        while self.value(leader) < top:
            leader += 1
        self.found = leader
        if not self.looseness[leader]:
            self.known = top
        # The highest potential lies between `known` and `top`. If the first site that may tie with
        # it certainly does, its exact value is not needed: a plateau costs no more than a peak.
        cdef double tie = TIE_SHARE * (self.first_height if self.count else self.known)
        if self.known >= top - tie:
            self.floor = self.known - tie
            self.find_first_tie(0)
            if not self.looseness[self.found] and self.value(self.found) < top - tie:
                self.found = leader
        return True

    cdef void find_top(self, Py_ssize_t node) noexcept nogil:
        if self.tops[node] <= self.floor:
            return
        if node >= self.first_leaf:
            self.revise(node - self.first_leaf)
            if self.tops[node] > self.floor:
                self.floor, self.found_leaf = self.tops[node], node - self.first_leaf
            return
        cdef bint right = self.tops[2 * node + 2] > self.tops[2 * node + 1]
        self.find_top(2 * node + 1 + right)
        self.find_top(2 * node + 2 - right)

    cdef void find_first_tie(self, Py_ssize_t node) noexcept nogil:
        cdef Py_ssize_t site, leaf = node - self.first_leaf
        if self.tops[node] < self.floor or self.least_ranks[node] >= self.sites.ranks[self.found]:
            return
        if leaf >= 0:
            self.revise(leaf)
            for site in range(self.sites.edges[leaf], self.sites.edges[leaf + 1]):
                if (self.value(site) >= self.floor
                        and self.sites.ranks[site] < self.sites.ranks[self.found]):
                    self.found, self.found_leaf = site, leaf
            return
        cdef bint right = self.least_ranks[2 * node + 2] < self.least_ranks[2 * node + 1]
        self.find_first_tie(2 * node + 1 + right)
        self.find_first_tie(2 * node + 2 - right)

    cdef void gather(self, Py_ssize_t node) noexcept nogil:
        cdef Py_ssize_t site, leaf = node - self.first_leaf
        if self.tops[node] <= self.floor:
            return
        if leaf >= 0:
            self.revise(leaf)
            for site in range(self.sites.edges[leaf], self.sites.edges[leaf + 1]):
                if self.value(site) > self.floor and self.looseness[site] == self.sought:
                    self.admit(site)
            return
        cdef bint right = self.tops[2 * node + 2] > self.tops[2 * node + 1]
        self.gather(2 * node + 1 + right)
        self.gather(2 * node + 2 - right)

    cdef void admit(self, Py_ssize_t site) noexcept nogil:
        """Add a site to the heap of leaders, whose root is the lowest."""
        cdef Py_ssize_t* heap = &self.leaders[0]
        cdef Py_ssize_t child, hole = 0, size = self.leaders.shape[0]
        if self.n_leaders < size:
            hole = self.n_leaders
            self.n_leaders += 1
            while hole and self.value(heap[(hole - 1) // 2]) > self.value(site):
                heap[hole] = heap[(hole - 1) // 2]
                hole = (hole - 1) // 2
        else:
            while 2 * hole + 1 < size:
                child = 2 * hole + 1
                child += child + 1 < size and self.value(heap[child + 1]) < self.value(heap[child])
                if self.value(heap[child]) >= self.value(site):
                    break
                heap[hole] = heap[child]
                hole = child
        heap[hole] = site
        if self.n_leaders == size:
            self.floor = self.value(heap[0])

    cdef void take(self) noexcept nogil:
        self.heights[self.count] = self.value(self.found)
        self.first_height = self.heights[0]
        self.ranks[self.count] = self.sites.ranks[self.found]
        unpack_row(self.sites.leaf_panels(self.found_leaf, &self.scratch[0]),
                   self.found - self.sites.edges[self.found_leaf], self.sites.d,
                   &self.centers[self.count, 0])
        self.bounds[self.found] = -INFINITY
        self.count += 1
        self.known = -INFINITY

    cdef void revise(self, Py_ssize_t leaf) noexcept nogil:
        """Carve out the centres that this leaf has not seen."""
        cdef Py_ssize_t d = self.sites.d, start = self.sites.edges[leaf]
        cdef Py_ssize_t padded = round_up(self.sites.edges[leaf + 1] - start, F64_LINE)
        cdef double* squares = &self.scratch[MAX_LEAF * d]
        cdef double* batch = squares + BATCH * MAX_LEAF
        cdef double[BATCH] heights
        cdef const double* panels = NULL
        cdef Py_ssize_t center, i, n_near = 0
        if self.revised[leaf] == self.count or self.team.stopped():
            return
        for center in range(max(self.revised[leaf], 0), self.count):
            if self.sites.gap(leaf, &self.centers[center, 0]) <= self.reach:
                for i in range(d):
                    batch[n_near * d + i] = self.centers[center, i]
                heights[n_near] = self.heights[center]
                n_near += 1
            if n_near == BATCH or (n_near and center == self.count - 1):
                if panels == NULL:
                    panels = self.sites.leaf_panels(leaf, &self.scratch[0])
                kernels.squares(batch, n_near, panels, padded, d, self.sites.column_scale,
                                squares, MAX_LEAF)
                for i in range(n_near):
                    kernels.carve(squares + i * MAX_LEAF, padded, self.rate, heights[i],
                                  &self.cuts[start], &self.nearest[start])
                n_near = 0
        # The first centre also sets the height that eligibility is measured against.
        if panels != NULL or self.revised[leaf] <= 0:
            self.rescan(leaf)
        self.revised[leaf] = self.count

    cdef void rescan(self, Py_ssize_t leaf) noexcept nogil:
        """Drop the leaf's ineligible sites, and update its summary and those above it."""
        cdef Py_ssize_t start = self.sites.edges[leaf], stop = self.sites.edges[leaf + 1]
        cdef Py_ssize_t site, least_rank = self.sites.n, node = self.first_leaf + leaf
        cdef double* bounds = &self.bounds[0]
        cdef const double* cuts = &self.cuts[0]
        cdef const double* nearest = &self.nearest[0]
        cdef double q, top = -INFINITY
        cdef double first = self.first_height, accept = self.accept, reject = self.reject
        if self.count:
            for site in range(start, stop):
                q = (bounds[site] - cuts[site]) / first
                bounds[site] = bounds[site] if (q > accept) | (
                    (q > reject) & (nearest[site] >= q * (q - 2))) else -INFINITY
        for site in range(start, stop):
            top = max(top, bounds[site] - cuts[site])
        for site in range(start, stop):
            if bounds[site] - cuts[site] >= top - self.widest_tie:
                least_rank = min(least_rank, self.sites.ranks[site])
        self.tops[node] = top
        self.least_ranks[node] = least_rank if top > -INFINITY else self.sites.n
        while node:
            node = (node - 1) // 2
            self.tops[node] = max(self.tops[2 * node + 1], self.tops[2 * node + 2])
            self.least_ranks[node] = min(self.least_ranks[2 * node + 1],
                                         self.least_ranks[2 * node + 2])
