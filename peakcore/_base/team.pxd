cdef class Job:
    # Each thread gets this much memory of its own, on a cache line.
    cdef Py_ssize_t scratch_bytes
    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil


cdef class Team:
    cdef readonly object n_threads
    cdef object progress, error, scratch
    cdef void* job
    cdef char* scratch_start
    cdef unsigned long caller
    cdef Py_ssize_t n_blocks, n_claims, unclaimed, finished, size, scratch_stride, n_slots, closed
    cdef Py_ssize_t present[256]
    cdef double spent, next_poll, reached, goal, share

    # Run job.block for every index below n_blocks. `cost` is a rough time on one thread, in ns.
    cdef int run(self, Job job, Py_ssize_t n_blocks, double cost) except -1
    cdef int deal(self, Job job, Py_ssize_t n_blocks, double cost) except -1 nogil
    # Long blocks and serial loops ask this often, and give up when it is true.
    cdef bint stopped(self) noexcept nogil
    cdef int check(self) except -1

    cdef int prepare(self, Py_ssize_t scratch_bytes, Py_ssize_t n_slots) except -1
    cdef bint work(self, Py_ssize_t slot) noexcept nogil
    cdef void poll(self) noexcept
