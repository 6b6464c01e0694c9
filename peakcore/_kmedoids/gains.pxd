from peakcore._base.team cimport Job
from peakcore._kmedoids.assignment cimport Assignment
from peakcore._metrics.space cimport Precision, Probe


# For each listed candidate, the best swap that brings it in: the slot that it takes, how the cost
# changes, and what it saves the rows that go over to it.
cdef class SwapGains(Job):
    cdef Assignment assignment
    cdef Py_ssize_t[::1] listed, slots
    cdef double[::1] changes, savings
    cdef Py_ssize_t count, n_parts, most_parts
    cdef double[:, ::1] sums
    cdef Job summing
    cdef Precision precision

    cdef int weigh(self, Py_ssize_t count, Precision precision) except -1 nogil
    # Keep listed only those that change the cost by less, and return their number.
    cdef Py_ssize_t keep_below(self, double limit) noexcept nogil
    cdef void nearest_candidates(self, const Probe* probe, double* out) noexcept nogil
    cdef void choose_slots(self, Py_ssize_t first, const double* sums,
                           Py_ssize_t width) noexcept nogil
    cdef void add_parts(self, Py_ssize_t batch) noexcept nogil
