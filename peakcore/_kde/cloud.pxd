from peakcore._neighbors.tree cimport Tree


# The places where a centre may go: the leaves of a full binary tree, with packed coordinates.
cdef class Sites:
    cdef readonly Py_ssize_t n, d, n_leaves
    cdef readonly object scale
    cdef const double* column_scale
    # Leaf i holds the sites edges[i] to edges[i + 1]; ranks gives their lexicographic order.
    cdef const Py_ssize_t[::1] edges, ranks

    cdef double gap(self, Py_ssize_t leaf, const double* point) noexcept nogil
    # `scratch` has room for a leaf's panels.
    cdef const double* leaf_panels(self, Py_ssize_t leaf, double* scratch) noexcept nogil


cdef class Cloud(Sites):
    cdef readonly object points, weights, order
    cdef readonly double total_weight
    cdef readonly Tree tree
    cdef const double[::1] panels, packed_weights


cdef inline double bell_rate() noexcept nogil:
    """exp(-4 D²) is 2^(-bell_rate() * D²)."""
    return 4 * 1.4426950408889634
