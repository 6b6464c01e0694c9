from peakcore._simd.dispatch cimport F64_LINE


cdef inline Py_ssize_t packed_at(size_t row, Py_ssize_t d, size_t line) noexcept nogil:
    """Where a packed row's first column is. Each further one is `line` values on."""
    return row // line * line * d + row % line


cdef inline void unpack_row(const double* panels, Py_ssize_t row, Py_ssize_t d,
                            double* out) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(d):
        out[j] = panels[packed_at(row, d, F64_LINE) + j * F64_LINE]
