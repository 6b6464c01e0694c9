from libc.stdint cimport int64_t

from peakcore._base.atomics cimport Flag
from peakcore._base.matrix cimport Buffer


cdef class Job:
    # Each thread gets this much memory of its own, on a cache line.
    cdef Py_ssize_t scratch_bytes
    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil


cdef class Team:
    cdef readonly object n_threads
    cdef object progress, error, crew
    cdef unsigned long caller
    cdef Py_ssize_t size
    cdef bint is_recorded

    cdef Buffer scratch
    cdef Py_ssize_t scratch_stride, n_slots

    # The job under way. A claim is a run of its blocks.
    cdef void* job
    cdef Py_ssize_t n_blocks, n_claims
    cdef Flag failed

    # Helpers read the fields above, and the caller keeps writing those below.
    cdef char[128] gap
    cdef double spent
    cdef int64_t next_poll
    # Progress, from 0 to 1: where it stands, where the current step ends, and its gain for each ns.
    cdef double reached, goal, rate

    # Run job.block for every index below n_blocks. `cost` is the whole job's, from `costs`.
    cdef int parallel_for(self, Job job, Py_ssize_t n_blocks, double cost) except -1 nogil
    # The same, for a caller that holds the GIL.
    cdef int run(self, Job job, Py_ssize_t n_blocks, double cost) except -1
    # Long blocks and serial loops ask this often, and give up when it is true.
    cdef bint stopped(self) noexcept nogil
    # Raise what stopped the work, if anything did.
    cdef int check(self) except -1

    cdef Py_ssize_t gather_threads(self, Py_ssize_t scratch_bytes, Py_ssize_t n_blocks,
                                   double cost) except -1 nogil
    cdef int prepare(self, Py_ssize_t scratch_bytes, Py_ssize_t n_slots) except -1
    cdef void run_claims(self, Py_ssize_t n_threads, double start, double gain) noexcept nogil
    cdef int record(self, Job job, Py_ssize_t n_blocks, double cost) except -1
    cdef char* scratch_of(self, Py_ssize_t slot) noexcept nogil
    cdef void poll(self) noexcept
    cdef void fail(self, error) noexcept
