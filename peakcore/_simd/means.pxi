# Sums of rows, and the costs of centres.

cdef inline double square_from(const real* row, const double* point, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t j, whole = d - d % F64_LANES
    cdef vf64 step, total = filled(0)
    cdef double rest = 0
    for j from 0 <= j < whole by F64_LANES:
        step = load_real(row + j) - load(point + j)
        total = total + step * step
    for j in range(whole, d):
        rest += (row[j] - point[j]) * (row[j] - point[j])
    return rest + lane_sum(total) if whole else rest


cdef double square_to(const MatrixView* X, Py_ssize_t row, const double* point) noexcept nogil:
    if X.single:
        return square_from(<const float*>X.data + row * X.d, point, X.d)
    return square_from(<const double*>X.data + row * X.d, point, X.d)


cdef inline void tally_from(const real* row, Py_ssize_t d, double weight,
                            double* sums) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(d):
        add_exactly(sums + j, sums + d + 1 + j, row[j] * weight)
    add_exactly(sums + d, sums + 2 * d + 1, weight)


cdef void tally(const MatrixView* X, Py_ssize_t row, double weight, double* sums) noexcept nogil:
    if X.single:
        tally_from(<const float*>X.data + row * X.d, X.d, weight, sums)
    else:
        tally_from(<const double*>X.data + row * X.d, X.d, weight, sums)


cdef void gain(const double* values, int count, int width, const double* current,
               const double* weights, double* gains, unsigned* bits) noexcept nogil:
    cdef vf64 saved, total
    cdef int i, j
    memset(bits, 0, count * sizeof(unsigned))
    for j from 0 <= j < width by F64_LANES:
        total = load(gains + j)
        for i in range(count):
            saved = vmax(filled(current[i]) - load(values + i * width + j), filled(0))
            total = total + saved * weights[i]
            bits[i] |= (not_above(saved, filled(0)) ^ ((1 << F64_LANES) - 1)) << j
        store(gains + j, total)


cdef inline void widen_from(const real* data, Py_ssize_t d, const int* rows, int count, int known,
                            double* out) noexcept nogil:
    cdef Py_ssize_t i, j, whole = d - d % F64_LANES
    cdef const real* row
    cdef const real* coming
    for i in range(count):
        row, coming = data + rows[i] * d, data + rows[min(i + count, known - 1)] * d
        for j from 0 <= j < whole by F64_LANES:
            prefetch(coming + j)
            store(out + i * d + j, load_real(row + j))
        for j in range(F64_LANES - 1):
            if whole + j < d:
                out[i * d + whole + j] = row[whole + j]


cdef void widen(const MatrixView* X, Py_ssize_t start, const int* rows, int count, int known,
                double* out) noexcept nogil:
    if X.single:
        widen_from(<const float*>X.data + start * X.d, X.d, rows, count, known, out)
    else:
        widen_from(<const double*>X.data + start * X.d, X.d, rows, count, known, out)
