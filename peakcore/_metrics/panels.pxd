from peakcore._base.matrix cimport Buffer, round_up
from peakcore._metrics.space cimport Space
from peakcore._simd.dispatch cimport F64_LINE, kernels


cdef inline Py_ssize_t packed_at(size_t row, Py_ssize_t d, size_t line) noexcept nogil:
    """Where a packed row's first column is. Each further one is `line` values on."""
    return row // line * line * d + row % line


cdef inline void unpack_row(const double* panels, Py_ssize_t row, Py_ssize_t d,
                            double* out) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(d):
        out[j] = panels[packed_at(row, d, F64_LINE) + j * F64_LINE]


cdef inline void pack_row(double* panels, Py_ssize_t row, Py_ssize_t d,
                          const double* point) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(d):
        panels[packed_at(row, d, F64_LINE) + j * F64_LINE] = point[j]


# Rows of a space, packed once to be measured against many points.
cdef class Panels:
    cdef Space space
    cdef Buffer buffer
    cdef double* values
    cdef readonly Py_ssize_t n, d

    cdef inline double* starting_at(self, Py_ssize_t row) noexcept nogil:
        """The row must be the first of a line."""
        return self.values + row * self.d

    cdef inline void distances(self, const double* points, Py_ssize_t n_points, Py_ssize_t start,
                               Py_ssize_t count, double* out, Py_ssize_t stride) noexcept nogil:
        """To `count` rows from `start`. It fills whole lines of `out`."""
        self.space.distances(points, n_points, self.starting_at(start), round_up(count, F64_LINE),
                             out, stride)

    cdef inline Py_ssize_t approach(self, const double* point, Py_ssize_t count, double owner,
                                    double* least, double* owners, double* room) noexcept nogil:
        """A step of Prim's method, on the first `count` rows."""
        return kernels.approach(&self.space.measure, point, self.values, round_up(count, F64_LINE),
                                owner, least, owners, room)
