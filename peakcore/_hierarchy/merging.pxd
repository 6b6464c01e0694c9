from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport Space

cpdef enum Method:
    SINGLE, COMPLETE, AVERAGE, WEIGHTED, CENTROID, MEDIAN, WARD, MEDOID

cdef struct Match:
    double distance
    Py_ssize_t cluster


# Clusters are named by one of their rows. Subclasses say how to measure and to join them.
cdef class Merging(Job):
    cdef Space space
    cdef Team team
    cdef Method method
    cdef Py_ssize_t n, count, heap_size
    cdef double[::1] weights
    # When each cluster last changed, or -1 once it is gone, and when its match was found.
    cdef Py_ssize_t[::1] changed, matched, partners, heap, pairs
    cdef double[::1] bounds, heights
    cdef object integers, reals

    # Both leave the nearest cluster in `match`.
    cdef Match match
    cdef int nearest(self, Py_ssize_t cluster) except -1 nogil
    # Merge `gone` into `kept`, whose weights are still apart, and find the new cluster's nearest.
    cdef int join(self, Py_ssize_t kept, Py_ssize_t gone, double distance) except -1 nogil
    # Lay the clusters that are left out afresh.
    cdef compact(self)
    # Give each row its nearest in `partners`, and the distance or a lower bound in `bounds`.
    cdef match_all(self)

    # The Lance-Williams recurrence: from the distances of two clusters to those of their union.
    cdef void combine(self, Py_ssize_t first, Py_ssize_t second, double apart, const double* a,
                      const double* b, const double* weights, Py_ssize_t count,
                      double* out) noexcept nogil
    cdef int merge_until(self, Py_ssize_t count) except -1 nogil
    cdef void sift(self, Py_ssize_t hole) noexcept nogil


cdef inline double ward_factor(double a, double b) noexcept nogil:
    """From the squared distance between rows of these weights to Ward's."""
    return 2 / (1 / a + 1 / b)
