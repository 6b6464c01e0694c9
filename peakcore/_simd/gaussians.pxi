# Sums of Gaussian kernels.

cdef double gaussian(double* values, const double* weights, Py_ssize_t count,
                     double rate) noexcept nogil:
    cdef Py_ssize_t j
    cdef vf64 term, total = filled(0)
    for j from 0 <= j < count by F64_LANES:
        term = exp2[vf64](load(values + j) * -rate)
        if weights != NULL:
            term = term * load(weights + j)
        store(values + j, term)
        total = total + term
    return lane_sum(total)


cdef double flat(double* values, const double* weights, Py_ssize_t count,
                 double reach) noexcept nogil:
    cdef Py_ssize_t j
    cdef vf64 term, total = filled(0)
    for j from 0 <= j < count by F64_LANES:
        term = if_less(filled(reach), load(values + j), filled(0), load(weights + j))
        store(values + j, term)
        total = total + term
    return lane_sum(total)


cdef void subtract_peak(const double* squares, Py_ssize_t count, double rate, double height,
                        double* cuts, double* nearest) noexcept nogil:
    cdef Py_ssize_t j
    for j from 0 <= j < count by F64_LANES:
        store(cuts + j, load(cuts + j) + exp2[vf64](load(squares + j) * -rate) * height)
        store(nearest + j, vmin(load(nearest + j), load(squares + j) - 1))


cdef void mean_shift(const double* point, const double* panels, const double* terms,
                     Py_ssize_t count, Py_ssize_t d, double* out) noexcept nogil:
    cdef Py_ssize_t k, v
    cdef vf64 total, step
    for k in range(d):
        total = filled(0)
        for v in range(count // F64_LANES):
            step = panel_vector(<const vf64*>panels, v, d)[k * PER_LINE] - point[k]
            total = fma(step, load(terms + v * F64_LANES), total)
        out[k] += lane_sum(total)


cdef inline void add_column_sums(const KernelTile* tile, Py_ssize_t first,
                                 const vec* sums) noexcept nogil:
    cdef Py_ssize_t i
    if tile.sums != NULL:
        for i in range(WIDE * lanes(sums)):
            tile.sums[first * lanes(sums) + i] += lane(sums, i)


cdef inline void add_row_sums(const KernelTile* tile, const vec* sums) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(tile.count):
        tile.sums[i] += lane_sum(sums[i])


cdef inline void kernel_sums_in(const KernelTile* a, const KernelTile* b, Py_ssize_t d, bint capped,
                                const vec* like) noexcept nogil:
    """Both sides hold -2z, so the exponent is their product less twice each norm."""
    cdef vec total[TALL * WIDE]
    cdef vec row_sums[MAX_LEAF + TALL]
    cdef vec column_sums[WIDE]
    cdef const vec* rows[TALL]
    cdef const vec* columns[WIDE]
    cdef vec column_offsets[WIDE]
    cdef const vec* a_norms = <const vec*>a.norms
    cdef const vec* a_weights = <const vec*>a.weights
    cdef const vec* b_norms = <const vec*>b.norms
    cdef const vec* b_weights = <const vec*>b.weights
    cdef vec term, weight, zero = splat(like[0], 0), minus_two = splat(like[0], -2)
    cdef size_t row, line = PER_LINE * lanes(like)
    cdef Py_ssize_t i, first
    cdef int r, v
    memset(row_sums, 0, (a.count + TALL) * sizeof(vec))
    for first from 0 <= first < b.count // lanes(like) by WIDE:
        for v in range(WIDE):
            columns[v] = panel_vector(<const vec*>b.panels, first + v, d)
            column_sums[v], column_offsets[v] = zero, b_norms[first + v] * minus_two
        for i from 0 <= i < a.count by TALL:
            for r in range(TALL):
                row = min(i + r, a.count - 1)
                rows[r] = <const vec*>offset(<const vec*>a.panels,
                                             row // line * line * d + row % line)
                for v in range(WIDE):
                    total[r * WIDE + v] = fma(spread(a_norms, row), minus_two, column_offsets[v])
            dot_tile(rows, line, columns, line, d, total, TALL, WIDE)
            for r in range(TALL):
                weight = splat(like[0], lane(a_weights, i + r) if i + r < a.count else 0)
                for v in range(WIDE):
                    term = total[r * WIDE + v]
                    if capped:
                        term = vmin(term, zero)
                    term = exp2(term)
                    row_sums[i + r] = fma(term, b_weights[first + v], row_sums[i + r])
                    column_sums[v] = fma(term, weight, column_sums[v])
        add_column_sums(b, first, &column_sums[0])
    add_row_sums(a, &row_sums[0])


cdef void kernel_sums(const KernelTile* a, const KernelTile* b, Py_ssize_t d,
                      bint single) noexcept nogil:
    cdef bint capped = a.has_far_rows or b.has_far_rows
    if single and capped:
        kernel_sums_in(a, b, d, True, <const vf32*>NULL)
    elif single:
        kernel_sums_in(a, b, d, False, <const vf32*>NULL)
    elif capped:
        kernel_sums_in(a, b, d, True, <const vf64*>NULL)
    else:
        kernel_sums_in(a, b, d, False, <const vf64*>NULL)


cdef inline void kernel_bounds_by(const KernelTile* a, const KernelTile* b, Py_ssize_t depth,
                                  int shift, Product product) noexcept nogil:
    """Read as a float, a fixed-point exponent n + f is 2^n (1 + f), and 1 + f ≥ 2^f."""
    cdef vi32 total[4 * WIDE]
    cdef aligned_vf32 row_sums[MAX_LEAF]
    cdef vf32 column_sums[WIDE]
    cdef const int* rows[4]
    cdef const vi32* columns[WIDE]
    cdef const vf32* b_weights = <const vf32*>b.weights
    cdef vf32 term, row_sum
    cdef size_t i, first
    cdef int r, v
    memset(row_sums, 0, a.count * sizeof(vf32))
    for first from 0 <= first < <size_t>b.count // F32_LANES by WIDE:
        for v in range(WIDE):
            columns[v] = <const vi32*>panel_vector(<const vf32*>b.panels, first + v, depth)
            column_sums[v] = splat(b_weights[0], 0)
        for i from 0 <= i < <size_t>a.count by 4:
            for r in range(4):
                rows[r] = <const int*>a.panels + i // F32_LINE * F32_LINE * depth + i % F32_LINE + r
                for v in range(WIDE):
                    total[r * WIDE + v] = wrapping_add(spread_int((<const int*>a.norms)[i + r]),
                                                       (<const vi32*>b.norms)[first + v])
            integer_tile(rows, F32_LINE, columns, depth, total, 4, WIDE, product)
            for r in range(4):
                row_sum = row_sums[i + r]
                for v in range(WIDE):
                    term = as_floats(not_negative(total[r * WIDE + v]) << spread_int(shift))
                    row_sum = fma(term, b_weights[first + v], row_sum)
                    column_sums[v] = fma(term, spread(<const vf32*>a.weights, i + r),
                                         column_sums[v])
                row_sums[i + r] = row_sum
        add_column_sums(b, first, &column_sums[0])
    add_row_sums(a, <vf32*>row_sums)


cdef void kernel_bounds(const KernelTile* a, const KernelTile* b, Py_ssize_t depth,
                        int shift) noexcept nogil:
    if table.vnni:
        kernel_bounds_by(a, b, depth, shift, VNNI_SHORTS)
    else:
        kernel_bounds_by(a, b, depth, shift, SHORTS)
