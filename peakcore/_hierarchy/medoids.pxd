from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport Space


cdef class Medoids(Job):
    cdef Space space
    cdef Team team
    cdef const double[::1] weights
    cdef double[::1] sums, partial
    cdef Py_ssize_t[::1] following, last, sizes, smaller
    cdef int[::1] larger
    cdef Py_ssize_t n_smaller, n_larger, n_parts

    cdef Py_ssize_t join(self, Py_ssize_t kept, Py_ssize_t gone) except -1 nogil
    cdef Py_ssize_t member(self, Py_ssize_t i) noexcept nogil
