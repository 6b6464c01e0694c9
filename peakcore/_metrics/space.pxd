from peakcore._base.matrix cimport MatrixView, value
from peakcore._metrics.source cimport Source
from peakcore._simd.dispatch cimport Measure, Screen, kernels

cdef enum:
    STRIP = 32  # the most rows that one call measures

# EXACT distances are the ones that `distances` returns. CLOSE ones are within about 1e-13 of them,
# and BOUND ones are lower bounds. A space may always give more precision than was asked for.
cdef enum Precision:
    EXACT, CLOSE, BOUND

# Some rows of a space, ready to be measured against others.
cdef struct Probe:
    Py_ssize_t count, width
    Precision precision
    double* out  # STRIP × width, from the last measurement
    double* panels
    double* rows
    Screen screen
    void* screened
    void* norms


cdef class Space:
    cdef readonly object points, traits, scale, matrix
    cdef readonly Source source
    cdef const double[::1] factors
    cdef readonly Py_ssize_t n, d
    # Whether the triangle inequality holds, and whether dot products pay as bounds.
    cdef readonly bint triangle, screens
    cdef double column_cost
    cdef MatrixView X
    cdef Measure measure

    cdef Py_ssize_t probe_bytes(self, Py_ssize_t count) noexcept nogil
    # Aim at `count` rows, listed or else counted from `start`.
    cdef Probe probe(self, const Py_ssize_t* rows, Py_ssize_t start, Py_ssize_t count,
                     Precision precision, char* scratch) noexcept nogil
    # probe.out[i * probe.width + j] is from row start + rows[i], or start + i, to the probe's j-th.
    cdef void strip(self, const Probe* probe, const int* rows, Py_ssize_t start,
                    int count) noexcept nogil
    # Measure the i-th row of the last strip again, exactly.
    cdef void make_exact(self, const Probe* probe, Py_ssize_t row, int i) noexcept nogil
    # The reduced distance for these differences in the columns, with 8d values free behind them.
    cdef double across(self, double* differences) noexcept nogil
    cdef double to_distance(self, double reduced) noexcept nogil
    cdef double pair_cost(self, Precision precision) noexcept nogil

    cdef inline const double* row(self, Py_ssize_t i) noexcept nogil:
        """For float64 points only."""
        return <const double*>self.X.data + i * self.X.d

    cdef inline void finish(self, double* reduced, Py_ssize_t count) noexcept nogil:
        """Whole lines of reduced distances become distances."""
        kernels.finish(&self.measure, reduced, count)

    cdef inline double merged(self, const double* point, const double* other) noexcept nogil:
        """The reduced distance between two sparse rows, by differences."""
        return kernels.merged(&self.measure, <Py_ssize_t>point[0], <Py_ssize_t>other[0])

    cdef inline void pack(self, const Py_ssize_t* rows, Py_ssize_t start, Py_ssize_t count,
                          Py_ssize_t padded, double* panels) noexcept nogil:
        """`count` rows, listed or else counted from `start`. The last repeats up to `padded`."""
        kernels.pack(&self.X, rows, start, count, padded, panels)

    cdef inline void distances(self, const double* points, Py_ssize_t n_points,
                               const double* panels, Py_ssize_t n_packed, double* out,
                               Py_ssize_t stride) noexcept nogil:
        """out[i * stride + j] is the exact distance from points[i] to packed row j."""
        kernels.distances(&self.measure, points, n_points, panels, n_packed, out, stride)


cdef inline void squared_distances(const double* points, Py_ssize_t n_points, const double* panels,
                                   Py_ssize_t n_packed, Py_ssize_t d, const double* scale,
                                   double* out, Py_ssize_t stride) noexcept nogil:
    """`Space.distances` for the methods that know no other metric. `scale` may be NULL."""
    kernels.squares(points, n_points, panels, n_packed, d, scale, out, stride)


cdef inline void paired_squares(const MatrixView* X, Py_ssize_t start, Py_ssize_t count,
                                const double* points, const Py_ssize_t* partners,
                                const double* scale, double* out) noexcept nogil:
    """From X[start + i] to points[partners[i]], with the bits that `squared_distances` gives."""
    kernels.paired_squares(X, start, count, points, partners, scale, out)


cdef inline double ordered_square(const MatrixView* X, Py_ssize_t row,
                                  const double* point) noexcept nogil:
    """One squared distance, with the bits that `squared_distances` gives."""
    cdef double step, total = 0
    cdef Py_ssize_t j
    for j in range(X.d):
        step = value(X, row, j) - point[j]
        total += step * step
    return total


cdef inline double squared_error(const MatrixView* X, Py_ssize_t row,
                                 const double* point) noexcept nogil:
    """One squared distance, summed in the fastest order: for costs, never to break a tie."""
    return kernels.square_to(X, row, point)
