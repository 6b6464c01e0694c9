"""Divisive clustering (Kaufman and Rousseeuw's DIANA), in linear memory.

Each row carries its summed distance to its cluster and its farthest row. A split hands the first on
to both halves, and the second stays an upper bound, renewed only if it could be the diameter.
"""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.rows cimport ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, kernels
from peakcore._metrics.space cimport EXACT, Space

from peakcore._base.rows import aligned

cdef enum:
    STEP = 512
    BATCH = 8

cdef enum Task:
    PACK, SURVEY, MOVE

cdef struct Member:
    Py_ssize_t row, farthest
    double weight, total, to_splinter, reach
    bint leaving

cdef struct Range:
    Py_ssize_t start, stop
    double summed_at  # the diameter when its sums were last made afresh


cdef class Division(Job):
    cdef Space space
    cdef Team team
    cdef Member* members
    cdef Py_ssize_t[::1] rows, homes, queue, leaders
    cdef double[::1] panels, gains
    # The cluster at hand, and the job under way.
    cdef Member* cluster
    cdef Py_ssize_t size, n_queued, mover
    cdef double staying, leaving
    cdef Task task

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t start = index * STEP, count = min(STEP, self.size - start)
        if self.task == PACK:
            kernels.pack(&self.space.X, &self.rows[0], start, count, round_up(count, F64_LINE),
                         &self.panels[start * self.space.X.d])
        elif self.task == SURVEY:
            self.survey(&self.queue[index * BATCH], min(BATCH, self.n_queued - index * BATCH),
                        <double*>scratch)
        else:
            self.follow(index, start, count)

    cdef void survey(self, const Py_ssize_t* queue, Py_ssize_t count, double* rows) noexcept nogil:
        """Sum and find the farthest afresh, for a few members."""
        cdef double[BATCH * STEP] found
        cdef Py_ssize_t i, j, start, width, far, d = self.space.X.d
        cdef double total, reach
        cdef Member* member
        for i in range(count):
            member = self.cluster + queue[i]
            member.total, member.reach = 0, -1
            for j in range(d):
                rows[i * d + j] = self.space.row(member.row)[j]
        for start from 0 <= start < self.size by STEP:
            width = min(STEP, self.size - start)
            kernels.distances(&self.space.measure, rows, count, &self.panels[start * d],
                              round_up(width, F64_LINE), found, STEP)
            for i in range(count):
                member = self.cluster + queue[i]
                total, reach, far = 0, member.reach, member.farthest
                for j in range(width):
                    total += found[i * STEP + j] * self.cluster[start + j].weight
                    if found[i * STEP + j] > reach:
                        reach, far = found[i * STEP + j], self.rows[start + j]
                member.total, member.reach, member.farthest = member.total + total, reach, far

    cdef void follow(self, Py_ssize_t index, Py_ssize_t start, Py_ssize_t count) noexcept nogil:
        """Account for the mover, and find who in this block would gain most by following."""
        cdef double[STEP] found
        cdef Py_ssize_t i, leader = -1
        cdef double gain, own, best = 0, weight = self.cluster[self.mover].weight
        cdef Member* member
        kernels.distances(&self.space.measure, self.space.row(self.rows[self.mover]), 1,
                          &self.panels[start * self.space.X.d], round_up(count, F64_LINE), found, 0)
        for i in range(count):
            member = self.cluster + start + i
            member.to_splinter += weight * found[i]
            own = (member.total - member.to_splinter) / (self.staying - min(member.weight, 1.0))
            gain = own * (1 - 1e-13) - member.to_splinter / self.leaving
            if gain > best * (1 + 1e-12) and not member.leaving:
                best, leader = gain, start + i
        self.gains[index], self.leaders[index] = best, leader

    cdef int perform(self, Task task, Py_ssize_t n_rows) except -1 nogil:
        self.task = task
        return self.team.deal(
            self, ceil_div(n_rows, BATCH) if task == SURVEY else ceil_div(self.size, STEP),
            n_rows * self.size * (1 + self.space.pair_cost(EXACT)))

    cdef double diameter(self, Range* part) except -1 nogil:
        cdef Py_ssize_t i
        cdef double known = 0
        for i in range(self.size):
            self.rows[i], self.homes[self.cluster[i].row] = self.cluster[i].row, part.start
        self.perform(PACK, 1)
        for i in range(self.size):
            if self.homes[self.cluster[i].farthest] == part.start:
                known = max(known, self.cluster[i].reach)
        # Sums handed down from a much wider cluster have lost too many digits.
        cdef bint afresh = known < 1e-2 * part.summed_at
        self.n_queued = 0
        for i in range(self.size):
            self.queue[self.n_queued] = i
            self.n_queued += afresh or self.cluster[i].reach > known
        self.perform(SURVEY, self.n_queued)
        for i in range(self.n_queued):
            known = max(known, self.cluster[self.queue[i]].reach)
        if afresh:
            part.summed_at = known
        return known

    cdef Py_ssize_t split(self, Member* spare) except -1 nogil:
        """Move the splinter group to the end, and return how many members stay."""
        cdef Py_ssize_t i, n_staying = self.size, n_leaving = 0
        cdef double mean, best = -1
        self.staying = self.leaving = 0
        for i in range(self.size):
            self.staying += self.cluster[i].weight
            self.cluster[i].to_splinter, self.cluster[i].leaving = 0, False
        self.mover = 0
        for i in range(self.size):
            mean = self.cluster[i].total / (self.staying - min(self.cluster[i].weight, 1.0))
            if mean > best * (1 + 1e-12):
                best, self.mover = mean, i
        while self.mover >= 0 and n_staying > 1:
            self.cluster[self.mover].leaving, n_staying = True, n_staying - 1
            self.staying -= self.cluster[self.mover].weight
            self.leaving += self.cluster[self.mover].weight
            self.perform(MOVE, 1)
            best, self.mover = 0, -1
            for i in range(ceil_div(self.size, STEP)):
                if self.gains[i] > best * (1 + 1e-12):
                    best, self.mover = self.gains[i], self.leaders[i]
        for i in range(self.size):
            if self.cluster[i].leaving:
                self.cluster[i].total = self.cluster[i].to_splinter
                spare[n_leaving] = self.cluster[i]
                n_leaving += 1
            else:
                self.cluster[i].total -= self.cluster[i].to_splinter
                self.cluster[i - n_leaving] = self.cluster[i]
        for i in range(n_leaving):
            self.cluster[n_staying + i] = spare[i]
            self.homes[spare[i].row] = -1
        return n_staying


def divide(Space space, const double[::1] weights, Team team):
    """A row from each side of every split and the diameters, in the order of merging."""
    cdef Division job = Division()
    cdef Py_ssize_t i, n = space.n, middle, n_waiting = 1, count = 0
    cdef unsigned char[::1] members = np.empty(2 * n * sizeof(Member), np.uint8)
    cdef unsigned char[::1] stack = np.empty(n * sizeof(Range), np.uint8)
    cdef Range* waiting = <Range*>&stack[0]
    cdef Range part
    cdef Py_ssize_t[:, ::1] pairs = np.empty((n - 1, 2), np.intp)
    cdef double[::1] heights = np.empty(n - 1)
    job.space, job.team, job.members = space, team, <Member*>&members[0]
    job.rows, job.homes, job.queue, job.leaders = np.zeros((4, n), np.intp)
    job.panels, job.gains = aligned(round_up(n, GRAIN) * space.X.d, np.float64), np.empty(n)
    job.scratch_bytes = BATCH * space.X.d * sizeof(double)
    team.expect(1, 4 * n * n * (1 + space.pair_cost(EXACT)))
    with nogil:
        for i in range(n):
            job.members[i] = Member(i, i, weights[i], 0, 0, 0, False)
        waiting[0] = Range(0, n, INFINITY)
        while n_waiting:
            n_waiting -= 1
            part = waiting[n_waiting]
            job.cluster, job.size = job.members + part.start, part.stop - part.start
            if job.size < 2:
                continue
            count += 1
            heights[n - 1 - count] = job.diameter(&part)
            middle = part.start + job.split(job.members + n)
            pairs[n - 1 - count, 0] = job.members[part.start].row
            pairs[n - 1 - count, 1] = job.members[middle].row
            waiting[n_waiting] = Range(middle, part.stop, part.summed_at)
            waiting[n_waiting + 1] = Range(part.start, middle, part.summed_at)
            n_waiting += 2
    order = np.argsort(heights, kind="stable")
    return np.asarray(pairs)[order], np.asarray(heights)[order]
