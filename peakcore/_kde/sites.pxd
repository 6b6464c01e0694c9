from peakcore._metrics.panels cimport Panels
from peakcore._metrics.space cimport Space


# The places where a centre may go: the leaves of a full binary tree, with packed coordinates.
cdef class Sites:
    cdef readonly Py_ssize_t n, d, n_leaves
    # In this space the squared distance is D², in radii.
    cdef readonly Space space
    # Leaf i holds the sites edges[i] to edges[i + 1]; ranks gives their lexicographic order.
    cdef readonly const Py_ssize_t[::1] edges, ranks
    cdef Panels panels

    # A lower bound on D² from the point to the leaf.
    cdef double gap(self, Py_ssize_t leaf, const double* point) noexcept nogil
    # `scratch` has room for a leaf's panels.
    cdef const double* leaf_panels(self, Py_ssize_t leaf, double* scratch) noexcept nogil
    cdef split_evenly(self)


cdef inline double kernel_rate() noexcept nogil:
    """exp(-4 D²) is 2^(-kernel_rate() * D²)."""
    return 4 * 1.4426950408889634
