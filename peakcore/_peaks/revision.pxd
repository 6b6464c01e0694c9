from peakcore._base.matrix cimport Buffer
from peakcore._base.team cimport Job, Team
from peakcore._kde.sites cimport Sites


cdef class Revision:
    cdef readonly Sites sites
    cdef Team team
    cdef double accept, reject, rate, reach, widest_tie
    cdef Py_ssize_t first_leaf, scratch_bytes
    # For each site. One that can no longer be picked has a bound of -inf. `nearest` is D² - 1 to
    # the nearest centre, and at most 0, so that untouched memory needs no filling.
    cdef readonly double[::1] bounds, cuts, nearest
    # For each node: its highest value, and the least rank of any site that may tie with that.
    cdef double[::1] tops
    cdef Py_ssize_t[::1] least_ranks
    # For each leaf, how many centres it has been revised for.
    cdef Py_ssize_t[::1] revised
    # For each centre.
    cdef readonly Py_ssize_t count
    cdef double[:, ::1] centers
    cdef double[::1] heights
    # For each leaf, how many centres it has met, and how many of those were close.
    cdef Py_ssize_t[:, ::1] meetings
    cdef Job leaders
    cdef Buffer frontier

    # Bring a leaf and the nodes above it up to date, for all centres or for changed bounds.
    cdef void revise(self, Py_ssize_t leaf, double* scratch) noexcept nogil
    cdef void rescan(self, Py_ssize_t leaf) noexcept nogil
    # Optional, before a search for the highest site: revise on threads what that will need.
    cdef int revise_leaders(self) except -1 nogil
    cdef Py_ssize_t revise_highest(self, Py_ssize_t most, double floor, bint skips) except -1 nogil

    cdef bint renew(self, Py_ssize_t leaf, double* scratch) noexcept nogil
    cdef void pass_up(self, Py_ssize_t leaf) noexcept nogil
    cdef Py_ssize_t subtract(self, Py_ssize_t leaf, double* scratch) noexcept nogil
    cdef void summarise(self, Py_ssize_t leaf) noexcept nogil

    cdef inline double value(self, Py_ssize_t site) noexcept nogil:
        return self.bounds[site] - self.cuts[site]
