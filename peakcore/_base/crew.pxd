cdef enum:
    MOST_THREADS = 256

ctypedef void (*Task)(void* context, Py_ssize_t claim, Py_ssize_t slot) noexcept nogil


cdef class Crew:
    cdef void* shared
    # The threads that have a slot. The caller's is 0.
    cdef Py_ssize_t size

    # Start helpers until there are so many threads, or the system has none to spare.
    cdef int grow(self, Py_ssize_t size) except -1
    # Offer task(context, claim, slot), once for each claim, to the first `n_threads` slots.
    cdef void post(self, Task task, void* context, Py_ssize_t n_claims,
                   Py_ssize_t n_threads) noexcept nogil
    # The caller's part: run one claim, or wait a moment. Return how many are finished.
    cdef Py_ssize_t work(self) noexcept nogil
