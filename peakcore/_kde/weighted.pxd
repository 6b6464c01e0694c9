from peakcore._kde.sites cimport Sites
from peakcore._neighbors.tree cimport Tree


cdef class WeightedKDE(Sites):
    cdef readonly object points, weights, scale, order
    cdef readonly bint is_curved
    cdef readonly double total_weight
    cdef readonly Tree tree
    # Of the sites, padded with zeros as their panels are.
    cdef const double[::1] site_weights
