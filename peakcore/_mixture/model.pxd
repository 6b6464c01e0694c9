from peakcore._mixture.density cimport Density

# A row of a component's sums: its weight, its number of distinct rows, and then its first and
# second moments, whose rows are padded to whole lines. Only the lower triangle is valid.
cdef enum:
    SIZE = 0
    SUPPORT = 1
    FIRSTS = 2


cdef class Moments:
    cdef readonly double log_likelihood
    cdef Density about
    cdef double[:, ::1] sums
    # A row for each level, and a column for each component.
    cdef double[:, ::1] level_counts
