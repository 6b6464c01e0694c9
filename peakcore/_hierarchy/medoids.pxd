from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport Space

cdef struct Member:
    Py_ssize_t row
    double weight, total


cdef class Medoids(Job):
    cdef Space space
    cdef Team team
    cdef const double[::1] weights
    cdef Py_ssize_t n
    cdef Member** lists  # of each cluster, or NULL for a single row
    cdef Py_ssize_t[::1] sizes

    # The join under way. A block is a part of the larger cluster, against all of the smaller.
    cdef Member* larger
    cdef int[::1] smaller
    cdef double[::1] smaller_weights, smaller_sums, least
    cdef Py_ssize_t n_smaller, n_larger, n_parts, stride

    cdef Py_ssize_t join(self, Py_ssize_t kept, Py_ssize_t gone) except -1 nogil
    cdef int unite(self, Py_ssize_t kept, Py_ssize_t gone) except -1 nogil
    cdef Py_ssize_t edge(self, Py_ssize_t part) noexcept nogil
