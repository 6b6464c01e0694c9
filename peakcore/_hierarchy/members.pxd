from peakcore._base.team cimport Job, Team
from peakcore._hierarchy.merging cimport Method
from peakcore._metrics.space cimport Space


cdef class Members(Job):
    cdef Space space
    cdef Team team
    cdef Method method
    # A cluster is named by its first row. `following` lists its rows, and `shares` are their
    # weights in its means.
    cdef int[::1] following, lasts, counts
    cdef double[::1] shares, totals
    # The two clusters that are being measured, and each block's result.
    cdef Py_ssize_t[::1] few
    cdef int[::1] many
    cdef Py_ssize_t n_few, n_many
    cdef double[::1] found

    cdef double between(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil
    cdef void join(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil
