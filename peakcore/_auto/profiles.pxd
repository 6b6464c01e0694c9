cdef enum:
    MOST_AXES = 3
    # A profile is drawn from at most about this many rows, and needs this many on each side.
    MOST_PROFILED = 4096
    LEAST_SIDE = 20

cdef struct Point:
    double x[MOST_AXES]
    double radius, weight
    double along  # its place on the line
    bint beyond  # which side it is on

# The rows for which slope · x is above the threshold lie beyond a valley of this depth.
cdef struct Cut:
    double slope[MOST_AXES]
    double threshold, depth, height

cdef struct Side:
    double count
    double mean[MOST_AXES]
    double scatter[MOST_AXES * MOST_AXES]  # d by d


cdef class Profiles:
    # A row has up to three coordinates, and then its radius and its weight.
    cdef const double[:, ::1] rows
    cdef Py_ssize_t d, n_rows
    cdef bint is_projection
    cdef double significance, significance_growth, bandwidth, thinning, negentropy, convex_valley
    cdef double small_side, felt_depth, doubt, bell, flat, least_weight, rows_in_radius
    cdef object buffer
    cdef Point* points

    cdef void load(self, Point* point, Py_ssize_t row, bint beyond) noexcept nogil
    cdef Cut valley(self, Point* points, Py_ssize_t count) noexcept nogil
    cdef inline bint is_convex(self, double thinning, double negentropy) noexcept nogil
    cdef bint is_real(self, const Cut* cut, Point* points, Py_ssize_t count,
                      double size) noexcept nogil
    cdef bint is_sparse_at(self, const Cut* cut, const Point* points, Py_ssize_t count,
                           const Side* sides) noexcept nogil
