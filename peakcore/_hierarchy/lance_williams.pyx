"""Linkages by the Lance-Williams recurrence.

Distances between single rows are computed when needed. Only a merged cluster stores a line of
distances, to every cluster that existed when it was made, so no line is ever written crosswise. At
most n / 2 lines exist at once, which is one condensed matrix at worst.
"""

import numpy as np

from libc.math cimport INFINITY, NAN

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, ceil_div, prefetch, round_up
from peakcore._base.team cimport Job, Team
from peakcore._hierarchy.merging cimport Match, Merging, Method
from peakcore._metrics.panels cimport Panels
from peakcore._metrics.space cimport EXACT, Space
from peakcore._neighbors.adjacency cimport Postings, adjacency_of
from peakcore._simd.dispatch cimport F64_LINE, kernels

cdef enum:
    STEP = 256
    AHEAD = 24
    # In values.
    PAGE = 512
    HUGE_PAGE = 512 * PAGE

# A merged cluster, in the list that its block of places keeps.
cdef struct Entry:
    Py_ssize_t start, born
    int place


cdef class Narrowing(Job):
    """Leaves only the kept places in each line."""
    cdef double[::1] store
    cdef const Py_ssize_t[::1] starts, kept

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef double* line = &self.store[self.starts[index]]
        cdef Py_ssize_t j
        for j in range(self.kept.shape[0]):
            line[j] = line[self.kept[j]]


cdef class Touching(Job):
    """The system clears a page when it is first written, which would stall one block of a step."""
    cdef double[::1] values

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, stop = min((index + 1) * HUGE_PAGE, self.values.shape[0])
        for i from index * HUGE_PAGE <= i < stop by PAGE:
            self.values[i] = 0


cdef class LanceWilliams(Merging):
    cdef Panels panels
    cdef double[::1] store, halves, place_weights
    cdef Py_ssize_t width, n_free, n_lines, n_touched
    # Clusters have places in the lines; `starts` says where a cluster's line is, or -1.
    cdef Py_ssize_t[::1] places, residents, starts, free, n_entries
    cdef Buffer entry_buffer
    cdef Entry* entries
    # The step under way: the residents to read, and the line to write, if there are two.
    cdef Py_ssize_t[2] sources
    cdef Py_ssize_t target
    cdef double apart
    cdef double[::1] least
    cdef Py_ssize_t[::1] where
    # Of sparse rows, which an inverted index measures faster: from each source to all rows.
    cdef Postings postings
    cdef double[:, ::1] to_rows

    def __init__(self, Space space, weights, Method method, Team team):
        Merging.__init__(self, space, weights, method, team)
        # An odd number of cache lines, so that a column does not fall into one cache set.
        self.width = round_up(self.n, 2 * F64_LINE) + F64_LINE
        self.store = np.empty((self.n // 2 + 1) * self.width)
        self.starts, self.free = np.full(self.n, -1, np.intp), np.empty(self.n, np.intp)
        self.places, self.residents = np.arange(self.n), np.arange(self.n)
        self.entry_buffer = Buffer((self.n + STEP) * sizeof(Entry))
        self.entries = <Entry*>self.entry_buffer.data
        self.postings = adjacency_of(space.reduced())
        if self.postings is not None:
            self.to_rows = np.empty((2, self.n))

    cdef compact(self):
        cdef Py_ssize_t i, cluster, count
        kept_places = self.left_among(self.residents)
        self.residents = residents = np.asarray(self.residents)[kept_places]
        count = len(residents)
        self.panels = Panels(self.space, residents, self.team)
        self.halves = halves = np.full(round_up(count, F64_LINE), NAN)
        self.place_weights = place_weights = np.ones(len(halves))
        halves[:count], place_weights[:count] = 0.5, np.asarray(self.weights)[residents]
        self.n_entries, self.where = np.zeros((2, ceil_div(count, STEP)), np.intp)
        self.least = np.empty(len(self.where))
        cdef Narrowing job = Narrowing()
        for i in range(count):
            cluster = self.residents[i]
            self.places[cluster] = i
            if self.starts[cluster] >= 0:
                self.enter(cluster)
        job.store, job.kept, starts = self.store, kept_places, np.asarray(self.starts)[residents]
        job.starts = starts[starts >= 0]
        self.team.run(job, len(job.starts), costs.stored_pairs(len(job.starts) * count, 0))

    cdef touch_more(self):
        cdef Touching job = Touching()
        cdef Py_ssize_t start = self.n_touched
        self.n_touched = min(start + max(start // 8, 16 * self.width), self.store.shape[0])
        job.values = self.store[start:self.n_touched]
        self.team.run(job, ceil_div(len(job.values), HUGE_PAGE), costs.scan(len(job.values)))

    cdef void enter(self, Py_ssize_t cluster) noexcept nogil:
        cdef Py_ssize_t place = self.places[cluster], block = place // STEP
        self.entries[block * STEP + self.n_entries[block]] = Entry(
            self.starts[cluster], self.clusters[cluster].changed, place % STEP)
        self.n_entries[block] += 1

    cdef void leave(self, Py_ssize_t cluster) noexcept nogil:
        cdef Py_ssize_t i, block = self.places[cluster] // STEP
        cdef Entry* entries = self.entries + block * STEP
        if self.starts[cluster] < 0:
            return
        self.free[self.n_free] = self.starts[cluster]
        self.n_free += 1
        for i in range(self.n_entries[block]):
            if entries[i].start == self.starts[cluster]:
                self.n_entries[block] -= 1
                entries[i] = entries[self.n_entries[block]]
                return

    cdef int nearest(self, Py_ssize_t cluster) except -1 nogil:
        self.sources[0], self.target = cluster, -1
        self.halves[self.places[cluster]] = NAN
        return self.step(1)

    cdef int join(self, Py_ssize_t kept, Py_ssize_t gone, double distance) except -1 nogil:
        if self.n_free:
            self.n_free -= 1
            self.target = self.free[self.n_free]
        else:
            self.target = self.n_lines * self.width
            self.n_lines += 1
            if self.n_lines * self.width > self.n_touched:
                with gil:
                    self.touch_more()
        self.sources[0], self.sources[1], self.apart = kept, gone, distance
        self.halves[self.places[kept]] = self.halves[self.places[gone]] = NAN
        self.step(2)
        self.leave(kept)
        self.leave(gone)
        self.mark_merged(kept, gone)
        self.place_weights[self.places[kept]] = self.weights[kept]
        self.starts[kept] = self.target
        self.enter(kept)
        return 0

    cdef int step(self, int n_sources) except -1 nogil:
        cdef Py_ssize_t block
        cdef Match best = Match(INFINITY, self.sources[0])
        cdef int source
        for source in range(n_sources):
            if self.postings is not None and self.starts[self.sources[source]] < 0:
                self.postings.measure_all(self.space.row(self.sources[source]),
                                          &self.to_rows[source, 0])
        self.team.parallel_for(self, self.where.shape[0], costs.stored_pairs(
            n_sources * self.residents.shape[0], 2 + self.space.pair_cost(EXACT)))
        self.halves[self.places[self.sources[0]]] = 0.5
        for block in range(self.where.shape[0]):
            if self.least[block] < best.distance:
                best = Match(self.least[block], self.residents[self.where[block]])
        self.match = best
        return 0

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef double[STEP] first, second
        cdef Py_ssize_t start = index * STEP, count = min(STEP, self.halves.shape[0] - start)
        cdef double least = INFINITY
        cdef double* out = &first[0] if self.target < 0 else &self.store[self.target + start]
        self.read(self.sources[0], index, count, first)
        if self.target >= 0:
            self.read(self.sources[1], index, count, second)
            self.combine(self.sources[0], self.sources[1], self.apart, first, second,
                         &self.place_weights[start], count, out)
        start += kernels.least_ratio(out, &self.halves[start], 0.5, count, &least)
        self.where[index], self.least[index] = start, least

    cdef void read(self, Py_ssize_t cluster, Py_ssize_t block, Py_ssize_t count,
                   double* out) noexcept nogil:
        """The distances from a cluster to one block of places."""
        cdef Py_ssize_t[STEP + AHEAD] starts
        cdef int[STEP] places
        cdef Py_ssize_t i, n_younger = 0, born = self.clusters[cluster].changed
        cdef const Entry* entries = self.entries + block * STEP
        cdef const double* column = &self.store[self.places[cluster]]
        cdef const double* line
        cdef const Py_ssize_t* residents = &self.residents[block * STEP]
        cdef Py_ssize_t last = self.residents.shape[0] - 1 - block * STEP
        for i in range(self.n_entries[block]):
            starts[n_younger], places[n_younger] = entries[i].start, entries[i].place
            n_younger += entries[i].born > born
        for i in range(min(AHEAD, n_younger)):
            prefetch(column + starts[i])
        if self.starts[cluster] >= 0:
            line = &self.store[self.starts[cluster] + block * STEP]
            for i in range(count):
                out[i] = line[i]
        else:
            if self.postings is None:
                self.panels.distances(self.space.row(cluster), 1, block * STEP, count, out, 0)
            else:
                line = &self.to_rows[cluster != self.sources[0], 0]
                for i in range(count):
                    out[i] = line[residents[min(i, last)]]
                self.space.finish(out, count)
            self.as_clusters(cluster, &self.place_weights[block * STEP], count, out)
        for i in range(n_younger):
            prefetch(column + starts[min(i + AHEAD, n_younger - 1)])
            out[places[i]] = column[starts[i]]
