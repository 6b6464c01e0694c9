# Bounding boxes.

cdef inline void box_of(const real* data, Py_ssize_t d, const Py_ssize_t* rows, Py_ssize_t count,
                        double* lo, double* hi) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef const real* row
    cdef real low, high, x
    if d < 8:
        for j in range(d):
            low = high = data[rows[0] * d + j]
            for i in range(count):
                x = data[rows[i] * d + j]
                low = x if x < low else low
                high = x if x > high else high
            lo[j], hi[j] = low, high
        return
    for j in range(d):
        lo[j], hi[j] = INFINITY, -INFINITY
    for i in range(count):
        row = data + rows[i] * d
        for j in range(d):
            lo[j] = row[j] if row[j] < lo[j] else lo[j]
            hi[j] = row[j] if row[j] > hi[j] else hi[j]


cdef void box(const MatrixView* X, const Py_ssize_t* rows, Py_ssize_t count, double* lo,
              double* hi) noexcept nogil:
    if X.single:
        box_of(<const float*>X.data, X.d, rows, count, lo, hi)
    else:
        box_of(<const double*>X.data, X.d, rows, count, lo, hi)


cdef double gap(const double* lo, const double* hi, const double* other_lo,
                const double* other_hi, const double* scale, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t j, whole = d - d % F64_LANES
    cdef vf64 apart, zero = filled(0), total = zero
    cdef double rest = 0, step
    for j from 0 <= j < whole by F64_LANES:
        apart = vmax(load(lo + j) - load(other_hi + j), load(other_lo + j) - load(hi + j))
        apart = vmax(apart, zero) * load(scale + j)
        total = fma(apart, apart, total)
    for j in range(whole, d):
        step = max(lo[j] - other_hi[j], other_lo[j] - hi[j], 0.0) * scale[j]
        rest += step * step
    return rest + lane_sum(total) if whole else rest
