# Sums of distances, and the cost of swapping medoids (FastPAM1) for many candidates at once.

cdef inline void sum_rows_both_ways(const double* values, Py_ssize_t stride, Margin rows,
                                    Margin columns, int tall) noexcept nogil:
    cdef vf64[4] totals
    cdef vf64 x, down
    cdef Py_ssize_t j
    cdef int r
    for r in range(tall):
        totals[r] = filled(0)
    for j from 0 <= j < columns.count by F64_LANES:
        down = load(columns.sums + j)
        for r in range(tall):
            x = load(values + r * stride + j)
            totals[r] = fma(x, load(columns.weights + j), totals[r])
            down = fma(x, filled(rows.weights[r]), down)
        store(columns.sums + j, down)
    for r in range(tall):
        rows.sums[r] += lane_sum(totals[r])


cdef void sum_both_ways(const double* values, Py_ssize_t stride, Margin rows,
                        Margin columns) noexcept nogil:
    cdef Py_ssize_t i, whole = rows.count - rows.count % 4
    for i from 0 <= i < whole by 4:
        sum_rows_both_ways(values + i * stride, stride, Margin(rows.weights + i, rows.sums + i, 4),
                           columns, 4)
    for i in range(whole, rows.count):
        sum_rows_both_ways(values + i * stride, stride, Margin(rows.weights + i, rows.sums + i, 1),
                           columns, 1)


cdef void swap_costs(const double* distances, const int* rows, int count, Py_ssize_t width,
                     const NearestMedoids* nearest, double* saved, double* lost) noexcept nogil:
    cdef NearestMedoids row
    cdef vf64 excess, zero = filled(0)
    cdef double* own
    cdef Py_ssize_t i, j
    for i in range(count):
        row = nearest[rows[i]]
        own = lost + row.medoid * width
        for j from 0 <= j < width by F64_LANES:
            excess = vmin(load(distances + i * width + j), filled(row.second)) - row.first
            excess = excess * row.weight
            store(saved + j, load(saved + j) - vmin(excess, zero))
            store(own + j, load(own + j) + vmax(excess, zero))
