from peakcore._base.heap cimport Heap
from peakcore._base.matrix cimport Buffer
from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport Space

cpdef enum Method:
    SINGLE, COMPLETE, AVERAGE, WEIGHTED, CENTROID, MEDIAN, WARD, MEDOID

cdef struct Match:
    double distance
    Py_ssize_t cluster

# A cluster is named by one of its rows. Times count merges.
cdef struct Cluster:
    Match match  # its nearest when it last looked, or at first a lower bound on the distance
    Py_ssize_t matched  # when that was
    Py_ssize_t changed  # when it last changed, or -1 once it is gone


# Subclasses say how to measure and to join clusters.
cdef class Merging(Job):
    cdef Space space
    cdef Team team
    cdef Method method
    cdef bint squares  # whether distances are squared until the end
    cdef bint is_monotone  # whether heights fall only by rounding
    cdef Py_ssize_t n, count, n_merges
    cdef double[::1] weights, heights
    cdef Py_ssize_t[:, ::1] pairs
    cdef Buffer buffer
    cdef Cluster* clusters
    cdef Heap heap

    # Both leave the nearest cluster in `match`.
    cdef Match match
    cdef int nearest(self, Py_ssize_t cluster) except -1 nogil
    # Merge `gone` into `kept`, whose weights are still apart, and find the new cluster's nearest.
    cdef int join(self, Py_ssize_t kept, Py_ssize_t gone, double distance) except -1 nogil
    # Lay the clusters that are left out afresh.
    cdef compact(self)
    cdef match_all(self)
    # Optional: make some merges, up to about this count, in any order that leaves matches valid.
    cdef merge_in_rounds(self, Py_ssize_t goal)

    # The Lance-Williams recurrence: from the distances of two clusters to those of their union.
    cdef void combine(self, Py_ssize_t first, Py_ssize_t second, double apart, const double* a,
                      const double* b, const double* weights, Py_ssize_t count,
                      double* out) noexcept nogil
    # From one row's distances to other rows, to this linkage's between them as clusters.
    # `weights` are theirs, or NULL if all rows weigh 1.
    cdef void as_clusters(self, Py_ssize_t row, const double* weights, Py_ssize_t count,
                          double* distances) noexcept nogil
    cdef int merge_until(self, Py_ssize_t count) except -1 nogil
    cdef fill_heap(self)
    cdef void record(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef left_among(self, const Py_ssize_t[::1] clusters)

    cdef inline bint has_match(self, Py_ssize_t a) noexcept nogil:
        """Whether the nearest that it found is still as it was."""
        cdef const Cluster* own = self.clusters + a
        return 0 <= self.clusters[own.match.cluster].changed <= own.matched

    cdef inline void mark_changed(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
        self.clusters[kept].changed, self.clusters[gone].changed = self.count, -1

    cdef inline void mark_merged(self, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
        self.weights[kept] += self.weights[gone]
        self.mark_changed(kept, gone)
