# Sums that carry their rounding errors, and so hardly depend on the order of their terms.

from libc.math cimport fma


cdef inline void add_exactly(double* total, double* error, double x) noexcept nogil:
    """Knuth's two-sum: what the addition rounds off goes to `error`."""
    cdef double old = total[0], new = old + x, taken = new - old
    total[0] = new
    error[0] = error[0] + ((old - (new - taken)) + (x - taken))


cdef inline double mean_of(double total, double error, double weight) noexcept nogil:
    cdef double mean = (total + error) / weight
    if error != 0:  # One Newton step makes the mean of equal values that very value.
        mean += (fma(-mean, weight, total) + error) / weight
    return mean
