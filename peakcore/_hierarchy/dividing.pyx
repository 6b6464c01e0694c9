"""Divisive clustering (Kaufman and Rousseeuw's DIANA), in linear memory.

Each row carries its summed distance to its cluster and its farthest row. A split hands the first on
to both halves, and the second stays an upper bound, renewed only if it could be the diameter.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memcpy

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._metrics.panels cimport Panels
from peakcore._metrics.space cimport EXACT, Space
from peakcore._simd.dispatch cimport F64_LINE

cdef enum:
    STEP = 256
    BATCH = 8

# Sums handed down from a cluster this many times as wide have lost too many digits.
cdef double MOST_SHRINKAGE = 100

cdef struct Member:
    Py_ssize_t row, farthest
    double weight, total, to_splinter, reach
    bint leaving

cdef struct Range:
    Py_ssize_t start, stop
    double summed_at  # the diameter when its sums were last made afresh


cdef class Cluster(Job):
    """The one at hand. Its job packs its rows."""
    cdef Space space
    cdef Panels panels
    cdef Member* members
    cdef Py_ssize_t[::1] rows
    cdef Py_ssize_t size

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t start = index * STEP, count = min(STEP, self.size - start)
        self.space.pack(&self.rows[0], start, count, round_up(count, F64_LINE),
                        self.panels.starting_at(start))

    cdef inline double cost_for(self, Py_ssize_t n_members) noexcept nogil:
        return costs.stored_pairs(<double>n_members * self.size, self.space.pair_cost(EXACT))


cdef class Renewal(Job):
    """Sums and finds the farthest afresh, for the members in the queue."""
    cdef Cluster cluster
    cdef Py_ssize_t[::1] queue
    cdef Py_ssize_t n_queued

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef double[BATCH * STEP] found
        cdef const Py_ssize_t* queue = &self.queue[index * BATCH]
        cdef Py_ssize_t count = min(BATCH, self.n_queued - index * BATCH), d = self.cluster.space.d
        cdef Py_ssize_t i, j, start, width, farthest
        cdef double* rows = <double*>scratch
        cdef double total, reach
        cdef Member* members = self.cluster.members
        cdef Member* member
        for i in range(count):
            member = members + queue[i]
            member.total, member.reach = 0, -1
            memcpy(rows + i * d, self.cluster.space.row(member.row), d * sizeof(double))
        for start from 0 <= start < self.cluster.size by STEP:
            width = min(STEP, self.cluster.size - start)
            self.cluster.panels.distances(rows, count, start, width, found, STEP)
            for i in range(count):
                member = members + queue[i]
                total, reach, farthest = 0, member.reach, member.farthest
                for j in range(width):
                    total += found[i * STEP + j] * members[start + j].weight
                    if found[i * STEP + j] > reach:
                        reach, farthest = found[i * STEP + j], self.cluster.rows[start + j]
                member.total, member.reach, member.farthest = member.total + total, reach, farthest


cdef class Splinter(Job):
    """Accounts for one more mover, and finds who in each block would gain most by following."""
    cdef Cluster cluster
    cdef Py_ssize_t mover
    cdef double staying, leaving  # the two sides' weights
    cdef double[::1] gains
    cdef Py_ssize_t[::1] leaders

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef double[STEP] found
        cdef Py_ssize_t start = index * STEP, count = min(STEP, self.cluster.size - start)
        cdef Py_ssize_t i, leader = -1
        cdef Member mover = self.cluster.members[self.mover]
        cdef Member* member
        cdef double gain, own, best = 0, staying = self.staying, leaving = self.leaving
        self.cluster.panels.distances(self.cluster.space.row(mover.row), 1, start, count, found, 0)
        for i in range(count):
            member = self.cluster.members + start + i
            member.to_splinter += mover.weight * found[i]
            own = (member.total - member.to_splinter) / (staying - min(member.weight, 1.0))
            gain = own * (1 - 1e-13) - member.to_splinter / leaving
            if gain > best * (1 + 1e-12) and not member.leaving:
                best, leader = gain, start + i
        self.gains[index], self.leaders[index] = best, leader


cdef class Division:
    cdef Team team
    cdef Cluster cluster
    cdef Renewal renewal
    cdef Splinter splinter
    cdef Py_ssize_t[::1] homes  # for each row, where its cluster starts

    def __init__(self, Space space, Team team):
        cdef Py_ssize_t n = space.n, n_blocks = ceil_div(n, STEP)
        self.team, self.homes = team, np.zeros(n, np.intp)
        self.cluster, self.renewal, self.splinter = Cluster(), Renewal(), Splinter()
        self.cluster.space, self.cluster.panels = space, Panels(space, None, team)
        self.cluster.rows, self.renewal.queue = np.empty(n, np.intp), np.empty(n, np.intp)
        self.renewal.cluster = self.splinter.cluster = self.cluster
        self.renewal.scratch_bytes = BATCH * space.d * sizeof(double)
        self.splinter.gains, self.splinter.leaders = np.empty(n_blocks), np.empty(n_blocks, np.intp)

    cdef double diameter(self, Range* part) except -1 nogil:
        cdef Member* members = self.cluster.members
        cdef Py_ssize_t i, widest = 0, size = self.cluster.size
        cdef double known = 0
        for i in range(size):
            self.cluster.rows[i], self.homes[members[i].row] = members[i].row, part.start
        self.team.parallel_for(self.cluster, ceil_div(size, STEP), self.cluster.cost_for(1))
        for i in range(size):
            if self.homes[members[i].farthest] == part.start:
                known = max(known, members[i].reach)
            if members[i].reach > members[widest].reach:
                widest = i
        # Among ties, all may have lost one farthest row, and renewing one then settles it.
        if members[widest].reach > known:
            self.renewal.queue[0], self.renewal.n_queued = widest, 1
            known = max(known, self.renew())
        cdef bint afresh = known * MOST_SHRINKAGE < part.summed_at
        self.renewal.n_queued = 0
        for i in range(size):
            self.renewal.queue[self.renewal.n_queued] = i
            self.renewal.n_queued += afresh or members[i].reach > known
        known = max(known, self.renew())
        if afresh:
            part.summed_at = known
        return known

    cdef double renew(self) except -1 nogil:
        """Return the greatest reach in the queue."""
        cdef Py_ssize_t i, count = self.renewal.n_queued
        cdef double reach = 0
        self.team.parallel_for(self.renewal, ceil_div(count, BATCH), self.cluster.cost_for(count))
        for i in range(count):
            reach = max(reach, self.cluster.members[self.renewal.queue[i]].reach)
        return reach

    cdef int grow_splinter(self) except -1 nogil:
        cdef Member* members = self.cluster.members
        cdef Py_ssize_t i, mover = 0, size = self.cluster.size, n_staying = size
        cdef double mean, best = -1, weight = 0
        for i in range(size):
            weight += members[i].weight
            members[i].to_splinter, members[i].leaving = 0, False
        for i in range(size):
            mean = members[i].total / (weight - min(members[i].weight, 1.0))
            if mean > best * (1 + 1e-12):
                best, mover = mean, i
        self.splinter.staying, self.splinter.leaving = weight, 0
        while mover >= 0 and n_staying > 1:
            members[mover].leaving, self.splinter.mover, n_staying = True, mover, n_staying - 1
            self.splinter.staying -= members[mover].weight
            self.splinter.leaving += members[mover].weight
            self.team.parallel_for(self.splinter, ceil_div(size, STEP),
                                   self.cluster.cost_for(1) + costs.copy_rows(size, 0))
            best, mover = 0, -1
            for i in range(ceil_div(size, STEP)):
                if self.splinter.gains[i] > best * (1 + 1e-12):
                    best, mover = self.splinter.gains[i], self.splinter.leaders[i]
        return 0

    cdef Py_ssize_t split(self, Member* spare) noexcept nogil:
        """Move the splinter group to the end, and return how many members stay."""
        cdef Member* members = self.cluster.members
        cdef Py_ssize_t i, n_leaving = 0, size = self.cluster.size
        for i in range(size):
            if members[i].leaving:
                members[i].total = members[i].to_splinter
                spare[n_leaving] = members[i]
                n_leaving += 1
            else:
                members[i].total -= members[i].to_splinter
                members[i - n_leaving] = members[i]
        for i in range(n_leaving):
            members[size - n_leaving + i] = spare[i]
            self.homes[spare[i].row] = -1
        return size - n_leaving


def divide(Space space, const double[::1] weights, Team team):
    """A row from each side of every split and the diameters, in the order of merging."""
    cdef Division division = Division(space, team)
    cdef Py_ssize_t i, middle, n = space.n, n_waiting = 1, merge = n - 1
    cdef Buffer member_buffer = Buffer(2 * n * sizeof(Member)), stack = Buffer(n * sizeof(Range))
    cdef Member* members = <Member*>member_buffer.data
    cdef Range* waiting = <Range*>stack.data
    cdef Range part
    cdef Py_ssize_t[:, ::1] pairs = np.empty((n - 1, 2), np.intp)
    cdef double[::1] heights = np.empty(n - 1)
    team.expect(1, costs.stored_pairs(4.0 * n * n, space.pair_cost(EXACT)))
    with nogil:
        for i in range(n):
            members[i] = Member(row=i, farthest=i, weight=weights[i], total=0, to_splinter=0,
                                reach=0, leaving=False)
        waiting[0] = Range(0, n, INFINITY)
        while n_waiting:
            n_waiting -= 1
            part = waiting[n_waiting]
            if part.stop - part.start < 2:
                continue
            division.cluster.members = members + part.start
            division.cluster.size, merge = part.stop - part.start, merge - 1
            heights[merge] = division.diameter(&part)
            division.grow_splinter()
            middle = part.start + division.split(members + n)
            pairs[merge, 0], pairs[merge, 1] = members[part.start].row, members[middle].row
            waiting[n_waiting] = Range(middle, part.stop, part.summed_at)
            waiting[n_waiting + 1] = Range(part.start, middle, part.summed_at)
            n_waiting += 2
    order = np.argsort(heights, kind="stable")
    return np.asarray(pairs)[order], np.asarray(heights)[order]
