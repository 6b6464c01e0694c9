"""The rows that share a column with a sparse row, or an edge with a node. They stand in for a tree,
since no other row can be close."""

import numpy as np

from libc.string cimport memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport round_up
from peakcore._base.sparse cimport SparseView, transposed
from peakcore._metrics.space cimport Space
from peakcore._simd.overlaps cimport from_overlap, overlap


cdef class Adjacency:
    """Of the places of a graph's nodes."""

    def __init__(self, Space space):
        self.space, self.scratch_bytes = space, 21 * round_up(space.n + 1, 8)

    cdef Adjacent begin(self, char* scratch) noexcept nogil:
        cdef Py_ssize_t n = round_up(self.space.n + 1, 8)
        return Adjacent(count=0, places=<int*>(scratch + 16 * n), distances=<double*>scratch,
                        overlaps=<double*>scratch + n, is_listed=<unsigned char*>scratch + 20 * n)

    cdef void list_adjacent(self, Adjacent* found, const double* point) noexcept nogil:
        pass

    cdef bint reaches_others(self, const double* point, double limit) noexcept nogil:
        return False

    cdef void list_others(self, Adjacent* found, const double* point, double limit) noexcept nogil:
        pass


cdef class Edges(Adjacency):
    cdef const int[::1] places  # of each node, or -1

    def __init__(self, Space space):
        Adjacency.__init__(self, space)
        graph = space.source.rows
        self.places = places = np.full(len(graph), -1, np.intc)
        places[space.points[:, 0].astype(np.intp)] = np.arange(space.n)
        self.cost = costs.adjacent_rows(graph.size / len(graph))

    cdef void list_adjacent(self, Adjacent* found, const double* point) noexcept nogil:
        cdef SparseView graph = self.space.measure.sparse
        cdef Py_ssize_t at, node = <Py_ssize_t>point[0], count = self.places[node] >= 0
        found.places[0], found.distances[0] = self.places[node], 0
        for at in range(graph.starts[node], graph.stops[node]):
            found.places[count] = self.places[graph.columns[at]]
            found.distances[count] = graph.values[at]
            count += found.places[count] >= 0
        found.count = count


cdef class Postings(Adjacency):
    def __init__(self, Space space):
        Adjacency.__init__(self, space)
        points = space.points[:, 0].astype(np.intp)
        cdef const Py_ssize_t[::1] starts = np.asarray(space.source.starts)[points]
        cdef const Py_ssize_t[::1] stops = np.asarray(space.source.stops)[points]
        cdef SparseView rows = space.measure.sparse
        rows.starts, rows.stops = &starts[0], &stops[0]
        self.by_column = transposed(&rows, space.n, space.measure.d)
        self.totals = totals = np.asarray(space.source.totals)[points]
        self.least_total = totals.min()
        self.cost = costs.adjacent_rows((self.by_column.counts() ** 2.0).sum() / space.n)

    cdef Adjacent begin(self, char* scratch) noexcept nogil:
        cdef Adjacent found = Adjacency.begin(self, scratch)
        memset(found.overlaps, 0, self.space.n * sizeof(double))
        memset(found.is_listed, 0, self.space.n)
        return found

    cdef void list_adjacent(self, Adjacent* found, const double* point) noexcept nogil:
        cdef SparseView rows = self.space.measure.sparse, lists = self.by_column.view
        cdef Py_ssize_t i, at, place, count = 0, row = <Py_ssize_t>point[0]
        cdef int term = self.space.measure.term
        cdef int* places = found.places
        cdef double* overlaps = found.overlaps
        cdef unsigned char* is_listed = found.is_listed
        cdef double x, own = self.space.measure.totals[row]
        for i in range(found.count):
            is_listed[places[i]] = False
        for i in range(rows.starts[row], rows.stops[row]):
            x = rows.values[i]
            for at in range(lists.starts[rows.columns[i]], lists.stops[rows.columns[i]]):
                places[count] = place = lists.columns[at]
                count, is_listed[place] = count + (not is_listed[place]), True
                overlaps[place] += overlap(term, x, lists.values[at])
        for i in range(count):
            place = places[i]
            x, overlaps[place] = overlaps[place], 0
            found.distances[i] = self.concluded(term, point, place, own + self.totals[place], x)
        found.count = count

    cdef void measure_all(self, const double* point, double* out) noexcept nogil:
        cdef SparseView rows = self.space.measure.sparse, lists = self.by_column.view
        cdef Py_ssize_t i, at, stop, n = self.space.n, row = <Py_ssize_t>point[0]
        cdef const double* totals = &self.totals[0]
        cdef int term = self.space.measure.term
        cdef double x, own = self.space.measure.totals[row]
        memset(out, 0, n * sizeof(double))
        for i in range(rows.starts[row], rows.stops[row]):
            x, stop = rows.values[i], lists.stops[rows.columns[i]]
            for at in range(lists.starts[rows.columns[i]], stop):
                out[lists.columns[at]] += overlap(term, x, lists.values[at])
        for i in range(n):
            out[i] = self.concluded(term, point, i, own + totals[i], out[i])

    cdef bint reaches_others(self, const double* point, double limit) noexcept nogil:
        """An empty row is not even adjacent to itself."""
        cdef Py_ssize_t row = <Py_ssize_t>point[0]
        if self.space.measure.sparse.starts[row] == self.space.measure.sparse.stops[row]:
            return limit >= 0
        return limit >= from_overlap(self.space.measure.term,
                                     self.space.measure.totals[row] + self.least_total, 0)

    cdef void list_others(self, Adjacent* found, const double* point, double limit) noexcept nogil:
        cdef double distance, own = self.space.measure.totals[<Py_ssize_t>point[0]]
        cdef const double* points = self.space.row(0)
        cdef const double* totals = &self.totals[0]
        cdef int term = self.space.measure.term
        cdef Py_ssize_t place, count = 0
        for place in range(self.space.n):
            distance = from_overlap(term, own + totals[place], 0) * (points[place] != point[0])
            found.places[count], found.distances[count] = place, distance
            count += (distance <= limit) & (not found.is_listed[place])
        memset(found.is_listed, 0, self.space.n)
        found.count = count


cdef Adjacency adjacency_of(Space space):
    """None where any two rows may be close."""
    if space.source is None:
        return None
    if space.source.is_graph:
        return Edges(space)
    has_overlaps = space.measure.totals != NULL and space.measure.offsets == NULL
    return Postings(space) if has_overlaps and costs.prefers("postings", True) else None
