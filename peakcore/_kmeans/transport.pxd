from peakcore._base.matrix cimport MatrixView
from peakcore._base.team cimport Job, Team
from peakcore._metrics.panels cimport Panels

cdef enum:
    BATCH = 4


# Node k is the pool. A subclass keeps the edges, and its job places each row at the prices.
cdef class Transport(Job):
    cdef object rows
    cdef MatrixView X
    cdef Team team
    cdef const double[::1] weights
    cdef const double[:, ::1] centers
    cdef Panels panels
    cdef Py_ssize_t k, width
    cdef readonly double[::1] prices
    cdef const Py_ssize_t[::1] lo, hi
    cdef Py_ssize_t[::1] labels, excess, quotas
    # Each cluster's rows, in a ring whose head is n + the cluster's number.
    cdef Py_ssize_t[::1] following, preceding
    # Dijkstra's search.
    cdef double[::1] distances, spare
    cdef Py_ssize_t[::1] came_from
    cdef unsigned char[::1] done

    cdef place_rows(self)
    # Put the rows in the rings. One that is left out must be a ring by itself.
    cdef list_members(self, sizes)
    # Pass one row from `source` along the cheapest chain to a node that lacks one, or try to.
    cdef int pass_on(self, Py_ssize_t source) except -1 nogil
    cdef int cross(self, Py_ssize_t a, Py_ssize_t b) except -1 nogil

    cdef quotas_for(self, sizes)
    cdef int augment(self, Py_ssize_t source, Py_ssize_t end) except -1 nogil
    cdef void relabel(self, Py_ssize_t row, Py_ssize_t cluster) noexcept nogil
    cdef void enlist(self, Py_ssize_t row, Py_ssize_t cluster) noexcept nogil
    # The squared distances from up to BATCH rows to every centre, `width` apart, in `scratch`.
    cdef void measure(self, Py_ssize_t first, Py_ssize_t count, double* scratch) noexcept nogil
