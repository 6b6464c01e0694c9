# The reduced distance between two sparse rows, from the columns that they share.
#
# It is the sum of their `totals`, each a row's distance from zero, less an overlap for each shared
# column, added in order of column. Where that would cancel more than four bits, the rows are merged
# and measured by differences instead, as they always are in the metrics that have no overlaps.

from libc.math cimport fabs

from peakcore._simd.dispatch cimport JACCARD, SQUARES


cdef inline double overlap(int term, double x, double y) noexcept nogil:
    if term == SQUARES:
        return 2 * x * y
    return 2 * min(fabs(x), fabs(y)) if (x < 0) == (y < 0) else 0


cdef inline bint cancels(double totals, double overlaps) noexcept nogil:
    return 16 * (totals - overlaps) < totals


cdef inline double from_overlap(int term, double totals, double overlaps) noexcept nogil:
    if term == JACCARD:
        return (totals - overlaps) / max(totals - overlaps / 2, 1.0)
    return totals - overlaps
