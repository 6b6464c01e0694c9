# The dot-product tile, which every method finishes in its own way.

cdef inline void dot_tile(const vec** rows, Py_ssize_t row_step, const vec** columns,
                          Py_ssize_t column_step, Py_ssize_t depth, vec* total, int tall,
                          int wide) noexcept nogil:
    """total[r * wide + v] += Σ rows[r][k] * columns[v][k]; the steps count scalars."""
    cdef vec loaded[WIDE]
    cdef vec x
    cdef Py_ssize_t k
    cdef int r, v
    for k in range(depth):
        for v in range(wide):
            loaded[v] = (<const vec*>offset(columns[v], k * column_step))[0]
        for r in range(tall):
            x = spread(rows[r], k * row_step)
            for v in range(wide):
                total[r * wide + v] = fma(x, loaded[v], total[r * wide + v])


cdef inline void multiply_strip(Strided a, Strided b, Py_ssize_t m, Py_ssize_t depth,
                                Py_ssize_t first, double* out, Py_ssize_t stride,
                                int wide) noexcept nogil:
    cdef vf64 total[TALL * WIDE]
    cdef const vf64* rows[TALL]
    cdef const vf64* columns[WIDE]
    cdef double* target
    cdef Py_ssize_t i
    cdef int r, v
    for v in range(wide):
        columns[v] = <const vf64*>(b.data + first) + v
    for i from 0 <= i < m by TALL:
        for r in range(TALL):
            rows[r] = <const vf64*>(a.data + min(i + r, m - 1) * a.down)
            for v in range(wide):
                total[r * wide + v] = filled(0)
        dot_tile(rows, a.across, columns, b.down, depth, total, TALL, wide)
        for r in range(TALL):
            if i + r < m:
                for v in range(wide):
                    target = out + (i + r) * stride + first + v * F64_LANES
                    store(target, load(target) + total[r * wide + v])


cdef void multiply(Strided a, Strided b, Py_ssize_t m, Py_ssize_t depth, Py_ssize_t n,
                   double* out, Py_ssize_t stride) noexcept nogil:
    cdef Py_ssize_t j, whole = n - n % (WIDE * F64_LANES)
    for j in range(whole // (WIDE * F64_LANES)):
        multiply_strip(a, b, m, depth, j * WIDE * F64_LANES, out, stride, WIDE)
    for j from whole <= j < n by F64_LANES:
        multiply_strip(a, b, m, depth, j, out, stride, 1)
