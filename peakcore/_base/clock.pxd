from libc.stdint cimport int64_t

cdef extern from "<time.h>" nogil:
    cdef struct timespec:
        long long tv_sec
        long tv_nsec
    enum:
        TIME_UTC
    int timespec_get(timespec*, int)


cdef inline int64_t now() noexcept nogil:
    """In nanoseconds. It is the wall clock, which may be set back."""
    cdef timespec time
    timespec_get(&time, TIME_UTC)
    return time.tv_sec * 1_000_000_000LL + time.tv_nsec
