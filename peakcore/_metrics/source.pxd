from peakcore._base.sparse cimport SparseRows
from peakcore._simd.dispatch cimport Measure


cdef class Source:
    cdef readonly SparseRows rows
    cdef readonly object traits, listed
    cdef readonly bint is_graph
    cdef readonly double pair_cost
    cdef const Py_ssize_t[::1] starts, stops
    cdef const double[::1] totals, offsets

    cdef void attach(self, Measure* measure)
