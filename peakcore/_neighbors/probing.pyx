"""The search of an inverted file: each query meets the rows of its nearest cells."""

import numpy as np

from libc.string cimport memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div, lowest_bit
from peakcore._base.team cimport Job, Team
from peakcore._metrics.codes cimport CodedRows, code_hits
from peakcore._neighbors.shortlists cimport Candidate, Desk, Shortlists, insert
from peakcore._simd.dispatch cimport GRAIN

from peakcore._base.slices import inverse_permutation, places_of

cdef enum:
    BLOCK = 1024  # queries, whose lists stay in cache

# A cell is skipped if its squared distance exceeds the nearest cell's by this share of that of the
# farthest neighbour so far.
cdef float REMOTE = 0.9

# One of a query's nearest cells.
cdef struct Visit:
    float square
    int cell


cdef class Probing(Job):
    cdef Shortlists lists
    cdef CodedRows centers
    cdef const Py_ssize_t[::1] starts
    cdef Py_ssize_t n_probes

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, stop, first = 0, count = min(BLOCK, self.lists.rows.n - index * BLOCK)
        cdef Desk desk
        desk.lists, desk.scratch = <Candidate*>(scratch + self.lists.scratch_bytes), scratch
        desk.first, desk.n_pending = index * BLOCK, 0
        cdef Visit* visits = <Visit*>(desk.lists + BLOCK * self.lists.room)
        for i from 0 <= i < count by GRAIN:
            self.rank_cells(&desk, desk.first + i, min(GRAIN, count - i),
                            visits + i * self.n_probes)
        # The nearest cells come first, so that the limits fall early.
        while first < self.n_probes:
            stop = min(4 * first + 1, self.n_probes)
            self.visit(&desk, count, visits, first, stop)
            self.lists.flush(&desk)
            first = stop
        for i in range(count):
            self.lists.resolve(&desk, desk.first + i)

    cdef void rank_cells(self, Desk* desk, Py_ssize_t start, int count,
                         Visit* visits) noexcept nogil:
        cdef int[GRAIN] rows
        cdef float[GRAIN] limits
        cdef Py_ssize_t first, i, j, last = self.n_probes - 1
        cdef Visit* ranked
        cdef Visit visit
        for i in range(count):
            rows[i], limits[i] = start + i, 3e38
        for i in range(count * self.n_probes):
            visits[i] = Visit(3e38, -1)
        for first from 0 <= first < self.centers.n by GRAIN:
            code_hits(&self.lists.rows.codes, rows, count, &self.centers.codes, first, GRAIN,
                      limits, NULL, desk.squares, desk.hits)
            for i in range(count):
                ranked = visits + i * self.n_probes
                while desk.hits[i]:
                    j = lowest_bit(desk.hits[i])
                    desk.hits[i] &= desk.hits[i] - 1
                    visit, j = Visit(desk.squares[i * GRAIN + j], first + j), last
                    if visit.square < ranked[last].square:
                        while j and ranked[j - 1].square > visit.square:
                            ranked[j], j = ranked[j - 1], j - 1
                        ranked[j] = visit
                limits[i] = ranked[last].square

    cdef inline int worth_visiting(self, Py_ssize_t query, const Visit* ranked,
                                   int stop) noexcept nogil:
        cdef float limit = self.lists.limits[query]
        while stop and ranked[stop - 1].square > ranked[0].square + REMOTE * limit * limit:
            stop -= 1
        return stop

    cdef void visit(self, Desk* desk, Py_ssize_t count, Visit* visits, Py_ssize_t first,
                    Py_ssize_t stop) noexcept nogil:
        """Each query's cells from rank `first` to `stop`, a cell at a time."""
        cdef int* queries = <int*>(visits + BLOCK * self.n_probes)
        cdef int* ends = queries + BLOCK * self.n_probes
        cdef Py_ssize_t i, j, cell, start = 0
        memset(ends, 0, (self.centers.n + 1) * sizeof(int))
        cdef int[BLOCK] stops
        for i in range(count):
            stops[i] = self.worth_visiting(desk.first + i, visits + i * self.n_probes, stop)
            for j in range(first, stops[i]):
                ends[visits[i * self.n_probes + j].cell + 1] += 1
        for cell in range(self.centers.n):
            ends[cell + 1] += ends[cell]
        for i in range(count):
            for j in range(first, stops[i]):
                cell = visits[i * self.n_probes + j].cell
                queries[ends[cell]] = desk.first + i
                ends[cell] += 1
        for cell in range(self.centers.n):
            for j from self.starts[cell] <= j < self.starts[cell + 1] by GRAIN:
                for i from start <= i < ends[cell] by GRAIN - 4:
                    self.lists.meet(desk, queries + i, min(GRAIN - 4, ends[cell] - i), j,
                                    min(GRAIN, self.starts[cell + 1] - j), False)
            start = ends[cell]


def probe(Shortlists lists, centers, starts, Py_ssize_t n_probes, Team team):
    """Cell c has the targets from starts[c], a multiple of 32. Queries that are close should follow
    each other."""
    cdef Probing job = Probing()
    job.lists, job.starts, job.n_probes = lists, starts, n_probes
    job.centers = lists.rows.counterpart(len(centers)).fill(centers, None, team)
    job.scratch_bytes = (lists.scratch_bytes + (len(centers) + 1) * sizeof(int) + BLOCK * (
        lists.room * sizeof(Candidate) + n_probes * (sizeof(Visit) + sizeof(int))))
    n_met = len(centers) + n_probes * lists.panels.n / len(centers)
    team.run(job, ceil_div(lists.rows.n, BLOCK),
             lists.rows.n * n_met * costs.coded_pair(lists.targets.d))


cdef class Offers(Job):
    """Marks the edges whose far end would list the query, but does not."""
    cdef const int[::1] own_names
    cdef const int[:, ::1] names
    cdef const double[:, ::1] distances
    cdef const Py_ssize_t[::1] places
    cdef unsigned char[:, ::1] is_new

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, j, m, other, k = self.names.shape[1]
        cdef bint is_known
        for i in range(index * BLOCK, min((index + 1) * BLOCK, self.names.shape[0])):
            for j in range(k):
                other, is_known = self.places[self.names[i, j]], False
                self.is_new[i, j] = False
                if self.distances[i, j] <= self.distances[other, k - 1]:
                    for m in range(k):
                        is_known |= self.names[other, m] == self.own_names[i]
                    self.is_new[i, j] = not is_known


def add_reverse_edges(own_names, int[:, ::1] names, double[:, ::1] distances, Team team):
    """Offer each query to its neighbours, whose cells may not have held it."""
    cdef Py_ssize_t i, other, n = names.shape[0], k = names.shape[1]
    cdef Offers job = Offers()
    job.own_names, job.names, job.distances = own_names, names, distances
    job.places = places = inverse_permutation(own_names, team)
    job.is_new = is_new = np.empty((n, k), np.uint8)
    team.run(job, ceil_div(n, BLOCK), costs.scattered_rows(n * k, 0))
    edges = places_of(is_new.view(bool).ravel(), team)
    cdef const Py_ssize_t[::1] others = places[np.take(names, edges)]
    cdef const int[::1] offered = own_names[edges // k]
    cdef const double[::1] lengths = np.take(distances, edges)
    with nogil:
        for i in range(others.shape[0]):
            other = others[i]
            insert(&distances[other, 0], &names[other, 0], k, lengths[i], offered[i])
