from peakcore._base.matrix cimport Buffer
from peakcore._base.team cimport Job, Team
from peakcore._metrics.panels cimport Panels
from peakcore._metrics.space cimport Space
from peakcore._simd.dispatch cimport NearestMedoids


# The distances from one row to all.
cdef class Column(Job):
    cdef Panels panels
    cdef Buffer buffer
    cdef double* distances
    cdef Py_ssize_t row


# Up to k medoids, each in a slot, and every row's nearest and second nearest of them.
cdef class Assignment(Job):
    cdef Space space
    cdef Team team
    cdef Column column
    cdef Buffer buffer
    cdef NearestMedoids* nearest
    cdef Py_ssize_t[::1] medoids
    cdef unsigned char[::1] is_medoid
    cdef double[::1] losses
    cdef Py_ssize_t count, changed_slot, step
    cdef double cost

    cdef int start_from(self, const Py_ssize_t[::1] rows) except -1 nogil
    cdef int put(self, Py_ssize_t row, Py_ssize_t slot) except -1 nogil
    # Bring in this row if, as things stand now, the cost changes by less than `limit`.
    cdef bint try_swap(self, Py_ssize_t row, double limit) except -1 nogil

    cdef int measure(self, Py_ssize_t row) except -1 nogil
    cdef int install(self, Py_ssize_t row, Py_ssize_t slot) except -1 nogil
    cdef int update(self, Py_ssize_t slot) except -1 nogil
