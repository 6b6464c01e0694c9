# Least values that threads share. The outcome is the same in any order.

from peakcore._base.atomics cimport RELAXED, compare_exchange, load


cdef inline void lower(Py_ssize_t* least, Py_ssize_t value) noexcept nogil:
    cdef Py_ssize_t seen = load(least, RELAXED)
    while value < seen and not compare_exchange(least, &seen, value, True, RELAXED, RELAXED):
        pass


cdef inline void lower_double(double* least, double value) noexcept nogil:
    """Neither is negative, so they rank as their bits do."""
    value += 0.0  # Which has no sign.
    lower(<Py_ssize_t*>least, (<Py_ssize_t*>&value)[0])
