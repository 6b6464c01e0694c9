"""Exact nearest neighbours in many columns, where a tree prunes little: leaves meet in integer
tiles, and among one set of rows each two leaves meet once."""

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, round_up
from peakcore._base.team cimport Job, Team
from peakcore._metrics.codes cimport largest
from peakcore._neighbors.index cimport Index
from peakcore._neighbors.shortlists cimport Candidate, Desk, Shortlists
from peakcore._simd.dispatch cimport GRAIN

from peakcore._neighbors.shortlists import Side

cdef enum:
    # The leaves of two parts stay in the second cache.
    LEAVES_A_PART = 16
    LEAST_PARTS = 8
    # In more, the box of a leaf is hardly smaller than that of its part.
    FEW_COLUMNS = 64


cdef class Sweep(Job):
    """A part is a subtree. This job takes each part of the queries through all targets."""
    cdef Shortlists lists
    cdef Index queries, targets
    cdef Team team
    cdef Py_ssize_t n_parts, n_leaves

    def __init__(self, Shortlists lists, Index queries, Index targets, Team team):
        cdef Py_ssize_t all_leaves = queries.tree.first_leaf + 1
        self.lists, self.queries, self.targets, self.team = lists, queries, targets, team
        self.n_parts = min(all_leaves, max(all_leaves // LEAVES_A_PART, LEAST_PARTS))
        self.n_leaves = all_leaves // self.n_parts

    cdef run(self):
        self.scratch_bytes = (self.lists.scratch_bytes
                              + self.n_leaves * GRAIN * self.lists.room * sizeof(Candidate))
        self.team.run(self, self.n_parts, self.cost())

    cdef double cost(self):
        return self.queries.n * <double>self.targets.n * costs.coded_pair(self.targets.space.d)

    cdef void block(self, Py_ssize_t part, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, node = self.n_parts - 1 + part, first = self.targets.tree.first_leaf
        cdef Desk desk
        desk.lists, desk.scratch = <Candidate*>(scratch + self.lists.scratch_bytes), scratch
        desk.first, desk.n_pending = self.queries.tree.start[node], 0
        if desk.first == self.queries.tree.stop[node]:
            return
        # The nearest leaves come first, so that the limits fall early.
        cdef Py_ssize_t own = self.targets.tree.leaf_of(self.queries.space.row(desk.first)) - first
        for i in range(first + 1):
            if i % GRAIN == GRAIN - 1 and self.team.stopped():
                return
            self.meet(&desk, part, first + (own ^ i), False)
        self.resolve(&desk, part)

    cdef void meet(self, Desk* desk, Py_ssize_t part, Py_ssize_t leaf, bint mutual) noexcept nogil:
        """A part's leaves meet one of the targets'; if `mutual`, only those up to that one."""
        cdef int[GRAIN] rows
        cdef Py_ssize_t i, own, start, count, first = self.targets.tree.start[leaf]
        cdef Py_ssize_t first_own = self.queries.tree.first_leaf + part * self.n_leaves
        cdef int width = round_up(self.targets.tree.stop[leaf] - first, 32)
        if not width or self.are_apart(self.n_parts - 1 + part, leaf, mutual):
            return
        for own in range(first_own, first_own + self.n_leaves):
            start = self.queries.tree.start[own]
            count = self.queries.tree.stop[own] - start
            if not count or (mutual and own > leaf) or (
                    self.targets.space.d <= FEW_COLUMNS and self.are_apart(own, leaf, mutual)):
                continue
            for i in range(count):
                rows[i] = start + i
            self.lists.meet(desk, rows, count, first, width, mutual and own != leaf)

    cdef bint are_apart(self, Py_ssize_t node, Py_ssize_t leaf, bint mutual) noexcept nogil:
        cdef double reach = max(self.reach(node), self.reach(leaf) if mutual else 0)
        return self.targets.lower_bound(
            &self.queries.tree.lo[node, 0], &self.queries.tree.hi[node, 0], leaf, NULL
        ) > reach * reach

    cdef inline double reach(self, Py_ssize_t node) noexcept nogil:
        cdef Py_ssize_t start = self.queries.tree.start[node]
        return self.lists.rows.centring.unit * largest(&self.lists.limits[0] + start,
                                                       self.queries.tree.stop[node] - start)

    cdef void resolve(self, Desk* desk, Py_ssize_t part) noexcept nogil:
        cdef Py_ssize_t query, node = self.n_parts - 1 + part
        self.lists.flush(desk)
        for query in range(self.queries.tree.start[node], self.queries.tree.stop[node]):
            self.lists.resolve(desk, query)


cdef class MutualSweep(Sweep):
    """Round r pairs part a with a ^ r. No two blocks touch the same rows, and parts that are close
    in the tree meet first."""
    cdef Buffer buffer
    cdef Py_ssize_t round

    cdef run(self):
        self.buffer = Buffer(self.queries.n * self.lists.room * sizeof(Candidate))
        self.scratch_bytes = self.lists.scratch_bytes
        for self.round in range(self.n_parts):
            self.team.run(self, self.n_parts, self.cost() / (2 * self.n_parts))

    cdef void block(self, Py_ssize_t part, char* scratch) noexcept nogil:
        cdef Py_ssize_t leaf, other = part ^ self.round
        cdef Py_ssize_t first = self.targets.tree.first_leaf + other * self.n_leaves
        cdef Desk desk
        if other < part:
            return
        desk.lists, desk.scratch = <Candidate*>self.buffer.data, scratch
        desk.first = desk.n_pending = 0
        for leaf in range(first, first + self.n_leaves):
            self.meet(&desk, part, leaf, True)
        self.lists.flush(&desk)
        if self.round == self.n_parts - 1:
            self.resolve(&desk, part)
            self.resolve(&desk, other)


def sweep(Index queries, query_names, Index targets, target_names, Py_ssize_t k, double within,
          trial, Team team):
    """As `nearest_named`."""
    lists = Shortlists(Side(queries.source, queries.order, query_names),
                       Side(targets.source, targets.order, target_names), k, within, trial, team)
    cdef Sweep job = (MutualSweep if queries is targets else Sweep)(lists, queries, targets, team)
    job.run()
    return lists.names, lists.distances
