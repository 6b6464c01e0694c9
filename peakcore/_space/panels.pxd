from peakcore._base.rows cimport Rows
from peakcore._simd.dispatch cimport F64_LINE

# Pack `count` rows, listed or else counted from `start`; the last one is repeated up to `padded`.
cdef void pack_rows(const Rows* X, const Py_ssize_t* rows, Py_ssize_t start, Py_ssize_t count,
                    Py_ssize_t padded, double* panels) noexcept nogil


cdef inline Py_ssize_t packed_at(size_t row, Py_ssize_t d, size_t line) noexcept nogil:
    """Where a packed row's first column is. Each further one is `line` values on."""
    return row // line * line * d + row % line


cdef inline void unpack_row(const double* panels, Py_ssize_t row, Py_ssize_t d,
                            double* out) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(d):
        out[j] = panels[packed_at(row, d, F64_LINE) + j * F64_LINE]
