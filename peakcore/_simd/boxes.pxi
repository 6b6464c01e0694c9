# Bounding boxes.

cdef inline void narrow_box(const real* data, int d, const Py_ssize_t* rows, Py_ssize_t count,
                            Py_ssize_t stride, double* lo, double* hi) noexcept nogil:
    """Of up to four columns, whose extremes stay in registers."""
    cdef real[4] low, high
    cdef real x
    cdef Py_ssize_t i
    cdef int j
    for j in range(d):
        low[j] = high[j] = data[rows[0] * stride + j]
    for i in range(count):
        for j in range(d):
            x = data[rows[i] * stride + j]
            low[j] = x if x < low[j] else low[j]
            high[j] = x if x > high[j] else high[j]
    for j in range(d):
        lo[j], hi[j] = low[j], high[j]


cdef inline void wide_box(const real* data, Py_ssize_t d, const Py_ssize_t* rows, Py_ssize_t count,
                          Py_ssize_t first, double* lo, double* hi, int wide) noexcept nogil:
    """Widen up to four vectors of columns. Those past the last column overlap it."""
    cdef vf64[4] low, high
    cdef Py_ssize_t[4] columns
    cdef vf64 x
    cdef Py_ssize_t i
    cdef int v
    for v in range(wide):
        columns[v] = min(first + v * F64_LANES, d - F64_LANES)
        low[v], high[v] = load(lo + columns[v]), load(hi + columns[v])
    for i in range(count):
        for v in range(wide):
            x = load_real(data + rows[i] * d + columns[v])
            low[v], high[v] = vmin(x, low[v]), vmax(x, high[v])  # A NaN changes neither.
    for v in range(wide):
        store(lo + columns[v], low[v])
        store(hi + columns[v], high[v])


cdef inline void box_of(const real* data, Py_ssize_t d, const Py_ssize_t* rows, Py_ssize_t count,
                        double* lo, double* hi) noexcept nogil:
    cdef Py_ssize_t i, j, run = 8 if d > 64 else 64
    if d == 1:
        narrow_box(data, 1, rows, count, d, lo, hi)
    elif d == 2:
        narrow_box(data, 2, rows, count, d, lo, hi)
    elif d == 3:
        narrow_box(data, 3, rows, count, d, lo, hi)
    elif d < 8:
        for j from 0 <= j < d by 4:
            i = min(j, d - 4)
            narrow_box(data + i, 4, rows, count, d, lo + i, hi + i)
    else:
        for j in range(d):
            lo[j], hi[j] = INFINITY, -INFINITY
        for i from 0 <= i < count by run:  # A few long rows at a time, each read in order.
            for j from 0 <= j < d by 4 * F64_LANES:
                if d - j > 2 * F64_LANES:
                    wide_box(data, d, rows + i, min(run, count - i), j, lo, hi, 4)
                else:
                    wide_box(data, d, rows + i, min(run, count - i), j, lo, hi, 2)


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


cdef bint reaches_box(const double* panels, int count, Py_ssize_t d, const double* limits,
                      const double* lo, const double* hi) noexcept nogil:
    """It is summed just as a distance is, so rounding cannot lift it above one."""
    cdef const vf64* columns
    cdef vf64 x, apart, total
    cdef Py_ssize_t j, v
    cdef unsigned reached = 0
    for v in range(count // F64_LANES):
        columns, total = panel_vector(<const vf64*>panels, v, d), filled(0)
        for j in range(d):
            x = columns[j * PER_LINE]
            apart = vmax(vmax(filled(lo[j]) - x, x - hi[j]), filled(0))
            total = total + apart * apart
        reached |= not_above(total, load(limits + v * F64_LANES))
    return reached != 0
