"""Picks centres from upper bounds on the potentials, which are tightened only on demand.

A leaf is revised when it might hold the leader, and a site is picked once its potential is exact
and no bound leaves room for another winner.
"""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.heap cimport Heap, HeapEntry, heap_push, heap_replace_first
from peakcore._base.matrix cimport Buffer
from peakcore._base.team cimport Team
from peakcore._kde.sites cimport Sites
from peakcore._metrics.panels cimport unpack_row
from peakcore._neighbors.traversal cimport Traversal
from peakcore._peaks.revision cimport Revision

from peakcore._peaks.revision import TIE

cdef double TIE_SHARE = TIE
cdef Py_ssize_t FEW_STALE = 32  # leaves

# The lowest value of interest, and the site that has been found so far.
cdef struct Quest:
    double floor
    Py_ssize_t leaf, site
    double* scratch


cdef class Highest(Traversal):
    """Raises the floor to the highest value, and finds its leaf."""
    cdef Revision revision

    def __init__(self, Revision revision):
        self.revision, self.first_leaf = revision, revision.first_leaf

    cdef bint prune(self, void* quest, Py_ssize_t node) noexcept nogil:
        return self.revision.tops[node] <= (<Quest*>quest).floor

    cdef bint right_first(self, void* quest, Py_ssize_t node) noexcept nogil:
        return self.revision.tops[2 * node + 2] > self.revision.tops[2 * node + 1]

    cdef void base_case(self, void* query, Py_ssize_t node) noexcept nogil:
        cdef Quest* quest = <Quest*>query
        self.revision.revise(node - self.first_leaf, quest.scratch)
        if self.revision.tops[node] > quest.floor:
            quest.floor, quest.leaf = self.revision.tops[node], node - self.first_leaf


cdef class FirstTie(Highest):
    """Finds the site of least rank that reaches the floor."""

    cdef bint prune(self, void* query, Py_ssize_t node) noexcept nogil:
        cdef Quest* quest = <Quest*>query
        return (self.revision.tops[node] < quest.floor
                or self.revision.least_ranks[node] >= self.revision.sites.ranks[quest.site])

    cdef bint right_first(self, void* quest, Py_ssize_t node) noexcept nogil:
        return self.revision.least_ranks[2 * node + 2] < self.revision.least_ranks[2 * node + 1]

    cdef void base_case(self, void* query, Py_ssize_t node) noexcept nogil:
        cdef Quest* quest = <Quest*>query
        cdef const Py_ssize_t* ranks = &self.revision.sites.ranks[0]
        cdef Py_ssize_t site, leaf = node - self.first_leaf
        self.revision.revise(leaf, quest.scratch)
        for site in range(self.revision.sites.edges[leaf], self.revision.sites.edges[leaf + 1]):
            if self.revision.value(site) >= quest.floor and ranks[site] < ranks[quest.site]:
                quest.site, quest.leaf = site, leaf


cdef class Leaders(Highest):
    """Gathers the `count` highest sites of one looseness. The lowest of those sets the floor."""
    cdef const unsigned char[::1] looseness
    cdef int sought
    cdef Py_ssize_t count
    cdef Heap heap
    # The search gives up once it has had to revise so many leaves by itself.
    cdef Py_ssize_t n_stale, most_stale

    cdef bint prune(self, void* quest, Py_ssize_t node) noexcept nogil:
        return self.n_stale > self.most_stale or Highest.prune(self, quest, node)

    cdef void base_case(self, void* query, Py_ssize_t node) noexcept nogil:
        cdef Quest* quest = <Quest*>query
        cdef Py_ssize_t site, leaf = node - self.first_leaf
        if self.revision.revised[leaf] < self.revision.count:
            self.n_stale += 1
        self.revision.revise(leaf, quest.scratch)
        for site in range(self.revision.sites.edges[leaf], self.revision.sites.edges[leaf + 1]):
            if self.revision.value(site) > quest.floor and self.looseness[site] == self.sought:
                if self.heap.size < self.count:
                    heap_push(&self.heap, self.revision.value(site), site)
                else:
                    heap_replace_first(&self.heap, self.revision.value(site), site)
                if self.heap.size == self.count:
                    quest.floor = self.heap.entries[0].key


cdef class Picker:
    """`bounds` has one value for each site, which becomes exact after `looseness` tightenings."""
    cdef readonly Revision revision
    cdef object rules
    cdef Team team
    cdef Highest highest
    cdef FirstTie first_tie
    cdef Buffer scratch
    cdef unsigned char[::1] looseness
    cdef Py_ssize_t[::1] center_ranks
    cdef Py_ssize_t limit
    # The next centre or the site in its way, and the highest exact value since the last centre.
    cdef Quest winner
    cdef double known
    cdef readonly bint done

    def __init__(self, Sites sites, bounds, int looseness, rules, Team team):
        self.rules, self.team, self.known = rules, team, -INFINITY
        self.limit = min(rules.n_clusters or sites.n, sites.n)
        self.search(Revision(sites, bounds, rules, team), looseness)
        self.revision.centers, self.revision.heights = np.empty((16, sites.d)), np.empty(16)
        self.center_ranks = np.empty(16, np.intp)
        self.scratch = Buffer(self.revision.scratch_bytes)
        self.winner.scratch = <double*>self.scratch.data

    cdef search(self, Revision revision, int looseness):
        self.revision = revision
        self.highest, self.first_tie = Highest(revision), FirstTie(revision)
        self.looseness = np.full(revision.sites.n, looseness, np.uint8)

    @property
    def count(self):
        return self.revision.count

    @property
    def blocking(self):
        """The looseness of the site that stopped `advance`."""
        return self.looseness[self.winner.site]

    def chosen(self):
        """The centres so far: their ranks, coordinates and heights."""
        count = self.revision.count
        return (np.array(self.center_ranks[:count]), np.array(self.revision.centers[:count]),
                np.array(self.revision.heights[:count]))

    def advance(self, Py_ssize_t until=0):
        """Pick centres until `done`, or until there are so many. True if a loose site stops
        that."""
        cdef Py_ssize_t goal = min(until or self.limit, self.limit)
        cdef bint blocked = False
        while not (blocked or self.done or self.revision.count >= goal):
            self.make_room()
            with nogil:
                while self.revision.count < min(goal, self.center_ranks.shape[0]):
                    self.revision.revise_leaders()
                    self.done = not self.find_winner() or self.team.stopped()
                    blocked = not self.done and self.looseness[self.winner.site]
                    if self.done or blocked:
                        break
                    self.take()
            self.team.check()
        self.done |= self.revision.count == self.limit
        return blocked

    def leading(self, Py_ssize_t count, int looseness):
        """Up to `count` of the highest eligible sites of this looseness, in order of position."""
        cdef Leaders search = Leaders(self.revision)
        cdef Buffer room = Buffer(count * sizeof(HeapEntry))
        cdef Quest quest = Quest(floor=-INFINITY, leaf=0, site=0, scratch=self.winner.scratch)
        cdef Py_ssize_t ahead = FEW_STALE
        search.looseness, search.sought, search.count = self.looseness, looseness, count
        search.most_stale = self.revision.sites.n if self.revision.leaders is None else FEW_STALE
        with nogil:
            while True:
                search.heap, search.n_stale = Heap(<HeapEntry*>room.data, 0), 0
                quest.floor = -INFINITY
                search.traverse(&quest, 0)
                if search.n_stale <= search.most_stale or self.team.stopped():
                    break
                ahead *= 2
                self.revision.revise_highest(ahead, quest.floor, True)
        self.team.check()
        leaders = np.array([search.heap.entries[i].item for i in range(search.heap.size)], np.intp)
        # The site that blocks may be the first of many ties, and not among the highest.
        if len(leaders) == count and looseness == self.blocking > 0:
            leaders[0] = leaders[0] if self.winner.site in leaders else self.winner.site
        leaders.sort()
        return leaders

    def tighten(self, const Py_ssize_t[::1] sites, const double[:] bounds, int looseness):
        """Replace the bounds of some sites, given in order."""
        cdef const Py_ssize_t[::1] edges = self.revision.sites.edges
        cdef Py_ssize_t i, leaf = 0
        for i in range(sites.shape[0]):
            self.revision.bounds[sites[i]], self.looseness[sites[i]] = bounds[i], looseness
            while edges[leaf + 1] <= sites[i]:
                leaf += 1
            if i + 1 == sites.shape[0] or sites[i + 1] >= edges[leaf + 1]:
                self.revision.rescan(leaf)
        if looseness == 0:
            for i in range(sites.shape[0]):
                self.known = max(self.known, self.revision.value(sites[i]))

    def settle(self, potentials):
        """Give every site that is still loose and eligible its exact potential."""
        is_loose = np.asarray(self.looseness) > 0
        sites = np.flatnonzero(is_loose & (np.asarray(self.revision.bounds) > -INFINITY))
        self.tighten(sites, potentials[sites], 0)

    def regroup(self, potentials):
        """Revise all sites, keep the eligible ones with these exact potentials, by rank, and lay
        them out from the highest down. The next centres then come from the first few leaves."""
        cdef Revision earlier = self.revision
        earlier.subtract_all()
        kept = np.flatnonzero(np.asarray(earlier.bounds) > -INFINITY)
        if not len(kept):
            self.done = True
            return
        ranks = np.asarray(earlier.sites.ranks)[kept]
        order = np.lexsort((ranks, np.asarray(earlier.cuts)[kept] - potentials[ranks]))
        sites = Sites(earlier.sites.space, ranks[order], self.team)
        self.search(Revision(sites, potentials[ranks[order]], self.rules, self.team), 0)
        self.revision.resume(earlier, kept[order])
        self.known, self.winner.site = -INFINITY, 0

    cdef make_room(self):
        if self.revision.count == self.center_ranks.shape[0]:
            ranks, centers, heights = [np.concatenate([each, each]) for each in self.chosen()]
            self.center_ranks = ranks
            self.revision.centers, self.revision.heights = centers, heights

    cdef bint find_winner(self) noexcept nogil:
        cdef Quest* winner = &self.winner
        winner.floor = -INFINITY
        self.highest.traverse(winner, 0)
        if winner.floor == -INFINITY:
            return False
        cdef double top = winner.floor
        winner.site = self.revision.sites.edges[winner.leaf]
        while self.revision.value(winner.site) < top:
            winner.site += 1
        cdef Quest leader = winner[0]
        if not self.looseness[leader.site]:
            self.known = top
        # The highest potential lies between `known` and `top`. If the first site that may tie with
        # it certainly does, its exact value is not needed: a plateau costs no more than a peak.
        cdef double first_height = self.revision.heights[0] if self.revision.count else self.known
        cdef double tie = TIE_SHARE * first_height
        if self.known >= top - tie:
            winner.floor = self.known - tie
            self.first_tie.traverse(winner, 0)
            if not self.looseness[winner.site] and self.revision.value(winner.site) < top - tie:
                winner[0] = leader
        return True

    cdef void take(self) noexcept nogil:
        cdef Py_ssize_t site = self.winner.site, leaf = self.winner.leaf
        cdef Py_ssize_t count = self.revision.count
        self.revision.heights[count] = self.revision.value(site)
        self.center_ranks[count] = self.revision.sites.ranks[site]
        unpack_row(self.revision.sites.leaf_panels(leaf, self.winner.scratch),
                   site - self.revision.sites.edges[leaf], self.revision.sites.d,
                   &self.revision.centers[count, 0])
        self.revision.bounds[site] = -INFINITY
        self.revision.count += 1
        self.known = -INFINITY
