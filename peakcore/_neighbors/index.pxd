from peakcore._base.team cimport Team
from peakcore._metrics.codes cimport CodedRows
from peakcore._metrics.space cimport Space
from peakcore._neighbors.adjacency cimport Adjacency
from peakcore._neighbors.tree cimport Tree


cdef class Index:
    # Place i holds row order[i]. `space` has the rows in that order, and gives reduced distances.
    # `source` has them as they were given.
    cdef readonly Space space, source
    cdef readonly object order
    cdef readonly Tree tree
    cdef readonly Py_ssize_t n, leaf_size
    cdef readonly bint boxed
    # What the bounds need.
    cdef Py_ssize_t scratch_bytes
    cdef CodedRows coded
    cdef bint is_tried
    cdef Adjacency known_adjacency

    # None unless the rows are sparse or a graph's.
    cdef Adjacency adjacency(self)
    cdef CodedRows codes_for(self, Index queries, Team team)
    # On the reduced distances between a box and a node.
    cdef double lower_bound(self, const double* lo, const double* hi, Py_ssize_t node,
                            double* scratch) noexcept nogil
    cdef double upper_bound(self, const double* lo, const double* hi, Py_ssize_t node,
                            double* scratch) noexcept nogil
