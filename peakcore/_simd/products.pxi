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


cdef enum Product:
    SHORTS, BYTES, VNNI_SHORTS, VNNI_BYTES


cdef inline void integer_tile(const int** rows, Py_ssize_t row_step, const vi32** columns,
                              Py_ssize_t depth, vi32* total, int tall, int wide,
                              Product product) noexcept nogil:
    """The same for words of bytes or shorts, with the columns in panels."""
    cdef vi32 loaded[WIDE]
    cdef vi32 x
    cdef Py_ssize_t k
    cdef int r, v
    for k in range(depth):
        for v in range(wide):
            loaded[v] = columns[v][k * PER_LINE]
        for r in range(tall):
            x = spread_int(rows[r][k * row_step])
            for v in range(wide):
                if product == VNNI_BYTES:
                    total[r * wide + v] = vnni_bytes(total[r * wide + v], x, loaded[v])
                elif product == VNNI_SHORTS:
                    total[r * wide + v] = vnni_shorts(total[r * wide + v], x, loaded[v])
                elif product == BYTES:
                    total[r * wide + v] = add_bytes(total[r * wide + v], x, loaded[v])
                else:
                    total[r * wide + v] = add_shorts(total[r * wide + v], x, loaded[v])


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
    # One strip for the rest, since a narrow one waits on its own sums.
    if WIDE > 3 and n - whole == 3 * F64_LANES:
        multiply_strip(a, b, m, depth, whole, out, stride, 3)
    elif n - whole == 2 * F64_LANES:
        multiply_strip(a, b, m, depth, whole, out, stride, 2)
    elif n > whole:
        multiply_strip(a, b, m, depth, whole, out, stride, 1)


cdef inline unsigned dot_distances_in(const vec* z, const vec* norms, int count, Py_ssize_t d,
                                      const vec* panels, const vec* offsets, Py_ssize_t width,
                                      bint root, double* out) noexcept nogil:
    cdef vec total[TALL * WIDE]
    cdef const vec* rows[TALL]
    cdef const vec* columns[WIDE]
    cdef vec x, size
    cdef double* target
    cdef unsigned cancelled = 0
    cdef Py_ssize_t first
    cdef int i, r, v, row
    for first from 0 <= first < width // lanes(z) by WIDE:
        for v in range(WIDE):
            columns[v] = panel_vector(panels, first + v, d)
        for i from 0 <= i < count by TALL:
            for r in range(TALL):
                rows[r] = <const vec*>offset(z, min(i + r, count - 1) * d)
                for v in range(WIDE):
                    total[r * WIDE + v] = splat(z[0], 0)
            dot_tile(rows, 1, columns, PER_LINE * lanes(z), d, total, TALL, WIDE)
            for r in range(TALL):
                row = min(i + r, count - 1)
                for v in range(WIDE):
                    size = spread(norms, row)
                    size = size + offsets[first + v]
                    x = total[r * WIDE + v] + size
                    if vec is vf64:
                        cancelled |= <unsigned>(not_above(x * 256, size) != 0) << row
                    x = vmax(x, splat(x, 0))
                    if root:
                        x = vsqrt(x)
                    target = out + row * width + (first + v) * lanes(z)
                    if vec is vf64:
                        store(target, x)
                    else:
                        store(target, widened(<float*>&x))
                        store(target + F64_LANES, widened(<float*>&x + F64_LANES))
    return cancelled


cdef unsigned dot_distances(const void* z, const void* norms, int count, Py_ssize_t d,
                            const void* panels, const void* offsets, Py_ssize_t width, bint single,
                            bint root, double* out) noexcept nogil:
    if single:
        return dot_distances_in(<vf32*>z, <vf32*>norms, count, d, <vf32*>panels, <vf32*>offsets,
                                width, root, out)
    return dot_distances_in(<vf64*>z, <vf64*>norms, count, d, <vf64*>panels, <vf64*>offsets, width,
                            root, out)
