from peakcore._base.sparse cimport SparseRows
from peakcore._metrics.space cimport Space
from peakcore._simd.overlaps cimport cancels, from_overlap

# One thread's list of places, with the reduced distances to them from its last point.
cdef struct Adjacent:
    Py_ssize_t count
    int* places
    double* distances
    double* overlaps  # for each place
    unsigned char* is_listed


cdef class Adjacency:
    cdef Space space
    cdef readonly Py_ssize_t scratch_bytes
    cdef readonly double cost  # of one point's list

    cdef Adjacent begin(self, char* scratch) noexcept nogil
    cdef void list_adjacent(self, Adjacent* found, const double* point) noexcept nogil
    # Whether a place that is not adjacent to the point may be within the limit.
    cdef bint reaches_others(self, const double* point, double limit) noexcept nogil
    # Those that are, in place of the adjacent ones.
    cdef void list_others(self, Adjacent* found, const double* point, double limit) noexcept nogil


# An inverted index: for each column, the places that have an entry there.
cdef class Postings(Adjacency):
    cdef SparseRows by_column
    cdef const double[::1] totals
    cdef double least_total

    # The reduced distance from the point to every place.
    cdef void measure_all(self, const double* point, double* out) noexcept nogil

    cdef inline double concluded(self, int term, const double* point, Py_ssize_t place,
                                 double totals, double overlaps) noexcept nogil:
        if cancels(totals, overlaps):
            return self.space.merged(point, self.space.row(place))
        return from_overlap(term, totals, overlaps)


cdef Adjacency adjacency_of(Space space)
